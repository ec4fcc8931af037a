"""A card on a live engine: proving it there, and writing its scores there."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from scorecraft_sql.aggregates.scoring import scored_table
from scorecraft_sql.api.card import Scorecard, card_of
from scorecraft_sql.api.layouts import Deciding, card_layout
from scorecraft_sql.api.result import Result
from scorecraft_sql.emit.profile import load_profile
from scorecraft_sql.model.names import match_columns
from scorecraft_sql.model.outputs import CARD_LAYOUTS
from scorecraft_sql.report.page import Page
from scorecraft_sql.stages.verify import Mismatch, boundary_mismatches, table_mismatches
from scorecraft_sql.warehouse.connection import connect
from scorecraft_sql.warehouse.runners import runner_for
from scorecraft_sql.warehouse.writing import create_table


class Verification(Result):
    dialect: str
    mismatches: pd.DataFrame
    """One row a fault: `check` (boundary, type or deployed), `column` and `detail`."""
    table: str | None
    compared: dict[str, int]
    """The deployed columns that were compared with the card, and on how many rows."""

    @property
    def ok(self) -> bool:
        return self.mismatches.empty

    def _page(self) -> Page:
        lines = [f"{m.check} | {m.column}: {m.detail}" for m in self.mismatches.itertuples()]
        if self.compared:
            rows = max(self.compared.values())
            lines.append(
                f"Compared {len(self.compared)} column(s) of {self.table} on {rows:,} rows."
            )
        elif self.table:
            lines.append(f"Checked the column types of {self.table}; no score column was compared.")
        verdict = "scores as the card does" if self.ok else f"{len(self.mismatches)} mismatch(es)"
        return Page(f"{self.dialect}: {verdict}", lines)


def verify(
    card: Scorecard, con: Any, table: str | None = None, *, dialect: str | None = None
) -> Verification:
    """Run the card's check script on a connection.

    Given a `table`, also check its input columns' types, and compare any score columns in it with
    the card, inside the engine. `dialect` is for an engine that uses another's driver.
    """
    fitted = card_of(card)
    runner = runner_for(con)
    profile = load_profile(dialect or runner.dialect)
    mismatches = boundary_mismatches(fitted, runner, profile)
    compared: dict[str, int] = {}
    if table is not None:
        in_table, compared = table_mismatches(fitted, runner, profile, table)
        mismatches += in_table
    found = pd.DataFrame(mismatches, columns=Mismatch._fields)
    return Verification(dialect=profile.name, mismatches=found, table=table, compared=compared)


def score_into(
    card: Scorecard,
    con: Any,
    table: str,
    into: str,
    *,
    what: str = "score",
    keep_columns: Sequence[str] = (),
    reasons: int | None = None,
    reference: str = "mean",
    strategy: Deciding | float | None = None,
    replace: bool = False,
) -> None:
    """Score `table` into a new table, inside the warehouse. An existing one needs `replace`."""
    fitted = card_of(card)
    layout = card_layout(fitted, CARD_LAYOUTS, what, reasons, reference, strategy)
    connection = connect(con)
    equation, source, idioms = fitted.equation, connection.table(table), connection.engine.idioms
    kept = match_columns(keep_columns, source.columns, role="kept")
    scored = scored_table(
        source, equation.variables, equation, layout, kept, idioms, read_whole=True
    )
    # New columns take the catalog's case, so that they can be read without quotes.
    fold = load_profile(connection.engine.dialect).folded
    new = scored.columns[len(kept) :]
    scored = scored.rename({fold(name): name for name in new})
    create_table(connection, into, scored, replace=replace)
