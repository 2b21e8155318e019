"""The verdicts in a review file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hf_firo.data.tables.formats import read_sheet
from hf_firo.engine.verdicts import Change, Verdicts, change, merged
from hf_firo.review.cells import from_cell

ACCEPT, REJECT = "accept", "reject"
_MARKS = dict.fromkeys((ACCEPT, "accepted", "yes", "y", "ok"), True)
_MARKS |= dict.fromkeys((REJECT, "rejected", "no", "n"), False)


class Mark(NamedTuple):
    original: str
    replacement: str
    is_accepted: bool | None  # None where the row has no verdict


def read_marks(path: Path) -> list[Mark]:
    marks: list[Mark] = []
    seen: dict[Change, bool] = {}
    for number, (verdict, original, replacement) in read_sheet(path, ["verdict", "original", "replacement"]):
        mark = Mark(from_cell(original), from_cell(replacement), _MARKS.get(verdict.strip().casefold()))
        place = f"on line {number} of {path}"
        if verdict.strip() and mark.is_accepted is None:
            raise ValueError(f"Expected {ACCEPT}, {REJECT} or nothing as the verdict {place}, got {verdict!r:.40}.")
        if mark.is_accepted is not None:
            if not mark.original:
                raise ValueError(f"Expected an original beside the verdict {place}, got none. Restore the row.")
            if seen.setdefault(change(*mark[:2]), mark.is_accepted) != mark.is_accepted:
                raise ValueError(f"Expected one verdict for {mark.original!r:.40}, got another {place}. Remove one.")
        marks.append(mark)
    return marks


def telling(marks: list[Mark]) -> list[Mark]:
    """A row without a verdict matters only beside a rejected change of the same text, where it stays allowed."""
    disputed = {change(*mark[:2])[0] for mark in marks if mark.is_accepted is False}
    unmarked = [mark for mark in marks if mark.is_accepted is None and change(*mark[:2])[0] in disputed]
    return unmarked + [mark for mark in marks if mark.is_accepted is not None]


def checked_verdicts(reviewed: Any) -> Verdicts:
    """From a review file, or from rows of an original, a replacement and whether that change is accepted."""
    if isinstance(reviewed, str | os.PathLike):
        return merged((*mark[:2], mark.is_accepted is not False) for mark in telling(read_marks(Path(reviewed))))
    rows = list(reviewed) if isinstance(reviewed, Iterable) else [reviewed]
    for row in rows:
        if not isinstance(row, list | tuple) or len(row) != 3 or not all(map(isinstance, row, (str, str, bool))):
            raise TypeError(
                f"Expected reviewed to be the path of a review file, or rows such as ('lendee', 'lender', False); "
                f"got {row!r:.60}. `firo denoise --review FILE` writes such a file."
            )
    return merged(rows)
