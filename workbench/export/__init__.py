"""Journals as typed tables, in a DuckDB file or a folder of Parquet, CSV or JSON Lines files."""
