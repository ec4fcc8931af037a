"""Fit and print the hold-out AUC. Arguments: FILE or URL#TABLE, [KEY=NUMBER]..."""

import sys
import warnings

import pandas as pd
from tables import SPLIT, TARGET, WEIGHT

import scorecraft_sql as scr

warnings.simplefilter("ignore", scr.ScorecraftWarning)
source, *settings = sys.argv[1:]
url, _, table = source.rpartition("#")
data = scr.connect(url).table(table) if url else source
if source.endswith("frame.parquet"):
    data = pd.read_parquet(source)
weight = WEIGHT if source.endswith("weights.parquet") else None
keys = {key: float(value) for key, value in (setting.split("=") for setting in settings)}
config = scr.config(verbose=False, **keys)
selection = scr.select(data, TARGET, split_col=SPLIT, weight_col=weight, config=config)
print(scr.scorecard(selection).metrics.auc[1])
