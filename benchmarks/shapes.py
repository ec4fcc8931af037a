"""The benchmark table in other shapes."""

from pathlib import Path

import duckdb
from tables import WEIGHT

NUMBERS = "COLUMNS('^(skewed|u_shaped|correlated|noise)_.*')"
OTHERS = "COLUMNS('^(tied|gappy|text|bad|is_holdout).*')"
WIDE_COLUMNS = 960
SELECT_LISTS = {
    "plain": "*",
    "frame": "*",
    "csv": "*",
    "mostly-text": f"'v' || round(asinh({NUMBERS}) * 2)::INT AS '\\0', {OTHERS}",
    "heavy-ties": f"round(asinh({NUMBERS})) AS '\\0', {OTHERS}",
    "weights": f"*, 1 + hash(noise_0) % 100 / 50 AS {WEIGHT}",
    "wide": ", ".join(
        ["*", *(f"hash(noise_0 + {i}) % 100003 / 7 AS extra_{i}" for i in range(WIDE_COLUMNS))]
    ),
}


def reshape(path: Path, shape: str) -> Path:
    """Write the shape beside the table. The file's name tells the contenders how to read it."""
    shaped = path.with_name(f"{shape}.{'csv' if shape == 'csv' else 'parquet'}")
    if shape in ("plain", "frame"):
        return path.rename(shaped)
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.sql(f"COPY (SELECT {SELECT_LISTS[shape]} FROM '{path}') TO '{shaped}'")
    return shaped
