"""Names, numbers and text as sqlglot nodes that mean the same in every dialect."""

import re
from dataclasses import dataclass
from functools import cache

from sqlglot import Dialect, exp

from scorecraft_sql.emit.profile import Profile
from scorecraft_sql.model.labels import number_text
from scorecraft_sql.model.names import table_parts

PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Spelling:
    profile: Profile

    def identifier(self, name: str, *, quoted: bool = False) -> exp.Identifier:
        """Quoted only if it must be, so that it matches whatever case the catalog folds to."""
        plain = PLAIN_NAME.fullmatch(name) and name.upper() not in _keywords(self.profile.sqlglot)
        return exp.Identifier(this=name, quoted=quoted or not plain)

    def table(self, name: str) -> exp.Table:
        parts = [self.identifier(part.text, quoted=part.quoted) for part in table_parts(name)]
        return exp.Table(**dict(zip(("this", "db", "catalog"), reversed(parts), strict=False)))

    def as_double(self, value: exp.Expr) -> exp.Expr:
        # A named type, because sqlglot would rewrite some that it knows to decimal ones.
        named = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=self.profile.double)
        return exp.Cast(this=value, to=named)

    def double(self, value: float) -> exp.Expr:
        """Most engines read a bare literal as DECIMAL, which can move it or overflow."""
        text = f"{value:.17g}" if self.profile.seventeen_digits else number_text(value)
        return self.as_double(exp.Literal.string(text))

    def text(self, value: str) -> exp.Expr:
        return exp.Literal.string(value)

    def is_missing_number(self, value: exp.Expr) -> exp.Expr:
        """NaN exceeds every number on most engines, so it would fall in the top bin."""
        is_null = value.is_(exp.null())
        if self.profile.nan_test == "none":
            return is_null
        return exp.or_(is_null, value.eq(self.as_double(exp.Literal.string("NaN"))))


@cache
def _keywords(dialect: str) -> frozenset[str]:
    """Quoting a name needlessly is harmless, so this takes every word that could be a keyword."""
    words = set(Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS)
    for strict in ("duckdb", "mysql", "redshift"):
        words |= Dialect.get_or_raise(strict).generator_class.RESERVED_KEYWORDS
    return frozenset(part.upper() for word in words for part in word.split())
