"""Time reasons and monitoring beside plain scoring, through each interface."""

import argparse
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import duckdb
from processes import best_seconds
from tables import SPLIT, TARGET, write_table

import scorecraft_sql as scr

PERIOD = "month"


def write_months(path: Path, rows: int, seed: int) -> None:
    write_table(plain := path.with_suffix(".plain"), rows, seed)
    duckdb.execute(
        f"COPY (SELECT * EXCLUDE file_row_number, "
        f"make_date(2026, 1 + (12 * file_row_number // {rows})::INT, 1) AS {PERIOD} "
        f"FROM read_parquet('{plain}', file_row_number = true)) TO '{path}'"
    )
    plain.unlink()


def timings(path: Path, card: scr.Scorecard) -> dict[str, list[float]]:
    """Scoring, four reasons, and monitoring. Rows are reduced by `max`, the cheapest sink."""
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    connection.read_parquet(str(path)).to_view("source")
    card.save(saved := path.with_name("card.json"))

    def reduced(engine, sql):
        engine.execute(f"SELECT max(COLUMNS(*)) FROM ({sql.rstrip().rstrip(';')})").fetchall()

    def applied(**extras):
        table = card.apply(path, **extras)
        reduced(table.get_backend().con, table.compile())

    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "scorecraft_sql", arguments[0], saved, path, *arguments[1:]],
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr

    out = ("--out", path.with_name("scored.parquet"))
    jobs = {
        "Python": [
            applied,
            lambda: applied(reasons=4),
            lambda: scr.monitor(card, path, PERIOD, TARGET),
        ],
        "Emitted SQL": [
            lambda: reduced(connection, card.sql("source")),
            lambda: reduced(connection, card.sql("source", reasons=4)),
            lambda: reduced(connection, card.monitoring_sql("source", date_col=PERIOD)),
        ],
        "Command line": [
            lambda: command("score", *out),
            lambda: command("score", *out, "--reasons", "4"),
            lambda: command("monitor", "--date-col", PERIOD, "--target", TARGET),
        ],
    }
    return {name: [best_seconds(job, runs=2) for job in three] for name, three in jobs.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[10_000, 10_000_000])
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)

    print("| Rows | Through | Scoring | With four reasons | Monitoring |\n" + "|---" * 5 + "|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_months(path := Path(folder) / "table.parquet", rows, arguments.seed)
            card = scr.scorecard(scr.select(path, TARGET, split_col=SPLIT, drop=PERIOD))
            for name, (scoring, *others) in timings(path, card).items():
                ratios = " | ".join(f"{s:.2f} s, {s / scoring:.1f}x" for s in others)
                print(f"| {rows:,} | {name} | {scoring:.2f} s | {ratios} |", flush=True)
