"""What a split, a selection and a card show when they print."""

import math
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Card, FunnelExit
from scorecraft_sql.model.labels import level_label, number_text, special_label
from scorecraft_sql.model.ledger import provenance_lines
from scorecraft_sql.model.split import Samples
from scorecraft_sql.report import card_tables, selection_tables
from scorecraft_sql.report.page import Page
from scorecraft_sql.stages.consensus import Shortlist
from scorecraft_sql.stages.funnel import APPROVED, funnel_exits
from scorecraft_sql.stages.gates import total_iv


def split_line(samples: Samples) -> str:
    method = samples.rule.method + (f" from {samples.cutoff}" if samples.cutoff else "")
    train, holdout = (f"{size.rows.n:,.0f}" for size in samples.sizes)
    return f"Split: {method} | {train} train and {holdout} hold-out rows"


def target_phrase(samples: Samples) -> str:
    level = samples.rule.event_level
    return f"{samples.rule.target} = {level if isinstance(level, str) else number_text(level)}"


def funnel_line(exits: Iterable[FunnelExit]) -> str:
    stages = Counter(exit.exit_stage for exit in exits)
    approved = stages.pop(APPROVED, 0)
    left = ", ".join(f"{stage.split('.')[1]} {stages[stage]}" for stage in sorted(stages))
    return f"Funnel: {approved} of {approved + stages.total()} approved" + (
        f" | left at {left}" if left else ""
    )


def selection_provenance(shortlist: Shortlist) -> list[str]:
    selected, consensus = shortlist.selected, shortlist.consensus
    return provenance_lines(
        (name for name in selected if shortlist.pool.candidates[name].variable.given),
        (name for name in selected if name not in consensus),
        (name for name in consensus if name not in selected),
    )


def selection_page(shortlist: Shortlist, notes: Iterable[str]) -> Page:
    samples = shortlist.pool.triage.split.samples
    funnel = selection_tables.funnel_table(shortlist)
    shown = ["feature", "votes", "n_bins", "total_iv", "iv_holdout", "ks", "psi"]
    return Page(
        f"Selection for {target_phrase(samples)}",
        [
            split_line(samples),
            funnel_line(funnel_exits(shortlist)),
            *selection_provenance(shortlist),
        ],
        list(notes),
        {"Approved": funnel.loc[funnel.approved, shown]},
    )


def card_page(card: Card, *, in_full: bool = False) -> Page:
    equation = card.equation
    shift, _ = card_tables.score_shift(card)
    lines = [
        f"Scale: {equation.line.scale.sentence} | base points {equation.base_points:g}",
        split_line(card.samples),
        funnel_line(card.funnel),
        *provenance_lines(card.rebinned, card.forced, card.dropped),
    ]
    if shift.psi is not None:
        lines.append(f"Score PSI: {shift.psi:.4f} ({shift.flag_fixed})")
    if rival := card.challenger:
        sample, i = card.samples.filled.popitem()
        aucs = (f"{of.discrimination[i].auc or math.nan:.4f}" for of in (rival, card))
        lines.append(f"Challenger: {rival.engine}, AUC {' against '.join(aucs)} on {sample}")
    metrics = ["sample", "n", "events", "auc", "auc_lo", "auc_hi", "ks", "gini"]
    variables = pd.DataFrame(
        {
            "variable": term.variable.name,
            "bins": len(term.variable.bins),
            "iv": total_iv(term.variable, card.samples.train),
            "coef": term.estimate.coef,
            "min_points": min(equation.points(term)[1:]),
            "max_points": max(equation.points(term)[1:]),
        }
        for term in equation.terms
    )
    tables = {"Performance": card_tables.metrics_table(card)[metrics], "Variables": variables}
    if in_full:
        points = card_tables.points_table(card)
        points["also"] = [also for variable in equation.variables for also in _imputed(variable)]
        tables["Points"] = points[
            ["variable", "bin", "also", "count_train", "pos_rate", "woe", "points"]
        ]
        tables["Not selected"] = pd.DataFrame(
            (exit[:3] for exit in card.funnel if exit.exit_stage != APPROVED),
            columns=FunnelExit._fields[:3],
        )
    title = f"Scorecard for {target_phrase(card.samples)} | card {equation.fingerprint}"
    return Page(title, lines, card.notes, tables)


def _imputed(variable: Variable) -> list[str]:
    """For each bin, the missing and special values that its label does not show."""
    return [
        " ".join([*map(special_label, bin.specials), *[level_label(None)] * bin.takes_missing])
        if variable.has_intervals and bin.upper is not None
        else ""
        for bin in variable.bins
    ]
