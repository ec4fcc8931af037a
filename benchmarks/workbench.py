"""Time the lab, a challenger, and two targets beside one."""

import argparse
import tempfile
import warnings
from itertools import count
from pathlib import Path

import duckdb
from processes import best_seconds
from tables import SPLIT, TARGET, write_table

import scorecraft_sql as scr

SECOND = "second_target"


def write_two_targets(path: Path, rows: int, seed: int) -> None:
    write_table(plain := path.with_suffix(".plain"), rows, seed)
    link = "-1.5 + 0.5 * noise_0 + 0.4 * noise_1 - 0.4 * correlated_0 + 0.2 * tied_1"
    duckdb.execute(
        f"COPY (SELECT *, (hash(noise_4) % 1000 < 1000 / (1 + exp(-({link}))))::TINYINT "
        f"AS {SECOND} FROM read_parquet('{plain}')) TO '{path}'"
    )
    plain.unlink()


def timings(path: Path, split: dict) -> dict[str, str]:
    def select():
        return scr.select(path, TARGET, **split | {"drop": [*split["drop"], SECOND]})

    one = best_seconds(select, runs=2)
    two = best_seconds(lambda: scr.run(path, [TARGET, SECOND], **split), runs=2)
    selection = select()
    lab, cuts = scr.coarse_classing(selection), count(1000.0123)
    merge = best_seconds(lambda: lab.propose("skewed_0", merge=[1, 2]))
    cut = best_seconds(lambda: lab.propose("skewed_0", breaks=[next(cuts)]))
    card, challenged = (
        best_seconds(lambda keys=keys: scr.scorecard(selection, **keys), runs=1)
        for keys in ({}, {"challenger": "lightgbm"})
    )
    return {
        "Merge": f"{1000 * merge:.0f} ms",
        "New cut": f"{cut:.2f} s",
        "One target": f"{one:.1f} s",
        "Two targets": f"{two:.1f} s, {two / one:.2f}x",
        "Card": f"{card:.1f} s",
        "With a challenger": f"{challenged:.1f} s",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=10_000_000)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)

    with tempfile.TemporaryDirectory() as folder:
        write_two_targets(path := Path(folder) / "table.parquet", arguments.rows, arguments.seed)
        splits = {"By a column": {"split_col": SPLIT, "drop": []}, "Random": {"drop": [SPLIT]}}
        for number, (name, split) in enumerate(splits.items()):
            found = {"Split": name} | timings(path, split)
            if not number:
                print(f"| {' | '.join(found)} |\n" + "|---" * len(found) + "|")
            print(f"| {' | '.join(found.values())} |", flush=True)
