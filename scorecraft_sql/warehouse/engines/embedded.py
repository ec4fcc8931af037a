"""The private DuckDB behind files and frames. Its memory stays flat: what it keeps goes to disk."""

import os
import shutil
import tempfile
import uuid
import weakref
from pathlib import Path

import duckdb
import ibis
from sqlglot import exp

from scorecraft_sql.warehouse.engines.duckdb import DuckDB

LEAST_MEMORY_MB, MEMORY_MB_A_THREAD = 1024, 256

SCRATCH_FOLDERS: "weakref.WeakKeyDictionary[duckdb.DuckDBPyConnection, Path]" = (
    weakref.WeakKeyDictionary()
)


class Embedded(DuckDB):
    @classmethod
    def start(cls, threads: int | None) -> "Embedded":
        """Its scratch folder is readable by this user alone, and goes when the connection does."""
        threads = threads or os.cpu_count() or 1
        folder = tempfile.mkdtemp(prefix="scorecraft-")
        connection = duckdb.connect(
            config={
                "threads": threads,
                "memory_limit": f"{max(LEAST_MEMORY_MB, MEMORY_MB_A_THREAD * threads)}MB",
                "temp_directory": folder,
                "enable_external_file_cache": False,
            }
        )
        connection.execute("SET enable_progress_bar = false")
        SCRATCH_FOLDERS[connection] = Path(folder)
        weakref.finalize(connection, shutil.rmtree, folder, ignore_errors=True)
        return cls(ibis.duckdb.from_connection(connection))

    def scratch_file(self, name: str) -> Path:
        return SCRATCH_FOLDERS[self.backend.con] / f"{name}.parquet"

    def create_temp(self, name: str, select: str) -> str:
        """Parquet packs a bin number into bits, where a temp table would take several bytes."""
        path = exp.Literal.string(self.scratch_file(name)).sql("duckdb")
        return (
            f"COPY ({select}) TO {path} (COMPRESSION uncompressed, PRESERVE_ORDER false); "
            f"CREATE TEMPORARY VIEW {name} AS FROM read_parquet({path})"
        )

    def drop_temp(self, name: str) -> None:
        self.scratch_file(name).unlink(missing_ok=True)
        self.execute(f"DROP VIEW IF EXISTS {name}")


def source_name() -> str:
    """Unique, because ibis takes same-named tables of two in-memory databases for one."""
    return f"source_{uuid.uuid4().hex[:8]}"
