"""One period's counts against a card. Verdicts are drawn from them later, under a plan."""

from dataclasses import dataclass

from scorecraft_sql.model.bins import Count
from scorecraft_sql.model.split import SampleSize


@dataclass(frozen=True, kw_only=True)
class Discrimination:
    """AUC and KS with their intervals. All are `None` where a class is absent."""

    auc: float | None = None
    auc_lo: float | None = None
    auc_hi: float | None = None
    ks: float | None = None
    ks_lo: float | None = None
    ks_hi: float | None = None


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """The rows that have an outcome. Bands count from the lowest link."""

    size: SampleSize
    discrimination: Discrimination
    bands: tuple[Count, ...]
    mean_link: tuple[float, ...]
    mean_prob: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class PeriodCounts:
    keys: dict[str, str]
    """Its `period`, and its `segment` if there are any."""
    size: SampleSize
    """Of all its rows, not split by class."""
    cells: tuple[tuple[float, ...], ...]
    """For each variable, the weight in each of its watched cells."""
    bands: tuple[float, ...]
    outcomes: Outcomes
