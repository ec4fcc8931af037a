"""The one gateway to engines and files."""
