"""One file an engine: how to reach it, how to run a statement, and its own spellings."""
