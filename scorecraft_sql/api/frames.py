"""Row-by-row results, returned in the form in which the rows were given."""

from collections.abc import Callable, Sequence
from typing import Any

import ibis.expr.types as ir
import numpy as np
import pandas as pd

from scorecraft_sql.aggregates.idioms import Idioms
from scorecraft_sql.aggregates.rows import labelled_rows
from scorecraft_sql.aggregates.scoring import scored_table
from scorecraft_sql.model.bins import Variable
from scorecraft_sql.model.card import Equation
from scorecraft_sql.model.names import NamePool, as_names, match_columns
from scorecraft_sql.model.outputs import Layout, outputs
from scorecraft_sql.model.reading import Wanted
from scorecraft_sql.model.split import SplitRule
from scorecraft_sql.warehouse.connection import engine_of
from scorecraft_sql.warehouse.sources import as_frame, as_given, column_names, open_table


def open_for(
    data: Any, variables: Sequence[Variable], *roles: str | None, kept: str | Sequence[str] = ()
) -> ir.Table:
    """New rows for a card. A file's columns are read in the types that they were fitted in."""
    named = [role for role in roles if isinstance(role, str)]
    return open_table(data, Wanted(variables=variables, roles=named, as_written=as_names(kept)))


def score_rows(
    data: Any,
    variables: Sequence[Variable],
    equation: Equation | None,
    layout: Layout,
    keep_columns: str | Sequence[str],
) -> Any:
    return row_by_row(
        data,
        variables,
        keep_columns,
        lambda table, kept, idioms: scored_table(table, variables, equation, layout, kept, idioms),
        layout,
    )


def row_by_row(
    data: Any,
    variables: Sequence[Variable],
    keep_columns: str | Sequence[str],
    score: Callable[[ir.Table, Sequence[str], Idioms], ir.Table],
    layout: Layout,
) -> Any:
    """`score` takes a table and the columns to keep, and gives the columns of `layout`."""
    if not isinstance(data, pd.DataFrame):
        table = open_for(data, variables, kept=keep_columns)
        return as_given(score(table, keep_columns, engine_of(table).idioms), data)
    frame = data.set_axis(column_names(data.columns), axis=1)
    inputs = match_columns([v.column for v in variables], frame.columns, role="input")
    kept = match_columns(keep_columns, frame.columns, role="kept")
    table = open_table(frame[inputs])
    scored = as_frame(score(table, (), engine_of(table).idioms))
    # Kept columns never enter the engine, so they keep their pandas types.
    scored = pd.concat([frame[kept].reset_index(drop=True), scored], axis=1)
    scored.columns = [output.name for output in outputs(layout, variables, kept)]
    return scored.set_axis(data.index)


def label_rows(data: Any, rule: SplitRule, wanted: Wanted) -> Any:
    if not isinstance(data, pd.DataFrame):
        table = open_table(data, wanted)
        return as_given(labelled_rows(table, rule, engine_of(table).idioms), data)
    # A random split sorts the rows, so their positions travel with them.
    position = NamePool(map(str, data.columns)).claim("position")
    table = open_table(data.assign(**{position: np.arange(len(data))}))
    labelled = labelled_rows(table, rule, engine_of(table).idioms)
    sample = labelled.columns[-1]
    marks = as_frame(labelled.select(position, sample).order_by(position))
    return data.assign(**{sample: marks[sample].array})
