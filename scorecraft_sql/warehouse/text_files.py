"""CSV files as typed tables.

DuckDB parses the cells as text, and each column's type then follows from all of its cells. The
reader's own guess looks at the first rows only, and would turn YES into true and NA into text.
"""

from collections.abc import Collection, Mapping
from typing import Any

import duckdb
from sqlglot import exp

from scorecraft_sql.model.bins import ColumnKind
from scorecraft_sql.model.errors import ColumnError

NULL_SPELLINGS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", ".", "")
"""Missing in a column of numbers or dates. In a text column only the empty cell is."""
MANY_CODES = 30
"""More distinct numbers than this, among a few stray words, are a measure and not codes."""

_VALUE = f"CASE WHEN trim({{x}}) NOT IN {exp.convert(NULL_SPELLINGS).sql('duckdb')} THEN {{x}} END"
_NUMBER = "TRY_CAST({x} AS DOUBLE)"
_OTHER = f"CASE WHEN {_NUMBER} IS NULL THEN {_VALUE} END"
_GROUPED = r"\d{{1,3}}([ ,.''\x{{a0}}\x{{202f}}]\d{{3}})+"
_PROBES = {
    "n_numbers": f"count({_NUMBER})",
    "n_distinct": f"approx_count_distinct({_NUMBER})",
    # DuckDB would cast the codes 007 and 1_2 to numbers.
    "codes": "bool_or({x} >= '00' AND {x} < '0:' OR contains({x}, '_'))",
    "fractional": f"bool_or(contains({{x}}, '.') OR NOT isfinite({_NUMBER}) OR {_NUMBER} % 1 <> 0)",
    "largest": f"max(abs({_NUMBER}))",
    # Each of these looks only at the cells that are no plain number.
    "n_others": f"count({_OTHER})",
    "other": f"min({_OTHER})",
    **{
        name: f"bool_and(regexp_full_match({_OTHER}, '{shape}'))"
        for name, shape in {
            "dates": r"\d{{4}}-\d\d-\d\d",
            "formatted": rf" *[-+$€£]*({_GROUPED}|\d+)([.,]\d+)? ?[%€]? *",
            "decimal_commas": r" *[-+]?\d+,\d+([eE][-+]?\d+)? *",
            "like_thousands": r" *[-+]?[1-9]\d{{0,2}},\d{{3}} *",
        }.items()
    },
}


def read_csv(
    connection: duckdb.DuckDBPyConnection,
    paths: list[str],
    kinds: Mapping[str, ColumnKind],
    unused: Collection[str],
) -> duckdb.DuckDBPyRelation:
    """`kinds` are the types that a card was fitted on; other columns then only pass through.

    A column of unclear numbers is an error, unless it is `unused` or only passes through.
    """
    cells = connection.read_csv(
        paths,  # type: ignore[arg-type]
        header=True,
        all_varchar=True,
        union_by_name=len(paths) > 1,
        quotechar='"',
        escapechar='"',
    )
    fitted = {name.lower(): kind for name, kind in kinds.items()}
    quoted = {name: exp.to_identifier(name, quoted=True).sql("duckdb") for name in cells.columns}
    probes = [probe.format(x=x) for x in quoted.values() for probe in _PROBES.values()]
    answers = iter(cells.aggregate(", ".join(probes)).fetchall()[0])
    columns = []
    for name, x in quoted.items():
        found = {probe: next(answers) for probe in _PROBES}
        kind = fitted.get(name.lower())
        typed = _typed(found, kind)
        if typed is None and (kind or not (kinds or name.lower() in map(str.lower, unused))):
            raise ColumnError(
                f"The column {name!r} holds numbers, but {found['other']!r} is not clearly one. "
                "Save plain numbers with a decimal point, or drop the column."
            )
        columns.append(f"{(typed or '{x}').format(x=x)} AS {x}")
    return cells.select(", ".join(columns))


def _typed(found: Mapping[str, Any], kind: ColumnKind | None) -> str | None:
    """The expression that reads a column, or `None` for numbers that cannot be read safely."""
    if kind == "boolean":
        return f"CAST({_VALUE} AS BOOLEAN)"
    if kind == "text" or (kind is None and found["codes"]):
        return "{x}"
    if not found["n_others"]:
        if kind or found["fractional"] or not found["n_numbers"]:
            return _NUMBER
        return "TRY_CAST({x} AS BIGINT)" if found["largest"] < 2**63 else "{x}"
    if found["decimal_commas"] and not (found["like_thousands"] or found["fractional"]):
        return "TRY_CAST(replace({x}, ',', '.') AS DOUBLE)"
    mostly_numbers = found["n_numbers"] > 9 * found["n_others"] and found["n_distinct"] > MANY_CODES
    if kind or found["formatted"] or mostly_numbers:
        return None
    return f"CAST({_VALUE} AS DATE)" if found["dates"] and not found["n_numbers"] else "{x}"
