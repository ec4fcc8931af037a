"""Fit inside PostgreSQL or Spark, beside fetching the table and running optbinning.

The URL names a scratch server on this machine; the table `benchmark` is created and dropped there.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from processes import HEADER, compared, timed
from tables import write_table


def load(url: str, path: Path, rows: int, seed: int) -> None:
    import duckdb

    import scorecraft_sql as scr

    write_table(path, rows, seed)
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="postgres://... or sc://...")
    parser.add_argument("rows", type=int)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    url, source = arguments.url, f"{arguments.url}#benchmark"

    # Elsewhere, because a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as helper:
        path = Path(folder) / "table.parquet"
        helper.submit(load, url, path, arguments.rows, arguments.seed).result()
        runs = timed("fit_ours.py", source), timed("fit_peer.py", source)
        helper.submit(drop, url).result()
    print(HEADER)
    print(compared(f"{url.partition(':')[0]}, {arguments.rows:,} rows", *runs))
