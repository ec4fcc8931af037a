"""A card as one sqlglot tree, and that tree as a script in a dialect."""
