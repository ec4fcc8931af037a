"""What every result shares: it is frozen, it prints well, and its notes are also warnings."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import NoReturn, TypeVar

import pandas as pd

from scorecraft_sql.model.errors import ConfigError, ScorecraftWarning
from scorecraft_sql.report.page import Page
from scorecraft_sql.report.queries import queries_script
from scorecraft_sql.warehouse.files.whole import write_text
from scorecraft_sql.warehouse.session import Query

T = TypeVar("T")


class Result:
    def __init__(self, **parts: object) -> None:
        vars(self).update(parts)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def _page(self) -> Page:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()


class QueriedResult(Result):
    _queries: tuple[Query, ...]

    @property
    def queries(self) -> pd.DataFrame:
        """Every statement that read data, earlier stages included: stage, sql, rows, seconds."""
        return pd.DataFrame(self._queries, columns=Query._fields).drop(columns="dialect")

    def queries_script(self, file: str | PathLike[str] | None = None) -> str:
        """Those statements as one indented script, also written to `file` if given."""
        return written(queries_script(self._queries), file)


def result_of(call: str, expected: type[T], value: object) -> T:
    if not isinstance(value, expected):
        raise ConfigError(f"Pass the result of scr.{call}, not a {type(value).__name__}.")
    return value


def written(script: str, file: str | PathLike[str] | None) -> str:
    if file is not None:
        write_text(file, script)
    return script


@contextmanager
def quietly() -> Iterator[None]:
    """For a call whose notes its caller shows in its own way."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ScorecraftWarning)
        yield


def warn(notes: Iterable[str]) -> None:
    """Call this from a public function, so that the warning points at the user's line."""
    for note in notes:
        warnings.warn(note, ScorecraftWarning, stacklevel=3)
