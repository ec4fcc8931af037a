"""The survey: every column's counts in fine cells, from three queries however many columns.

A sketch of the training rows places the edges. The counts then come from every row.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import ibis.expr.types as ir
import numpy as np
import pandas as pd

from scorecraft_sql.aggregates import cells as queries
from scorecraft_sql.aggregates.columns import kind_of
from scorecraft_sql.aggregates.idioms import cell_stride
from scorecraft_sql.aggregates.rows import alias_of, steering_rows
from scorecraft_sql.model.bins import ColumnKind
from scorecraft_sql.model.config import Config
from scorecraft_sql.stages.split import Split
from scorecraft_sql.stats.arrays import Floats, pooled
from scorecraft_sql.stats.cells import (
    Cells,
    LevelCells,
    NumberCells,
    Tally,
    TooManyLevels,
    train_weight,
)
from scorecraft_sql.stats.quantiles import Ranked, readable_cut
from scorecraft_sql.warehouse.session import MOST_ROWS, Session, batches

SAMPLE_ROWS_A_CLASS = 15_000
SKETCH_SLOTS = 120


def survey_rows(
    session: Session, split: Split, columns: Sequence[str]
) -> tuple[ir.Table, ir.Table]:
    """All fitting rows, and those that steer. Whichever is small goes to a temp table."""
    rows = split.rows(session, columns)
    if split.samples.is_large:
        sample = steering_rows(rows, split.samples, SAMPLE_ROWS_A_CLASS)
        return rows, session.keep("triage", sample)
    rows = session.keep("triage", rows)
    return rows, steering_rows(rows, split.samples, SAMPLE_ROWS_A_CLASS)


def survey(
    session: Session,
    split: Split,
    columns: Sequence[str],
    config: Config,
    given_cuts: Mapping[str, Sequence[float]],
) -> dict[str, Cells | TooManyLevels]:
    rows, steering = survey_rows(session, split, columns)
    surveyor = _Surveyor(session, split, config, rows, steering)
    sketches = surveyor.sketches(columns)
    found: dict[str, Cells | TooManyLevels] = {}
    numbers = {c: sketches[c] for c in columns if surveyor.kind(c) == "number"}
    found |= surveyor.number_cells(numbers, given_cuts)
    texts = [c for c in columns if c not in numbers]
    found |= {
        c: TooManyLevels(sketches[c].n_values)
        for c in texts
        if sketches[c].n_values > config.max_cat_levels
    }
    found |= surveyor.level_cells([c for c in texts if c not in found])
    return {column: found[column] for column in columns}


@dataclass(frozen=True)
class _Sketch:
    ranked: Ranked
    """The regular values."""
    values_a_cell: Floats
    sentinels: tuple[float, ...]
    sentinel_weight: float

    @property
    def n_values(self) -> int:
        return int(self.values_a_cell.sum())

    @property
    def mode(self) -> float | None:
        if not self.n_values:
            return None
        return float(self.ranked.high[np.argmax(self.ranked.size * (self.values_a_cell == 1))])

    def cuts(self, groups: int, *, also_after: Sequence[int] | np.ndarray) -> Floats:
        """Cuts after the quantiles i / groups and the cells named; after every value if few."""
        last = len(self.values_a_cell) - 1
        cells = np.arange(last)
        if self.n_values > groups:
            cells = np.union1d(self.ranked.cell_at(np.arange(1, groups) / groups), also_after)
        low, high = self.ranked.low.tolist(), self.ranked.high.tolist()
        return np.array(
            [readable_cut(high[i], low[i + 1]) for i in map(int, cells) if 0 <= i < last]
        )


@dataclass(frozen=True)
class _Surveyor:
    session: Session
    split: Split
    config: Config
    rows: ir.Table
    steering: ir.Table

    def kind(self, column: str) -> ColumnKind:
        kind = kind_of(self.split.table.schema()[column])
        assert kind
        return kind

    def alias(self, column: str) -> str:
        return alias_of(self.split.table, column)

    def _batch_size(self, rows_a_column: int) -> int:
        return min((MOST_ROWS - 1) // rows_a_column, self.session.idioms.most_stacked)

    def sketches(self, columns: Sequence[str]) -> dict[str, _Sketch]:
        sketches = self._sketch({column: self._sentinels(column) for column in columns})
        if "special_values" in self.config.given:
            return sketches
        ordinary = [c for c, sketch in sketches.items() if self._sentinel_is_ordinary(sketch)]
        again = {c: () for c in ordinary if sketches[c].sentinel_weight}
        plain = {c: _Sketch(sketches[c].ranked, sketches[c].values_a_cell, (), 0) for c in ordinary}
        return sketches | plain | self._sketch(again)

    def _sentinels(self, column: str) -> tuple[float, ...]:
        dtype = self.split.table.schema()[column]
        sentinels = self.config.sentinels_of(column) if self.kind(column) == "number" else ()
        # A float32 column holds the sentinel's nearest float32, which widens to another double.
        return tuple(float(np.float32(s)) if dtype.is_float32() else s for s in sentinels)

    def _sentinel_is_ordinary(self, sketch: _Sketch) -> bool:
        if not (sketch.sentinels and sketch.n_values):
            return False
        share = sketch.sentinel_weight / self.split.samples.train.weight.n
        surrounded = sketch.ranked.low[0] < sketch.sentinels[0] < sketch.ranked.high[-1]
        return bool(surrounded and share < self.config.special_min_share)

    def _sketch(self, sentinels: Mapping[str, tuple[float, ...]]) -> dict[str, _Sketch]:
        step = math.lcm(2, self.config.quick_iv_groups)
        slots = step * math.ceil(SKETCH_SLOTS / step)
        most_sentinels = max(map(len, sentinels.values()), default=0)
        sketches = {}
        for batch in batches(list(sentinels), self._batch_size(2 * slots + 2 + most_sentinels)):
            by_alias = {self.alias(column): sentinels[column] for column in batch}
            aggregate = queries.sketch(self.steering, by_alias, slots, self.session.idioms)
            frame = self.session.fetch("triage", aggregate).sort_values("low")
            for column, part in zip(batch, _by_variable(frame, len(batch)), strict=True):
                is_special = part.special.to_numpy(int) == 1
                values = part[["low", "high", "size", "n_values"]].to_numpy(float)
                low, high, size, n_values = values[~is_special].T
                sentinel_weight = float(values[is_special, 2].sum())
                ranked = Ranked(low, high, size)
                sketches[column] = _Sketch(ranked, n_values, sentinels[column], sentinel_weight)
        return sketches

    def number_cells(
        self, sketches: Mapping[str, _Sketch], given_cuts: Mapping[str, Sequence[float]]
    ) -> dict[str, NumberCells]:
        plans = {c: _Plan.of(s, self.config, given_cuts.get(c, ())) for c, s in sketches.items()}
        most_edges = max((len(plan.edges) for plan in plans.values()), default=0)
        found = {}
        by_text = self.session.idioms.most_edges // (most_edges + 1)
        for batch in batches(list(plans), min(self._batch_size(4 * (most_edges + 2)), by_text)):
            edges = {self.alias(column): plans[column].edges.tolist() for column in batch}
            aggregate = queries.cell_counts(self.rows, edges, self.session.idioms)
            frame = self.session.fetch("triage", aggregate)
            stride = cell_stride(edges)
            position = frame[["cell", "holdout", "event"]].to_numpy(int) @ [4, 2, 1]
            tally = pooled(frame["size"].to_numpy(float), position, 4 * stride * len(batch))
            parts = tally.reshape(-1, stride, 2, 2)
            self.split.require_unchanged(parts[0].sum(axis=0).ravel().tolist(), "triage")
            for column, part in zip(batch, parts, strict=True):
                found[column] = plans[column].cells(part, sampled=self.split.samples.is_large)
        return found

    def level_cells(self, columns: list[str]) -> dict[str, LevelCells | TooManyLevels]:
        most_levels = self.config.max_cat_levels
        found: dict[str, LevelCells | TooManyLevels] = {}
        for batch in batches(columns, self._batch_size(most_levels + 2)):
            aliases = [self.alias(column) for column in batch]
            aggregate = queries.level_counts(self.rows, aliases, most_levels, self.session.idioms)
            frame = self.session.fetch("triage", aggregate)
            for column, part in zip(batch, _by_variable(frame, len(batch)), strict=True):
                tally = part[list(queries.COUNT_COLUMNS)].to_numpy(float).reshape(-1, 2, 2)
                self.split.require_unchanged(tally.sum(axis=0).ravel().tolist(), "triage")
                role, n_levels = part.role.to_numpy(int), int(part.n_values.sum())
                is_named = role == queries.LEVEL
                named = dict(zip(part.label[is_named], tally[is_named], strict=True))
                levels: dict[str | None, Tally] = {level: named[level] for level in sorted(named)}
                levels[None] = tally[role == queries.NULL_LEVEL].sum(axis=0)
                unseen = tally[role == queries.OTHER_LEVELS].sum(axis=0)
                cells = LevelCells(kind=self.kind(column), levels=levels, unseen=unseen)
                found[column] = cells if n_levels <= most_levels else TooManyLevels(n_levels)
        return found


@dataclass(frozen=True)
class _Plan:
    """Where a numeric column's edges go. Sentinels and the mode get cells of their own."""

    sketch: _Sketch
    candidate_cuts: Floats
    quick_cuts: Floats
    edges: Floats

    @classmethod
    def of(cls, sketch: _Sketch, config: Config, given: Sequence[float]) -> "_Plan":
        size = sketch.ranked.size
        heavy = np.flatnonzero(size >= size.sum() / config.max_n_prebins)
        candidates = sketch.cuts(config.max_n_prebins, also_after=np.append(heavy - 1, heavy))
        quick = sketch.cuts(config.quick_iv_groups, also_after=[0])
        alone = [v for v in (*sketch.sentinels, sketch.mode) if v is not None and math.isfinite(v)]
        # Just under 0 lies a subnormal number, which not every engine reads.
        below = [math.nextafter(v, -math.inf) if v else -sys.float_info.min for v in alone]
        edges = np.unique(np.concatenate([candidates, quick, given, alone, below]))
        return cls(sketch, candidates, quick, edges)

    def cells(self, tally: Tally, *, sampled: bool) -> NumberCells:
        sketch, regular = self.sketch, tally[: len(self.edges) + 1].copy()
        specials = {}
        for sentinel in sketch.sentinels:
            cell = np.searchsorted(self.edges, sentinel)
            specials[sentinel], regular[cell] = regular[cell].copy(), 0
        mode_weight, median = 0.0, None
        if sketch.mode is not None:
            mode_weight = train_weight(regular[np.searchsorted(self.edges, sketch.mode)])
            median = float(np.nan_to_num(sketch.ranked.median()))
        return NumberCells(
            edges=self.edges,
            regular=regular,
            missing=tally[-1],
            specials=specials,
            candidate_cuts=self.candidate_cuts,
            quick_cuts=self.quick_cuts,
            median=median,
            mode_weight=mode_weight,
            n_distinct=None if sampled else sketch.n_values,
        )


def _by_variable(frame: pd.DataFrame, count: int) -> list[pd.DataFrame]:
    positions = frame.groupby("variable").indices
    return [frame.iloc[positions.get(i, [])] for i in range(count)]
