"""Small tables whose right answers can be counted by hand."""

import json

import numpy as np
import pandas as pd

import scorecraft_sql as scr

T_COUNTS = [(10, 390), (35, 265), (55, 245)]
T_SCORES = [592.83, 545.53, 530.23]
UNSEEN_SCORE = 550.52


def counted(values, counts=T_COUNTS, dtype=None):
    """Columns x and y, with (events, non-events) rows for each value."""
    x = [
        v
        for v, (events, others) in zip(values, counts, strict=True)
        for _ in range(events + others)
    ]
    y = [outcome for events, others in counts for outcome in [1] * events + [0] * others]
    return pd.DataFrame({"x": pd.Series(x, dtype=dtype), "y": y})


def plain_card(data, *, features=None, select=None, **keys):
    """A card fitted on all rows, without smoothing and under direct alignment."""
    keys = {"holdout_ratio": 0, "woe_smoothing": 0, "align_method": "direct", "n_boot": 0} | keys
    selection = scr.select(data, "y", config=scr.config(**keys), **(select or {}))
    return scr.scorecard(selection, features)


def scores_of(card, values, dtype=None):
    return card.apply(pd.DataFrame({"x": pd.Series(values, dtype=dtype)})).score.round(2).tolist()


def correlated(rows, seed=0, columns=5):
    """Correlated numbers, one text column with gaps, and a random hold-out marked `held`."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 0.6 * random.normal(size=(rows, 1))
    level = random.integers(4, size=rows)
    logit = -2 + x @ np.linspace(0.5, 0.2, columns) + 0.3 * level
    frame = pd.DataFrame(x, columns=[f"x{i}" for i in range(columns)])
    frame["x0"] = frame.x0.mask(random.random(rows) < 0.1)
    frame["kind"] = pd.Series(np.array(["a", "b", "c", "d"])[level]).mask(
        random.random(rows) < 0.05
    )
    frame["held"] = random.random(rows) < 0.3
    frame["y"] = (random.random(rows) < 1 / (1 + np.exp(-logit))).astype(int)
    return frame


def saved_content(card, folder):
    """All that a card saves, but for when it was fitted and under which config."""
    card.save(folder / "content.json")
    content = json.loads((folder / "content.json").read_text(encoding="utf-8"))
    return {
        k: v for k, v in content.items() if k not in ("fitted_at", "checksum", "config", "source")
    }
