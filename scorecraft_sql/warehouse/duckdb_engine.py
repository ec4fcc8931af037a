"""DuckDB, and its fastest spellings."""

import math
from collections.abc import Mapping, Sequence

import ibis
import ibis.expr.datatypes as dt
import ibis.expr.types as ir
import pandas as pd

from scorecraft_sql.aggregates.idioms import Idioms
from scorecraft_sql.warehouse.builtins import aggregate_function, function
from scorecraft_sql.warehouse.engine import Engine


class DuckDBIdioms(Idioms):
    def one_of(self, text: ir.StringValue, levels: Sequence[str]) -> ir.BooleanValue:
        # A function runs once for each entry of a dictionary-coded column; IN runs once a row.
        return ibis.literal(list(levels)).contains(text)

    def lookup(self, values: Sequence[float], position: ir.IntegerValue) -> ir.FloatingValue:
        return function("list_extract", dt.float64, _doubles(values), position.cast("int64") + 1)

    def hash(self, columns: Sequence[ir.Value], seed: int) -> ir.IntegerValue:
        # Several arguments are combined weakly, so the result is hashed again.
        combined = function("hash", dt.uint64, ibis.literal(seed), *columns)
        return (function("hash", dt.uint64, combined) >> 2).cast("uint64").cast("int64")

    def unweighted_cell_counts(
        self, rows: ir.Table, edges: Mapping[str, Sequence[float]]
    ) -> ir.Table:
        """`histogram` searches right-closed cells natively, at twice the speed of a GROUP BY."""
        tally = dt.Map(dt.float64, dt.int64)
        histograms = {
            name: aggregate_function("histogram", tally, rows[name], _doubles([*cuts, math.inf]))
            for name, cuts in edges.items()
        }
        groups = rows.group_by("holdout", "event").agg(n_rows=rows.count(), **histograms)
        cells = []
        for name, cuts in edges.items():
            empty = ibis.literal(str([0] * (len(cuts) + 1))).cast("array<int64>")
            sizes = function("map_values", dt.Array(dt.int64), groups[name]).fill_null(empty)
            cells += [sizes, ibis.array([groups.n_rows - sizes.sums()])]
        lists = groups.select("holdout", "event", size=ibis.array(cells).flatten())
        counts = lists.unnest("size", offset="cell")
        return counts.mutate(size=counts["size"].cast("float64")).filter(lambda t: t["size"] > 0)


class DuckDB(Engine):
    dialect = "duckdb"
    idioms = DuckDBIdioms()

    def fetch(self, sql: str) -> pd.DataFrame:
        return self.backend.con.execute(sql).df()

    def execute(self, sql: str) -> None:
        self.backend.con.execute(sql)


def _doubles(values: Sequence[float]) -> ir.ArrayValue:
    return ibis.literal(f"[{','.join(repr(float(v)) for v in values)}]").cast("array<float64>")
