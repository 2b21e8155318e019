"""The rows of a CSV, TSV or JSON Lines file, as users save them."""

import csv
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hf_firo._files import open_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 10
# Each row with its line number, and its columns' names as `key` writes them.
Rows = list[tuple[int, dict[str, Any]]]
Records = list[tuple[int, list[str]]]


def key(name: str) -> str:
    return name.strip().casefold()


def _lines(path: Path, encoding: str) -> list[str]:
    with open_text(path, encoding, newline="") as file:
        return file.readlines()


def _json_rows(lines: Sequence[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, {key(name): value for name, value in json.loads(line).items()}
        except (ValueError, AttributeError) as error:
            raise ValueError(
                f"Expected a JSON object on line {number} of {path}, got {line!r:.60}. Put one on each line."
            ) from error


def json_rows(path: Path, encoding: str = "utf-8") -> Rows:
    return list(_json_rows(_lines(path, encoding), path))


def _quoted_records(lines: Sequence[str], separator: str, path: Path) -> Records:
    """Each with the number of its first line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    records, first_line = [], 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                records.append((first_line, cells))
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"Expected CSV on line {first_line} of {path}, got: {error}. "
            'Put a field that holds " between two ", and write each " inside it twice.'
        ) from error
    return records


def _tab_records(lines: Sequence[str], width: int, path: Path) -> Records:
    """Spreadsheets quote a TSV's fields as in CSV. In most other TSV files, such as GLUE's, a quote is only text."""
    plain = [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1) if line.strip()]
    if all(len(cells) == width for _, cells in plain):
        try:
            quoted = _quoted_records(lines, "\t", path)
        except ValueError:
            return plain
        return quoted if [len(cells) for _, cells in quoted] == [width] * len(plain) else plain
    quoted = _quoted_records(lines, "\t", path)
    for number, cells in quoted:
        if lines[number - 1].count("\t") + 1 >= width and any("\t" in cell and {*"\r\n"} & {*cell} for cell in cells):
            raise ValueError(
                f'Expected one row on line {number} of {path}, got a " that joins it to the next. '
                f"Remove the quote, give every line {width} fields, or save the file as JSON Lines."
            )
    return quoted


def _table_rows(lines: Sequence[str], choices: Sequence[Sequence[str]], path: Path) -> Rows:
    filled = [number for number, line in enumerate(lines) if line.strip(_SEPARATORS + " \r\n")]
    for start in filled[:_HEADER_WITHIN_ROWS]:
        for separator in _SEPARATORS:
            header = [*map(key, next(csv.reader([lines[start][:10_000]], delimiter=separator, skipinitialspace=True)))]
            if not (columns := next((choice for choice in choices if set(choice) <= set(header)), None)):
                continue
            if twice := [name for name in columns if header.count(name) > 1]:
                raise ValueError(f"Expected one column {twice[0]!r} in {path}, got several. Rename the others.")
            body = ["\n"] * (start + 1) + [*lines[start + 1 :]]
            is_tsv = separator == "\t"
            records = _tab_records(body, len(header), path) if is_tsv else _quoted_records(body, separator, path)
            for number, cells in records:
                if "".join(cells[len(header) :]).strip():
                    raise ValueError(
                        f"Expected {len(header)} fields on line {number} of {path}, got {len(cells)}. "
                        f'Put a text that holds {separator!r} between two ".'
                    )
            return [(number, dict(zip(header, cells, strict=False))) for number, cells in records]
    raise no_columns(path, choices, f"{lines[filled[0]].strip()!r:.100}" if filled else "an empty file")


def no_columns(source: object, choices: Sequence[Sequence[str]], got: str) -> ValueError:
    return ValueError(
        f"Expected the columns {list(choices[-1])} in {source}, got {got}. "
        "Name them with --text-column and --label-column."
    )


def read_rows(path: Path, choices: Sequence[Sequence[str]], encoding: str = "utf-8") -> Rows:
    """A table's header is the first row that, with one of the separators, has all the columns of one of `choices`."""
    lines = _lines(path, encoding)
    starts_with_object = next(filter(None, map(str.strip, lines)), "").startswith("{")
    if starts_with_object or {".jsonl", ".json", ".ndjson"} & set(map(str.lower, path.suffixes)):
        return list(_json_rows(lines, path))
    return _table_rows(lines, choices, path)
