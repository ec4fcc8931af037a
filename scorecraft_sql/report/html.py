"""The self-contained HTML reports: no script, and nothing to fetch."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorecraft_sql.model.card import Card, Term
from scorecraft_sql.model.ledger import provenance_lines
from scorecraft_sql.report import card_plots, card_tables, monitor_plots, summaries
from scorecraft_sql.report.canvas import SAMPLE_NAMES, Plot
from scorecraft_sql.report.classing_tables import bins_table
from scorecraft_sql.report.dossier import Dossier
from scorecraft_sql.report.findings import findings, verdict
from scorecraft_sql.report.formats import STAGE_NAMES, as_text, heading_of, number_texts, tone_of
from scorecraft_sql.report.monitor_tables import MonitorTables, plan_table
from scorecraft_sql.stages.gates import total_iv

MOST_ROWS = 300
"""Of one table. The workbooks hold every row."""


class Cell(NamedTuple):
    text: str
    style: str


class Table(NamedTuple):
    header: list[Cell]
    rows: list[tuple[Cell, ...]]
    left_out: int


def card_report(dossier: Dossier) -> str:
    card = dossier.card
    found, (sample, judged) = findings(card, dossier.monitoring), card.samples.judged
    funnel = pd.DataFrame(card.funnel).dropna(axis=1, how="all")
    gains = card_tables.score_gains_table(card)
    return _render(
        "card",
        card=card,
        dossier=dossier,
        watched=dossier.monitoring,
        target=summaries.target_phrase(card.samples),
        verdict=verdict(found),
        findings=found,
        sample=SAMPLE_NAMES[sample].lower(),
        headline=card_tables.with_gini(card.discrimination[judged]),
        provenance=provenance_lines(card.rebinned, card.forced, card.dropped),
        funnel=funnel.assign(exit_stage=funnel.exit_stage.map(STAGE_NAMES)),
        gains=gains[gains["sample"] == sample],
        variables=[_variable(card, term) for term in card.equation.terms],
        queries=pd.DataFrame(dossier.queries),
    )


def monitoring_report(watched: MonitorTables, notes: Sequence[str], queries: Sequence[Any]) -> str:
    return _render(
        "monitoring",
        card=watched.card,
        watched=watched,
        target=summaries.target_phrase(watched.card.samples),
        notes=notes,
        queries=pd.DataFrame(queries),
    )


def _variable(card: Card, term: Term) -> dict[str, Any]:
    variable, points = term.variable, card.equation.points(term)
    bins = bins_table(variable, card.samples).assign(bin=summaries.bin_phrases(variable))
    return {
        "variable": variable,
        "iv": total_iv(variable, card.samples.train),
        "code": card.reason_codes.get(variable.name),
        "unseen_points": points[0] if 0 in variable.reachable else None,
        "imputed": summaries.imputed_phrases(variable),
        "bins": bins.assign(points=points[1:]).dropna(axis=1, how="all"),
    }


def _table(frame: pd.DataFrame, columns: Sequence[str] | None = None) -> Table:
    """Those of the columns that the frame has, as text."""
    shown = frame[[name for name in columns or frame.columns if name in frame]].head(MOST_ROWS)
    header, cells = [], []
    for name, column in shown.items():
        column = column.replace("holdout", "hold-out") if name == "sample" else column
        is_number = column.dtype.kind in "iuf"
        texts = number_texts(name, column) if is_number else list(map(as_text, column))
        side = "number" if is_number else "prose" if max(map(len, texts), default=0) > 28 else ""
        header.append(Cell(heading_of(name), side))
        tones = (tone_of(name, value) for value in column.tolist())
        cells.append(
            [Cell(t, f"{side} {tone or ''}".strip()) for t, tone in zip(texts, tones, strict=True)]
        )
    return Table(header, list(zip(*cells, strict=True)), len(frame) - len(shown))


def _items(items: Mapping[str, Any]) -> pd.DataFrame:
    filled = [(heading_of(name), value) for name, value in items.items() if as_text(value)]
    return pd.DataFrame(filled, columns=["item", "value"], dtype=object)


def _render(name: str, **parts: Any) -> str:
    return _templates().get_template(f"{name}.html.j2").render(**parts)


def _svg(plot: Plot) -> Markup:
    return Markup(plot.svg())


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("scorecraft_sql.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {"svg": _svg, "text": as_text}
    environment.globals |= {
        "as_table": _table,
        "as_items": _items,
        "plots": card_plots,
        "timelines": monitor_plots,
        "tables": card_tables,
        "plan_table": plan_table,
    }
    return environment
