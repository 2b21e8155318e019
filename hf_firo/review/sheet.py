"""Gather a run's corrections into a review file."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hf_firo._files import format_suffix, whole_file
from hf_firo.data.tables import open_table
from hf_firo.engine.corrections import Correction
from hf_firo.engine.verdicts import Change, change
from hf_firo.review.cells import escaped, to_cell
from hf_firo.review.reading import ACCEPT, REJECT, read_marks, telling

COLUMNS = ["verdict", "original", "replacement", "count", "score", "example", "place"]
_VERDICTS = {None: "", True: ACCEPT, False: REJECT}
_CONTEXT = 40


@dataclass(slots=True)
class _Row:
    """A change, as it stood where the model was least sure of it."""

    original: str
    replacement: str
    is_accepted: bool | None = None
    count: int = 0
    score: float = 1.0
    example: str = ""
    place: str = ""

    def cells(self) -> list[object]:
        score = f"{self.score:.2f}" if self.count else ""
        texts = to_cell(self.original), to_cell(self.replacement)
        return [_VERDICTS[self.is_accepted], *texts, self.count, score, escaped(self.example), escaped(self.place)]


def _example(text: str, start: int, end: int) -> str:
    """Its first sign keeps it from being a formula."""
    before = "…" * (start > _CONTEXT) + text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT] + "…" * (end + _CONTEXT < len(text))
    return f"“{before}«{text[start:end]}»{after}”"


class ReviewSheet:
    """It starts with the verdicts of the file `reviewed`, and of the file that it will replace."""

    def __init__(self, path: Path, reviewed: Path | None = None) -> None:
        if format_suffix(path) != ".csv":
            raise ValueError(f"Expected the review file's name to end in .csv, got {path}.")
        if path.exists() and (others := {name.lower() for name in open_table(path, []).names()} - {"", *COLUMNS}):
            raise ValueError(f"Expected a new review file, but {path} has the columns {sorted(others)}. Name another.")
        self.path = path
        self._rows: dict[Change, _Row] = {}
        for earlier in (path if path.exists() and path.stat().st_size else None, reviewed):
            for mark in telling(read_marks(earlier)) if earlier else ():
                row = self._rows.setdefault(change(*mark[:2]), _Row(*mark))
                row.is_accepted = row.is_accepted if mark.is_accepted is None else mark.is_accepted

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, text: str, corrections: Iterable[Correction], place: str, start: int = 0) -> None:
        """`text` begins at the offset `start`. `place` begins with a letter."""
        for fix in corrections:
            pair = fix["original"], fix["replacement"]
            row = self._rows.setdefault(change(*pair), _Row(*pair))
            row.count += 1
            if row.count == 1 or fix["score"] < row.score:
                (row.original, row.replacement), row.score, row.place = pair, fix["score"], place
                row.example = _example(text, fix["start"] - start, fix["end"] - start)

    def save(self) -> None:
        """Rows without a verdict come first, from the lowest score up."""
        rows = sorted(self._rows.values(), key=lambda row: (row.is_accepted is not None, row.score, -row.count))
        # Without the byte order mark Excel misreads accents.
        with whole_file(self.path) as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
            csv.writer(text).writerows([COLUMNS, *(row.cells() for row in rows)])
