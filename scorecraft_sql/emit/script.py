"""Scoring scripts: a header for the reviewer, and the query in its wrapper."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import StrictUndefined, Template

from scorecraft_sql.emit.layout import Printer
from scorecraft_sql.emit.profile import Profile, load_profile
from scorecraft_sql.emit.spelling import Spelling
from scorecraft_sql.emit.tree import ScoringTree
from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Card, Source
from scorecraft_sql.model.config import Config
from scorecraft_sql.model.labels import number_text
from scorecraft_sql.model.names import as_names
from scorecraft_sql.model.outputs import CARD_LAYOUTS, SELECTION_LAYOUTS, Layout, choose_layout


@dataclass(frozen=True, kw_only=True)
class Target:
    """What a script reads, and where it runs."""

    table: str
    profile: Profile
    kept: tuple[str, ...]

    @classmethod
    def of(
        cls,
        table: str | None,
        dialect: str | None,
        keep_columns: str | Sequence[str] | None,
        config: Config,
        source: Source,
    ) -> "Target":
        """Each argument falls back on its `sql_` key, and then on the fit."""
        kept = config.sql_keep_columns if keep_columns is None else as_names(keep_columns)
        return cls(
            table=table or config.sql_table or source.table or "your_table",
            profile=load_profile(dialect or config.sql_dialect or source.dialect),
            kept=tuple(dict.fromkeys(kept)),
        )


def card_script(card: Card, target: Target, what: str) -> str:
    equation, line = card.equation, card.equation.line
    # A script's default shows each variable's points, and needs no EXP.
    layouts = CARD_LAYOUTS | {
        "score": CARD_LAYOUTS["points"],
        "woe": SELECTION_LAYOUTS[card.config.sql_output],
    }
    header = [
        f"Scorecard for {card.samples.rule.target} | {len(equation.terms)} variables | "
        f"{target.profile.name} | fitted {card.fitted_at[:10]} | card {equation.fingerprint}",
        f"Scale: {line.scale.sentence}",
        f"score = {number_text(line.a)} + {number_text(line.b)} * logit | "
        f"base_points = {number_text(equation.base_points)}",
    ]
    layout = choose_layout(layouts, what)
    tree = ScoringTree(equation.variables, equation, layout, target.kept, Spelling(target.profile))
    return _script(tree, target, header)


def woe_script(variables: Sequence[Variable], outcome: str, target: Target, layout: Layout) -> str:
    header = [f"Bins and WOE for {outcome} | {len(variables)} variables | {target.profile.name}"]
    tree = ScoringTree(variables, None, layout, target.kept, Spelling(target.profile))
    return _script(tree, target, header)


def _script(tree: ScoringTree, target: Target, header: list[str]) -> str:
    select = Printer(target.profile).query(tree.select(target.table))
    return _wrapper("select").render(header=map(_comment_text, header), select=select)


def _comment_text(text: str) -> str:
    """A line break in a name would end the comment."""
    return "".join(character if character.isprintable() else " " for character in text)


@cache
def _wrapper(name: str) -> Template:
    text = files("scorecraft_sql.queries").joinpath(f"{name}.sql.j2").read_text(encoding="utf-8")
    return Template(text, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
