"""Reading tables from files, and writing files whole or not at all."""

import glob
import tempfile
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import duckdb
import ibis.expr.types as ir
import pandas as pd

from scorecraft_sql.model.bins import ColumnKind
from scorecraft_sql.model.errors import FileError, first_lines
from scorecraft_sql.warehouse.engines.embedded import Embedded, source_name
from scorecraft_sql.warehouse.text_files import read_csv

_PARQUET = (".parquet", ".pq")


def read_file(
    engine: Embedded,
    source: str,
    kinds: Mapping[str, ColumnKind],
    *,
    unused: Collection[str],
    once: bool,
) -> ir.Table:
    """A CSV, Parquet or xlsx file, a glob of them, or a Parquet folder.

    For `kinds` and `unused`, see `read_csv`. Unless the table is read only `once`, text is parsed
    into a scratch file.
    """
    paths = _matching_files(source)
    suffix = Path(paths[0]).suffix.lower()
    connection, name = engine.backend.con, source_name()
    try:
        with tempfile.TemporaryDirectory() as folder:
            if suffix in _PARQUET:
                rows = connection.read_parquet(_escaped(paths), union_by_name=True)
            else:
                is_excel = suffix == ".xlsx"
                texts = _sheets_as_csv(paths, folder) if is_excel else paths
                rows = read_csv(connection, _escaped(texts), kinds, unused)
                if is_excel or not once:
                    rows.to_parquet(copy := str(engine.scratch_file(name)))
                    rows = connection.read_parquet(copy)
            rows.to_view(name)
    except duckdb.Error as error:
        raise FileError(f"Cannot read {source}: {first_lines(error)}") from error
    return engine.backend.table(name)


def write_table(table: ir.Table, path: Path) -> None:
    """Stream a table of the embedded engine to Parquet or, for any other suffix, CSV."""
    if path.suffix.lower() == ".xlsx":
        raise FileError(f"Scores cannot be written to {path}. Name a .csv or .parquet file.")
    with replacing(path) as draft:
        relation = table.get_backend().con.sql(table.compile())
        write = relation.to_parquet if path.suffix.lower() in _PARQUET else relation.to_csv
        try:
            write(str(draft))
        except duckdb.Error as error:
            raise FileError(f"Cannot write {path}: {first_lines(error)}") from error


def write_text(path: str | PathLike[str], text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: str | PathLike[str], content: bytes) -> None:
    with replacing(Path(path)) as draft:
        draft.write_bytes(content)


def read_bytes(path: str | PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the block succeeds."""
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


def _matching_files(source: str) -> list[str]:
    path = Path(source).expanduser()
    if path.is_dir():
        found = [str(file) for file in path.rglob("*.parquet") if file.is_file()]
    else:
        found = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    if not found:
        raise FileError(f"No CSV, Parquet or xlsx file is at {source}. Check the path.")
    return sorted(str(Path(file).absolute()) for file in found)


def _escaped(paths: list[str]) -> list[str]:
    """DuckDB reads every path as a glob."""
    return [glob.escape(path) for path in paths]


def _sheets_as_csv(paths: list[str], folder: str) -> list[str]:
    """Each workbook's first sheet, so that its cells are typed as a CSV's are."""
    copies = [str(Path(folder) / f"{i}.csv") for i in range(len(paths))]
    for path, copy in zip(paths, copies, strict=True):
        try:
            sheet = pd.read_excel(path, dtype=object, keep_default_na=False, engine="openpyxl")
        except Exception as error:
            raise FileError(f"Cannot read {path}: {first_lines(error)}") from error
        sheet.to_csv(copy, index=False)
    return copies
