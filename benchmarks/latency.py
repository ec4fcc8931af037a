"""Scoring pandas frames beside optbinning, and the command line's start"""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import pandas as pd
from inputs import SPLITS, written
from peer import fit_optbinning
from processes import COMMAND, best_seconds, header, row, timed
from tables import TARGET, roles_in

import scorecraft_sql as scr

FITTED_ROWS = 100_000


def lines(arguments: Namespace) -> Iterator[str]:
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)
    with written("frame", arguments.seed) as path:
        rows = pd.read_parquet(path)
        fitted = rows.head(FITTED_ROWS)
        card = scr.scorecard(scr.select(fitted, TARGET, **roles_in(path, SPLITS["split column"])))
        peer = fit_optbinning(fitted[card.features], fitted[TARGET])
        yield header(f"{len(card.features)} variables", "scorecraft-sql", "optbinning", "Speed-up")
        for size, runs in ((1, 20), (1000, 20), (len(rows), 3)):
            ours, its = (
                best_seconds(partial(score, rows.head(size)), runs)
                for score in (card.apply, peer.score)
            )
            times = (f"{seconds * 1e3:,.0f} ms" for seconds in (ours, its))
            yield row(f"`apply`, {size:,} row(s)", *times, f"{its / ours:.1f}x")

        card.save(saved := path.with_name("card.json"))
        for command in (["--help"], ["sql", saved, "--table", "t"]):
            seconds = best_seconds(partial(timed, *COMMAND, *command))
            yield row(f"`scorecraft-sql {command[0]}`", f"{seconds * 1e3:,.0f} ms", "", "")
