"""From a column's cells to its bins: the optimum, or the user's own. Runs no query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorecraft_sql.model.bins import MISSING_LABEL, REGULAR_LABEL, Bin, Count, Variable
from scorecraft_sql.model.config import Config
from scorecraft_sql.model.errors import ConfigError, listing
from scorecraft_sql.model.labels import interval_labels, level_label, special_label
from scorecraft_sql.model.split import HOLDOUT, TRAIN, SampleSize
from scorecraft_sql.stages.given import GivenBins, Groups
from scorecraft_sql.stats.arrays import SLACK, event_rates, pooled
from scorecraft_sql.stats.cells import Cells, LevelCells, NumberCells, Tally, train_weight
from scorecraft_sql.stats.partition import Limits, best_partition
from scorecraft_sql.stats.woe import woe

LEAST_EXPECTED_FOR_ABSENCE = 3
"""A group with no events says something only if this many were to be expected."""
LEAST_EXPECTED_A_LEVEL = 25
"""A level with a small share still stands alone if it should hold this many of the rarer class."""
MOST_LEVEL_CELLS = 120


@dataclass(frozen=True, kw_only=True)
class Binner:
    config: Config
    train: SampleSize
    given: GivenBins
    impute: bool = False
    allow_one_class: bool = False

    def variable(self, name: str, column: str, cells: Cells) -> Variable:
        if isinstance(cells, NumberCells):
            return self._intervals(name, cells)
        variable = self._levels(name, column, cells)
        return _as_flag(variable) if variable.is_flag else variable

    def _intervals(self, name: str, cells: NumberCells) -> Variable:
        own = {v: tally for v, tally in cells.irregular.items() if self._earns_bin(name, tally)}
        imputed = [value for value in cells.irregular if value not in own]

        def tallies(cuts: Sequence[float]) -> tuple[Tally, int]:
            intervals = cells.between(cuts)
            home = int(np.searchsorted(cuts, cells.median or 0.0))
            intervals[home] += sum(cells.irregular[value] for value in imputed)
            return intervals, home

        cuts = self.given.cuts.get(name)
        if cuts is None:
            candidates = cells.candidate_cuts.tolist()
            fine, _ = tallies(candidates)
            populated = np.flatnonzero(fine[:, TRAIN].any(axis=1))
            trend = self.config.trend_of(name)
            share = sum(train_weight(cells.irregular[v]) for v in imputed) / self.train.weight.n
            if trend == "auto" and share > self.config.bin_cutoff:
                # A turn at the median would be the imputed rows' own bin in disguise.
                trend = "monotonic"
            starts = self._starts(fine[populated], trend, len(own))
            cuts = tuple(candidates[populated[start - 1]] for start in starts)
        intervals, home = tallies(cuts)
        bins = [
            _bin(label, tally, upper=upper, holds=imputed if i == home else ())
            for i, (label, tally, upper) in enumerate(
                zip(interval_labels(cuts), intervals, (*cuts, math.inf), strict=True)
            )
        ]
        bins += [
            _bin(MISSING_LABEL if value is None else special_label(value), tally, holds=[value])
            for value, tally in own.items()
        ]
        return Variable(
            name=name,
            column=name,
            kind="number",
            given=name in self.given.cuts,
            median=cells.median,
            own_bins=len(own),
            missing=sum(map(train_weight, cells.irregular.values())),
            bins=self._with_woe(bins, prior_rows=0),
        )

    def _levels(self, name: str, column: str, cells: LevelCells) -> Variable:
        seen = [level for level, tally in cells.levels.items() if train_weight(tally)]
        groups = self.given.groups.get(name)
        if groups:
            groups = _obeyed(name, groups, seen)
            own_bin = None in seen and not any(None in group for group in groups)
        else:
            own_bin = self._earns_bin(column, cells.levels[None])
            levels = [level for level in seen if level is not None or not own_bin]
            groups = self._optimal_groups(levels, cells, own_bin)
        groups += ((None,),) * own_bin
        bins = [
            _bin(
                self.config.bin_separator.join(map(level_label, group)),
                _total(cells, group),
                holds=group,
            )
            for group in groups
        ]
        irregular = [v for v in seen if v is None or (name != column and v != REGULAR_LABEL)]
        unbinned = cells.levels.keys() - {level for group in groups for level in group}
        return Variable(
            name=name,
            column=column,
            kind=cells.kind,
            given=name in self.given.groups,
            own_bins=int(own_bin),
            missing=train_weight(_total(cells, irregular)),
            bins=self._with_woe(bins, prior_rows=self.config.woe_smoothing),
            unseen=Count(*(cells.unseen + _total(cells, list(unbinned)))[HOLDOUT].tolist()),
        )

    def _optimal_groups(self, levels: list[str | None], cells: LevelCells, own_bins: int) -> Groups:
        """Pool the rare levels, order all by event rate, and cut that order optimally."""
        if not levels:
            return ()
        least = min(
            self.config.bin_cutoff * self.train.weight.n,
            LEAST_EXPECTED_A_LEVEL * self.train.weight.n / min(self.train.effective_by_class),
        )
        rare = [
            level for level in levels if train_weight(cells.levels[level]) < least * (1 - SLACK)
        ]
        units = [[level] for level in levels if level not in rare] + ([rare] if rare else [])
        tallies = np.array([_total(cells, unit) for unit in units])
        order = np.argsort(np.round(event_rates(tallies[:, TRAIN]), 10), kind="stable")
        cell = np.arange(len(units)) * min(len(units), MOST_LEVEL_CELLS) // len(units)
        starts = self._starts(pooled(tallies[order], cell, cell[-1] + 1), "increasing", own_bins)
        members = np.split(order, np.searchsorted(cell, starts))
        return tuple(tuple(level for i in part for level in units[i]) for part in members)

    def _starts(self, tallies: Tally, trend: str, own_bins: int) -> tuple[int, ...]:
        if len(tallies) < 2:
            return ()
        config = self.config
        limits = Limits(
            min_bins=max(1, config.min_bins - own_bins),
            max_bins=config.max_bins,
            min_size=config.bin_cutoff * self.train.rows.n,
            penalty=config.bin_penalty,
            allow_one_class=config.allow_degenerate or self.allow_one_class,
            strict=config.monotonicity == "strict",
        )
        return best_partition(tallies[:, TRAIN] / self.train.mean_weight, trend, limits).starts

    def _earns_bin(self, column: str, tally: Tally) -> bool:
        """Whether missing values, or one sentinel, have enough rows for a WOE of their own."""
        counts = tally[TRAIN] / self.train.mean_weight
        if self.impute or self.config.imputes(column) or not counts.any():
            return False
        expected = counts.sum() * np.array(self.train.weight) / self.train.weight.n
        is_evidence = (counts > 0) | (expected >= LEAST_EXPECTED_FOR_ABSENCE)
        return bool(
            counts.sum() >= self.config.special_min_rows * (1 - SLACK) and is_evidence.all()
        )

    def _with_woe(self, bins: list[Bin], prior_rows: float) -> tuple[Bin, ...]:
        counts = np.array([bin.train for bin in bins]) / self.train.mean_weight
        values = woe(counts, prior_rows).tolist()
        return tuple(replace(bin, woe=value) for bin, value in zip(bins, values, strict=True))


def _bin(
    label: str, tally: Tally, *, holds: Sequence[str | float | None], upper: float | None = None
) -> Bin:
    return Bin(
        label=label,
        upper=upper,
        levels=tuple(value for value in holds if isinstance(value, str)),
        specials=tuple(value for value in holds if isinstance(value, float)),
        takes_missing=None in holds,
        woe=0.0,
        train=Count(*tally[TRAIN].tolist()),
        holdout=Count(*tally[HOLDOUT].tolist()),
    )


def _total(cells: LevelCells, levels: Sequence[str | None]) -> Tally:
    return sum((cells.levels[level] for level in levels if level in cells.levels), np.zeros((2, 2)))


def _obeyed(name: str, groups: Groups, seen: Sequence[str | None]) -> Groups:
    """The user's groups, in which MISSING means the missing value unless it is a real level."""
    if MISSING_LABEL not in seen and not any(None in group for group in groups):
        groups = tuple(tuple(None if v == MISSING_LABEL else v for v in group) for group in groups)
    listed = {level for group in groups for level in group}
    if unlisted := [level for level in seen if level is not None and level not in listed]:
        raise ConfigError(
            f"The bins of {name!r} leave out the training levels {listing(unlisted)}. "
            "Put each in a group."
        )
    return groups


def _as_flag(variable: Variable) -> Variable:
    """Turn a flag's levels into rules on the number that it is derived from."""
    bins = tuple(
        replace(
            bin,
            levels=(),
            upper=math.inf if REGULAR_LABEL in bin.levels else None,
            specials=tuple(float(level[1:]) for level in bin.levels if level != REGULAR_LABEL),
        )
        for bin in variable.bins
    )
    return replace(variable, bins=bins)
