"""CSV files as typed tables.

DuckDB parses the cells as text, and each column's type then follows from all of its cells. The
reader's own guess looks at the first rows only, and would turn YES into true and NA into text.
"""

from collections.abc import Mapping

import duckdb
from sqlglot import exp

from scorecraft_sql.model.bins import ColumnKind
from scorecraft_sql.model.errors import ColumnError

NULL_SPELLINGS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", ".", "")
"""Missing in a column of numbers or dates. In a text column only the empty cell is."""

_VALUE = f"CASE WHEN trim({{x}}) NOT IN {exp.convert(NULL_SPELLINGS).sql('duckdb')} THEN {{x}} END"
_NUMBER = "TRY_CAST({x} AS DOUBLE)"
_OTHER = f"CASE WHEN {_NUMBER} IS NULL THEN {_VALUE} END"
_PROBES = {
    "n_numbers": f"count({_NUMBER})",
    # DuckDB would cast the codes 007 and 1_2 to numbers.
    "codes": "bool_or({x} >= '00' AND {x} < '0:' OR contains({x}, '_'))",
    "fractional": f"bool_or(contains({{x}}, '.') OR NOT isfinite({_NUMBER}) OR {_NUMBER} % 1 <> 0)",
    "largest": f"max(abs({_NUMBER}))",
    # Each of these looks only at the cells that are no plain number.
    "other": f"min({_OTHER})",
    **{
        name: f"bool_and(regexp_full_match({_OTHER}, '{shape}'))"
        for name, shape in {
            "dates": r"\d{{4}}-\d\d-\d\d",
            "commas": r" *[-+]?[\d.,]*\d,\d+([eE][-+]?\d+|\.\d+)? *",
            "decimal_commas": r" *[-+]?\d+,\d+([eE][-+]?\d+)? *",
            "like_thousands": r" *[-+]?[1-9]\d{{0,2}},\d{{3}} *",
        }.items()
    },
}


def read_csv(
    connection: duckdb.DuckDBPyConnection, paths: list[str], kinds: Mapping[str, ColumnKind]
) -> duckdb.DuckDBPyRelation:
    """`kinds` are the types that a card was fitted on. Those columns are not typed anew."""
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
        columns.append(f"{_typed(name, found, fitted.get(name.lower())).format(x=x)} AS {x}")
    return cells.select(", ".join(columns))


def _typed(name: str, found: Mapping[str, object], kind: ColumnKind | None) -> str:
    """The expression that reads a column."""
    if kind == "boolean":
        return f"CAST({_VALUE} AS BOOLEAN)"
    if kind == "text" or (kind is None and found["codes"]):
        return "{x}"
    if found["other"] is None:
        if kind or found["fractional"] or not found["n_numbers"]:
            return _NUMBER
        return "TRY_CAST({x} AS BIGINT)" if found["largest"] < 2**63 else "{x}"  # type: ignore[operator]
    if found["decimal_commas"] and not (found["like_thousands"] or found["fractional"]):
        return "TRY_CAST(replace({x}, ',', '.') AS DOUBLE)"
    if found["commas"] or kind:
        raise ColumnError(
            f"The column {name!r} holds numbers, but {found['other']!r} is not clearly one. "
            "Save them with a decimal point and no thousands separator."
        )
    return f"CAST({_VALUE} AS DATE)" if found["dates"] and not found["n_numbers"] else "{x}"
