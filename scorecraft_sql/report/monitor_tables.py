"""Monitoring's counts as tables with verdicts, under a plan."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from scorecraft_sql.model.card import Card
from scorecraft_sql.model.monitoring_plan import BANDS_ITEM, MonitoringPlan
from scorecraft_sql.model.split import TRAIN
from scorecraft_sql.model.timeline import Discrimination, PeriodCounts
from scorecraft_sql.model.watched import Watched
from scorecraft_sql.report.card_tables import with_gini
from scorecraft_sql.report.selection_tables import whole_if_possible
from scorecraft_sql.stages.gates import bin_sizes
from scorecraft_sql.stats import diagnostics
from scorecraft_sql.stats.arrays import Floats, pooled, ratio
from scorecraft_sql.stats.diagnostics import BandedScores
from scorecraft_sql.stats.stability import Shift, missing_shift, population_shift

NO_DATA = "no_data"
CALIBRATION_COLUMNS = [
    "id", "band", "n", "events", "mean_score", "expected", "observed", "gap", "odds_promised",
    "odds_observed", "implied_pdo",
]  # fmt: skip
Row = dict[str, Any]
Periods = Sequence[PeriodCounts]


@dataclass(frozen=True, kw_only=True)
class MonitorTables:
    card: Card
    plan: MonitoringPlan
    psi: pd.DataFrame
    csi: pd.DataFrame
    vintage: pd.DataFrame | None
    calibration: pd.DataFrame | None
    alerts: pd.DataFrame


def monitor_tables(
    card: Card,
    periods: Periods,
    plan: MonitoringPlan,
    *,
    has_target: bool,
    segment_col: str | None = None,
) -> MonitorTables:
    psi, csi = _psi_table(card, periods, plan), _csi_table(card, periods, plan)
    vintage, calibration = _outcome_tables(card, periods, plan) if has_target else (None, None)
    # A segment holds one value of the column that defines it, which is no drift.
    defining = [
        variable.name for variable in card.equation.variables if variable.column == segment_col
    ]
    alerts = [
        *_score_alerts(psi, plan),
        *_variable_alerts(csi[~csi.variable.isin(defining)], plan),
        *(() if vintage is None else _vintage_alerts(card, vintage, plan)),
    ]
    return MonitorTables(
        card=card,
        plan=plan,
        psi=psi,
        csi=csi,
        vintage=vintage,
        calibration=calibration,
        alerts=_alert_table(periods, alerts),
    )


def holdout_timeline(card: Card) -> MonitorTables | None:
    if not card.timeline:
        return None
    return monitor_tables(card, card.timeline, card.monitoring_plan, has_target=True)


def plan_table(card: Card, plan: MonitoringPlan) -> pd.DataFrame:
    """`item` and `value`, both text."""
    items = {
        item: f"{value:.2f}" if isinstance(value, float) and round(value, 2) == value else value
        for item, value in plan.model_dump().items()
    }
    rows = [(item, str(value)) for item, value in items.items()]
    rows.insert(5, (BANDS_ITEM, " | ".join(f"{edge:.2f}" for edge in card.breaks)))
    return pd.DataFrame(rows, columns=["item", "value"], dtype=object)


def _psi_table(card: Card, periods: Periods, plan: MonitoringPlan) -> pd.DataFrame:
    equation, train = card.equation, card.samples.train
    baseline = diagnostics.band_weights(card, TRAIN)
    points = [np.take(equation.points_raw(t), Watched.of(t.variable).homes) for t in equation.terms]
    rows = []
    for part in periods:
        shift = population_shift(
            np.column_stack([baseline, part.bands]),
            (train, part.size),
            alpha=plan.psi_adjusted_alpha,
            thresholds=plan.score_thresholds,
        )
        total = sum(np.dot(cells, values) for cells, values in zip(part.cells, points, strict=True))
        mean = equation.base_points_raw + float(ratio(total, part.size.weight.n))
        verdicts = _verdicts(shift, part, "psi")
        rows.append(part.keys | {"n": part.size.weight.n, "mean_score": mean} | verdicts)
    return _table(rows, "psi", "critical")


def _csi_table(card: Card, periods: Periods, plan: MonitoringPlan) -> pd.DataFrame:
    train = card.samples.train
    subjects = [
        (
            t.variable,
            Watched.of(t.variable),
            bin_sizes(t.variable)[:, TRAIN],
            card.equation.points(t),
        )
        for t in card.equation.terms
    ]
    rows = []
    for part in periods:
        for (variable, watched, baseline, points), cells in zip(subjects, part.cells, strict=True):
            weights = pooled(np.array(cells), watched.homes, len(baseline))
            shift = population_shift(
                np.column_stack([baseline, weights]),
                (train, part.size),
                alpha=plan.psi_adjusted_alpha,
                thresholds=plan.variable_thresholds,
            )
            n = part.size.weight.n
            missing = sum(cells[cell] for cell in watched.missing)
            missing_train = math.nan if variable.missing is None else variable.missing
            missing_psi, missing_critical = missing_shift(
                (missing_train, missing), (train, part.size), alpha=plan.psi_adjusted_alpha
            )
            rows.append(
                part.keys
                | {"variable": variable.name, "n": n}
                | _verdicts(shift, part, "csi")
                | {
                    "points_shift": (ratio(weights, n) - baseline / baseline.sum()) @ points,
                    "pct_unseen": float(ratio(weights[0], n)),
                    "pct_missing": float(ratio(missing, n)),
                    "pct_missing_train": missing_train / train.weight.n,
                    "psi_missing": missing_psi,
                    "critical_missing": missing_critical,
                }
            )
    return _table(rows, "csi", "critical")


def _outcome_tables(
    card: Card, periods: Periods, plan: MonitoringPlan
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Performance by vintage, and observed against promised odds by band."""
    vintages, bands = [], []
    for part in periods:
        size = part.outcomes.size
        row = {"n": size.weight.n, "events": size.weight.events}
        row |= dict.fromkeys(["event_rate", "mean_score"], math.nan)
        figures = dict.fromkeys(["expected_rate", "implied_pdo"], math.nan)
        status, measured = _unjudged(part, plan), Discrimination()
        if status is None:
            measured = part.outcomes.discrimination
            status = _status(card, part, measured, plan)
            scores = BandedScores.of_period(card, part.outcomes)
            weights, expected = scores.cells.sum(axis=1), np.array(part.outcomes.mean_prob)
            row["event_rate"] = size.weight.events / size.weight.n
            row["mean_score"] = float(np.average(scores.mean, weights=weights))
            figures["expected_rate"] = float(np.average(expected, weights=weights))
            figures["implied_pdo"] = diagnostics.implied_pdo(scores)
            odds = _odds(scores, scores.band_mean(expected), figures["implied_pdo"])
            bands.append(pd.DataFrame(part.keys | odds))
        without = {"n_without_outcome": max(0.0, part.size.weight.n - size.weight.n)}
        vintages.append(
            part.keys | row | with_gini(measured) | {"status": status} | figures | without
        )
    vintage = _table(vintages, *with_gini(Discrimination()))
    empty = pd.DataFrame(columns=[*periods[0].keys, *CALIBRATION_COLUMNS])
    calibration = pd.concat(bands, ignore_index=True) if bands else empty
    return (
        whole_if_possible(vintage, "events", "n_without_outcome"),
        whole_if_possible(calibration, "n", "events"),
    )


def _alert_table(periods: Periods, found: list[tuple[Any, ...]]) -> pd.DataFrame:
    """One row an alert, by period."""
    keys = list(periods[0].keys)
    rows = [(*(getattr(row, key) for key in keys), *alert) for row, *alert in found]
    table = pd.DataFrame(rows, columns=[*keys, "kind", "variable", "value", "threshold", "detail"])
    order = {period: i for i, period in enumerate(part.keys["period"] for part in periods)}
    return table.astype({"value": float, "threshold": float}).sort_values(
        "period", key=lambda periods: periods.map(order), kind="stable", ignore_index=True
    )


def _score_alerts(psi: pd.DataFrame, plan: MonitoringPlan) -> Iterator[tuple[Any, ...]]:
    empty_periods = psi.groupby("period").n.transform("sum") == 0
    for row in psi[empty_periods].drop_duplicates("period").itertuples():
        yield row, NO_DATA, None, None, None, "The period has no rows."
    for row in psi[(psi.flag_fixed == "shift") & (psi.flag_adjusted == "shift")].itertuples():
        limit = max(plan.psi_score_fixed_action, row.critical)
        detail = f"The score's PSI is {row.psi:.3f}; its mean is {row.mean_score:.1f}."
        yield row, "score_drift", None, row.psi, limit, detail


def _variable_alerts(csi: pd.DataFrame, plan: MonitoringPlan) -> Iterator[tuple[Any, ...]]:
    action = plan.csi_variable_fixed_action
    drifted = (csi.flag_fixed == "shift") & (csi.flag_adjusted == "shift")
    emptied = (csi.pct_missing > csi.pct_missing_train) & (
        csi.psi_missing >= np.maximum(action, csi.critical_missing)
    )
    for row in csi.assign(drifted=drifted, emptied=emptied)[drifted | emptied].itertuples():
        detail = f"Its CSI is {row.csi:.3f}, worth {row.points_shift:+.1f} points."
        if row.pct_unseen:
            detail += f" {row.pct_unseen:.1%} of its values are unseen."
        if row.emptied:
            detail += (
                f" {row.pct_missing:.1%} are missing or special, against "
                f"{row.pct_missing_train:.1%} on train."
            )
        kind, value, critical = (
            ("variable_drift", row.csi, row.critical)
            if row.drifted
            else ("missing_values", row.psi_missing, row.critical_missing)
        )
        yield row, kind, row.variable, value, max(action, critical), detail


def _vintage_alerts(
    card: Card, vintage: pd.DataFrame, plan: MonitoringPlan
) -> Iterator[tuple[Any, ...]]:
    for row in vintage[vintage.status == "degraded"].itertuples():
        promised, lowest = _own_auc(card)
        detail = f"AUC is {row.auc:.3f}, against {promised:.3f} when the card was fitted."
        yield row, "degraded", None, row.auc, lowest - plan.auc_material_drop, detail


def _own_auc(card: Card) -> tuple[float, float]:
    """The card's own AUC, and the lower end of its interval."""
    own = card.discrimination[card.samples.judged[1]]
    assert own.auc is not None
    return own.auc, own.auc_lo or own.auc


def _unjudged(part: PeriodCounts, plan: MonitoringPlan) -> str | None:
    known = part.outcomes.size.rows.n
    if not part.size.rows.n:
        return NO_DATA
    return "immature" if not known or known < plan.min_outcome_share * part.size.rows.n else None


def _status(card: Card, part: PeriodCounts, measured: Discrimination, plan: MonitoringPlan) -> str:
    events = part.outcomes.size.effective_by_class.events
    if measured.auc is None or round(events, 6) < plan.min_events_per_period:
        return "insufficient"
    _, lowest = _own_auc(card)
    is_material = measured.auc < lowest - plan.auc_material_drop
    return "degraded" if is_material and (measured.auc_hi or measured.auc) < lowest else "ok"


def _odds(scores: BandedScores, expected: Floats, implied_pdo: float) -> Row:
    gains = diagnostics.gains(scores)
    values = (
        *(gains[name] for name in ("id", "band", "n", "events", "mean_score")),
        expected,
        gains["event_rate"],
        gains["event_rate"] - expected,
        gains["scale_odds"],
        gains["odds"],
        implied_pdo,
    )
    return dict(zip(CALIBRATION_COLUMNS, values, strict=True))


def _verdicts(shift: Shift, part: PeriodCounts, name: str) -> Row:
    figures = asdict(shift)
    if not part.size.rows.n:
        figures |= {"flag_fixed": NO_DATA, "flag_adjusted": NO_DATA}
    return {name: shift.psi} | {k: figures[k] for k in ("flag_fixed", "critical", "flag_adjusted")}


def _table(rows: list[Row], *figures: str) -> pd.DataFrame:
    return whole_if_possible(pd.DataFrame(rows).astype(dict.fromkeys(figures, float)), "n")
