"""The table in a CSV file or workbook, as text cells. DuckDB and pandas do the parsing."""

import glob
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from sqlglot import exp

from scorecraft_sql.model.errors import FileError, first_lines, listing
from scorecraft_sql.model.limits import require_few_columns
from scorecraft_sql.model.reading import ReadOptions

HEAD_ROWS = 50
HEADER_FILL = 0.6
"""The header is the first row with this share of the cells of the fullest. A title has fewer."""
_NO_NULLS = "\x01"
"""With this as the null text, NULL marks only the cells that a short row lacks."""


@dataclass(frozen=True)
class TextTable:
    sql: str
    """A SELECT of the columns by name. An empty cell is empty text."""
    columns: list[str]
    sep: str


def literal(value: Any) -> str:
    return exp.convert(value).sql("duckdb")


def identifier(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("duckdb")


def text_table(
    connection: duckdb.DuckDBPyConnection,
    paths: Sequence[str],
    options: ReadOptions,
    *,
    parallel: bool,
) -> TextTable:
    first, *others = (_one_file(connection, path, options, parallel) for path in paths)
    for path, other in zip(paths[1:], others, strict=True):
        if odd := {name.lower() for name in first.columns} ^ {
            name.lower() for name in other.columns
        }:
            names = f"{Path(paths[0]).name} and {Path(path).name}"
            raise FileError(
                f"Only one of {names} has {listing(sorted(odd))}. Give all the same columns."
            )
    sql = " UNION ALL BY NAME ".join(table.sql for table in (first, *others))
    return TextTable(sql, first.columns, first.sep)


def sheet_as_csv(path: str, copy: Path, sheet: str | None) -> list[str]:
    """Copy a workbook's sheet, by default the first with a table. Returns notes on the choice."""
    try:
        with pd.ExcelFile(path, engine="openpyxl") as book:
            names = book.sheet_names
            for name in [sheet] if sheet else names:
                cells = book.parse(name, header=None, dtype=object, na_filter=False)
                if min(cells.shape) > 1:
                    break
    except Exception as error:
        raise FileError(f"Cannot read {path}: {first_lines(error)}") from error
    cells.to_csv(copy, index=False, header=False)
    note = f"Of the sheets of {Path(path).name}, {name!r} was read. The option sheet names another."
    return [note] * (len(names) > 1 and not sheet)


def _one_file(
    connection: duckdb.DuckDBPyConnection, path: str, options: ReadOptions, parallel: bool
) -> TextTable:
    # DuckDB reads every path as a glob.
    arguments = (
        f"{literal(glob.escape(path))}, header = false, quote = '\"', escape = '\"', "
        f"comment = '', null_padding = true, strict_mode = false, nullstr = {literal(_NO_NULLS)}, "
        f"encoding = {literal(options.encoding)}"
    )
    if not Path(path).stat().st_size:
        raise FileError(f"{path} is empty. Check the export that wrote it.")
    given = f", sep = {literal(options.sep)}" if options.sep else ""
    [(sep, sniffed)] = connection.execute(
        f"SELECT Delimiter, len(Columns) FROM sniff_csv({arguments}{given}, all_varchar = true, "
        "sample_size = 2048)"
    ).fetchall()
    require_few_columns(sniffed)
    # One column more than was seen, to catch a longer row further down.
    cells = [f"c{i}" for i in range(sniffed + 1)]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    arguments += f", sep = {literal(sep)}, skip = 0, auto_detect = false, columns = {{{types}}}"
    serial, source = (f"read_csv({arguments}, parallel = {flag})" for flag in (False, parallel))
    head = connection.execute(f"FROM {serial} LIMIT {HEAD_ROWS}").fetchall()
    filled = [sum(bool((cell or "").strip()) for cell in row) for row in head]
    if not any(filled):
        raise FileError(f"{path} is empty. Check the export that wrote it.")
    top = next(i for i, count in enumerate(filled) if count >= HEADER_FILL * max(filled))
    names = _names(path, head[top], head[top + 1 :])

    def is_blank(cells: Sequence[str]) -> str:
        return f"trim(concat({', '.join(cells)})) = ''"

    def is_row(row: Sequence[str | None]) -> str:
        written = [
            f"{cell} = {literal(text)}" for cell, text in zip(cells, row, strict=True) if text
        ]
        return f"coalesce({' AND '.join(written[:8])}, false)"

    last = max(int(cell[1:]) for cell in names)
    unnamed = [cell for cell in cells if cell not in names]
    skipped = [is_row(row) for row in head[: top + 1] if any(row)]
    if len(names) > 1:
        skipped.append(f"(trim({next(iter(names))}) = '' OR c{last} IS NULL) AND {is_blank(cells)}")
    ragged = literal(f"A row of {Path(path).name} has more or fewer cells than its header: ")
    keep = (
        f"CASE WHEN {' OR '.join(skipped)} THEN false "
        f"WHEN c{last} IS NULL OR NOT {is_blank(unnamed)} "
        f"THEN error({ragged} || left(concat_ws({literal(sep)}, {', '.join(cells[:40])}), 80)) "
        "ELSE true END"
    )
    selected = ", ".join(f"{cell} AS {identifier(name)}" for cell, name in names.items())
    return TextTable(f"SELECT {selected} FROM {source} WHERE {keep}", list(names.values()), sep)


def _names(
    path: str, header: Sequence[str | None], below: Sequence[Sequence[str | None]]
) -> dict[str, str]:
    """By cell. A column with values but no name, such as a saved index, is named for its place."""
    names = {
        f"c{i}": (name or "").strip() or f"column{i}"
        for i, name in enumerate(header)
        if (name or "").strip()
        or (name is not None and any((row[i] or "").strip() for row in below))
    }
    uses = Counter(name.lower() for name in names.values())
    if repeated := [name for name in dict.fromkeys(names.values()) if uses[name.lower()] > 1]:
        raise FileError(f"The header of {path} repeats {listing(repeated)}. Name each column once.")
    return names
