"""What the gateway needs from an engine."""

import ibis.expr.types as ir
import pandas as pd
from ibis.backends import BaseBackend

from scorecraft_sql.aggregates.idioms import Idioms


class Engine:
    """An ibis backend, with its idioms and its way to run a statement."""

    dialect: str
    """The scoring dialect that this engine speaks."""
    idioms = Idioms()

    def __init__(self, backend: BaseBackend) -> None:
        self.backend = backend

    def compile(self, expression: ir.Table) -> str:
        return self.backend.compile(expression)

    def fetch(self, sql: str) -> pd.DataFrame:
        raise NotImplementedError

    def execute(self, sql: str) -> None:
        raise NotImplementedError
