"""Creating a table inside the warehouse. This is the only code that writes there."""

import uuid
from contextlib import suppress

import ibis.expr.operations as ops
import ibis.expr.types as ir

from scorecraft_sql.model.errors import ConfigError, QueryError
from scorecraft_sql.warehouse.connection import Connection
from scorecraft_sql.warehouse.session import engine_errors, tagged
from scorecraft_sql.warehouse.snapshots import name_parts


def create_table(connection: Connection, name: str, rows: ir.Table, *, replace: bool) -> None:
    """An existing table is set aside only once the new one is whole, and dropped last."""
    engine, parts = connection.engine, connection.catalog_name(name)
    try:
        existing = name_parts(connection.table(name).op())
    except QueryError:
        existing = []
    if existing and not replace:
        raise ConfigError(f"The table {name!r} exists. Name another, or ask to replace it.")
    sources = [source.name.lower() for source in rows.op().find(ops.DatabaseTable)]
    if existing and existing[-1].lower() in sources:
        raise ConfigError(f"{name!r} is named like the table being scored. Name another.")

    def run(sql: str) -> None:
        with engine_errors(f"Writing {name!r} failed", sql):
            engine.execute(tagged(sql, "score"))

    def full(table: str) -> str:
        return engine.quoted([*(existing or parts)[:-1], table])

    def rename(old: str, new: str) -> None:
        with engine_errors(f"Replacing {name!r} failed"):
            engine.rename([*existing[:-1], old], new)

    if not existing:
        run(f"CREATE TABLE {full(parts[-1])} AS {engine.compile(rows)}")
        return
    draft, backup = (f"scorecraft_{role}_{uuid.uuid4().hex[:8]}" for role in ("new", "old"))
    undo = [lambda: run(f"DROP TABLE IF EXISTS {full(draft)}")]
    try:
        run(f"CREATE TABLE {full(draft)} AS {engine.compile(rows)}")
        rename(existing[-1], backup)
        undo.append(lambda: rename(backup, existing[-1]))
        rename(draft, existing[-1])
        undo.append(lambda: rename(existing[-1], draft))
        run(f"DROP TABLE {full(backup)}")
    except BaseException:
        for step in reversed(undo):
            with suppress(QueryError):
                step()
        raise
