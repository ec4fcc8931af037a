"""AUC and KS from counts by ascending score, and their bootstrap."""

import numpy as np
from scipy.special import ndtr, ndtri

from scorecraft_sql.stats.arrays import Counts, Floats, pooled

BOOTSTRAP_CELLS = 1000


def auc_and_ks(non_events: Floats, events: Floats) -> tuple[Floats, Floats]:
    """Along the last axis, where scores rise with the event. Ties count one half."""
    safe = non_events / non_events.sum(axis=-1, keepdims=True)
    event = events / events.sum(axis=-1, keepdims=True)
    safe_so_far = safe.cumsum(axis=-1)
    auc = (event * (safe_so_far - safe / 2)).sum(axis=-1)
    return auc, np.abs(safe_so_far - event.cumsum(axis=-1)).max(axis=-1)


def bootstrap_intervals(
    counts: Counts, effective_sizes: tuple[float, float], *, draws: int, level: float, seed: int
) -> Floats:
    """Percentile bounds of AUC and KS, as [[auc_lo, auc_hi], [ks_lo, ks_hi]].

    Each class is redrawn at its effective size: one multinomial draw on its cells.
    """
    shares = counts / counts.sum(axis=0)
    if len(shares) > BOOTSTRAP_CELLS:
        # Equal parts of both classes together, so that a rare class keeps its resolution.
        position = np.round(shares.mean(axis=1).cumsum(), 9) * (BOOTSTRAP_CELLS - 1)
        shares = pooled(shares, position, BOOTSTRAP_CELLS)
    shares = np.round(shares, 10)
    random = np.random.default_rng(seed)
    non_events, events = (
        random.multinomial(max(1, round(size)), share / share.sum(), size=draws).astype(float)
        for share, size in zip(shares.T, effective_sizes, strict=True)
    )
    tail = (1 - level) / 2
    return np.quantile(auc_and_ks(non_events, events), [tail, 1 - tail], axis=1).T


def auc_interval(auc: float, sizes: tuple[float, float], level: float) -> tuple[float, float]:
    """Hanley and McNeil's approximation, for an AUC whose scores are not at hand."""
    non_events, events = sizes
    variance = (
        auc * (1 - auc)
        + (events - 1) * (auc / (2 - auc) - auc**2)
        + (non_events - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    ) / (events * non_events)
    margin = float(ndtri((1 + level) / 2) * np.sqrt(max(variance, 0.0)))
    return max(0.0, auc - margin), min(1.0, auc + margin)


def binormal_ks(auc: float) -> float:
    """The KS of a score that is normal within each class and has this AUC."""
    return float(2 * ndtr(ndtri(auc) / np.sqrt(2)) - 1)
