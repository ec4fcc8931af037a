"""A card with every awkward kind of name, level and cut, and rows to score with it."""

import numpy as np
import pandas as pd

import scorecraft_sql as scr

LEVELS = [
    ["a", "d'or", "x\\n", "São 🙂", "${user.name}"],
    ["A", "a ", 'say "hi"; -- %s', "{{ 1 }} {% raw %}", "R&D $(x)"],
    ["e", "é", "two\nlines", "back\\", "01"],
]
CUTS = [-1e-7, 0, 0.1, 0.9762551055929201]


def awkward_rows(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    levels = np.array([level for group in LEVELS for level in group], dtype=object)
    on_cuts = [*CUTS, *np.nextafter(np.array(CUTS) + 1e-300, 9), -1.0, -5e-8, 3.0]
    level, amount = random.integers(15, size=rows), random.choice(on_cuts, rows)
    income, flag = random.integers(1, 100, rows), random.random(rows) < 0.4
    logit = -2.5 + 0.6 * (level // 5) + 0.3 * np.searchsorted(CUTS, amount) - income / 60 + flag

    def with_gaps(values, dtype=None):
        return pd.Series(values, dtype=dtype).mask(random.random(rows) < 0.08)

    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "order": with_gaps(amount),
            "net größe": with_gaps(np.where(random.random(rows) < 0.1, -999, income), "Int64"),
            "Region": with_gaps(levels[level], "string"),
            "is_new": with_gaps(flag, "boolean"),
            "period": 202401 + np.arange(rows) % 6,
            "y": (random.logistic(size=rows) < logit).astype(int),
        }
    )


def fit_awkward(data, **keys):
    selection = scr.select(
        data,
        "y",
        config=scr.config(n_boot=20, **keys),
        drop=["id"],
        date_col="period",
        bins={"order": CUTS, "region": LEVELS},
    )
    return scr.scorecard(selection, ["order", "net größe", "region", "is_new"])


def rows_to_score():
    rows = awkward_rows(120, seed=1).drop(columns=["period", "y"])
    rows.loc[:3, "Region"] = ["unseen", "D'OR", "Sao 🙂", "e "]
    return rows
