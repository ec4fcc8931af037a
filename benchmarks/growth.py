"""Growth with columns and levels, and refusals, under a 4 GB cap"""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import duckdb
from processes import COMMAND, Run, header, row, timed

NUMBER = "round(hash(range, {i}) % 100000 / 997.0 + y * (40 / ({i} + 1)), 2) AS x{i}"
GROWTH = {
    "200 columns": ({"columns": 200}, {"columns": 2000}),
    "200 columns of CSV": ({"columns": 200, "suffix": "csv"}, {"columns": 2000, "suffix": "csv"}),
    "500,000 levels in 5,000,000 rows": (
        {"rows": 5_000_000, "levels": 500_000},
        {"rows": 5_000_000, "levels": 5_000_000},
    ),
}
PAST_LIMITS = {
    "5,001 columns": {"rows": 2000, "columns": 4998},
    "1,000,000 periods": {"rows": 5_000_000, "periods": 1_000_000},
}


def write_table(
    folder: Path, *, rows=20_000, columns=20, levels=10, periods=12, suffix="parquet"
) -> Path:
    numbers = ", ".join(NUMBER.format(i=i) for i in range(columns))
    duckdb.sql(
        f"COPY (SELECT y, 'k' || range % {levels} AS kind, range % {periods} AS period, {numbers} "
        f"FROM (SELECT range, (hash(range) % 7 = 0)::INT AS y FROM range({rows}))) "
        f"TO '{folder}/table.{suffix}'"
    )
    return folder / f"table.{suffix}"


def capped_fit(shape: dict, exit_code: int = 0) -> Run:
    with tempfile.TemporaryDirectory() as name:
        path = write_table(Path(name), **shape)
        options = f"--target y --date-col period --no-report --out {name}/card".split()
        return timed(*COMMAND, "fit", path, *options, capped=True, exit_codes=[exit_code])


def lines(_: Namespace) -> Iterator[str]:
    yield header("Input", "Fit", "Ten times as many", "Ratio")
    for label, shapes in GROWTH.items():
        base, tenfold = map(capped_fit, shapes)
        yield row(label, base, tenfold, f"{tenfold.seconds / base.seconds:.1f}x")
    for label, shape in PAST_LIMITS.items():
        refusal = capped_fit(shape, exit_code=1)
        assert refusal.output.startswith("Error: The "), refusal.output
        yield row(label, f"Refused after {refusal}", "", "")
