"""Proof that a dialect scores as the card does, with no Python on the engine's side."""

import math
import unicodedata
from collections.abc import Sequence

from sqlglot import exp

from scorecraft_sql.emit.layout import Printer
from scorecraft_sql.emit.profile import Profile
from scorecraft_sql.emit.script import card_header, rendered
from scorecraft_sql.emit.spelling import Spelling, case, is_in
from scorecraft_sql.emit.tree import ScoringTree
from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Card, Equation
from scorecraft_sql.model.names import NamePool
from scorecraft_sql.model.outputs import Layout, Output

Probe = float | str | None
TOLERANCE = 1e-9
NEAR_ZERO, FAR = 1e-300, 1e300
CHECKED = Layout(("score", "score_points"), ("woe", "points"))
CHECK_COLUMNS = (
    "check_row",
    "wrong_variable",
    "expected_score",
    "score",
    "expected_points",
    "score_points",
)
_BY_CODE = r"\A.|[^A-Za-z0-9 ]"
"""Probes give these characters by number, so that whatever mangles a level spares its probe."""


def probes_of(variable: Variable, profile: Profile) -> list[Probe]:
    """The values on which a script is most likely to go wrong. The first is NULL."""
    if variable.kind == "boolean":
        return [None, "true", "false"]
    if variable.kind == "text":
        levels = [level for bin in variable.bins for level in bin.levels]
        lookalikes = [
            twin for bin in variable.bins for level in bin.levels[:1] for twin in _lookalikes(level)
        ]
        texts = [*levels, *lookalikes, NamePool(levels).claim("unseen"), ""]
        return [None, *dict.fromkeys(text for text in texts if text or not profile.empty_is_null)]
    points = [
        value for bin in variable.bins for value in (*bin.specials, bin.upper) if value is not None
    ]
    numbers = [0.0, -FAR, FAR]
    for value in filter(math.isfinite, points):
        beside = (math.nextafter(value, -math.inf), math.nextafter(value, math.inf))
        # The neighbours of 0 are subnormal, which not every engine reads.
        numbers += [value, *(beside if value else (-NEAR_ZERO, NEAR_ZERO))]
    numbers += [-math.inf, math.inf] if profile.infinity else []
    return [None, *dict.fromkeys(numbers), *[math.nan] * (profile.nan_test != "none")]


def check_rows(equation: Equation, profile: Profile) -> list[dict[str, Probe]]:
    """Row n holds each column's n-th probe, and NULL once those run out."""
    by_column: dict[str, list[Probe]] = {}
    for variable in equation.variables:
        by_column.setdefault(variable.column, []).extend(probes_of(variable, profile))
    return [
        {column: probes[n] if n < len(probes) else None for column, probes in by_column.items()}
        for n in range(max(map(len, by_column.values())))
    ]


def check_script(card: Card, profile: Profile) -> str:
    equation, spelling = card.equation, Spelling(profile)
    rows = check_rows(equation, profile)
    key = NamePool(rows[0]).claim("check_row")
    tree = ScoringTree(equation.variables, equation, CHECKED, [key], spelling)
    scoring = tree.select("check_rows")
    steps = [
        _step("check_rows", _probe_rows(rows, key, equation, spelling)),
        *scoring.ctes,
        _step("scored", scoring),
        _step("compared", _compared(rows, tree, equation, spelling)),
    ]
    printer = Printer(profile)
    header = [
        *card_header(card, profile),
        f"Check: scores {len(rows)} boundary rows of its own and reads no table.",
        "It returns no row if this engine scores as the card does.",
    ]
    return rendered(
        "check",
        profile,
        header,
        steps=printer.steps(steps),
        last=len(rows) - 1,
        places=len(str(len(rows) - 1)),
        columns=CHECK_COLUMNS,
        tolerance=printer.inline(spelling.double(TOLERANCE)),
    )


def comparison_script(
    card: Card, spelling: Spelling, table: str, deployed: dict[Output, str], layout: Layout
) -> str:
    """Count a table's rows, and for each deployed column those that differ from the card.

    `deployed` maps the card's outputs to the table's columns.
    """
    equation = card.equation
    tree = ScoringTree(equation.variables, equation, layout, list(deployed.values()), spelling)
    scoring = tree.select(table)
    names = {(output.content, output.position): output.name for output in tree.outputs}
    counts = [exp.Count(this=exp.Star())]
    for i, (_, content, position) in enumerate(deployed):
        ours, theirs = tree.column(names[content, position]), tree.column(names["kept", i])
        agrees: exp.Expr = exp.or_(
            ours.eq(theirs), exp.and_(ours.is_(exp.null()), theirs.is_(exp.null()))
        )
        if content != "bin":
            agrees = _is_close(spelling.as_double(theirs), ours, spelling)
        counts.append(exp.Count(this=case([(agrees, exp.null())], exp.convert(1))))
    printer = Printer(spelling.profile)
    steps = printer.steps([*scoring.ctes, _step("scored", scoring)])
    return f"WITH {steps}\n{printer.select(exp.select(*counts).from_('scored'))}"


def _lookalikes(level: str) -> list[str]:
    """What a loose collation or a narrow code page would take for the level."""
    unaccented = unicodedata.normalize("NFKD", level).encode("ascii", "ignore").decode()
    return [level.swapcase(), level + " ", unaccented, level.encode("ascii", "replace").decode()]


def _step(name: str, select: exp.Select) -> exp.CTE:
    return exp.CTE(this=select, alias=exp.TableAlias(this=exp.to_identifier(name)))


def _by_row(row: exp.Expr, values: Sequence[exp.Expr]) -> exp.Expr:
    """The value for each row, with one branch for each value but row 0's."""
    rows_of: dict[exp.Expr, list[exp.Expr]] = {}
    for n, value in enumerate(values):
        if value != values[0]:
            rows_of.setdefault(value, []).append(exp.convert(n))
    listed = [(is_in(row, numbers), value) for value, numbers in rows_of.items()]
    return case(listed, values[0]) if listed else values[0]


def _is_close(found: exp.Expr, expected: exp.Expr, spelling: Spelling) -> exp.Expr:
    return exp.LTE(
        this=exp.Abs(this=exp.Sub(this=found, expression=expected)),
        expression=spelling.double(TOLERANCE),
    )


def _probe_rows(
    rows: list[dict[str, Probe]], key: str, equation: Equation, spelling: Spelling
) -> exp.Select:
    kinds = {variable.column: variable.kind for variable in equation.variables}

    def literal(value: Probe, kind: str) -> exp.Expr:
        if value is None:
            return exp.null()
        if isinstance(value, float):
            return spelling.double(value)
        return (
            spelling.boolean(value == "true")
            if kind == "boolean"
            else spelling.result_text(value, _BY_CODE)
        )

    n = exp.column("n")
    columns = {key: n} | {
        column: _by_row(n, [literal(row[column], kind) for row in rows])
        for column, kind in kinds.items()
    }
    aliased = [exp.Alias(this=v, alias=spelling.identifier(name)) for name, v in columns.items()]
    return exp.Select(expressions=aliased).from_("row_numbers", copy=False)


def _compared(
    rows: list[dict[str, Probe]], tree: ScoringTree, equation: Equation, spelling: Spelling
) -> exp.Select:
    found = {(o.content, o.position): tree.column(o.name) for o in tree.outputs}
    row = found["kept", 0]
    scores = [equation.base_points_raw] * len(rows)
    points = [equation.base_points] * len(rows)
    verdicts = []
    for i, term in enumerate(equation.terms):
        variable, raw, whole = term.variable, equation.points_raw(term), equation.points(term)
        bins = [variable.bin_of(values[variable.column]) for values in rows]
        scores = [score + raw[bin] for score, bin in zip(scores, bins, strict=True)]
        points = [total + whole[bin] for total, bin in zip(points, bins, strict=True)]
        agreements = [
            _is_close(
                found[part, i], _by_row(row, [tree.number(values[bin]) for bin in bins]), spelling
            )
            for part, values in (("woe", variable.woe_by_bin), ("points", whole))
        ]
        verdicts.append((exp.not_(exp.and_(*agreements)), spelling.result_text(variable.name)))
    values = (
        row,
        case(verdicts),
        _by_row(row, list(map(tree.number, scores))),
        found["score", -1],
        _by_row(row, list(map(tree.number, points))),
        found["score_points", -1],
    )
    aliased = [
        exp.alias_(v, name, copy=False) for v, name in zip(values, CHECK_COLUMNS, strict=True)
    ]
    return exp.Select(expressions=aliased).from_("scored", copy=False)
