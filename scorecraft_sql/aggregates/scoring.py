"""Scoring as a lazy ibis table."""

from collections.abc import Sequence

import ibis.expr.types as ir

from scorecraft_sql.aggregates.bins import bin_number
from scorecraft_sql.aggregates.columns import feature_value, kind_of
from scorecraft_sql.aggregates.idioms import Idioms, double, sum_of
from scorecraft_sql.aggregates.moments import coded, probability
from scorecraft_sql.aggregates.scores import link_of
from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Equation
from scorecraft_sql.model.errors import ColumnError
from scorecraft_sql.model.names import match_column, match_columns
from scorecraft_sql.model.outputs import Layout, Output, outputs

_BOOLEAN_SPELLINGS = (("true", "false"), ("yes", "no"), ("t", "f"))


def scored_table(
    table: ir.Table,
    variables: Sequence[Variable],
    equation: Equation | None,
    layout: Layout,
    keep_columns: Sequence[str],
    idioms: Idioms,
    *,
    read_whole: bool = False,
) -> ir.Table:
    """One row for each of the table's. Without an equation there are only bins and WOE.

    If it will be `read_whole`, its steps are fenced, which is quicker but keeps a filter out.
    """
    step = idioms.fenced if read_whole else lambda table: table
    kept = match_columns(keep_columns, table.columns, role="kept")
    passed = {f"k{i}": table[name] for i, name in enumerate(kept)}
    values = {f"x{i}": _input_value(table, v, idioms) for i, v in enumerate(variables)}
    rows = table.select(passed | values)
    numbers = {f"b{i}": bin_number(rows[f"x{i}"], v, idioms) for i, v in enumerate(variables)}
    bins = step(rows.select(*passed, **numbers))
    if equation:
        link = link_of(bins, equation.intercept.coef, equation.terms, idioms)
        bins = step(bins.mutate(link=link))

    def column(output: Output) -> ir.Column:
        i = output.position
        if output.content == "kept":
            return bins[f"k{i}"]
        if output.content == "bin":
            return bins[f"b{i}"].cases(
                *enumerate((idioms.label(bin.label) for bin in variables[i].bins), 1)
            )
        if output.content == "woe":
            return coded(bins, (i, variables[i].woe_by_bin), idioms)
        assert equation
        return _card_column(bins, equation, output, idioms)

    return bins.select({out.name: column(out) for out in outputs(layout, variables, kept)})


def _card_column(bins: ir.Table, equation: Equation, output: Output, idioms: Idioms) -> ir.Column:
    def points(i: int, sign: int = 1) -> ir.FloatingColumn:
        return coded(bins, (i, [sign * p for p in equation.points(equation.terms[i])]), idioms)

    points_type = "int64" if equation.points_round else "float64"
    match output.content:
        case "link":
            return bins.link
        case "score":
            return double(equation.line.a) + double(equation.line.b) * bins.link
        case "prob":
            intercept, slope = equation.line.event_logit
            return probability(double(intercept) + double(slope) * bins.link)
        case "points":
            return points(output.position).cast(points_type)
    # Negated, because each column that repeats a term doubles the constraints that Spark derives.
    lost = sum_of([points(i, -1) for i in range(len(equation.terms))])
    return (double(equation.base_points) - lost).cast(points_type)


def _input_value(table: ir.Table, variable: Variable, idioms: Idioms) -> ir.Column:
    """The variable's column in its fitted type. A changed type is an error, never a guess."""
    column = table[match_column(variable.column, table.columns, role="input")]
    dtype = column.type()
    found = kind_of(dtype)
    if dtype.is_null():
        return column.cast("float64" if variable.kind == "number" else "string")
    if found == variable.kind:
        return feature_value(column, idioms)
    if variable.kind == "boolean" and dtype.is_integer():
        return feature_value(column != 0, idioms)
    if variable.kind == "text" and found == "boolean" and (levels := _as_booleans(variable)):
        return feature_value(column, idioms, booleans_as=levels)
    raise ColumnError(
        f"The column {variable.column!r} was fitted as {variable.kind} but is {dtype} here. "
        "Cast it back before scoring."
    )


def _as_booleans(variable: Variable) -> tuple[str, str] | None:
    """The levels that mean true and false, if those are all: readers turn them into booleans."""
    levels = [level for bin in variable.bins for level in bin.levels]
    by_lower = {level.lower(): level for level in levels}
    for true, false in _BOOLEAN_SPELLINGS:
        if len(by_lower) == len(levels) and by_lower.keys() <= {true, false}:
            return by_lower.get(true, true), by_lower.get(false, false)
    return None
