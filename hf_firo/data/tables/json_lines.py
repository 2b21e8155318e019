"""Files with a JSON object on each line."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hf_firo.data.tables.base import Cell, Record, TextTable

# Numbers are never written back, and Python refuses to read a very long whole one.
_DECODER = json.JSONDecoder(parse_int=float)
_PUNCTUATION = re.compile(r"\s*[{:,]?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_LISTED_KEYS = 100


class JsonLinesTable(TextTable):
    def _object(self, number: int, line: str, decode: Callable[[str], Any] = _DECODER.decode) -> dict[str, Any]:
        try:
            row = decode(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise ValueError(
                f"Expected a JSON object on line {number} of {self.path}, got {line.strip()!r:.60}. "
                "Write one whole object on each line."
            )
        return row

    def names(self) -> list[str]:
        return next(([*self._object(number, line)] for number, line in enumerate(self.lines(), 1) if line.strip()), [])

    def rows(self, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
        for number, line in enumerate(self.lines(), 1):
            if line.strip():
                yield number, list(self._object(number, line, json.loads).items())

    def records(self, lines: Iterator[str]) -> Iterator[Record]:
        # Rows may leave a key out, so a column is unknown only once all have been read.
        unseen, keys = set(self.columns), dict[str, None]()
        for number, line in enumerate(lines, 1):
            row = self._object(number, line) if line.strip() else {}
            if self.new_columns:
                self.refuse_taken_names(row)
            if unseen:
                unseen -= row.keys()
                keys |= dict.fromkeys(row if len(keys) < _MAX_LISTED_KEYS else ())
            cells: list[Cell] = []
            for column in self.columns:
                if isinstance(value := row.get(column), list | dict):
                    raise ValueError(
                        f"Expected a text as {column!r} on line {number} of {self.path}, got {value!r:.60}. "
                        "Give the text a key of its own at the top of the object."
                    )
                cells.append(value if isinstance(value, str) else None)
            yield Record(number, line, cells)
        if unseen and keys:
            raise self.unknown_column(min(unseen), keys)

    def edited(self, record: Record, cells: Sequence[Cell]) -> str:
        line, spans = record.raw, _value_spans(record.raw)
        last_end = max((end for _, end in spans.values()), default=0)
        edits, added = [], ""
        for column, target, old, new in zip(self.columns, self.targets, record.cells, cells, strict=True):
            if column not in spans:
                continue
            start, end = spans[column]
            value = line[start:end] if new is None or new == old else _string(new, line[start:end].isascii())
            if target == column:
                edits.append((start, end, value))
            else:
                added += f", {json.dumps(target)}: {value}"
        for start, end, value in sorted([*edits, (last_end, last_end, added)], reverse=True):
            line = line[:start] + value + line[end:]
        return line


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


def _string(text: str, in_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=in_ascii or bool(_SURROGATE.search(text)))
