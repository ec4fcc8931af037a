"""Time the scoring of pandas frames beside optbinning, and the command line's start."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
from peer import fit_optbinning
from processes import best_seconds
from tables import SPLIT, TARGET, write_table

import scorecraft_sql as scr

ROWS, FITTED_ROWS, SEED = 1_000_000, 100_000, 2027

if __name__ == "__main__":
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder) / "table.parquet", ROWS, SEED)
        rows = pd.read_parquet(path)
        fitted = rows.head(FITTED_ROWS)
        card = scr.scorecard(scr.select(fitted, TARGET, split_col=SPLIT))
        peer = fit_optbinning(fitted[list(card.features)], fitted[TARGET])
        print(f"| {len(card.features)} variables | `apply` | optbinning's `score` | Speed-up |")
        print("|---|---|---|---|")
        for size, runs in ((1, 20), (1000, 20), (ROWS, 3)):
            ours, its = (
                best_seconds(partial(score, rows.head(size)), runs)
                for score in (card.apply, peer.score)
            )
            print(f"| {size:,} | {ours * 1e3:,.0f} ms | {its * 1e3:,.0f} ms | {its / ours:.1f}x |")

        card.save(saved := Path(folder) / "card.json")
        for arguments in (["--help"], ["sql", saved, "--table", "t"]):
            command = [sys.executable, "-m", "scorecraft_sql", *arguments]
            seconds = best_seconds(
                partial(subprocess.run, command, check=True, capture_output=True)
            )
            print(f"{arguments[0]}: {seconds:.2f} s")
