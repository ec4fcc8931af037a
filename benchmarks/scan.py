"""The floor: read every value of a file once, in a process that does nothing else."""

import sys

import duckdb

duckdb.execute("SET enable_progress_bar = false")
duckdb.execute(f"SELECT max(hash(COLUMNS(*))) FROM '{sys.argv[1]}'").fetchall()
