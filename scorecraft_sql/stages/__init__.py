"""One file a stage: ask for aggregates, compute, return a value."""
