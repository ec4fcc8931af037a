"""A result's summary, drawn as text for a terminal or as HTML for a notebook."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from textwrap import fill

import pandas as pd

from scorecraft_sql.report.formats import decimals_of

WIDTH = 100
LONGEST_CELL = 60
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""Text that already looks guarded is guarded too, so that reading it back is unambiguous."""


@dataclass(frozen=True)
class Page:
    title: str
    lines: Sequence[str] = ()
    notes: Sequence[str] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def text(self) -> str:
        notes = [fill(n, WIDTH, initial_indent="! ", subsequent_indent="  ") for n in self.notes]
        blocks = ["\n".join([self.title, *notes, *self.lines])]
        blocks += [f"{name}\n{_aligned(table)}" for name, table in self._filled_tables()]
        return "\n\n".join(blocks)

    def html(self) -> str:
        parts = [f"<h4>{escape(self.title)}</h4>"]
        parts += [f"<p><b>Note:</b> {escape(note)}</p>" for note in self.notes]
        parts += [f"<p>{escape(line)}</p>" for line in self.lines]
        parts += [
            f"<h5>{escape(name)}</h5>{_as_text(table).to_html(index=False, border=0)}"
            for name, table in self._filled_tables()
        ]
        return "\n".join(parts)

    def _filled_tables(self) -> list[tuple[str, pd.DataFrame]]:
        return [(name, table) for name, table in self.tables.items() if not table.empty]


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: _cells(column) for name, column in table.items()})


def _cells(column: pd.Series) -> list[str]:
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        texts = ["" if pd.isna(value) else _printable(str(value)) for value in column]
        return [t if len(t) <= LONGEST_CELL else t[: LONGEST_CELL - 3] + "..." for t in texts]
    numbers = column.astype(float)
    decimals = decimals_of(numbers)
    return ["" if pd.isna(value) else f"{value:,.{decimals}f}" for value in numbers]


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _aligned(table: pd.DataFrame) -> str:
    """Text to the left and numbers to the right; pandas would push both to the right."""
    columns = []
    for name, column in table.items():
        cells = [str(name), *_cells(column)]
        width = max(map(len, cells))
        justify = str.rjust if pd.api.types.is_numeric_dtype(column) else str.ljust
        columns.append([justify(cell, width) for cell in cells])
    return "\n".join(("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True))


def spreadsheet_csv(table: pd.DataFrame) -> str:
    """CSV in which an apostrophe keeps a spreadsheet from running text as a formula."""

    def guarded(value: object) -> object:
        is_formula = isinstance(value, str) and _FORMULA.match(value)
        return f"'{value}" if is_formula else value

    return table.astype(object).map(guarded).to_csv(index=False, lineterminator="\n")


def unguarded(text: str) -> str:
    """A cell of `spreadsheet_csv` as it was before."""
    return text.removeprefix("'") if _FORMULA.match(text) else text
