"""The files and text that the command line writes."""

from pathlib import Path
from typing import Any

import pandas as pd

from scorecraft_sql.api.card import Scorecard
from scorecraft_sql.api.selection import Selection
from scorecraft_sql.model.card_file import card_to_json
from scorecraft_sql.report.page import spreadsheet_csv
from scorecraft_sql.warehouse.files.placing import put_in_place
from scorecraft_sql.warehouse.files.tables import write_table
from scorecraft_sql.warehouse.sources import open_table


def write_fit(selection: Selection, card: Scorecard, folder: Path, *, report: bool) -> list[Path]:
    """Write the card and its companions: all of them, or none."""
    contents = {
        "card.json": card_to_json(card._card),
        **({"report.html": card.report()} if report else {}),
        "score.sql": card.sql(),
        "selection.json": selection._json(),
        "funnel.csv": spreadsheet_csv(selection.funnel),
        "queries.sql": card.queries_script(),
    }
    put_in_place(folder, contents)
    return [folder / name for name in contents]


def write_rows(rows: Any, path: Path) -> None:
    write_table(open_table(rows), path)


def as_csv(table: pd.DataFrame) -> str:
    return spreadsheet_csv(table)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, which has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
