"""Fit with optbinning and print the hold-out AUC. Argument: FILE"""

import sys

import pandas as pd
from peer import fit_optbinning
from sklearn.metrics import roc_auc_score
from tables import SPLIT, TARGET

rows = pd.read_parquet(sys.argv[1])
held, events = rows.pop(SPLIT), rows.pop(TARGET)
card = fit_optbinning(rows[~held], events[~held])
print(roc_auc_score(events[held], -card.score(rows[held])))
