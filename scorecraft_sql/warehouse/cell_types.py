"""Text cells as typed columns.

Each column's type follows from all of its cells. The reader's own guess looks at the first rows
only, and would turn YES into true and a column with NA into text.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, NoReturn

import duckdb

from scorecraft_sql.model.bins import ColumnKind
from scorecraft_sql.model.errors import ColumnError
from scorecraft_sql.model.names import match_column
from scorecraft_sql.model.reading import Reading, ReadOptions, Wanted, option_hint
from scorecraft_sql.warehouse.session import batches
from scorecraft_sql.warehouse.text_tables import TextTable, identifier, literal

NULL_SPELLINGS = (
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "NULL",
    "null",
    "None",
    "NaN",
    "nan",
    "\\N",
    ".",
    "?",
    "-",
)
"""Missing in a column of numbers or dates."""
DATE_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y",
    "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%d %B %Y", "%b %d, %Y",
    "%B %d, %Y", "%b %Y", "%b-%Y", "%m/%Y",
)  # fmt: skip
MANY_CODES, MOST_SPELLINGS = 30, 2000
"""More distinct numbers than the first are a measure and not codes."""

_GROUPS = r"\d{1,3}([ '\x{a0}\x{202f}%s]\d{3})+"
_SHAPES = {
    ".": rf"[-+]?({_GROUPS % ','}|\d*)(\.\d+)?([eE][-+]?\d+)?",
    ",": rf"[-+]?({_GROUPS % '.'}|\d*)(,\d+)?([eE][-+]?\d+)?",
    "formatted": rf"[-+$€£(−]* ?({_GROUPS % ',.'}|\d+)([.,]\d+)? ?[%€)]?",  # noqa: RUF001
}
_LIKE_A_NUMBER = r"\W*\d[\W\deE]*"
_TIME = r"[ T:]\d\d?:\d\d.*$"


@dataclass
class _Column:
    """What one pass finds of a column. A `word` is a cell that is neither missing nor a number."""

    name: str
    kind: ColumnKind | None
    n_numbers: int
    n_words: int
    n_with_comma: int
    """Words that are numbers but for a comma."""
    n_empty: int
    word: str | None
    null_spelling: str | None
    n_distinct: int
    code: str | None
    """The longest number that a cast would change, such as 007."""
    shortest: int
    is_fractional: bool
    largest: float
    has_untidy_word: bool
    """Whether trimming, normalising or a spelling of missing may change a cell."""

    @property
    def sql(self) -> str:
        return identifier(self.name)

    def is_mostly_numbers(self, margin: int) -> bool:
        return self.n_numbers + self.n_with_comma > margin * (self.n_words - self.n_with_comma)


class _Typist:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, table: TextTable, options: ReadOptions
    ) -> None:
        self.connection, self.table, self.options = connection, table, options
        self.nulls = literal(("", *NULL_SPELLINGS, *options.missing))

    def ask(self, questions: Iterable[str]) -> list[Any]:
        answers: list[Any] = []
        for batch in batches(list(questions), 1000):
            query = f"SELECT {', '.join(batch)} FROM ({self.table.sql})"
            answers += self.connection.execute(query).fetchall()[0]
        return answers

    def value(self, x: str) -> str:
        return f"CASE WHEN trim({x}) NOT IN {self.nulls} THEN trim({x}) END"

    def steps(self, name: str, i: int) -> list[str]:
        """A step for each form of a cell, or every probe would compute it again."""
        x, number = f"x{i}", f"number{i}"
        return [
            f"{identifier(name)} AS {x}, TRY_CAST({identifier(name)} AS DOUBLE) AS cast{i}",
            f"{x}, nullif(cast{i}, 'NaN') AS {number}",
            f"{x}, {number}, CASE WHEN {number} IS NULL THEN trim({x}) END AS other{i}",
            f"{x}, {number}, other{i}, "
            f"CASE WHEN other{i} NOT IN {self.nulls} THEN other{i} END AS word{i}, "
            f"CASE WHEN contains(other{i}, ',') THEN TRY_CAST(replace({x}, ',', '') AS DOUBLE) END "
            f"AS with_comma{i}",
        ]

    def probes(self, i: int) -> list[str]:
        """In the order of `_Column`'s fields. Only cells that are no number get a close look."""
        x, number, other, word, with_comma = (
            f"{form}{i}" for form in ("x", "number", "other", "word", "with_comma")
        )
        starts_padded = "{0} >= '00' AND {0} < '0:'".format
        is_padded = f"{starts_padded(x)} OR {x} < '!' AND {starts_padded(f'ltrim({x})')}"
        is_code = f"{number} IS NOT NULL AND ({is_padded} OR contains({x}, '_'))"
        has_point = f"contains({x}, '.') AND {number} IS NOT NULL"
        is_tidy = f"{x} = '' OR {word} = {x} AND strlen({word}) = length({word})"
        # No FILTER clause: each would get its own copy of every input column.
        return [
            f"count({number})",
            f"count({word})",
            f"count({with_comma})",
            f"count(CASE WHEN {x} = '' THEN 1 END)",
            f"coalesce(min(CASE WHEN {with_comma} IS NULL THEN {word} END), min({word}))",
            f"max(CASE WHEN {word} IS NULL THEN {other} END)",
            f"approx_count_distinct({x})",
            f"trim(arg_max({x}, CASE WHEN {is_code} THEN strlen({x}) END))",
            f"min(CASE WHEN {number} IS NOT NULL THEN strlen({x}) END)",
            f"bool_or({has_point} OR {number} <> floor({number}) OR isinf({number}))",
            f"max(abs({number}))",
            f"bool_or(CASE WHEN {other} IS NULL OR {is_tidy} THEN false ELSE true END)",
        ]

    def survey(self, kinds: dict[str, ColumnKind | None]) -> list[_Column]:
        columns = []
        for names in batches(list(kinds), 100):
            query = self.table.sql
            for step in zip(*(self.steps(name, i) for i, name in enumerate(names)), strict=True):
                query = f"SELECT {', '.join(step)} FROM ({query})"
            probes = list(map(self.probes, range(len(names))))
            query = f"SELECT {', '.join(chain(*probes))} FROM ({query})"
            answers = batches(list(self.connection.execute(query).fetchall()[0]), len(probes[0]))
            columns += [_Column(n, kinds[n], *a) for n, a in zip(names, answers, strict=True)]
        return columns

    def always(self, conditions: dict[Any, tuple[_Column, str]]) -> dict[Any, bool]:
        """Whether each condition on `{}` holds for every cell of its column that is not missing."""
        tests = (f"bool_and({c.replace('{}', self.value(x.sql))})" for x, c in conditions.values())
        return dict(zip(conditions, (found is not False for found in self.ask(tests)), strict=True))


def typed_table(
    connection: duckdb.DuckDBPyConnection, table: TextTable, options: ReadOptions, wanted: Wanted
) -> tuple[str, Reading]:
    """A SELECT of the typed columns."""
    typist, kinds = _Typist(connection, table, options), _kinds(table, options, wanted)
    as_written = {name.lower() for name in wanted.as_written} - {n.lower() for n in wanted.roles}
    columns = typist.survey(kinds)
    plain = [c for c in columns if c.name.lower() in as_written and not c.kind]
    read = [column for column in columns if column not in plain]
    typed = {c.name: _unchanged(c) for c in plain} | _dates(typist, read)
    numbers = _numbers(typist, [column for column in read if column.name not in typed])
    typed |= numbers
    typed |= {
        c.name: f"CAST({typist.value(c.sql)} AS BOOLEAN)" for c in read if c.kind == "boolean"
    }

    # A file that writes NA for a missing number, and never an empty cell, does so for text too.
    marks = {
        c.null_spelling for c in read if c.name in numbers and c.null_spelling and not c.n_empty
    }
    levels = {v.column.lower(): [x for b in v.bins for x in b.levels] for v in wanted.variables}
    texts = [column for column in read if column.name not in typed]
    for column in texts:
        missing = ("", *options.missing, *sorted(() if column.n_empty else marks))
        tidy = f"nfc_normalize(trim({column.sql}))"
        branches = f"WHEN trim({column.sql}) NOT IN {literal(missing)} THEN {tidy}"
        if known := [v for v in levels.get(column.name.lower(), ()) if v and "\0" not in v]:
            branches = (
                f"WHEN list_contains({literal(known)}, {column.sql}) THEN {column.sql} {branches}"
            )
        typed[column.name] = f"CASE {branches} END"
    selected = (
        f"{typed.get(name, identifier(name))} AS {identifier(name)}" for name in table.columns
    )
    reading = Reading() if wanted.variables else _reading(typist, texts, typed)
    return f"SELECT {', '.join(selected)} FROM ({table.sql})", reading


def _kinds(table: TextTable, options: ReadOptions, wanted: Wanted) -> dict[str, ColumnKind | None]:
    """The columns to type, each with its kind if that is settled."""
    kinds: dict[str, ColumnKind] = {
        **{match_column(name, table.columns, role="text").lower(): "text" for name in options.text},
        **{
            match_column(n, table.columns, role="numbers").lower(): "number"
            for n in options.numbers
        },
        **{variable.column.lower(): variable.kind for variable in wanted.variables},
    }
    needed = {*kinds, *map(str.lower, (*wanted.roles, *wanted.as_written))}
    names = [name for name in table.columns if name.lower() in needed or not wanted.variables]
    return {name: kinds.get(name.lower()) for name in names}


def _unchanged(column: _Column) -> str:
    """A key stays a key: only plain whole numbers get a type."""
    is_whole = not (column.n_words or column.null_spelling or column.code or column.is_fractional)
    cast = is_whole and column.n_numbers and column.largest < 2**63
    return f"TRY_CAST({column.sql} AS BIGINT)" if cast else f"nullif({column.sql}, '')"


def _dates(typist: _Typist, columns: list[_Column]) -> dict[str, str]:
    """A time of day is dropped with its zone, since only the month on the calendar counts."""
    formats = [typist.options.date_format] if typist.options.date_format else DATE_FORMATS

    def parsed(form: str) -> str:
        day = (
            "{}"
            if typist.options.date_format and "%H" in form
            else f"regexp_replace({{}}, {literal(_TIME)}, '')"
        )
        return f"try_strptime({day}, {literal(form)})"

    candidates = [
        (column, form)
        for column in columns
        if column.word and not (column.kind or column.n_numbers) and re.search(r"\d\d", column.word)
        for form in (*formats, DATE_FORMATS[0])
        if _parses(re.sub(_TIME, "", column.word), form) or _parses(column.word, form)
    ]
    fits = typist.always(
        {
            (c.name, form): (c, f"CASE WHEN {{}} IS NOT NULL THEN {parsed(form)} IS NOT NULL END")
            for c, form in candidates
        }
    )
    dates = {}
    for column in columns:
        found = [form for (name, form), holds in fits.items() if holds and name == column.name]
        if len({form[:2] for form in found}) > 1:
            cure = option_hint("date_format", found[0])
            raise ColumnError(
                f"The column {column.name!r} holds dates such as {column.word!r}, in which the day "
                f"or the month may come first. Say which, as in {cure}."
            )
        if found:
            dates[column.name] = f"CAST({parsed(found[0])} AS DATE)".replace(
                "{}", typist.value(column.sql)
            )
    return dates


def _parses(text: str, form: str) -> bool:
    try:
        datetime.strptime(text, form)
    except (ValueError, re.error):
        return False
    return True


def _numbers(typist: _Typist, columns: list[_Column]) -> dict[str, str]:
    """Those that hold numbers. Where 1,234 could be either, the file's other columns decide."""
    columns = [c for c in columns if c.kind == "number" or not (c.kind or _is_text(c))]
    has_words = [column for column in columns if column.n_words]
    mark, sep = typist.options.decimal, typist.table.sep
    doubtful = has_words
    if has_words or sep == ";" or mark == ",":
        doubtful = [column for column in columns if column.n_words or column.is_fractional]
    fits = typist.always(
        {
            (column.name, shape): (column, _fits(shape))
            for column in doubtful
            for shape in (_SHAPES if column.n_words else ",")
        }
    )
    readings = {c.name: [m for m in ".," if fits.get((c.name, m), True)] for c in doubtful}
    settled = {found[0] for found in readings.values() if len(found) == 1}
    numbers = {}
    for column in columns:
        found = readings.get(column.name, ["."])
        if not found:
            is_mostly = column.is_mostly_numbers(1 if column.n_distinct > MANY_CODES else 9)
            if column.kind or is_mostly or fits[column.name, "formatted"]:
                _refuse_word(column)
            continue
        if mark and mark not in readings.get(column.name, mark):
            raise _doubt(column, f"they do not fit decimal={mark!r}", "Check that option")
        if len(found) > 1:
            found = [mark] if mark else _decided(typist, column, settled)
        numbers[column.name] = _as_number(typist, column, found[0])
    return numbers


def _fits(shape: str) -> str:
    matches = f"regexp_full_match({{}}, {literal(_SHAPES[shape])})"
    if shape == ",":
        is_infinite = "isinf(TRY_CAST({} AS DOUBLE)) IS TRUE"
        return f"({matches} AND NOT starts_with(ltrim({{}}, '-'), '0.') OR {is_infinite})"
    return f"({matches} OR TRY_CAST({{}} AS DOUBLE) IS NOT NULL)"


def _is_text(column: _Column) -> bool:
    """Known without a closer look."""
    if column.word and not re.fullmatch(_LIKE_A_NUMBER, column.word):
        return not column.is_mostly_numbers(1)
    if not (column.n_numbers or column.n_words):
        return bool(column.null_spelling)
    if column.code and not column.n_words:
        if column.n_distinct <= MANY_CODES or len(column.code) <= column.shortest:
            return True
        if not column.is_fractional:
            cure = f"Say which, as in {option_hint('text', column.name)} or numbers="
            raise _doubt(column, f"{column.code!r} looks like a code", cure)
    return not (column.n_words or column.is_fractional) and column.largest >= 2**63


def _decided(typist: _Typist, column: _Column, settled: set[str]) -> list[str]:
    if len(settled) == 1:
        return list(settled)
    has_mark = column.is_fractional or typist.ask([f"bool_or(contains({column.sql}, ','))"])[0]
    if not has_mark or (not column.n_words and (settled or typist.table.sep != ";")):
        return ["."]
    example = column.word or f"{column.largest:.3f}"
    cure = f"Give the decimal mark, as in {option_hint('decimal', ',')}"
    raise _doubt(column, f"{example!r} may have a decimal or a thousands mark", cure)


def _as_number(typist: _Typist, column: _Column, mark: str) -> str:
    if mark == "," or column.n_words:
        digits = f"regexp_replace({typist.value(column.sql)}, '[^-+0-9a-zA-Z{mark}]', '', 'g')"
        return f"CAST(replace({digits}, ',', '.') AS DOUBLE)"
    is_whole = column.n_numbers and not column.is_fractional and column.largest < 2**63
    cells = typist.value(column.sql) if typist.options.missing else column.sql
    return f"TRY_CAST({cells} AS {'BIGINT' if is_whole else 'DOUBLE'})"


def _refuse_word(column: _Column) -> NoReturn:
    cure = (
        f"Save plain numbers, or drop the column. If that cell is missing, use "
        f"{option_hint('missing', str(column.word))}; if these are codes, text={column.name!r}"
    )
    raise _doubt(column, f"{column.word!r} is not clearly one", cure)


def _doubt(column: _Column, doubt: str, cure: str) -> ColumnError:
    return ColumnError(f"The column {column.name!r} holds numbers, but {doubt}. {cure}.")


def _reading(typist: _Typist, texts: list[_Column], typed: dict[str, str]) -> Reading:
    few = [
        c for c in texts if c.n_distinct <= MOST_SPELLINGS and (c.has_untidy_word or c.n_numbers)
    ]
    changed = typist.ask(
        f"list(DISTINCT CASE WHEN {c.sql} <> '' AND {c.sql} IS DISTINCT FROM {typed[c.name]} "
        f"THEN [{c.sql}, {typed[c.name]}] END).list_filter(lambda pair: pair IS NOT NULL)"
        for c in few
    )
    spellings = {
        column.name: dict(pairs) for column, pairs in zip(few, changed, strict=True) if pairs
    }
    notes = [
        f"In {name!r}, {written!r} is read as missing, as it is among the file's numbers."
        for name, found in spellings.items()
        for written, level in sorted(found.items())
        if level is None and written.strip() and written.strip() not in typist.options.missing
    ]
    notes += [
        f"{column.name!r} is read as text: it has numbers, but also {column.word!r}."
        for column in texts
        if column.n_numbers > column.n_words > 0 and not column.kind
    ]
    return Reading(notes=tuple(notes), spellings=spellings)
