"""How time grows with rows, columns and levels, and how soon input past a limit is refused.

Each job is a whole command-line process, whose data may take 4 GB at most.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

CAP_BYTES = 4 * 2**30
NUMBER = "round(hash(range, {i}) % 100000 / 997.0 + y * (40 / ({i} + 1)), 2) AS x{i}"
GROWTH = {
    "Rows": ({"rows": 1_000_000}, {"rows": 10_000_000}),
    "Columns": ({"columns": 200}, {"columns": 2000}),
    "Columns, CSV": ({"columns": 200, "suffix": "csv"}, {"columns": 2000, "suffix": "csv"}),
    "Levels": ({"rows": 5_000_000, "levels": 500_000}, {"rows": 5_000_000, "levels": 5_000_000}),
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


def capped_fit(shape: dict, *, refused: bool = False) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as name:
        path = write_table(Path(name), **shape)
        options = f"--target y --date-col period --no-report --out {name}/card".split()
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "scorecraft_sql", "fit", path, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if bool(status) != refused or (refused and not output.startswith("Error: The ")):
        sys.exit(f"{shape}: {output}")
    return seconds, f"{seconds:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"


if __name__ == "__main__":
    print("| Input | Base | Ten times | Ratio |\n|---|---|---|---|")
    for label, shapes in GROWTH.items():
        (base, first), (tenfold, second) = map(capped_fit, shapes)
        print(f"| {label} | {first} | {second} | {tenfold / base:.1f}x |", flush=True)
    for label, shape in PAST_LIMITS.items():
        print(f"{label}: refused after {capped_fit(shape, refused=True)[1]}", flush=True)
