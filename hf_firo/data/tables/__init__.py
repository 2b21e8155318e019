"""Text columns of CSV, TSV, JSON lines and Parquet files, read and rewritten as streams."""

from hf_firo.data.tables.formats import is_table, open_table, read_column

__all__ = ["is_table", "open_table", "read_column"]
