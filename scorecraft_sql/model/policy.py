"""A chosen cut or strategy: the band and decision of each score."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scorecraft_sql.model.card import Card
from scorecraft_sql.model.labels import number_text

Scored = Literal["score", "score_points"]


class Verbs(NamedTuple):
    take: str
    review: str
    refuse: str


VERBS = {
    "risk": Verbs("approve", "review", "decline"),
    "propensity": Verbs("target", "review", "skip"),
}


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Bands in ascending order of the score."""

    on: Scored
    edges: tuple[float, ...]
    closed_right: bool
    """A strategy's bands hold their upper edge. A cut belongs to the band above it."""
    bands: tuple[str, ...]
    decisions: tuple[str, ...]

    @classmethod
    def at_cut(cls, card: Card, cut: float, on: Scored) -> "Policy":
        verbs, text = VERBS[card.config.objective], number_text(cut)
        return cls(
            on=on,
            edges=(cut,),
            closed_right=False,
            bands=(f"[-Inf,{text})", f"[{text}, Inf]"),
            decisions=(verbs.refuse, verbs.take)[:: better_side(card)],
        )

    def band_of(self, score: float) -> int:
        return (bisect_left if self.closed_right else bisect_right)(self.edges, score)

    def texts(self, content: str) -> tuple[str, ...]:
        """What the column `band` or `decision` says in each band."""
        return self.bands if content == "band" else self.decisions


def better_side(card: Card) -> int:
    """+1 where the rows that the business wants score high, -1 where they score low."""
    event_is_good = 1 if card.config.objective == "propensity" else -1
    return card.equation.line.scale.sign * event_is_good
