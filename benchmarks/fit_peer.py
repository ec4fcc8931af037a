"""Fit with optbinning and print the hold-out AUC as JSON. Argument: FILE or URL#TABLE"""

import io
import json
import sys

import pandas as pd
from peer import fit_optbinning
from sklearn.metrics import roc_auc_score
from tables import MONTH, SECOND_TARGET, SPLIT, TARGET, WEIGHT


def fetched(source: str) -> pd.DataFrame:
    """By each engine's quickest usual route: COPY on PostgreSQL, Arrow on Spark."""
    url, _, table = source.rpartition("#")
    if url.startswith("postgres"):
        import psycopg

        query = f"COPY {table} TO STDOUT (FORMAT csv, HEADER)"
        with psycopg.connect(url) as connection, connection.cursor().copy(query) as blocks:
            text = io.BytesIO(b"".join(map(bytes, blocks)))
        return pd.read_csv(text, engine="pyarrow", true_values=["t"], false_values=["f"])
    if url:
        from pyspark.sql import SparkSession

        return SparkSession.builder.remote(url).getOrCreate().table(table).toArrow().to_pandas()
    return pd.read_csv(source) if source.endswith(".csv") else pd.read_parquet(source)


rows = fetched(sys.argv[1])
del rows[MONTH], rows[SECOND_TARGET]
held, events = rows.pop(SPLIT), rows.pop(TARGET)
weights = rows.pop(WEIGHT) if WEIGHT in rows else None
on_train, on_holdout = (None, None) if weights is None else (weights[~held], weights[held])
card = fit_optbinning(rows[~held], events[~held], on_train)
auc = roc_auc_score(events[held], -card.score(rows[held]), sample_weight=on_holdout)
print(json.dumps({"auc": auc}))
