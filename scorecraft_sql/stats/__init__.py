"""Pure functions on counts and sums."""
