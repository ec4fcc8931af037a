"""Proving on a live engine that its SQL scores as the card does."""

from typing import Any, NamedTuple

from scorecraft_sql.emit.check import (
    CHECKED,
    CHECKED_REASONS,
    check_rows,
    check_script,
    comparison_script,
)
from scorecraft_sql.emit.profile import Profile
from scorecraft_sql.emit.spelling import Spelling
from scorecraft_sql.model.card import Card
from scorecraft_sql.model.outputs import CARD_LAYOUTS, Layout, outputs
from scorecraft_sql.model.reasons import Reasons
from scorecraft_sql.warehouse.runners import Runner
from scorecraft_sql.warehouse.session import engine_errors, tagged


class Mismatch(NamedTuple):
    check: str
    """`boundary`, `type` or `deployed`."""
    column: str
    detail: str


def boundary_mismatches(card: Card, runner: Runner, profile: Profile) -> list[Mismatch]:
    layout = CHECKED._replace(reasons=Reasons.of(card, CHECKED_REASONS, "mean"))
    probes = check_rows(card.equation, profile, layout)
    columns = {variable.name: variable.column for variable in card.equation.variables}
    mismatches = []
    for row, variable, expected, score, expected_points, points in _run(
        runner, check_script(card, profile, layout)
    ):
        value = f"{probes[int(row)][columns[variable]]!r} " if variable in columns else ""
        detail = (
            f"{value}on check row {row} scores {score} ({points} points), "
            f"not {expected} ({expected_points} points)"
        )
        if variable and variable not in columns:
            detail = f"differs from the card's on check row {row}"
        mismatches.append(Mismatch("boundary", variable or "score", detail))
    return mismatches


def table_mismatches(
    card: Card, runner: Runner, profile: Profile, table: str
) -> tuple[list[Mismatch], dict[str, int]]:
    """Faults of the table's inputs or deployed outputs, and the rows compared for each output."""
    with engine_errors(f"Cannot open the table {table!r}"):
        types = runner.column_types(table)
    by_lower = {name.lower(): name for name in types} | {name: name for name in types}

    def spelled(name: str) -> str | None:
        return by_lower.get(name) or by_lower.get(name.lower())

    mismatches, terms = [], []
    for term in card.equation.terms:
        variable = term.variable
        if (column := spelled(variable.column)) is None:
            detail = "is absent; a deployed view must keep its inputs to be compared"
            mismatches.append(Mismatch("type", variable.column, detail))
            continue
        shown, kind = types[column]
        # Several engines store booleans as numbers.
        if kind != variable.kind and (variable.kind, kind) != ("boolean", "number"):
            mismatches.append(
                Mismatch("type", column, f"is {shown}, but was fitted as {variable.kind}")
            )
        terms.append((term, column))
    everything = outputs(CARD_LAYOUTS["all"], card.equation.variables, [])
    found = [(output, column) for output in everything if (column := spelled(output.name))]
    inputs = {column for _, column in terms}
    found = [(output, column) for output, column in found if column not in inputs]
    if mismatches or not found:
        return mismatches, {}
    contents = {output.content for output, _ in found} | {"score"}
    sides = CARD_LAYOUTS["all"].totals, CARD_LAYOUTS["all"].parts
    totals, parts = (tuple(c for c in side if c in contents) for side in sides)
    layout = Layout(totals, parts)
    deployed = dict(found)
    spelling = Spelling(
        profile, knows_catalog=True, renamed={t.variable.column: c for t, c in terms}
    )
    [(rows, *wrong)] = _run(runner, comparison_script(card, spelling, table, deployed, layout))
    mismatches = [
        Mismatch(
            "deployed", column, f"differs from the card on {int(count):,} of {int(rows):,} rows"
        )
        for column, count in zip(deployed.values(), wrong, strict=True)
        if count
    ]
    return mismatches, dict.fromkeys(deployed.values(), int(rows))


def _run(runner: Runner, script: str) -> list[tuple[Any, ...]]:
    # Several drivers refuse a closing semicolon.
    sql = tagged(script.rstrip().removesuffix(";"), "verify")
    with engine_errors("The verify query failed", sql):
        return [tuple(row) for row in runner.rows(sql)]
