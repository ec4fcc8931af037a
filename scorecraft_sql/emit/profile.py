"""Dialect profiles: what differs between engines, kept as data in `dialects/`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from scorecraft_sql.model.errors import ConfigError, listing, nearest


@dataclass(frozen=True, kw_only=True)
class Profile:
    name: str
    sqlglot: str
    double: str
    """The 64-bit float type."""
    nan_test: Literal["equals", "none"]
    seventeen_digits: bool = False


def dialect_names() -> list[str]:
    profiles = files("scorecraft_sql.dialects").iterdir()
    return sorted(
        file.name.removesuffix(".toml") for file in profiles if file.name.endswith(".toml")
    )


@cache
def load_profile(dialect: str) -> Profile:
    known = dialect_names()
    if (name := dialect.lower()) not in known:
        hint = nearest(dialect, known, otherwise=f"Use one of {listing(known, most=20)}.")
        raise ConfigError(f"Unknown dialect {dialect!r}. {hint}")
    text = files("scorecraft_sql.dialects").joinpath(f"{name}.toml").read_text(encoding="utf-8")
    return Profile(name=name, **tomllib.loads(text))
