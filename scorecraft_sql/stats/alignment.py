"""Putting a raw score on a points scale."""

from typing import NamedTuple

import numpy as np

from scorecraft_sql.model.labels import band_labels
from scorecraft_sql.model.scale import AlignmentBand, Line, Scale
from scorecraft_sql.stats.arrays import Counts, Floats, steady_digits
from scorecraft_sql.stats.woe import HALF_ROW

FEWEST_BANDS = 3


class Regression(NamedTuple):
    intercept: float
    slope: float
    adjusted_r2: float | None


def weighted_line(x: Floats, y: Floats, weights: Floats) -> Regression:
    """Weighted least squares of y on x, for two or more distinct x."""
    x_mean, y_mean = np.average(x, weights=weights), np.average(y, weights=weights)
    dx, dy = x - x_mean, y - y_mean
    slope = float(weights @ (dx * dy) / (weights @ dx**2))
    r2 = None
    if len(x) > 2 and np.ptp(y):
        unexplained = weights @ (dy - slope * dx) ** 2 / (weights @ dy**2)
        r2 = float(1 - unexplained * (len(x) - 1) / (len(x) - 2))
    return Regression(float(y_mean - slope * x_mean), slope, r2)


def oriented_log_odds(counts: Counts, sign: int, laplace: float = HALF_ROW) -> Floats:
    """ln(odds) by band, in the scale's orientation."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return sign * np.log((counts[:, 1] + laplace) / (counts[:, 0] + laplace))


def direct_line(scale: Scale) -> Line:
    """Take the raw score as the event's log-odds."""
    return Line(scale=scale, method="direct", intercept=0.0, slope=float(scale.sign))


def regression_line(
    scale: Scale, edges: Floats, counts: Counts, raw_mean: Floats, laplace: float
) -> tuple[Line, list[str]]:
    """Regress band log-odds on the band's mean raw score. Also returns notes on the fit."""
    n = counts.sum(axis=1)
    ln_odds = oriented_log_odds(counts, scale.sign, laplace)
    usable = np.flatnonzero((n > 0) & np.isfinite(ln_odds))
    if len(usable) < FEWEST_BANDS:
        note = (
            f"The score fills {len(usable)} usable band(s) and regression alignment needs "
            f"{FEWEST_BANDS}, so the alignment is direct."
        )
        return direct_line(scale), [note]
    fit = weighted_line(raw_mean[usable], ln_odds[usable], n[usable])
    labels = band_labels(edges.tolist())
    line = Line(
        scale=scale,
        method="regression",
        intercept=steady_digits(fit.intercept),
        slope=steady_digits(fit.slope),
        r2=fit.adjusted_r2 and steady_digits(fit.adjusted_r2),
        bands=tuple(
            AlignmentBand(
                band=labels[i],
                n=float(n[i]),
                events=float(counts[i, 1]),
                raw_mean=steady_digits(raw_mean[i]),
                ln_odds=float(ln_odds[i]),
            )
            for i in usable
        ),
    )
    if line.slope * scale.sign > 0:
        return line, []
    return line, ["The alignment's slope runs against the direction: events fall as raw rises."]
