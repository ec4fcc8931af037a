"""Connections, and the engine behind a table."""

from pathlib import Path
from typing import Any

import ibis
import ibis.expr.types as ir
from ibis.backends import BaseBackend

from scorecraft_sql.model.errors import ConfigError, QueryError, first_lines, listing
from scorecraft_sql.warehouse.duckdb_engine import DuckDB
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
    """Open a URL as ibis spells it, or wrap an ibis backend."""
    if isinstance(target, BaseBackend):
        return Connection(target)
    return Connection(ibis.connect(target, **driver_options))


def engine_of(table: ir.Table) -> Engine:
    backend = ibis.get_backend(table)
    return _engine_class(backend.name)(backend)


def _engine_class(name: str) -> type[Engine]:
    if name not in ENGINES:
        raise ConfigError(f"Cannot fit on {name!r}. The engines are {listing(ENGINES)}.")
    return ENGINES[name]
