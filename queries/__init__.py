"""Wrappers around the generated SELECT. This file lets `importlib.resources` find them."""
