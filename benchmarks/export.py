"""Time the export of a 25-variable card, in a new process each time, imports included."""

import argparse
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from decisions import PERIOD, write_months
from processes import best_seconds
from tables import SPLIT, TARGET

import scorecraft_sql as scr

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_months(path := folder / "table.parquet", arguments.rows, arguments.seed)
        selection = scr.select(path, TARGET, drop=SPLIT, date_col=PERIOD)
        strongest = selection.funnel.nlargest(25, "total_iv").feature
        card = scr.scorecard(selection, strongest)
        card.save(folder / "card.json")
        selection.save(folder / "selection.json")
        # Without the table, no query can run.
        path.unlink()
        command = [sys.executable, "-m", "scorecraft_sql", "export", "card.json", "--out", "."]
        command += ["--selection", "selection.json", "--revenue-good", "1", "--loss-bad", "5"]
        whole = best_seconds(
            lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)
        )
        first, later = (
            best_seconds(lambda: scr.export(card, folder, revenue_good=1, loss_bad=5), runs)
            for runs in (1, 3)
        )
        print(
            "| Variables | Command line | First call in Python | Later calls |\n|---|---|---|---|"
        )
        print(f"| {len(card.features)} | {whole:.1f} s | {first:.1f} s | {later:.1f} s |")
