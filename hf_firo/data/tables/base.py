"""What all formats of table have in common."""

import codecs
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import IO, Any, NamedTuple

from hf_firo._files import open_text

BATCH_ROWS = 2048
MAX_ROW_LENGTH = 50_000_000
_BATCH_LENGTH = 1_000_000
_BYTE_ORDER_MARK = "\ufeff"

# A text, a list of words, or None where it is missing.
Cell = str | list[str] | None
# Gives each text its repair.
Repair = Callable[[list[str]], list[str]]


def too_long(source: object, number: int) -> ValueError:
    return ValueError(
        f"Expected a row of at most {MAX_ROW_LENGTH:,} characters on line {number} of {source}, got a longer one. "
        "Check that the file has line ends, and no quote that is left open."
    )


def is_cell(value: Any) -> bool:
    return isinstance(value, str | None) or (isinstance(value, list) and all(isinstance(word, str) for word in value))


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else " ".join(cell or ())


def is_missing(value: Any) -> bool:
    """As Python, NumPy and pandas mark it."""
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, Real) and value != value)
    )


class Batch(NamedTuple):
    """Rows with their numbers, their cells in the chosen columns, and whatever the format needs to write them."""

    numbers: Sequence[int]
    columns: list[list[Cell]]
    source: Any


# Writes a batch again, with these cells for the chosen columns.
Writer = Callable[[Batch, list[list[Cell]]], None]


class Table(ABC):
    """Some columns of a file. Each has a target, the column that its new cells go to: itself, or a new last one."""

    # What a batch's numbers count, and how many of those there are, if the file says so.
    unit = "line"
    length: int | None = None

    def __init__(self, path: Path, columns: Sequence[str], targets: Sequence[str], encoding: str) -> None:
        self.path, self.columns, self.targets = path, columns, targets
        self.encoding = encoding.removesuffix("-sig")
        self.new_columns = [target for column, target in zip(columns, targets, strict=True) if target != column]

    @abstractmethod
    def names(self) -> list[str]:
        """Of all columns, as far as the start of the file shows them."""

    @abstractmethod
    def rows(self, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
        """Each filled row's number, and all its values by name. `is_header` helps where a title may come first."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    @abstractmethod
    def writer(self, file: IO[bytes], repair: Repair) -> AbstractContextManager[Writer]:
        """`repair` is for the texts that no cell need hold: the categories of a column."""

    def unknown_column(self, column: str, names: Iterable[str]) -> ValueError:
        return ValueError(f"Expected a column {column!r} in {self.path}, got {list(names)}. Name one of those.")

    def refuse_taken_names(self, names: Iterable[str]) -> None:
        if taken := sorted(set(self.new_columns).intersection(names)):
            raise ValueError(f"Expected a new name for the column, but {self.path} has {taken[0]!r}. Choose another.")

    def places(self, names: Sequence[str]) -> list[int]:
        """Where the chosen columns are in a header."""
        self.refuse_taken_names(names)
        places = []
        for column in self.columns:
            if not (found := matching_places(column, names)):
                raise self.unknown_column(column, names)
            if len(found) > 1:
                raise ValueError(f"Expected one column {column!r} in {self.path}, got {len(found)}. Rename the others.")
            places += found
        return places


def matching_places(column: str, names: Sequence[str]) -> list[int]:
    """Letter case and blanks around a name count only where two names differ in nothing else."""
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if name.strip().casefold() == column.strip().casefold()]


class Record(NamedTuple):
    """A row of a text file: its first line's number, its text, its chosen cells and what else was parsed."""

    number: int
    raw: str
    cells: list[Cell]
    parsed: Any = None


class TextTable(Table):
    """A table whose rows are written back as the very text that they were read from, but for the changed cells."""

    _mark = ""

    @abstractmethod
    def records(self, lines: Iterator[str]) -> Iterator[Record]: ...

    @abstractmethod
    def edited(self, record: Record, cells: Sequence[Cell]) -> str: ...

    def lines(self) -> Iterator[str]:
        file: Any
        with open_text(self.path, self.encoding, newline="") as file:
            # Without the mark that it wrote, Excel misreads UTF-8.
            is_marked = file.buffer.peek(3).startswith(codecs.BOM_UTF8)
            for number, line in enumerate(iter(partial(file.readline, MAX_ROW_LENGTH + 1), ""), 1):
                if len(line) > MAX_ROW_LENGTH:
                    raise too_long(self.path, number)
                if number == 1:
                    self._mark = _BYTE_ORDER_MARK if is_marked or line.startswith(_BYTE_ORDER_MARK) else ""
                    if "\0" in line or (is_marked and file.encoding != "utf-8-sig"):
                        raise ValueError(f"{self.path} is not {self.encoding} text. Name its encoding with --encoding.")
                    line = line.removeprefix(_BYTE_ORDER_MARK)
                if line:
                    yield line

    def batches(self) -> Iterator[Batch]:
        records: list[Record] = []
        length = 0
        for record in self.records(self.lines()):
            records.append(record)
            length += len(record.raw)
            if len(records) == BATCH_ROWS or length > _BATCH_LENGTH:
                yield _batch(records)
                records, length = [], 0
        if records:
            yield _batch(records)

    @contextmanager
    def writer(self, file: IO[bytes], repair: Repair) -> Iterator[Writer]:
        def write(batch: Batch, columns: list[list[Cell]]) -> None:
            rows = zip(batch.source, map(list, zip(*columns, strict=True)), strict=True)
            texts = (self.edited(old, new) if self.new_columns or new != old.cells else old.raw for old, new in rows)
            text.write((self._mark if batch.numbers[0] == 1 else "") + "".join(texts))

        with io.TextIOWrapper(file, self.encoding, newline="") as text:
            yield write


def _batch(records: list[Record]) -> Batch:
    columns = zip(*(record.cells for record in records), strict=True)
    return Batch([record.number for record in records], list(map(list, columns)), records)
