"""A variable's rules as an ibis expression."""

from collections.abc import Sequence

import ibis
import ibis.expr.types as ir

from scorecraft_sql.aggregates.idioms import Idioms, double
from scorecraft_sql.aggregates.rows import alias_of, marks_of
from scorecraft_sql.model.bins import AtMost, Equals, IsMissing, OneOf, Rule, Variable


def bin_number(value: ir.Column, variable: Variable, idioms: Idioms) -> ir.IntegerColumn:
    """The bin of a value from `columns.feature_value`."""

    def holds(rule: Rule) -> ir.BooleanValue:
        match rule:
            case IsMissing():
                return value.isnull()
            case Equals(special):
                return value == double(special)
            case AtMost(cut):
                return value <= double(cut)
            case OneOf(levels):
                return idioms.one_of(value, levels)

    branches = [(holds(rule), number) for rule, number in variable.rules]
    return ibis.cases(*branches, else_=variable.otherwise)


def bin_rows(
    table: ir.Table, rows: ir.Table, variables: Sequence[Variable], idioms: Idioms
) -> ir.Table:
    """The fitting rows of `table`, with bin numbers `b0`, `b1`, ... in place of features."""
    numbers = {
        f"b{i}": bin_number(rows[alias_of(table, variable.column)], variable, idioms)
        for i, variable in enumerate(variables)
    }
    return rows.select(*marks_of(rows), **numbers)
