"""The queries of a fit as one script for a reviewer."""

from collections.abc import Sequence

import sqlglot

from scorecraft_sql.warehouse.session import Query


def queries_script(queries: Sequence[Query]) -> str:
    blocks = []
    for number, query in enumerate(queries, start=1):
        statements = sqlglot.transpile(query.sql, read=query.dialect, pretty=True)
        heading = f"-- {number}. {query.stage}: {query.rows:,} rows in {query.seconds:.2f} s\n"
        blocks.append(heading + "".join(f"{statement};\n" for statement in statements))
    return "\n".join(blocks)
