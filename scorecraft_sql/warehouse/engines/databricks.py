"""A Databricks SQL warehouse, through its connector."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, Self
from urllib.parse import ParseResult, unquote

from scorecraft_sql.warehouse.engines.base import Row
from scorecraft_sql.warehouse.engines.spark import DeltaReader


class Databricks(DeltaReader):
    ibis_name = extra = "databricks"

    @classmethod
    def from_url(cls, url: ParseResult, options: Mapping[str, Any]) -> Self:
        """ibis's own connect would create a volume."""
        cls.backend_class()
        from databricks import sql

        found = {
            "server_hostname": url.hostname or os.environ.get("DATABRICKS_SERVER_HOSTNAME"),
            "http_path": os.environ.get("DATABRICKS_HTTP_PATH"),
            "access_token": unquote(url.password or "") or os.environ.get("DATABRICKS_TOKEN"),
        }
        return cls.from_driver(sql.connect(**found | dict(options)))

    def rows(self, sql: str) -> Sequence[Row]:
        with closing(self.backend.con.cursor()) as cursor:
            try:
                cursor.execute(sql)
                return cursor.fetchall()
            except KeyboardInterrupt:
                cursor.cancel()
                raise
