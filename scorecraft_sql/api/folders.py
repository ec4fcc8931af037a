"""The files and text that the command line writes."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from scorecraft_sql.api.card import Scorecard
from scorecraft_sql.api.selection import Selection
from scorecraft_sql.report.page import spreadsheet_csv
from scorecraft_sql.warehouse.files import replacing, write_table, write_text
from scorecraft_sql.warehouse.sources import open_table


def write_fit(selection: Selection, card: Scorecard, folder: Path) -> list[Path]:
    """Write the card and its companions. None is replaced until all are whole."""
    paths = [folder / name for name in ("card.json", "score.sql", "funnel.csv", "queries.sql")]
    texts = card.sql(), spreadsheet_csv(selection.funnel), card.queries_script()
    with ExitStack() as stack:
        card_draft, *drafts = (stack.enter_context(replacing(path)) for path in paths)
        card.save(card_draft)
        for draft, text in zip(drafts, texts, strict=True):
            write_text(draft, text)
    return paths


def write_rows(rows: Any, path: Path) -> None:
    write_table(open_table(rows), path)


def as_csv(table: pd.DataFrame) -> str:
    return spreadsheet_csv(table)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, which has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
