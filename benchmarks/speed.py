"""Time a whole fit from a file, beside optbinning. Prints a Markdown table."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from processes import HEADER, compared, timed
from shapes import SELECT_LISTS, reshape
from tables import STRENGTHS, write_table

WARM_UP_ROWS = 5000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--signal", choices=STRENGTHS, default="clear")
    parser.add_argument("--shape", action="append", choices=SELECT_LISTS, default=[])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=NUMBER")
    arguments = parser.parse_args()

    print(HEADER)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        cases = product(arguments.rows, arguments.shape or ["plain"])
        for i, (rows, shape) in enumerate([(WARM_UP_ROWS, "plain"), *cases]):
            # Elsewhere, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, get_context("spawn")) as writer:
                writer.submit(write_table, path, rows, arguments.seed, arguments.signal).result()
                shaped = writer.submit(reshape, path, shape).result()
            runs = timed("fit_ours.py", shaped, *arguments.set), timed("fit_peer.py", shaped)
            if i:
                print(compared(f"{rows:,} rows, {shape}", *runs), flush=True)
