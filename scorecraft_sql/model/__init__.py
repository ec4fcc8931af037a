"""Frozen values: settings, bins, the scale, the card and its file."""
