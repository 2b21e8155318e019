"""All rows of a table at once, by their columns' names in any letter case."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_firo.data.tables.base import Table
from hf_firo.data.tables.delimited import CsvTable
from hf_firo.data.tables.formats import is_table, open_table
from hf_firo.data.tables.json_lines import JsonLinesTable

# Each row with its line number, and its columns' names as `key` writes them.
Rows = list[tuple[int, dict[str, Any]]]


def key(name: str) -> str:
    return name.strip().casefold()


def _rows(table: Table, choices: Sequence[Sequence[str]]) -> Rows:
    def is_header(names: list[str]) -> bool:
        return any(set(map(key, names)).issuperset(choice) for choice in choices)

    rows, wanted = [], {name for choice in choices for name in choice}
    for number, fields in table.rows(is_header):
        row = {key(name): value for name, value in fields}
        if len(row) < len(fields):
            names = [key(name) for name, _ in fields]
            if twice := sorted(name for name in wanted if names.count(name) > 1):
                raise ValueError(f"Expected one column {twice[0]!r} in {table.path}, got several. Rename the others.")
        rows.append((number, row))
    return rows


def json_rows(path: Path, encoding: str = "utf-8") -> Rows:
    return _rows(JsonLinesTable(path, [], [], encoding), [])


def no_columns(source: object, choices: Sequence[Sequence[str]], got: str) -> ValueError:
    return ValueError(
        f"Expected the columns {list(choices[-1])} in {source}, got {got}. "
        "Name them with --text-column and --label-column."
    )


def read_rows(path: Path, choices: Sequence[Sequence[str]], encoding: str = "utf-8") -> Rows:
    """A CSV file's header is the first row that has all the columns of one of `choices`."""
    table = open_table(path, [], encoding=encoding) if is_table(path) else CsvTable(path, [], [], encoding)
    if isinstance(table, CsvTable) and next(filter(None, map(str.strip, table.lines())), "").startswith("{"):
        table = JsonLinesTable(path, [], [], encoding)
    return _rows(table, choices)
