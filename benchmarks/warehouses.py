"""A fit inside PostgreSQL or Spark, beside fetching the table and running optbinning

The table `benchmark` is created and dropped on each server.
"""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import duckdb
from fits import COLUMNS, compared, fit_ours
from inputs import written
from processes import elsewhere, header, row, timed


def load(url: str, path: Path) -> None:
    import scorecraft_sql as scr

    engine = scr.connect(url).engine
    engine.execute("DROP TABLE IF EXISTS benchmark")
    if engine.dialect == "spark":
        engine.execute(f"CREATE TABLE benchmark USING parquet LOCATION '{path}'")
        return
    table = duckdb.read_parquet(str(path))
    types = (str(kind).replace("DOUBLE", "FLOAT8").replace("TINY", "SMALL") for kind in table.types)
    columns = ", ".join(map(" ".join, zip(table.columns, types, strict=True)))
    engine.execute(f"CREATE TABLE benchmark ({columns})")
    table.to_csv(str(text := path.with_suffix(".csv")), header=False)
    cursor = engine.backend.con.cursor()
    with cursor.copy("COPY benchmark FROM STDIN (FORMAT csv)") as copy, text.open("rb") as file:
        while block := file.read(1 << 20):
            copy.write(block)
    cursor.execute("VACUUM ANALYZE benchmark")


def drop(url: str) -> None:
    import scorecraft_sql as scr

    scr.connect(url).engine.execute("DROP TABLE benchmark")


def lines(arguments: Namespace) -> Iterator[str]:
    yield header("Table", *COLUMNS)
    for url, rows in arguments.warehouse:
        with written("1M", arguments.seed, int(rows)) as path:
            elsewhere(load, url, path)
            runs = [fit_ours(f"{url}#benchmark")], [timed("fit_peer.py", f"{url}#benchmark")]
            elsewhere(drop, url)
        yield row(f"{url.partition(':')[0]}, {int(rows):,} rows", *compared(*runs))
