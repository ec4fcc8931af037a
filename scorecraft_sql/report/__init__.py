"""The stages' values as tables and text."""
