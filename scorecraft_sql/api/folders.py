"""The files that the command line writes."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scorecraft_sql.api.card import Scorecard
from scorecraft_sql.api.selection import Selection
from scorecraft_sql.report.page import spreadsheet_csv
from scorecraft_sql.warehouse.files import replacing, write_table, write_text
from scorecraft_sql.warehouse.sources import open_table


def write_fit(selection: Selection, card: Scorecard, folder: Path) -> list[Path]:
    """Write the card, its script and the funnel. None is replaced until all three are whole."""
    paths = [folder / name for name in ("card.json", "score.sql", "funnel.csv")]
    script, funnel = card.sql(), spreadsheet_csv(selection.funnel)
    with ExitStack() as stack:
        card_draft, script_draft, funnel_draft = (stack.enter_context(replacing(p)) for p in paths)
        card.save(card_draft)
        write_text(script_draft, script)
        write_text(funnel_draft, funnel)
    return paths


def write_rows(rows: Any, path: Path) -> None:
    write_table(open_table(rows), path)
