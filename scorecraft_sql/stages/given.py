"""Bins and settings that the user gives by column, checked against the table's schema."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from scorecraft_sql.aggregates.columns import kind_of
from scorecraft_sql.model.config import BY_COLUMN_KEYS, Config
from scorecraft_sql.model.errors import ConfigError, listing
from scorecraft_sql.model.names import match_column

Groups = tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True)
class GivenBins:
    cuts: dict[str, tuple[float, ...]] = field(default_factory=dict)
    groups: dict[str, Groups] = field(default_factory=dict)


def match_settings(config: Config, schema: Mapping[str, Any]) -> Config:
    """Respell the columns in by-column settings as the table does."""
    matched = {
        key: {match_column(name, schema, role=key): value for name, value in setting.items()}
        for key in BY_COLUMN_KEYS
        if isinstance(setting := getattr(config, key), Mapping)
    }
    return config.updated(**matched)


def match_bins(
    bins: Mapping[str, Any] | None, schema: Mapping[str, Any], config: Config
) -> GivenBins:
    if not isinstance(bins or {}, Mapping):
        raise ConfigError('bins must map columns to cuts or groups, as in {"age": [25, 40]}.')
    flags = [name + config.flag_suffix for name in schema if config.imputes(name)]
    given = GivenBins()
    for name, entries in (bins or {}).items():
        column = match_column(name, [*schema, *flags], role="bins")
        if column in schema and kind_of(schema[column]) == "number":
            given.cuts[column] = _cuts(column, entries)
        else:
            given.groups[column] = _groups(column, entries)
    return given


def _is_list(entries: Any) -> bool:
    return isinstance(entries, Iterable) and not isinstance(entries, str | Mapping)


def _cuts(column: str, entries: Any) -> tuple[float, ...]:
    cuts: list[Any] = list(entries) if _is_list(entries) else [None]
    if not all(isinstance(cut, Real) and math.isfinite(cut) for cut in cuts):
        raise ConfigError(
            f"{column!r} holds numbers, so its bins must be finite cuts such as [25, 40], "
            f"not {entries!r}. To group codes, cast the column to text."
        )
    if len(set(cuts)) < len(cuts):
        raise ConfigError(f"The cuts of {column!r} repeat a value: {entries!r}. Give each once.")
    return tuple(sorted(map(float, cuts)))


def _groups(column: str, entries: Any) -> Groups:
    lists = list(entries) if _is_list(entries) else []
    groups = tuple(tuple(map(_level, group)) if _is_list(group) else () for group in lists)
    if not groups or not all(groups):
        raise ConfigError(
            f"{column!r} holds categories, so its bins must be lists of levels such as "
            f'[["N", "S"], ["E"]], not {entries!r}.'
        )
    uses = Counter(level for group in groups for level in group)
    if repeated := [level for level, count in uses.items() if count > 1]:
        raise ConfigError(f"The bins of {column!r} repeat {listing(repeated)}. Give each once.")
    return groups


def _level(entry: object) -> str | None:
    if isinstance(entry, bool | np.bool_):
        return str(entry).lower()
    return None if entry is None else str(entry)
