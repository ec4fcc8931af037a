"""Test AUC on the public tables in SCORECRAFT_SHARED, beside optbinning

Fold = row number mod 5. Fold k is the test, fold k + 1 the hold-out, and the other three train.
"""

import math
import os
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from peer import fit_optbinning
from processes import header, row
from sklearn.metrics import roc_auc_score

import scorecraft_sql as scr

FOLDS = 5
TABLES = {
    "German": ("data/german.csv", "default", 2, []),
    "HMEQ": ("data/hmeq.csv", "BAD", 1, []),
    "Taiwan": ("data/taiwan.csv", "default_payment_next_month", 1, ["ID"]),
    "scr_demo": ("oracle/scr_demo.csv", "default", 1, ["id", "churn", "ref_date", "ds_high_card"]),
}


def fold_aucs(features: pd.DataFrame, events: pd.Series, k: int) -> list[float]:
    fold = np.arange(len(features)) % FOLDS
    test, held = fold == k, fold == (k + 1) % FOLDS
    known = features.assign(is_event=events, is_held=held)[~test]
    scores = [
        scr.scorecard(scr.select(known, "is_event", split_col="is_held", config=config))
        .apply(features[test])
        .score
        for config in (scr.config(iv_max=math.inf), scr.config())
    ]
    train = ~test & ~held
    scores.append(fit_optbinning(features[train], events[train]).score(features[test]))
    return [roc_auc_score(events[test], -score) for score in scores]


def lines(_: Namespace) -> Iterator[str]:
    warnings.simplefilter("ignore")
    scr.verbose(False)
    results = {}
    for name, (path, target, event, dropped) in TABLES.items():
        table = pd.read_csv(Path(os.environ["SCORECRAFT_SHARED"]) / path).drop(columns=dropped)
        events = (table.pop(target) == event).astype(int)
        results[name] = np.mean([fold_aucs(table, events, k) for k in range(FOLDS)], axis=0)
    results["Mean"] = np.mean(list(results.values()), axis=0)
    yield header("Table", "`iv_max` lifted", "Untouched defaults", "optbinning")
    for name, aucs in results.items():
        yield row(name, *(f"{auc:.4f}" for auc in aucs))
