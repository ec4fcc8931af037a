"""Time the emitted DuckDB script on a Parquet file, beside a plain scan of the same columns."""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

import duckdb
from processes import best_seconds
from tables import SPLIT, TARGET, write_table

import scorecraft_sql as scr

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=5_000_000)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        write_table(path := Path(folder) / "table.parquet", arguments.rows, arguments.seed)
        card = scr.scorecard(scr.select(path, TARGET, split_col=SPLIT))
        connection.execute("SET enable_progress_bar = false")
        connection.read_parquet(str(path)).to_view("source")
        queries = f"SELECT {', '.join(card.features)} FROM source", card.sql("source").rstrip(";\n")
        print(
            f"| {len(card.features)} variables, {arguments.rows:,} rows | Scan | Scoring | Ratio |"
        )
        print("|---|---|---|---|")
        for sink, wrapper in {
            "Every column reduced by `max`": "SELECT max(COLUMNS(*)) FROM ({})",
            "Stored in a table": "CREATE OR REPLACE TEMP TABLE result AS {}",
        }.items():
            scan, scoring = (
                best_seconds(partial(connection.execute, wrapper.format(query)))
                for query in queries
            )
            print(f"| {sink} | {scan:.2f} s | {scoring:.2f} s | {scoring / scan:.1f}x |")
