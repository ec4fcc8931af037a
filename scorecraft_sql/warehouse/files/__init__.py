"""Tables from Parquet, CSV and xlsx files, and files written whole or not at all."""
