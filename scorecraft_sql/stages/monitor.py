"""Monitoring's two queries: a census of the columns with a role, and one pass for all counts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import ibis
import ibis.expr.types as ir
import numpy as np
import pandas as pd

from scorecraft_sql.aggregates import monitoring as queries
from scorecraft_sql.aggregates.census import census
from scorecraft_sql.aggregates.columns import feature_value, kind_of, marker_value, period_of
from scorecraft_sql.aggregates.idioms import Idioms
from scorecraft_sql.aggregates.rows import is_level
from scorecraft_sql.aggregates.scoring import input_value
from scorecraft_sql.model.bins import MISSING_LABEL, Count
from scorecraft_sql.model.card import LINK_DECIMALS, Card
from scorecraft_sql.model.errors import ColumnError, DataError, listing
from scorecraft_sql.model.labels import level_label, number_text
from scorecraft_sql.model.periods import period_label, with_gaps_filled
from scorecraft_sql.model.split import EXACT_ROWS, Outcome, SampleSize
from scorecraft_sql.model.watched import watched_equation
from scorecraft_sql.stages.census import MOST_GROUPS, check_dates, check_weights, match_role_columns
from scorecraft_sql.stages.scores import as_score_cells
from scorecraft_sql.stats.arrays import Floats, pooled
from scorecraft_sql.stats.scores import ScoreCells
from scorecraft_sql.warehouse.session import MOST_ROWS, Session

ONE_PERIOD, NO_DATE = "all", "no date"
FEWEST_SLOTS, MOST_SLOTS = 10, 500
GRID_CELLS = 2**14
"""On a large table, links are rounded to this many steps across the card's range."""
PACKED_CELLS = 2**15
"""For all groups together. Beyond this the engine's hash table would leave the CPU's cache."""


@dataclass(frozen=True, kw_only=True)
class Roles:
    date_col: str | None = None
    target: str | None = None
    segment_col: str | None = None
    weight_col: str | None = None


@dataclass(frozen=True, kw_only=True)
class Slice:
    """The counts of one period of one segment."""

    keys: dict[str, str]
    """Its `period`, and its `segment` if there are any."""
    size: SampleSize
    """Of all its rows, not split by class."""
    cells: list[Floats]
    """For each variable, the weight in each of its watched cells."""
    bands: Floats
    """The weight in each band, by ascending link."""
    outcomes: ScoreCells
    """The links of the rows that have an outcome."""
    outcome_bands: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Observed:
    roles: Roles
    slices: list[Slice]
    notes: list[str]


def observe(session: Session, card: Card, table: ir.Table, **named: str | None) -> Observed:
    idioms, equation = session.idioms, watched_equation(card.equation)
    roles, notes = _checked_roles(card, table, named)
    for variable in equation.variables:
        input_value(table, variable, idioms)

    groups = session.fetch("monitor", census(table, idioms, **vars(roles)), MOST_GROUPS)
    event = _event(card, groups, roles.target) if roles.target else None
    if roles.date_col and not groups.empty:
        check_dates(groups, roles.date_col)
    if roles.weight_col:
        check_weights(groups, roles.weight_col)
        table = table.filter(idioms.number(table[roles.weight_col]) > 0)
    marks = _marks(table, roles, event, idioms)
    keys: list[str] = [name for name in ("period", "segment") if name in marks]
    resolution = _resolution(card, groups, keys, has_outcomes=bool(roles.target))
    counts = queries.monitoring_counts(table, equation, card.link_breaks, marks, resolution, idioms)
    frame = session.fetch("monitor", counts)

    example = str(groups.first_date.dropna().iloc[0]) if roles.date_col and len(groups) else ""
    labels = _labels(frame, keys, example)
    positions = labels.groupby(list(labels)).indices
    widths = [len(variable.bins) + 1 for variable in equation.variables]
    slices = [
        _slice(
            dict(zip(labels, names, strict=True)),
            frame.iloc[positions.get(names if len(names) > 1 else names[0], [])],
            widths,
            len(card.link_breaks) + 1,
        )
        for names in _every_slice(frame, keys, example)
    ]
    return Observed(roles=roles, slices=slices, notes=notes)


def _checked_roles(
    card: Card, table: ir.Table, named: Mapping[str, str | None]
) -> tuple[Roles, list[str]]:
    rule, notes = card.samples.rule, []
    if rule.weight_col and not named["weight_col"]:
        if rule.weight_col.lower() in map(str.lower, table.columns):
            named = {**named, "weight_col": rule.weight_col}
            notes.append(f"Rows are weighted by {rule.weight_col!r}, as they were in the fit.")
        else:
            notes.append(
                f"The baseline is weighted by {rule.weight_col!r}, which this table lacks, so each "
                "of its rows counts once."
            )
    roles = Roles(**match_role_columns(table, named))
    if roles.target and isinstance(_comparable(rule.event_level), str):
        dtype = table[roles.target].type()
        if kind_of(dtype) != "text":
            raise ColumnError(
                f"The target column {roles.target!r} is {dtype}, but the card's event is the text "
                f"{rule.event_level!r}. Recode it."
            )
    return roles, notes


def _comparable(outcome: Outcome) -> Outcome:
    """A file may spell as text the 1 or true that a table holds as a number or boolean."""
    try:
        return float({"true": "1", "false": "0"}.get(str(outcome).lower(), outcome))
    except ValueError:
        return outcome


def _event(card: Card, groups: pd.DataFrame, target: str) -> Outcome | None:
    """The fitted event as this table spells it, if any row has it."""
    level = card.samples.rule.event_level
    found = sorted(groups.outcome.dropna().unique().tolist())
    events = [value for value in found if value == level] or [
        value for value in found if _comparable(value) == _comparable(level)
    ]
    if len(found) - len(events[:1]) > 1:
        raise DataError(
            f"The target {target!r} holds {listing(found)}. It must hold the card's event "
            f"{level!r} and one other class; recode it."
        )
    return events[0] if events else None


def _marks(
    table: ir.Table, roles: Roles, event: Outcome | None, idioms: Idioms
) -> dict[str, ir.Value]:
    marks = {}
    if roles.date_col:
        marks["period"] = period_of(table[roles.date_col], idioms)
    if roles.segment_col:
        marks["segment"] = feature_value(table[roles.segment_col], idioms)
    if roles.weight_col:
        marks["weight"] = idioms.number(table[roles.weight_col])
    if roles.target:
        outcome = marker_value(table[roles.target], idioms)
        branches = [(outcome.isnull(), queries.NO_OUTCOME)]
        if event is not None:
            branches.append((is_level(outcome, event, idioms), queries.EVENT))
        marks["state"] = ibis.cases(*branches, else_=queries.NON_EVENT)
    return marks


def _resolution(
    card: Card, groups: pd.DataFrame, keys: list[str], *, has_outcomes: bool
) -> queries.Resolution:
    slices = max(1, math.prod(groups[key].nunique(dropna=False) for key in keys))
    fixed = sum(len(v.bins) + 3 for v in card.equation.variables) + len(card.link_breaks) + 2
    slots = min(MOST_SLOTS, (MOST_ROWS // slices - fixed) // 2)
    if slots < FEWEST_SLOTS or len(groups) == MOST_GROUPS:
        most = min(MOST_ROWS // (fixed + 2 * FEWEST_SLOTS), MOST_GROUPS // 6)
        raise DataError(
            f"Periods times segments come to {slices:,} or more, and this card allows {most:,}. "
            "Monitor fewer periods at once, or use a coarser segment."
        )
    lowest, highest = card.equation.link_range
    train = card.link_histograms[0]
    step = 10.0**-LINK_DECIMALS
    if not has_outcomes:
        step = 4 * (highest - lowest + 2)
    elif groups.n_rows.sum() > EXACT_ROWS and train.low != train.high:
        step = (highest - lowest) / GRID_CELLS
    return queries.Resolution(link_step=step, slots=slots, most_packed=PACKED_CELLS // slices + 1)


def _label(key: str, value: Any, example: str) -> str:
    if pd.isna(value):
        return NO_DATE if key == "period" else MISSING_LABEL
    if key == "period":
        return period_label(value, example)
    return level_label(value) if isinstance(value, str) else number_text(value)


def _labels(frame: pd.DataFrame, keys: list[str], example: str) -> pd.DataFrame:
    labels = {key: [_label(key, value, example) for value in frame[key]] for key in keys}
    return pd.DataFrame({"period": [ONE_PERIOD] * len(frame)} | labels)


def _every_slice(frame: pd.DataFrame, keys: list[str], example: str) -> list[tuple[str, ...]]:
    """Each period of each segment, in order, those without rows included."""
    labels = {"period": [ONE_PERIOD]}
    for key in keys:
        known = sorted(frame[key].dropna().unique().tolist())
        values: list[Any] = with_gaps_filled(known) if key == "period" else known
        values += [None] * bool(frame[key].isna().any())
        labels[key] = [_label(key, value, example) for value in values] or [ONE_PERIOD]
    return list(product(*labels.values()))


def _slice(keys: dict[str, str], part: pd.DataFrame, widths: list[int], bands: int) -> Slice:
    variable, band = part.variable.to_numpy(int), part.band.to_numpy(int)
    weight = part.weight.to_numpy(float)
    scores = part[variable == queries.SCORE]
    known = scores[scores.known_rows > 0].sort_values(["low", "band"])
    return Slice(
        keys=keys,
        size=SampleSize(
            rows=Count(float(scores["size"].sum())),
            weight=Count(float(scores.weight.sum())),
            squared_weight=Count(float(scores.squares.sum())),
        ),
        cells=[pooled(weight[variable == i], band[variable == i], n) for i, n in enumerate(widths)],
        bands=pooled(scores.weight.to_numpy(float), scores.band, bands),
        outcomes=as_score_cells(known.assign(size=known.known_rows)),
        outcome_bands=known.band.to_numpy(int),
    )
