"""Open a table in the format that its name says."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hf_firo._files import format_suffix
from hf_firo.data.tables.base import Table, as_text
from hf_firo.data.tables.delimited import CsvTable, TsvTable
from hf_firo.data.tables.json_lines import JsonLinesTable
from hf_firo.data.tables.parquet import ParquetTable

FORMATS: dict[str, type[Table]] = {
    ".csv": CsvTable,
    ".tsv": TsvTable,
    ".jsonl": JsonLinesTable,
    ".ndjson": JsonLinesTable,
    ".json": JsonLinesTable,
    ".parquet": ParquetTable,
    ".pq": ParquetTable,
}


def is_table(path: str | os.PathLike) -> bool:
    return format_suffix(Path(path)) in FORMATS


def checked_targets(columns: Sequence[str], targets: Sequence[str] | None) -> Sequence[str]:
    targets = targets or columns
    if len(targets) != len(columns) or len(set(targets)) != len(targets):
        raise ValueError(f"Expected an output column of its own for each of {list(columns)}, got {list(targets)}.")
    return targets


def open_table(
    path: str | os.PathLike, columns: Sequence[str], targets: Sequence[str] | None = None, encoding: str = "utf-8"
) -> Table:
    path = Path(path)
    if not is_table(path):
        raise ValueError(
            f"Expected a table whose name ends in one of {', '.join(FORMATS)}, and then perhaps in .gz, .bz2 or .xz; "
            f"got {path}. Rename it, or save it in such a format."
        )
    return FORMATS[format_suffix(path)](path, columns, checked_targets(columns, targets), encoding)


def read_column(path: str | os.PathLike, column: str, encoding: str = "utf-8") -> Iterator[str]:
    """The texts of one column, in constant memory. Missing and empty ones are left out."""
    for batch in open_table(path, [column], encoding=encoding).batches():
        yield from filter(None, map(as_text, batch.columns[0]))


def read_sheet(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The filled rows, with their numbers, of a table that we wrote and that a spreadsheet has saved again."""
    try:
        for batch in open_table(path, columns).batches():
            for number, *cells in zip(batch.numbers, *batch.columns, strict=True):
                if "".join(texts := list(map(as_text, cells))).strip():
                    yield number, texts
    except ValueError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise ValueError(f"Expected UTF-8 in {path}, got another encoding. Save it as CSV UTF-8.") from error
        raise
