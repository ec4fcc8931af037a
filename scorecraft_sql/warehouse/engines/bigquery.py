"""BigQuery, through Google's client."""

from collections.abc import Sequence

import ibis
import ibis.expr.datatypes as dt
import ibis.expr.operations as ops
import ibis.expr.types as ir

from scorecraft_sql.aggregates.idioms import Idioms, double
from scorecraft_sql.warehouse.engines.base import Engine, Row
from scorecraft_sql.warehouse.engines.builtins import function

PSEUDO_COLUMNS = ("_PARTITIONTIME", "_TABLE_SUFFIX")


class BigQueryIdioms(Idioms):
    most_edges = 10_000

    def number(self, column: ir.Column) -> ir.FloatingColumn:
        # NaN equals nothing here, not even itself.
        value = column.cast("float64")
        return ibis.cases((~value.isnan(), value)) if column.type().is_floating() else value

    def text(self, column: ir.Column) -> ir.StringColumn:
        # The way through bytes drops a column's collation.
        as_bytes = column.cast("string").cast("binary")
        return function("safe_convert_bytes_to_string", dt.string, as_bytes)

    def bucket(self, value: ir.FloatingValue, edges: Sequence[float]) -> ir.IntegerValue:
        if not edges:
            return super().bucket(value, edges)
        # RANGE_BUCKET closes on the left, so both sides are mirrored.
        mirrored = ibis.array([double(-edge) for edge in reversed(edges)])
        return len(edges) - function("range_bucket", dt.int64, -value, mirrored)


class BigQuery(Engine):
    ibis_name = extra = "bigquery"
    idioms = BigQueryIdioms()
    has_temp_tables = False
    renames_in_place = True

    def table(self, parts: Sequence[str]) -> ir.Table:
        """ibis adds pseudo-columns, and renames one, which hides the table from snapshots."""
        [stored] = self.backend.table(".".join(parts)).op().find(ops.DatabaseTable)
        columns = {k: v for k, v in stored.schema.items() if k not in PSEUDO_COLUMNS}
        return stored.copy(schema=ibis.schema(columns)).to_expr()

    def rows(self, sql: str) -> Sequence[Row]:
        job = self.backend.client.query(sql, project=self.backend.billing_project)
        try:
            return [row.values() for row in job.result()]
        except KeyboardInterrupt:
            job.cancel()
            raise

    def snapshot_clause(self, table: str) -> str:
        [(now,)] = self.rows("SELECT UNIX_MICROS(CURRENT_TIMESTAMP())")
        return f"FOR SYSTEM_TIME AS OF TIMESTAMP_MICROS({int(now)})"
