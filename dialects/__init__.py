"""One TOML profile a dialect. This file lets `importlib.resources` find them."""
