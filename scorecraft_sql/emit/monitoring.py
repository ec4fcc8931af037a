"""PSI and CSI by period as one query, with the baseline and the thresholds inside it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from scorecraft_sql.emit.layout import Printer
from scorecraft_sql.emit.script import Query, Target, card_header, template, wrapped
from scorecraft_sql.emit.spelling import Spelling, case, step
from scorecraft_sql.emit.tree import ScoringTree
from scorecraft_sql.model.card import Card
from scorecraft_sql.model.errors import ConfigError, listing
from scorecraft_sql.model.monitoring_plan import MonitoringPlan
from scorecraft_sql.model.outputs import Layout
from scorecraft_sql.model.split import TRAIN
from scorecraft_sql.model.watched import Watched, watched_equation
from scorecraft_sql.stats.diagnostics import band_weights
from scorecraft_sql.stats.stability import chi_square_quantile

DATE_TYPES = ("date", "yyyymmdd", "period")
FIGURES = (
    "measure", "variable", "n", "stability_index", "flag_fixed", "critical", "flag_adjusted",
    "points_shift", "pct_unseen", "pct_missing", "alert",
)  # fmt: skip
SCORE, NO_CELL = 0, -1
MOST_UNIONED = 400
"""SQLite allows 500 SELECTs in a union."""


class BaselineRow(NamedTuple):
    subject: int
    """0 for the score, and each variable's place from 1."""
    bin: int
    missing_cell: int
    """The cell of the bin's missing and special values."""
    n_train: float
    points: float


def monitoring_script(
    card: Card,
    plan: MonitoringPlan,
    target: Target,
    date_col: str | None,
    date_type: str | None,
    segment_col: str | None,
) -> str:
    spelling, printer, train = target.spelling, Printer(target.profile), card.samples.train
    equation = watched_equation(card.equation)
    layout = Layout(("score",), ("idx",))
    tree = ScoringTree(equation.variables, equation, layout, target.kept, spelling)
    columns = {
        (output.content, output.position): tree.column(output.name) for output in tree.outputs
    }
    keys = {"period": spelling.result_text("all")}
    if date_col:
        date_type = date_type or _fitted_date_type(card, date_col)
        keys["period"] = _period(columns["kept", 0], date_type, spelling)
    if segment_col:
        keys["segment"] = columns["kept", len(target.kept) - 1]
    within = [(columns["score", -1] <= spelling.double(edge)) for edge in card.breaks]
    *bands, top = map(exp.convert, range(len(within) + 1))
    band = case(list(zip(within, bands, strict=True)), top) if within else top
    cells = [band, *(columns["idx", i] for i in range(len(equation.terms)))]
    watched = exp.select(
        *(exp.alias_(value, f"{key}_key") for key, value in keys.items()),
        *(exp.alias_(cell, f"cell_{subject}") for subject, cell in enumerate(cells)),
    ).from_("scored_scr")
    watched.meta["fence"] = target.profile.fence

    baseline = list(_baseline(card))
    variables = dict(enumerate(card.equation.variables, start=1))
    alpha = plan.psi_adjusted_alpha
    statistics = template("monitoring").render(
        dual=target.profile.dual,
        explodes=target.profile.explodes,
        keys=", ".join(f"{key}_key" for key in keys),
        variables=variables,
        baseline=[baseline[i : i + MOST_UNIONED] for i in range(0, len(baseline), MOST_UNIONED)],
        missing_train={
            i: variable.missing / train.mean_weight
            for i, variable in variables.items()
            if variable.missing is not None
        },
        defining=[i for i, v in variables.items() if v.column.lower() == str(segment_col).lower()],
        train=train,
        plan=plan,
        chi_square={
            bands: chi_square_quantile(bands, alpha)
            for bands in range(2, max(3, 2 + max(row.bin for row in baseline)))
        },
        number=lambda value: printer.inline(spelling.double(value)),
        text=lambda value: printer.inline(spelling.result_text(value)),
        ln=lambda sql: printer.inline(exp.Ln(this=exp.Var(this=sql))),
    )
    shown = {key: f"{key}_key" for key in keys} | {name: f"{name}_out" for name in FIGURES}
    select = exp.select(
        *(exp.Alias(this=exp.column(c), alias=spelling.identifier(n)) for n, c in shown.items())
    ).from_("judged_scr")

    def query(shown_as: str | None) -> Query:
        scoring = tree.select(target.table, shown_as)
        steps = [*scoring.ctes, step("scored_scr", scoring), step("watched_scr", watched)]
        return Query(f"{printer.steps(steps)},\n{statistics.rstrip()}", select)

    header = [
        *card_header(card, target.profile),
        "Monitoring: one row a period for the score (psi) and for each variable (csi).",
        "alert is 1 where both the fixed action threshold and the sample-size one are reached.",
    ]
    return wrapped(query, target, header, suffix="monitoring")


def _fitted_date_type(card: Card, date_col: str) -> str:
    cutoff, fitted = card.samples.cutoff, card.samples.rule.date_col
    if (
        not cutoff
        or str(fitted).lower() != date_col.lower()
        or re.match(r"\d{4}(\D\d+){2}", cutoff)
    ):
        return "date"
    return "yyyymmdd" if re.fullmatch(r"\d{8}", cutoff) else "period"


def _period(column: exp.Column, date_type: str, spelling: Spelling) -> exp.Expr:
    if date_type not in DATE_TYPES:
        raise ConfigError(f"Unknown date_type={date_type!r}. Use one of {listing(DATE_TYPES)}.")
    if date_type == "period":
        return column
    profile = spelling.profile
    month: exp.Expr = exp.Var(this=profile.month.format(x=column.sql(profile.sqlglot)))
    if date_type == "yyyymmdd":
        days = exp.Div(this=spelling.as_double(column), expression=spelling.double(100), typed=True)
        month = exp.Floor(this=days)
    return spelling.as_integer(month)


def _baseline(card: Card) -> Iterator[BaselineRow]:
    """Training counts at a mean weight of 1. The score's bands ascend with the score."""
    mean_weight = card.samples.train.mean_weight
    bands = band_weights(card, TRAIN)[:: 1 if card.equation.line.b > 0 else -1]
    for band, weight in enumerate(bands.tolist()):
        yield BaselineRow(SCORE, band, NO_CELL, weight / mean_weight, 0.0)
    for subject, term in enumerate(card.equation.terms, start=1):
        watched = Watched.of(term.variable)
        missing = {watched.homes[cell]: cell for cell in watched.missing}
        sizes = (0.0, *(bin.train.n for bin in term.variable.bins))
        for bin, (weight, points) in enumerate(zip(sizes, card.equation.points(term), strict=True)):
            yield BaselineRow(subject, bin, missing.get(bin, NO_CELL), weight / mean_weight, points)
