"""The columns that scoring returns, for `apply` and the SQL alike."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.errors import ConfigError, listing
from scorecraft_sql.model.names import NamePool


class Layout(NamedTuple):
    totals: tuple[str, ...]
    """Any of link, prob, score and score_points."""
    parts: tuple[str, ...]
    """Any of bin, woe and points, for each variable."""


_TOTALS = ("link", "prob", "score", "score_points")
CARD_LAYOUTS = {
    "score": Layout(_TOTALS, ()),
    "points": Layout(("score", "score_points"), ("points",)),
    "woe": Layout(("link", "score"), ("woe",)),
    "all": Layout(_TOTALS, ("bin", "woe", "points")),
}
SELECTION_LAYOUTS = {
    "woe": Layout((), ("woe",)),
    "bin": Layout((), ("bin",)),
    "both": Layout((), ("bin", "woe")),
}


class Output(NamedTuple):
    """One column: a kept column, a total, or a part of the variable at `position`."""

    name: str
    content: str
    position: int = -1


def choose_layout(layouts: Mapping[str, Layout], what: str) -> Layout:
    if what not in layouts:
        raise ConfigError(f"Unknown what={what!r}. Use one of {listing(layouts)}.")
    return layouts[what]


def outputs(layout: Layout, variables: Sequence[Variable], kept: Sequence[str]) -> list[Output]:
    """Name the columns. On a clash totals keep their names, then kept columns, then parts."""
    names = NamePool(layout.totals)
    return [
        *(Output(names.claim(column), "kept", i) for i, column in enumerate(kept)),
        *(Output(total, total) for total in layout.totals),
        *(
            Output(names.claim(f"{variable.name}_{part}"), part, i)
            for i, variable in enumerate(variables)
            for part in layout.parts
        ),
    ]
