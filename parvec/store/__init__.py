"""The folder on disk, and DuckDB over it."""
