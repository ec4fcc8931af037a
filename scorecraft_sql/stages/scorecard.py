"""From a shortlist to a card: fit, align, and measure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

import ibis.expr.types as ir

from scorecraft_sql.aggregates.bins import bin_rows
from scorecraft_sql.aggregates.columns import kind_of
from scorecraft_sql.aggregates.packing import Packing, coded_total
from scorecraft_sql.aggregates.rows import marks_of, steering_rows
from scorecraft_sql.aggregates.scores import rounded
from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Card, Equation
from scorecraft_sql.model.config import Config
from scorecraft_sql.model.errors import ConfigError, listing
from scorecraft_sql.model.limits import MOST_CARD_VARIABLES
from scorecraft_sql.model.monitoring_plan import MonitoringPlan
from scorecraft_sql.model.names import match_columns
from scorecraft_sql.model.split import MATURE_SHARE, TRAIN, Samples
from scorecraft_sql.stages.challenger import RATE_STEPS, challenge
from scorecraft_sql.stages.consensus import Shortlist
from scorecraft_sql.stages.correlations import correlate
from scorecraft_sql.stages.funnel import funnel_exits
from scorecraft_sql.stages.logistic import regress, require_same_bins
from scorecraft_sql.stages.monitor import holdout_periods
from scorecraft_sql.stages.pool import candidate_for, given_bin_notes
from scorecraft_sql.stages.scores import histograms, score_cells
from scorecraft_sql.stages.survey import SAMPLE_ROWS_A_CLASS, survey
from scorecraft_sql.stages.triage import TOO_LARGE, profile_of
from scorecraft_sql.stats.cells import TooManyLevels
from scorecraft_sql.stats.trees import Model
from scorecraft_sql.stats.woe import HALF_ROW
from scorecraft_sql.warehouse.session import Session


def fit_card(
    session: Session,
    shortlist: Shortlist,
    features: str | Iterable[str] | None,
    config: Config,
    earlier_notes: Iterable[str],
) -> tuple[Card, Model | None]:
    """The card, and its challenger's booster if it has one."""
    split = shortlist.pool.triage.split
    samples, idioms = split.samples, session.idioms
    variables, notes = _chosen_variables(session, shortlist, features)
    rows = split.rows(session, [variable.column for variable in variables])
    bins = bin_rows(split.table, rows, variables, idioms)
    packing = Packing.of(variables, idioms.most_looked_up if samples.is_large else 1)
    marks = marks_of(bins)
    packs = bins.select(*marks, **packing.packed(bins, "int16"))
    packs = session.keep("fit", packs, of_large_table=samples.is_large)
    correlations = shortlist.pool.correlations
    unchanged = set(correlations.names) - shortlist.edits.rebinned.keys()
    if any(variable.name not in unchanged for variable in variables):
        bins = packs.select(*marks, **packing.unpacked(packs, range(len(variables))))
        steering = steering_rows(bins, samples, SAMPLE_ROWS_A_CLASS)
        [correlations] = correlate(session, "fit", steering, variables, with_ranks=False)
    regression = regress(
        session, packs, packing, variables, correlations, samples, config.max_abs_coef
    )

    terms = tuple(regression.terms.values())
    packs = idioms.fenced(packs)

    def total(constant: float, values: Iterable[Sequence[float]]) -> ir.FloatingColumn:
        codings = packing.codings(dict(zip(regression.terms, values, strict=True)))
        return coded_total(packs, constant, codings, idioms)

    link = rounded(total(regression.intercept.coef, (term.links for term in terms)))
    cells = score_cells(
        session,
        "validation",
        packs.select(*marks, score=link),
        bands=(config.align_bands, config.score_groups, RATE_STEPS),
        centre=0.0 if samples.is_large else None,
    )
    split.require_unchanged([w for sample in cells for w in sample.size.weight], "validation")
    require_same_bins(
        cells[TRAIN].total.sum() / samples.train.weight.n,
        [regression.intercept.coef, *(term.estimate.coef for term in terms)],
        [term.variable for term in terms],
        "validation",
    )
    line, line_notes = cells[0].aligned(
        config.scale, config.align_method, config.align_bands, HALF_ROW
    )
    equation = Equation(
        intercept=regression.intercept,
        terms=tuple(replace(term, variable=split.as_spelled(term.variable)) for term in terms),
        line=line,
        points_style=config.points_style,
        points_round=config.points_round,
    )
    breaks = cells[0].link_breaks(config.score_groups, 1 if line.b > 0 else -1).tolist()
    points = total(equation.base_points, map(equation.points, terms))
    scored = packs.select(*marks, link=link, points=points)
    link_histograms, points_histograms = histograms(session, scored, equation, breaks, cells)
    train, holdout = (
        sample.discrimination(config, higher_is_event=line.event_logit[1] > 0) for sample in cells
    )
    challenger = booster = None
    if config.challenger:
        bins = packs.select(*marks, **packing.unpacked(packs, list(regression.terms)), link=link)
        challenger, booster, more_notes = challenge(session, bins, equation, cells, samples, config)
        line_notes += more_notes
    card = Card(
        package=f"scorecraft-sql {version('scorecraft-sql')}",
        fitted_at=datetime.now(UTC).isoformat(timespec="seconds"),
        source=split.source,
        notes=tuple(
            dict.fromkeys([*earlier_notes, *session.notes, *notes, *regression.notes, *line_notes])
        ),
        equation=equation,
        sign_check=regression.sign_check,
        shortlist=tuple(shortlist.consensus),
        funnel=tuple(funnel_exits(shortlist)),
        samples=samples,
        config=config,
        discrimination=(train, holdout),
        link_breaks=tuple(breaks),
        link_histograms=link_histograms,
        points_histograms=points_histograms,
        monitoring_plan=_monitoring_plan(samples, config),
        decisions=shortlist.edits.decisions,
        challenger=challenger,
    )
    return replace(card, timeline=holdout_periods(session, card, split)), booster


def _monitoring_plan(samples: Samples, config: Config) -> MonitoringPlan:
    # Where the fitted table holds rejected applicants, no period ever gets all its outcomes.
    usual_share = samples.rows / (samples.rows + samples.left_out.get("no target", 0))
    return MonitoringPlan(
        psi_adjusted_alpha=config.psi_alpha, min_outcome_share=round(MATURE_SHARE * usual_share, 2)
    )


def _chosen_variables(
    session: Session, shortlist: Shortlist, features: str | Iterable[str] | None
) -> tuple[list[Variable], list[str]]:
    """The variables named, whatever the funnel said of them, and notes that record it."""
    pool, triage = shortlist.pool, shortlist.pool.triage
    exits = {exit.feature: exit for exit in funnel_exits(shortlist)}
    names = shortlist.selected
    if features is not None:
        names = match_columns(features, exits, role="features")
    if not names:
        raise ConfigError("features is empty. Name at least one variable, or leave it out.")
    if len(names) > MOST_CARD_VARIABLES:
        raise ConfigError(
            f"A card has at most {MOST_CARD_VARIABLES} variables, not {len(names):,}."
        )
    if unsurveyed := [name for name in names if name not in triage.cells]:
        schema = triage.split.table.schema()
        if unusable := [name for name in unsurveyed if not kind_of(schema[name])]:
            raise ConfigError(f"{listing(unusable)} cannot be binned. Cast to a number or text.")
        found = survey(session, triage.split, unsurveyed, triage.config, triage.given)
        for name, cells in found.items():
            if isinstance(cells, TooManyLevels):
                raise ConfigError(
                    f"{name!r} has {cells.at_least:,} or more levels. Raise max_cat_levels."
                )
            profile = profile_of(name, cells, triage.split, triage.config)
            triage = replace(
                triage,
                cells=triage.cells | {name: cells},
                profiles=triage.profiles | {name: profile},
            )
    for name in names:
        if (failure := triage.profiles[name].failure) and failure.code == TOO_LARGE:
            raise ConfigError(f"{name!r} cannot be used: {failure.detail}.")
    late = {n: candidate_for(n, triage, pool.config) for n in names if n not in pool.candidates}
    notes = [
        f"{name!r} is used as features= asks, though it left at {exits[name].exit_stage} "
        f"({exits[name].reason})."
        for name in names
        if name not in shortlist.selected
    ]
    notes += [
        f"{name!r} was forced in: {exits[name].reason.removeprefix('FORCED: ')}."
        for name in names
        if name in shortlist.selected and name not in shortlist.consensus
    ]
    notes += [note for candidate in late.values() for note in given_bin_notes(candidate)]
    return [(pool.candidates | late)[name].variable for name in names], notes
