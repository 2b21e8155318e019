"""Find the header of a CSV or TSV file as users save it, and parse the rows below."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hf_firo.data.tables.base import MAX_ROW_LENGTH, too_long

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 30
# How far a quote is followed where it may be only text: in a title, or in a TSV file.
_MAX_DOUBTFUL_LINES = 1000
_MAX_HEADER_LENGTH = 1_000_000


class Header(NamedTuple):
    line: int  # how many lines stand above it
    length: int  # in lines
    separator: str
    names: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(name.strip()) for name in self.names)


class Row(NamedTuple):
    number: int  # of its first line
    raw: str
    values: list[str]
    reads_quotes: bool = True


class CsvRows:
    """The header is the first row that `is_header`; failing that, the likeliest, whose names an error can list."""

    def __init__(
        self, lines: Iterator[str], path: Path, usual_separator: str, is_header: Callable[[list[str]], bool]
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
        self._lines, self._path = lines, path
        self._ahead: list[str] = []
        header = self._header(usual_separator + _SEPARATORS.replace(usual_separator, ""), is_header)
        self.separator, self.names, self.titles = header.separator, header.names, self._ahead[: header.line]
        self._first = header.line + 1
        self.skips_blanks = any(f"{self.separator} " in line for line in self._ahead[header.line :][: header.length])
        del self._ahead[: header.line]

    def _peeked(self, start: int, max_length: int) -> Iterator[str]:
        for place in range(start, start + _MAX_DOUBTFUL_LINES):
            self._ahead += islice(self._lines, max(place + 1 - len(self._ahead), 0))
            if place >= len(self._ahead) or (max_length := max_length - len(self._ahead[place])) < 0:
                return
            yield self._ahead[place]

    def _reading(self, line: int, separator: str) -> Header:
        reader = csv.reader(
            self._peeked(line, _MAX_HEADER_LENGTH), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            names = next(reader, [])
        except csv.Error:
            names = next(csv.reader([self._ahead[line]], delimiter=separator, skipinitialspace=True))
            return Header(line, 1, separator, names)
        return Header(line, reader.line_num, separator, names)

    def _header(self, separators: str, is_header: Callable[[list[str]], bool]) -> Header:
        """Only narrower rows, such as a title, and comments may be above it."""
        widest, line = Header(0, 0, separators[0], []), 0
        for _ in range(_MAX_TITLE_LINES + 1):
            readings = [self._reading(line, separator) for separator in separators]
            readings.sort(key=lambda header: (-header.filled, -header.length))
            if not readings[0].length:
                break
            for header in readings:
                is_first = header.filled > widest.filled or widest.filled == 1 < len(header.names)
                if is_first and is_header(header.names):
                    return header
            if widest.filled < min(2, readings[0].filled) and not self._ahead[line].startswith("#"):
                widest = readings[0]
            line += readings[0].length
        return widest

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.skips_blanks, strict=True)

    def __iter__(self) -> Iterator[Row]:
        """From the header on."""
        width = len(self.names)
        for row in self._tab_rows() if self.separator == "\t" else self._quoted_rows():
            if len(row.values) > width and "".join(row.values[width:]).strip():
                raise ValueError(
                    f"Expected {width} fields on line {row.number} of {self._path}, as in the header, got "
                    f"{len(row.values)}. Put double quotes around a text that holds {self.separator!r}."
                )
            yield row

    def _quoted_rows(self) -> Iterator[Row]:
        taken: list[str] = []
        number, length = self._first, 0

        def noted() -> Iterator[str]:
            nonlocal length
            for lines in (self._ahead, self._lines):
                for line in lines:
                    if (length := length + len(line)) > MAX_ROW_LENGTH:
                        raise too_long(self._path, number)
                    taken.append(line)
                    yield line

        try:
            for values in self._reader(noted()):
                yield Row(number, "".join(taken), values)
                number, length = number + len(taken), 0
                taken.clear()
        except csv.Error as error:
            raise ValueError(
                f"Expected a CSV row on line {number} of {self._path}, got: {error}. A field that begins with a double "
                'quote must end with one, and have "" for each one inside.'
            ) from error

    def _tab_rows(self) -> Iterator[Row]:
        number = self._first
        while first := next(self._peeked(0, MAX_ROW_LENGTH), ""):
            row, count = self._tab_row(number, first, self._peeked(0, MAX_ROW_LENGTH), len(self.names))
            yield row
            number += count
            del self._ahead[:count]

    def _tab_row(self, number: int, first: str, lines: Iterable[str], width: int) -> tuple[Row, int]:
        """The row that `lines` begin with, and how many of them it takes.

        Spreadsheets quote the fields of a TSV file. Most programs do not, so a quote may also be plain text.
        """
        taken: list[str] = []

        def of_one_row() -> Iterator[str]:
            # Two lines that each have every field are two rows.
            whole_rows = 0
            for line in lines:
                if (whole_rows := whole_rows + (line.count("\t") >= width - 1)) > 1:
                    return
                taken.append(line)
                yield line

        if '"' in first:
            with suppress(csv.Error):
                if len(values := next(self._reader(of_one_row()))) == width:
                    return Row(number, "".join(taken), values), len(taken)
        return Row(number, first, first.rstrip("\r\n").split("\t"), reads_quotes=False), 1

    def reads_as(self, raw: str, values: list[str]) -> bool:
        """Whether a row of a TSV file that is written as `raw` comes back with these values."""
        if '"' not in raw:
            return True
        lines = io.StringIO(raw, newline="").readlines()
        return self._tab_row(0, lines[0], lines, len(values))[0].values == values
