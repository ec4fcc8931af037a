"""Up to 100 million rows, under a 4 GB cap"""

from argparse import Namespace
from collections.abc import Iterator

from fits import fit_ours
from inputs import written
from processes import header, row

CASES = {10_000_000: (True, False), 100_000_000: (True,)}
"""By rows, whether temp tables are used. Without them a fit reads as it does on a warehouse."""


def lines(arguments: Namespace) -> Iterator[str]:
    yield header("Rows", "File", "Temp tables", "Fit", "CPU", "Queries", "Read", "Rows returned")
    for rows, settings in CASES.items():
        with written("1M", arguments.seed, rows) as path:
            for temp_tables in settings:
                run = fit_ours(path, capped=True, temp_tables=temp_tables)
                yield row(
                    f"{rows:,}",
                    f"{path.stat().st_size / 1e9:.1f} GB",
                    "Yes" if temp_tables else "No",
                    run,
                    f"{run.cpu_seconds:.0f} s",
                    run.facts["queries"],
                    f"{run.facts['bytes'] / 1e9:.1f} GB",
                    f"{run.facts['rows']:,}",
                )
