"""Spellings that differ between engines. These defaults are portable; an engine overrides them."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add

import ibis
import ibis.expr.types as ir

HASH_RANGE = 2**62


def double(value: float) -> ir.FloatingScalar:
    """A float constant. Most engines read a bare literal as DECIMAL, which can move it."""
    return ibis.literal(f"{value:.17g}").cast("float64")


def as_flag(condition: ir.BooleanValue) -> ir.IntegerValue:
    """1 or 0. Some engines can neither select nor sum a predicate."""
    return ibis.ifelse(condition, 1, 0)


def sum_of(terms: Sequence[ir.NumericValue]) -> ir.NumericValue:
    return reduce(add, terms)


class Idioms:
    def number(self, column: ir.Column) -> ir.FloatingColumn:
        """The column as doubles, with NaN as NULL."""
        value = column.cast("float64")
        may_hold_nan = column.type().is_floating() or column.type().is_decimal()
        return value.nullif(ibis.literal("NaN").cast("float64")) if may_hold_nan else value

    def text(self, column: ir.Column) -> ir.StringColumn:
        """The column as text that compares exactly."""
        return column.cast("string")

    def one_of(self, text: ir.StringValue, levels: Sequence[str]) -> ir.BooleanValue:
        return text.isin(levels)

    def lookup(self, values: Sequence[float], position: ir.IntegerValue) -> ir.FloatingValue:
        """values[position], counting from 0."""
        return position.cases(*((i, double(value)) for i, value in enumerate(values)))

    def hash(self, columns: Sequence[ir.Value], seed: int) -> ir.IntegerValue:
        """A well-mixed integer in [0, HASH_RANGE), equal for equal values."""
        texts = [column.cast("string").fill_null("~") for column in columns]
        return (ibis.literal("|").join([str(seed), *texts]).hash() % HASH_RANGE).abs()

    def fenced(self, table: ir.Table) -> ir.Table:
        """The table, such that its computed columns are computed once a row."""
        return table

    def numbers(self, count: int) -> ir.Table:
        """The column `variable`, holding 0 to count - 1."""
        return ibis.range(count).unnest().name("variable").as_table()

    def stack(
        self, table: ir.Table, carried: Sequence[str], **slots: Mapping[int, str]
    ) -> ir.Table:
        """Unpivot in one scan: a copy of each row for every `variable` number.

        Each slot becomes a column. It maps variable numbers to the column that fills it; the
        slot is NULL for the others.
        """
        count = 1 + max(max(columns) for columns in slots.values())
        joined = table.cross_join(self.numbers(count))
        filled = {
            slot: joined.variable.cases(*((i, joined[name]) for i, name in columns.items()))
            for slot, columns in slots.items()
        }
        return joined.select("variable", *carried, **filled)

    def bucket(self, value: ir.FloatingValue, edges: Sequence[float]) -> ir.IntegerValue:
        """How many of the ascending edges lie below a value, by binary search."""

        def search(low: int, high: int) -> ir.IntegerValue:
            if low == high:
                return ibis.literal(low, "int16")
            middle = (low + high) // 2
            return ibis.ifelse(
                value <= double(edges[middle]), search(low, middle), search(middle + 1, high)
            )

        return search(0, len(edges))

    def unweighted_cell_counts(
        self, rows: ir.Table, edges: Mapping[str, Sequence[float]]
    ) -> ir.Table | None:
        """A faster form of `cells.cell_counts`, where the engine has one."""
        return None
