"""Each result's plots, by name. They are the report's own."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.errors import ConfigError, listing, nearest
from scorecraft_sql.model.names import match_column
from scorecraft_sql.report import card_plots, monitor_plots
from scorecraft_sql.report.canvas import BLUE, PALE, Plot
from scorecraft_sql.report.dossier import Dossier
from scorecraft_sql.report.monitor_tables import MonitorTables
from scorecraft_sql.stages.consensus import Shortlist
from scorecraft_sql.stages.funnel import funnel_exits
from scorecraft_sql.stages.gates import total_iv

Makers = dict[str, Callable[[], Plot] | str]
"""For each kind, what draws it, or why it cannot be drawn."""
MOST_BARS = 40


def card_plot(dossier: Dossier, kind: str, variable: str | None) -> Plot:
    card, strategy = dossier.card, dossier.strategy
    ivs = {v.name: total_iv(v, card.samples.train) for v in card.equation.variables}
    makers: Makers = {
        "roc": partial(card_plots.roc_plot, card),
        "ks": partial(card_plots.ks_plot, card),
        "distribution": partial(card_plots.distribution_plot, card),
        "odds": partial(card_plots.odds_plot, card),
        "calibration": partial(card_plots.calibration_plot, card),
        "cutoff": partial(card_plots.cutoff_plot, dossier.cutoff),
        "profit": "needs revenue_good and loss_bad"
        if strategy is None or None in dossier.stakes.values()
        else partial(card_plots.profit_plot, strategy),
        "funnel": partial(card_plots.funnel_plot, card.funnel),
        "iv": partial(_iv_plot, ivs, ivs),
    }
    over_time: Makers = dict.fromkeys(["psi", "csi", "vintage"], "needs dated hold-out rows")
    if dossier.monitoring:
        over_time = _monitoring_makers(dossier.monitoring)
    return _draw(over_time | makers, card.equation.variables, kind, variable)


def selection_plot(shortlist: Shortlist, kind: str, variable: str | None) -> Plot:
    candidates = shortlist.pool.candidates
    ivs = {name: candidate.screening.total_iv for name, candidate in candidates.items()}
    makers: Makers = {
        "funnel": partial(card_plots.funnel_plot, funnel_exits(shortlist)),
        "iv": partial(_iv_plot, ivs, shortlist.selected),
    }
    return _draw(makers, [candidate.variable for candidate in candidates.values()], kind, variable)


def monitoring_plot(watched: MonitorTables, kind: str) -> Plot:
    return _draw(_monitoring_makers(watched), (), kind, None)


def _monitoring_makers(watched: MonitorTables) -> Makers:
    card, vintage, odds = watched.card, watched.vintage, watched.calibration
    return {
        "psi": partial(monitor_plots.psi_plot, watched.psi, watched.plan),
        "csi": partial(monitor_plots.csi_plot, watched.csi, watched.plan),
        "vintage": "needs a target"
        if vintage is None
        else partial(monitor_plots.vintage_plot, vintage, card),
        "odds": "needs a period with outcomes"
        if odds is None or odds.empty
        else partial(monitor_plots.latest_odds_plot, odds, card),
    }


def _iv_plot(ivs: Mapping[str, float], approved: Iterable[str]) -> Plot:
    largest = {name: ivs[name] for name in sorted(ivs, key=lambda n: -ivs[n])[:MOST_BARS]}
    colours = [BLUE if name in approved else PALE for name in largest]
    return card_plots.bar_plot(
        "Information value", "IV on train; pale if not approved", largest, colours
    )


def _draw(makers: Makers, variables: Iterable[Variable], kind: str, variable: str | None) -> Plot:
    by_name = {v.name: v for v in variables}
    if variable is None and kind not in makers and kind in by_name:
        variable = kind
    if variable is not None:
        return card_plots.variable_plot(by_name[match_column(variable, by_name, role="plotted")])
    if kind not in makers:
        known = f"Use one of {listing(makers, most=20)}" + ", or a variable" * bool(by_name)
        raise ConfigError(
            f"Unknown plot {kind!r}. {nearest(kind, [*makers, *by_name], otherwise=known + '.')}"
        )
    if isinstance(make := makers[kind], str):
        raise ConfigError(f"The plot {kind!r} {make}.")
    return make()
