"""The logistic fit: Newton steps on sums that the engine computes from bin numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorecraft_sql.aggregates.moments import newton_sums
from scorecraft_sql.aggregates.rows import steering_rows
from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Estimate, SignCheck, Term
from scorecraft_sql.model.split import Samples
from scorecraft_sql.stages.binned import BinnedRows
from scorecraft_sql.stages.correlations import woe_spread_and_signal
from scorecraft_sql.stages.split import changed_table
from scorecraft_sql.stats.arrays import Floats, steady_digits
from scorecraft_sql.stats.correlation import (
    Correlations,
    starting_coefficients,
    variance_inflation,
)
from scorecraft_sql.stats.logistic import Pass, Sums, fit_logistic, standard_errors
from scorecraft_sql.warehouse.session import Session

HESSIAN_ROWS_A_CLASS = (50_000, 100_000)
"""The fewest and the most. Between them it is an eighth of the training rows."""


@dataclass(frozen=True, kw_only=True)
class Regression:
    intercept: Estimate
    terms: dict[int, Term]
    """By position among the variables offered."""
    sign_check: tuple[SignCheck, ...]
    notes: tuple[str, ...]


def regress(
    session: Session,
    binned: BinnedRows,
    variables: Sequence[Variable],
    correlations: Correlations,
    samples: Samples,
    max_coef: float,
) -> Regression:
    train, packs = samples.train, binned.packs
    every_row = packs.filter(packs.holdout == 0)
    sampled = int(np.clip(train.rows.n / 8, *HESSIAN_ROWS_A_CLASS))
    sample = steering_rows(packs, samples, sampled)
    woes = [binned.codings({i: v.woe_by_bin})[0] for i, v in enumerate(variables)]

    def evaluate(kind: Pass, columns: list[int], coefficients: Floats) -> Sums:
        table, sums = newton_sums(
            sample if kind == "sample" else every_row,
            [woes[j - 1] for j in columns[1:]],
            coefficients.tolist(),
            session.idioms,
            with_hessian=kind != "gradient",
        )
        found = session.fetch_sums("fit", table, sums)
        if kind != "sample":
            used = [variables[j - 1] for j in columns[1:]]
            require_same_bins(found[0] / train.weight.n, coefficients.tolist(), used, "fit")
        values = found[1:] / train.mean_weight
        size, hessian = len(columns), None
        if kind != "gradient":
            lower = np.zeros((size, size))
            lower[np.tril_indices(size)] = values[1 + size :]
            hessian = lower + np.tril(lower, -1).T
        return Sums(values[0], values[1 : 1 + size], hessian)

    spread, signal = np.array(list(map(woe_spread_and_signal, variables))).T
    slopes = starting_coefficients(correlations.among([v.name for v in variables]), spread, signal)
    start = np.append(math.log(train.weight.events / train.weight.non_events), slopes)
    use_sample = samples.is_large and train.rows.n > 3 * sampled
    fit = fit_logistic(evaluate, start, max_coef=max_coef, use_sample=use_sample)

    kept = [j - 1 for j in fit.columns[1:]]
    errors = standard_errors(fit.hessian * train.effective / train.rows.n)
    inflation = variance_inflation(correlations.among([variables[i].name for i in kept]))
    intercept, *estimates = (
        Estimate(coef=float(coef), std_error=_reported(error), vif=_reported(vif))
        for coef, error, vif in zip(fit.coefficients, errors, [np.nan, *inflation], strict=True)
    )
    terms = {
        i: Term(variable=variables[i], estimate=e) for i, e in zip(kept, estimates, strict=True)
    }
    checks = [
        SignCheck(
            variables[j - 1].name,
            coef,
            "removed",
            "SIGN_REVERSED" if coef <= 0 else "COEF_TOO_LARGE",
        )
        for j, coef in fit.removed.items()
    ]
    checks += [_kept(term, max_coef) for term in terms.values()]
    notes = [
        f"The sign check {check.action} {check.variable!r}: {check.reason} ({check.coef:.3f})."
        for check in checks
        if check.reason != "OK"
    ]
    if not fit.converged:
        notes.append("The logistic fit did not converge: the variables separate the classes.")
    return Regression(
        intercept=intercept, terms=terms, sign_check=tuple(checks), notes=tuple(notes)
    )


def require_same_bins(
    mean_link: float, coefficients: Sequence[float], variables: Sequence[Variable], stage: str
) -> None:
    """Train's mean link follows from the bins' counts, so it shows values that changed in place."""
    means = [
        np.average([bin.woe for bin in v.bins], weights=[bin.train.n for bin in v.bins])
        for v in variables
    ]
    if abs(np.dot(coefficients, [1, *means]) - mean_link) > 1e-8 * np.abs([1, *coefficients]).sum():
        raise changed_table(stage)


def _kept(term: Term, max_coef: float) -> SignCheck:
    """Only the last variable can be kept with a bad coefficient."""
    coef = term.estimate.coef
    reason = "OK" if coef <= max_coef else "COEF_TOO_LARGE_KEPT_LAST"
    return SignCheck(
        term.variable.name, coef, "kept", reason if coef > 0 else "NON_POSITIVE_COEF_KEPT_LAST"
    )


def _reported(value: float) -> float | None:
    return steady_digits(value, 8) if np.isfinite(value) else None
