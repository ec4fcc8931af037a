"""Fit, and print what it took as JSON. Arguments: FILE or URL#TABLE, and select's as JSON."""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd
from tables import TARGET, roles_in

import scorecraft_sql as scr


def bytes_read() -> int:
    return int(Path("/proc/self/io").read_text().split()[1])


warnings.simplefilter("ignore", scr.ScorecraftWarning)
source, given = sys.argv[1], json.loads(sys.argv[2])
url, _, table = source.rpartition("#")
data = scr.connect(url).table(table) if url else source
if source.endswith("frame.parquet"):
    data = pd.read_parquet(source)
select, config = scr.select, scr.config(verbose=False, **given.pop("config", {}))
before = bytes_read()
card = scr.scorecard(select(data, TARGET, config=config, **roles_in(source, given)))
facts = {"auc": card.metrics.auc[1], "bytes": bytes_read() - before}
print(json.dumps(facts | {"queries": len(card.queries), "rows": int(card.queries.rows.sum())}))
