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
        # This registers any in-memory table that the user's own expression reads.
        self.backend._run_pre_execute_hooks(expression)
        return self.backend.compile(expression)

    def fetch(self, sql: str) -> pd.DataFrame:
        raise NotImplementedError

    def execute(self, sql: str) -> None:
        raise NotImplementedError

    def create_temp(self, name: str, select: str) -> str:
        """The statement that stores a query's rows under a name, for this session only."""
        return f"CREATE TEMPORARY TABLE {name} AS {select}"

    def drop_temp(self, name: str) -> None:
        self.execute(f"DROP TABLE IF EXISTS {name}")
