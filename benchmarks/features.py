"""Every feature through each interface, in seconds"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
from inputs import written
from processes import COMMAND, best_seconds, header, row, timed
from tables import MONTH, SECOND_TARGET, SPLIT, TARGET, roles_in

import scorecraft_sql as scr

Jobs = dict[str, Callable[[], object]]
STAKES = {"revenue_good": 1, "loss_bad": 5}


def read_whole(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    """The cheapest sink that makes the engine compute every cell."""
    connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM ({sql.rstrip().rstrip(';')})").fetchall()


def python_jobs(path: Path, made: dict) -> Jobs:
    """In order: the first two leave their results in `made`."""
    data = pd.read_parquet(path) if path.stem == "frame" else path
    roles = roles_in(path, {"date_col": MONTH})

    def applied(**extras: int) -> None:
        scored = made["card"].apply(data, **extras)
        if not isinstance(scored, pd.DataFrame):
            read_whole(scored.get_backend().con, scored.compile())

    def new_cut() -> None:
        scr.coarse_classing(made["selection"]).propose("gappy_0", breaks=[100.0123])

    return {
        "select": lambda: made.update(selection=scr.select(data, TARGET, **roles)),
        "scorecard": lambda: made.update(card=scr.scorecard(made["selection"])),
        "apply": applied,
        "four reasons": partial(applied, reasons=4),
        "monitor": lambda: scr.monitor(made["card"], data, MONTH, TARGET),
        "reject": lambda: scr.reject(made["card"], data, SPLIT),
        "lab, a new cut": new_cut,
        "scorecard and challenger": lambda: scr.scorecard(made["selection"], challenger="lightgbm"),
        "run, two targets": lambda: scr.run(
            data, [TARGET, SECOND_TARGET], **roles | {"drop": [SPLIT]}
        ),
        "export": lambda: scr.export(made["card"], path.parent, **STAKES),
        "sql": lambda: made["card"].sql("source"),
    }


def command_jobs(path: Path) -> Jobs:
    folder, roles = path.parent, roles_in(path, {"date_col": MONTH})
    card, out = folder / "card.json", ("--out", folder / "scored.parquet")
    options = [f"--drop={name}" for name in roles.pop("drop")]
    options += [f"--{role.replace('_', '-')}={name}" for role, name in roles.items()]
    commands = {
        "fit, with its report": ["fit", path, "--target", TARGET, "--out", folder, *options],
        "score": ["score", card, path, *out],
        "four reasons": ["score", card, path, *out, "--reasons", 4],
        "monitor": ["monitor", card, path, "--date-col", MONTH, "--target", TARGET],
        "export": ["export", card, "--out", folder, "--selection", folder / "selection.json"],
        "sql": ["sql", card, "--table", "source"],
    }
    # Exit code 3 is a monitoring alert.
    return {name: partial(timed, *COMMAND, *c, exit_codes=(0, 3)) for name, c in commands.items()}


def script_jobs(path: Path, card: scr.Scorecard) -> Jobs:
    connection = duckdb.connect()
    connection.execute(f"SET enable_progress_bar = false; CREATE VIEW source AS FROM '{path}'")
    scripts = {
        "plain scan of the card's columns": f"SELECT {', '.join(card.features)} FROM source",
        "score": card.sql("source"),
        "four reasons": card.sql("source", reasons=4),
        "monitor": card.monitoring_sql("source", date_col=MONTH),
    }
    return {name: partial(read_whole, connection, sql) for name, sql in scripts.items()}


def timings(path: Path) -> dict[tuple[str, str], float]:
    def run(interface: str, jobs: Jobs) -> dict[tuple[str, str], float]:
        return {(interface, name): best_seconds(job, runs=1) for name, job in jobs.items()}

    made: dict = {}
    found = run("Python", python_jobs(path, made))
    if path.stem == "frame":
        return found
    return found | run("Command", command_jobs(path)) | run("SQL", script_jobs(path, made["card"]))


def lines(arguments: Namespace) -> Iterator[str]:
    warnings.simplefilter("ignore", scr.ScorecraftWarning)
    scr.verbose(False)
    columns = []
    # The first is a warm-up, which loads every library.
    for name in ["1k", *arguments.inputs]:
        with written(name, arguments.seed) as path:
            columns.append(timings(path))
    yield header("Through", "Feature", *(f"`{name}`" for name in arguments.inputs))
    for key in columns[0]:
        cells = (f"{c[key]:.{1 + (c[key] < 1)}f}" if key in c else "" for c in columns[1:])
        yield row(*key, *cells)
