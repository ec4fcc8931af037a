"""Connections, and the engine behind a table."""

from pathlib import Path
from typing import Any

import ibis
import ibis.expr.types as ir
from ibis.backends import BaseBackend

from scorecraft_sql.model.errors import ConfigError, QueryError, first_lines, listing
from scorecraft_sql.warehouse.duckdb_engine import DuckDB
from scorecraft_sql.warehouse.embedded import SCRATCH_FOLDERS, Embedded
from scorecraft_sql.warehouse.engine import Engine

ENGINES: dict[str, type[Engine]] = {"duckdb": DuckDB}


class Connection:
    """A way to name tables. `backend` is the ibis backend underneath."""

    def __init__(self, backend: BaseBackend) -> None:
        self._engine = _engine_class(backend.name)(backend)
        self.backend = backend

    def table(self, name: str) -> ir.Table:
        """A table or view, by a name of up to three parts."""
        *namespace, last = name.split(".")
        try:
            return self.backend.table(last, database=tuple(namespace) or None)
        except Exception as error:
            raise QueryError(f"Cannot open the table {name!r}: {first_lines(error)}") from error

    def sql(self, query: str) -> ir.Table:
        """A SELECT as a table. Nothing runs until it is used."""
        try:
            return self.backend.sql(query)
        except Exception as error:
            raise QueryError(f"Cannot use the query: {first_lines(error)}", query) from error

    def __repr__(self) -> str:
        return f"<Connection to {self._engine.dialect}>"


def connect(target: Any, **driver_options: Any) -> Connection:
    """Open a URL as ibis spells it, a SQLAlchemy engine or URL, or wrap an ibis backend."""
    if isinstance(target, BaseBackend):
        return Connection(target)
    # Slow to import, and a fit on a file does not need it.
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(getattr(target, "url", target))
    except (ArgumentError, ValueError):
        raise ConfigError(
            "That is no URL or connection. Pass one like duckdb://loans.db."
        ) from None
    _engine_class(url.get_backend_name())
    path = target.partition("://")[2].partition("?")[0] if isinstance(target, str) else url.database
    if path not in (None, "", ":memory:") and not Path(path).is_file():
        raise QueryError(f"No database is at {path}. Check the path.")
    try:
        return Connection(ibis.duckdb.connect(path or ":memory:", **driver_options))
    except Exception as error:
        raise QueryError(f"Cannot connect to {url!r}: {first_lines(error)}") from None


def engine_of(table: ir.Table) -> Engine:
    backend = ibis.get_backend(table)
    if backend.name == "duckdb" and backend.con in SCRATCH_FOLDERS:
        return Embedded(backend)
    return _engine_class(backend.name)(backend)


def _engine_class(name: str) -> type[Engine]:
    if name not in ENGINES:
        raise ConfigError(f"Cannot fit on {name!r}. The engines are {listing(ENGINES)}.")
    return ENGINES[name]
