"""CSV and TSV files."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from hf_firo.data.tables.base import Cell, Record, TextTable, matching_places
from hf_firo.data.tables.csv_rows import CsvRows, Row

# What spreadsheets, R, pandas and databases write for a missing value.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}
_FORMULA = re.compile(r"[ \t\r\n]*[=+@-]")


class CsvTable(TextTable):
    usual_separator = ","

    def _parsed(self, lines: Iterator[str], is_header: Callable[[list[str]], bool]) -> CsvRows:
        return CsvRows(lines, self.path, self.usual_separator, is_header)

    def names(self) -> list[str]:
        return self._parsed(self.lines(), lambda _: False).names

    def rows(self, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
        rows = self._parsed(self.lines(), is_header)
        for row in islice(rows, 1, None):
            if "".join(row.values).strip():
                yield row.number, list(zip_longest(rows.names, row.values[: len(rows.names)]))

    def records(self, lines: Iterator[str]) -> Iterator[Record]:
        self._csv = self._parsed(lines, lambda names: all(matching_places(column, names) for column in self.columns))
        self._places = self.places(self._csv.names)
        nothing: list[Cell] = [None] * len(self._places)
        for number, line in enumerate(self._csv.titles, 1):
            yield Record(number, line, nothing)
        rows = iter(self._csv)
        self._header = next(rows)
        yield Record(self._header.number, self._header.raw, nothing, self._header)
        for row in rows:
            values = row.values
            cells: list[Cell] = [
                values[at] if at < len(values) and values[at] not in _MISSING else None for at in self._places
            ]
            yield Record(row.number, row.raw, cells, row if row.raw.strip(" \r\n") else None)

    def _written_fields(self, row: Row) -> list[tuple[str, str]]:
        """Each field as it stands in the file: the blanks that the reader skipped, and the rest."""
        written, at, raw = [], 0, row.raw
        for value in row.values:
            start = at
            while row.reads_quotes and self._csv.skips_blanks and raw.startswith(" ", start):
                start += 1
            end = start + len(_quoted(value) if row.reads_quotes and raw.startswith('"', start) else value)
            written.append((raw[at:start], raw[start:end]))
            at = end + 1
        return written

    def _field(self, new: str, old: str, is_quoted: bool) -> str:
        """Without quotes, a field must not open one, lose its blanks or leave an empty line."""
        starts_anew = new[:1] != old[:1] and new[:1] in ("", " ", '"')
        breaks_up = any(sign in new for sign in self._csv.separator + "\r\n")
        return _quoted(new) if is_quoted or starts_anew or breaks_up else new

    def edited(self, record: Record, cells: Sequence[Any]) -> str:
        if (row := record.parsed) is None:
            return record.raw
        written, width = self._written_fields(row), len(self._csv.names)
        line_end = record.raw[sum(len(blanks + text) + 1 for blanks, text in written) - 1 :]
        # Each field as it is written, and its value.
        fields = [("".join(field), value) for field, value in zip(written, row.values, strict=True)]
        if self.new_columns:
            written, fields = (some + [("", "")] * (width - len(some)) for some in (written, fields))
        added = []
        for place, column, target, cell in zip(self._places, self.columns, self.targets, cells, strict=True):
            if place >= len(written):
                continue
            (blanks, text), value = written[place], row.values[place] if place < len(row.values) else ""
            if (
                new := target if row is self._header and target != column else cell and _inert(cell, value)
            ) is not None:
                text, value = self._field(new, value, row.reads_quotes and text.startswith('"')), new
            if target == column:
                fields[place] = blanks + text, value
            else:
                added.append((blanks + text, value))
        fields[width:width] = added
        raw, values = self._csv.separator.join(text for text, _ in fields), [value for _, value in fields]
        if not row.reads_quotes and not self._csv.reads_as(raw, values):
            raw = self._csv.separator.join(map(_quoted, values))
        return raw + line_end


class TsvTable(CsvTable):
    usual_separator = "\t"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _inert(new: str, old: str) -> str:
    """An apostrophe keeps a repair from making a formula of a text."""
    formula = _FORMULA.match(new)
    return f"'{new}" if formula and not old.startswith(formula[0]) else new
