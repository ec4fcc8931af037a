"""How a figure is shown, in a terminal, a workbook and the report alike."""

import re

import numpy as np
import pandas as pd

_SHARE = re.compile(r"pct|_perc$|(^|_)rate($|_)|^(share_.*|coverage|expected|observed|gap)$")
_VERDICTS = re.compile(r"flag|status$|^(decision|verdict|action|effect|approved|kind|.*_ok)$")
_TONES = {
    "good": {"stable", "ok", "approve", "target", "ACCEPTABLE", "kept", "keep"},
    "watch": {
        "moderate", "review", "REVIEW", "OVERRIDE", "override", "insufficient", "immature",
        "few_events", "warns",
    },
    "bad": {
        "shift", "degraded", "no_data", "decline", "skip", "BLOCKED", "blocks", "removed",
        "no_outcome", "drop", "score_drift", "variable_drift", "missing_values",
    },
}  # fmt: skip


def is_share(column: str) -> bool:
    return bool(_SHARE.search(column)) and not column.startswith(("rankpct", "score_pct"))


def decimals_of(column: pd.Series) -> int:
    numbers = column.astype(float).to_numpy()
    numbers = numbers[np.isfinite(numbers)]
    return 0 if (numbers % 1 == 0).all() else 1 if np.abs(numbers).max() >= 100 else 4


def tone_of(column: str, value: object) -> str | None:
    """`good`, `watch` or `bad` for a verdict. A user's own text in another column gets none."""
    if not _VERDICTS.search(column):
        return None
    if isinstance(value, bool):
        return ("bad" if column == "break_flag" else "good") if value else None
    return next((tone for tone, words in _TONES.items() if value in words), None)
