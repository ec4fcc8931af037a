"""What a split, a selection and a card show when they print."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Card, FunnelExit
from scorecraft_sql.model.grouping import Grouping
from scorecraft_sql.model.labels import level_label, number_text
from scorecraft_sql.model.ledger import provenance_lines
from scorecraft_sql.model.split import Samples
from scorecraft_sql.report import card_tables, selection_tables
from scorecraft_sql.report.dossier import Dossier
from scorecraft_sql.report.findings import findings, verdict
from scorecraft_sql.report.page import Page
from scorecraft_sql.stages.consensus import Shortlist
from scorecraft_sql.stages.funnel import APPROVED, funnel_exits
from scorecraft_sql.stages.gates import total_iv

LEDGER_SHOWN = ["seq", "author", "variable", "action", "instruction", "verdict", "reason"]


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
        sample, i = card.samples.judged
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
        points["bin"] = [t for v in equation.variables for t in bin_phrases(v, in_full=True)]
        tables["Points"] = points[["variable", "bin", "count_train", "pos_rate", "woe", "points"]]
        tables["Not selected"] = pd.DataFrame(
            (exit[:3] for exit in card.funnel if exit.exit_stage != APPROVED),
            columns=FunnelExit._fields[:3],
        )
    title = f"Scorecard for {target_phrase(card.samples)} | card {equation.fingerprint}"
    return Page(title, lines, card.notes, tables, in_full=in_full)


def selection_summary(shortlist: Shortlist, notes: Iterable[str]) -> Page:
    page, funnel = selection_page(shortlist, notes), selection_tables.funnel_table(shortlist)
    failed = funnel[~funnel.approved].dropna(subset="total_iv").nlargest(10, "total_iv")
    ledger = card_tables.decision_table(shortlist.edits.decisions)
    tables = {
        "Funnel": funnel.exit_stage.value_counts().sort_index().reset_index(),
        "Voters": selection_tables.voter_table(shortlist).dropna(axis=1, how="all"),
        "Shortlist": page.tables["Approved"],
        "Manual interventions": ledger[LEDGER_SHOWN],
        "Highest IVs that failed": failed[["feature", "total_iv", "exit_stage", "reason"]],
    }
    return replace(page, tables=tables, in_full=True)


def card_summary(dossier: Dossier) -> Page:
    card = dossier.card
    page, found = card_page(card, in_full=True), findings(card, dossier.monitoring)
    checks = [(f.topic, "pass" if f.passes else "review", f.detail) for f in found]
    tables = {
        "Checks": pd.DataFrame(checks, columns=["check", "result", "detail"]),
        **page.tables,
        "Manual interventions": card_tables.decision_table(card.decisions)[LEDGER_SHOWN],
    }
    return replace(
        page, lines=[f"{verdict(found)}.", *page.lines], notes=dossier.notes, tables=tables
    )


def bin_phrases(variable: Variable, *, in_full: bool = False) -> list[str]:
    """Each bin as a committee would say it. `in_full` adds an interval's imputed values."""
    grouping = Grouping.of(variable)
    phrases = [
        "; ".join([*map(_member_phrase, members), *["all others"] * (number == variable.other)])
        for number, members in enumerate(grouping.members, start=1)
    ]
    if variable.has_intervals:
        cuts = [_spoken(cut) for cut in grouping.cuts]
        ranges = [f"over {low}, up to {high}" for low, high in pairwise(cuts)]
        ranges = [f"up to {cuts[0]}", *ranges, f"over {cuts[-1]}"] if cuts else ["any number"]
        for i, interval in enumerate(ranges):
            phrases[i] = f"{interval}; {phrases[i]}" if in_full and phrases[i] else interval
    return phrases


def imputed_phrases(variable: Variable) -> list[str]:
    """Where the missing and special values go that have no bin of their own."""
    intervals = Grouping.of(variable).members[: len(variable.regular_bins)]
    return [
        f"Bin {number} also takes: {', '.join(map(_member_phrase, members))}."
        for number, members in enumerate(intervals, start=1)
        if members and variable.has_intervals
    ]


def _member_phrase(member: str | float | None) -> str:
    if isinstance(member, str):
        return f"'{member}'" if member == "missing" else level_label(member)
    return "missing" if member is None else f"code {number_text(member)}"


def _spoken(number: float) -> str:
    return f"{number:,}".removesuffix(".0")
