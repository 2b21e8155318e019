"""Files with a JSON object on each line."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from hf_firo.data.tables.base import Cell, Record, TextTable, is_cell

# Numbers are never written back, and Python refuses to read a very long whole one.
_DECODER = json.JSONDecoder(parse_int=float)
_PUNCTUATION = re.compile(r"\s*[{:,]?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_LISTED_KEYS = 100


def read_object(
    line: str, number: int, source: object, decode: Callable[[str], Any] = _DECODER.decode
) -> dict[str, Any]:
    try:
        row = decode(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError(
            f"Expected a JSON object on line {number} of {source}, got {line.strip()!r:.60}. "
            "Write one whole object on each line."
        )
    return row


def no_text(column: str, number: int, source: object, value: Any) -> ValueError:
    return ValueError(
        f"Expected a text or a list of words as {column!r} on line {number} of {source}, got {value!r:.60}. "
        "Give the text a key of its own at the top of the object."
    )


def edited_object(line: str, changes: Mapping[str, tuple[str, Cell]], more: Mapping[str, Any]) -> str:
    """`changes` has, for each key to write, the key that it is made from and its new value, or None for the old one."""
    spans = _value_spans(line)
    last_end = max((end for _, end in spans.values()), default=0)
    edits, added = [], []
    for target, (column, new) in changes.items():
        if column in spans:
            start, end = spans[column]
            value = line[start:end] if new is None else _written(new, line[start:end].isascii())
            if target == column:
                edits.append((start, end, value))
            else:
                added.append((target, value))
    added += [(key, json.dumps(value)) for key, value in more.items()]
    edits.append((last_end, last_end, "".join(f", {json.dumps(key)}: {value}" for key, value in added)))
    for start, end, value in sorted(edits, reverse=True):
        line = line[:start] + value + line[end:]
    return line


class JsonLinesTable(TextTable):
    def names(self) -> list[str]:
        filled = ((line, number) for number, line in enumerate(self.lines(), 1) if line.strip())
        return next(([*read_object(*one, self.path)] for one in filled), [])

    def rows(self, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
        for number, line in enumerate(self.lines(), 1):
            if line.strip():
                yield number, list(read_object(line, number, self.path, json.loads).items())

    def records(self, lines: Iterator[str]) -> Iterator[Record]:
        # Rows may leave a key out, so a column is unknown only once all have been read.
        unseen, keys = set(self.columns), dict[str, None]()
        for number, line in enumerate(lines, 1):
            row = read_object(line, number, self.path) if line.strip() else {}
            if self.new_columns:
                self.refuse_taken_names(row)
            if unseen:
                unseen -= row.keys()
                keys |= dict.fromkeys(row if len(keys) < _MAX_LISTED_KEYS else ())
            cells: list[Cell] = []
            for column in self.columns:
                if isinstance(value := row.get(column), list | dict) and not is_cell(value):
                    raise no_text(column, number, self.path, value)
                cells.append(value if isinstance(value, str | list) else None)
            yield Record(number, line, cells)
        if unseen and keys:
            raise self.unknown_column(min(unseen), keys)

    def edited(self, record: Record, cells: Sequence[Cell]) -> str:
        values = (None if new == old else new for old, new in zip(record.cells, cells, strict=True))
        return edited_object(
            record.raw, dict(zip(self.targets, zip(self.columns, values, strict=True), strict=True)), {}
        )


def _value_spans(line: str) -> dict[str, tuple[int, int]]:
    """Where the value of each key stands in a line that is blank or holds a sound object."""

    def following(at: int) -> int:
        return _PUNCTUATION.match(line, at).end()  # type: ignore[union-attr]

    spans, at = {}, following(0)
    while line.startswith('"', at):
        key, at = _DECODER.raw_decode(line, at)
        start = following(at)
        end = _DECODER.raw_decode(line, start)[1]
        spans[key], at = (start, end), following(end)
    return spans


def _written(cell: str | list[str], in_ascii: bool) -> str:
    written = json.dumps(cell, ensure_ascii=in_ascii)
    return json.dumps(cell) if _SURROGATE.search(written) else written
