"""Fit and print the hold-out AUC. Arguments: FILE or URL#TABLE, [KEY=NUMBER]..."""

import sys
import warnings

from tables import SPLIT, TARGET

import scorecraft_sql as scr

warnings.simplefilter("ignore", scr.ScorecraftWarning)
source, *settings = sys.argv[1:]
url, _, table = source.rpartition("#")
data = scr.connect(url).table(table) if url else source
keys = {key: float(value) for key, value in (setting.split("=") for setting in settings)}
selection = scr.select(data, TARGET, split_col=SPLIT, config=scr.config(verbose=False, **keys))
print(scr.scorecard(selection).metrics.auc[1])
