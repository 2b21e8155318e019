"""CSV and TSV files."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from hf_firo.data.tables.base import Cell, Record, TextTable, matching_places

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 30
_MAX_FIELD_LENGTH = 50_000_000
_MAX_TSV_FIELD_LINES = 1000
# What spreadsheets, R, pandas and databases write for a missing value.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(name.strip()) for name in self.names)


class _Fields(NamedTuple):
    values: list[str]
    reads_quotes: bool = True
    is_header: bool = False


class CsvTable(TextTable):
    usual_separator = ","

    def _header(self, lines: list[str]) -> _Header:
        """The first line that names the columns. Only narrower lines, such as a title, and comments may be above it."""
        widest = _Header(0, self.usual_separator, [])
        for number, line in enumerate(lines):
            readings = [
                _Header(number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
                for separator in self.usual_separator + _SEPARATORS
            ]
            readings.sort(key=lambda header: -header.filled)
            for header in readings:
                is_first = header.filled > widest.filled or widest.filled == 1 < len(header.names)
                if is_first and all(matching_places(column, header.names) for column in self.columns):
                    return header
            if widest.filled < min(2, readings[0].filled) and not line.startswith("#"):
                widest = readings[0]
        return widest

    def records(self, lines: Iterator[str]) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_LENGTH))
        opening = list(islice(lines, _MAX_TITLE_LINES + 1))
        header = self._header(opening)
        self._places, self._width, self._separator = self.places(header.names), len(header.names), header.separator
        self._skips_blanks = f"{header.separator} " in opening[header.line]
        nothing: list[Cell] = [None] * len(self._places)
        for number, line in enumerate(opening[: header.line], 1):
            yield Record(number, line, nothing)
        rows = self._rows(chain(opening[header.line :], lines), header.line + 1)
        number, raw, fields = next(rows)
        yield Record(number, raw, nothing, fields._replace(is_header=True))
        for number, raw, fields in rows:
            values = fields.values
            if len(values) > self._width and "".join(values[self._width :]).strip():
                raise ValueError(
                    f"Expected {self._width} fields in line {number} of {self.path}, as in the header, got "
                    f"{len(values)}. Put double quotes around a text that holds {self._separator!r}."
                )
            cells = [values[at] if at < len(values) and values[at] not in _MISSING else None for at in self._places]
            yield Record(number, raw, cells, fields if raw.strip(" \r\n") else None)

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=self._skips_blanks, strict=True)

    def _rows(self, lines: Iterator[str], number: int) -> Iterator[tuple[int, str, _Fields]]:
        if self._separator == "\t":
            yield from self._tab_rows(lines, number)
            return
        taken: list[str] = []
        try:
            for values in self._reader(_noted(lines, taken)):
                yield number, "".join(taken), _Fields(values)
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            raise ValueError(
                f"Expected a CSV row at line {number} of {self.path}, got: {error}. A field that begins with a double "
                'quote must end with one, and have "" for each one inside.'
            ) from error

    def _tab_rows(self, lines: Iterator[str], number: int) -> Iterator[tuple[int, str, _Fields]]:
        """Spreadsheets quote the fields of a TSV file. Most programs do not, so a quote may also be plain text."""
        ahead: list[str] = []
        while ahead or (ahead := list(islice(lines, 1))):
            fields, count = _Fields(ahead[0].rstrip("\r\n").split("\t"), reads_quotes=False), 1
            if '"' in ahead[0]:
                taken: list[str] = []
                with suppress(csv.Error):
                    values = next(self._reader(_noted(self._lines_of_one_row(ahead, lines), taken)))
                    if len(values) == self._width:
                        fields, count = _Fields(values), len(taken)
            yield number, "".join(ahead[:count]), fields
            number += count
            del ahead[:count]

    def _lines_of_one_row(self, ahead: list[str], lines: Iterator[str]) -> Iterator[str]:
        """As many lines as a quoted field could span. Two that each have every field are two rows."""
        whole_rows = 0
        for place in range(_MAX_TSV_FIELD_LINES):
            if place == len(ahead):
                ahead += islice(lines, 1)
            if place == len(ahead) or (whole_rows := whole_rows + (ahead[place].count("\t") >= self._width - 1)) > 1:
                return
            yield ahead[place]

    def _written_fields(self, raw: str, fields: _Fields) -> list[tuple[str, str]]:
        """Each field as it stands in the file: the blanks that the reader skipped, and the rest."""
        written, at = [], 0
        for value in fields.values:
            start = at
            while fields.reads_quotes and self._skips_blanks and raw.startswith(" ", start):
                start += 1
            end = start + len(_quoted(value) if fields.reads_quotes and raw.startswith('"', start) else value)
            written.append((raw[at:start], raw[start:end]))
            at = end + 1
        return written

    def _field(self, text: str, is_quoted: bool) -> str:
        return _quoted(text) if is_quoted or any(sign in text for sign in self._separator + "\r\n") else text

    def edited(self, record: Record, cells: Sequence[Cell]) -> str:
        if (fields := record.parsed) is None:
            return record.raw
        written = self._written_fields(record.raw, fields)
        line_end = record.raw[sum(len(blanks + text) + 1 for blanks, text in written) - 1 :]
        if self.new_columns:
            written += [("", "")] * (self._width - len(written))
        row, added = ["".join(field) for field in written], []
        for place, column, target, cell in zip(self._places, self.columns, self.targets, cells, strict=True):
            if place >= len(written):
                continue
            blanks, text = written[place]
            if (new := target if fields.is_header and target != column else cell) is not None:
                text = self._field(new, fields.reads_quotes and text.startswith('"'))
            if target == column:
                row[place] = blanks + text
            else:
                added.append(blanks + text)
        row[self._width : self._width] = added
        return self._separator.join(row) + line_end


class TsvTable(CsvTable):
    usual_separator = "\t"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _noted(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line
