"""A line or a cell with its corrections, as `--diff`, `--json` and `--review` show it."""

import json
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from hf_firo.data.offsets import length_in, recount

if TYPE_CHECKING:
    from hf_firo.engine.streaming import LinePart
    from hf_firo.review.sheet import ReviewSheet


class Passage(NamedTuple):
    file: str
    line: int
    text: str  # as it was written
    result: Mapping[str, Any]
    column: str | None = None
    # Where a part of a very long line begins, in characters and in the unit of `--json`.
    start: int = 0
    start_in_unit: int = 0
    is_joined: bool = False  # whether its last correction goes on in the next line


def _written(part: "LinePart", start: int) -> str:
    pieces, done = [], 0
    for fix in part.corrections:
        kept = done + fix["start"] - start
        pieces += [part.denoised_text[done:kept], fix["original"]]
        done, start = kept + len(fix["replacement"]), fix["end"]
    return "".join([*pieces, part.denoised_text[done:]])


class LinePassages:
    """Is given all parts of a file in turn, since a long line's offsets count from its first part."""

    def __init__(self, name: str, offset_unit: str) -> None:
        self._name, self._unit = name, offset_unit
        self._number = self._start = self._start_in_unit = 0

    def __call__(self, parts: list["LinePart"]) -> Iterator[Passage]:
        for part, following in pairwise([*parts, None]):
            assert part
            starts = (self._start, self._start_in_unit) if part.number == self._number else (0, 0)
            text, result = (
                _written(part, starts[0]),
                {"denoised_text": part.denoised_text, "corrections": part.corrections},
            )
            self._number, self._start = part.number, starts[0] + len(text)
            self._start_in_unit = starts[1] + length_in(self._unit, text)
            yield Passage(self._name, part.number, text, result, None, *starts, bool(following) and not part.line_end)


def as_json(passage: Passage, offset_unit: str) -> str:
    record = {"file": passage.file, "line": passage.line} | ({"column": passage.column} if passage.column else {})
    record |= passage.result
    if offset_unit != "character":
        for name in record.keys() & {"corrections", "findings"}:
            record[name] = spans = list(map(dict, passage.result[name]))
            recount(offset_unit, passage.text, spans, passage.start, passage.start_in_unit)
    return json.dumps(record) + "\n"


def add_to_review(sheet: "ReviewSheet", passages: list[Passage]) -> None:
    """A word that was joined across a line end is one change, as the engine knows it."""
    rest = ""
    found = []
    for passage, before in pairwise([*reversed(passages), None]):
        assert passage
        corrections = list(passage.result["corrections"])
        if passage.is_joined:
            corrections[-1] = corrections[-1] | {"original": f"{corrections[-1]['original']}\n{rest}"}
        if before and before.is_joined:
            rest = corrections.pop(0)["original"]
        if corrections:
            found.append((passage, corrections))
    for passage, corrections in reversed(found):
        place = f"line {passage.line} of {passage.file}" + f", {passage.column}" * bool(passage.column)
        sheet.add(passage.text, corrections, place, passage.start)
