"""Periods as numbers: YYYYMM for a month, else whatever the table counts in."""

import re
from collections.abc import Iterable
from itertools import pairwise

from scorecraft_sql.model.labels import number_text

MOST_PERIODS = 1200
LONGEST_GAP = 120
"""Periods. A longer gap leads to a placeholder such as 9999-12-31, and is not filled."""


def with_gaps_filled(periods: Iterable[float]) -> list[float]:
    """The periods in order, with those between them that have no rows."""
    found = sorted(set(periods))
    in_months = all(map(_is_month, found))
    if not in_months and not all(period % 1 == 0 and abs(period) < 10_000 for period in found):
        return found
    ordinals = [int(p // 100 * 12 + p % 100 - 1 if in_months else p) for p in found]
    gaps = [later - earlier for earlier, later in pairwise(ordinals)]
    # Quarterly or yearly snapshots lack no month.
    rhythms = [s for s in (12, 3) if in_months and len(gaps) > 1 and not any(g % s for g in gaps)]
    step = rhythms[0] if rhythms else 1
    filled = set(ordinals)
    for earlier, later in pairwise(ordinals):
        if later - earlier <= LONGEST_GAP * step:
            filled.update(range(earlier, later, step))
    return [float(n // 12 * 100 + n % 12 + 1 if in_months else n) for n in sorted(filled)]


def period_label(period: float, example: str) -> str:
    """Spell a period as the table spells `example`. A month of days is named by its first."""
    spelling = re.match(r"\s*\d{4}[-/]\d\d(.?)", example)
    if not spelling:
        return number_text(period)
    return f"{period // 100:04.0f}-{period % 100:02.0f}" + "-01" * bool(spelling[1].strip())


def _is_month(period: float) -> bool:
    return period % 1 == 0 and 10**5 <= period < 10**6 and 1 <= period % 100 <= 12
