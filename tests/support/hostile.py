"""Names, levels and reasons that would do harm if any file took them for more than text."""

import numpy as np

import scorecraft_sql as scr
from tests.support.tables import correlated

LEVELS = ["=1+1", "<script>alert(1)</script>", "*/ --", "two\nlines", "🙂 $x$ \\frac"]
NAME, TARGET = "<img src=x> | */ é", "../Bad <1>"
REASON = "@SUM(1) <b>[why](x)</b>"


def hostile_rows():
    rows = correlated(3000, columns=2)
    level = np.minimum(
        np.random.default_rng(1).integers(5, size=3000) + rows.y * (rows.index % 2), 4
    )
    rows[NAME] = np.array(LEVELS)[level]
    return rows.assign(month=202501 + rows.index % 4).rename(columns={"y": TARGET})


def hostile_lab():
    config = scr.config(iv_max=9)
    lab = scr.coarse_classing(scr.select(hostile_rows(), TARGET, date_col="month", config=config))
    groups = [[level] for level in LEVELS]
    lab = lab.accept(lab.propose(NAME, groups=groups), REASON)
    return lab.choose(force=NAME, reason=REASON)
