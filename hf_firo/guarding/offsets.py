"""Carry character offsets from a denoised text back to the text that the user gave."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any, NamedTuple

_PIECE = re.compile(r"\w+|\W")


class _Change(NamedTuple):
    """The span `start:end` of the original became `new_start:new_end` of the denoised text."""

    start: int
    end: int
    new_start: int
    new_end: int


def _differences(old: list[str], new: list[str], start: int, new_start: int) -> list[_Change]:
    """The spans in which two rows of pieces differ."""
    places = list(accumulate(map(len, old), initial=start))
    new_places = list(accumulate(map(len, new), initial=new_start))
    return [
        _Change(places[first], places[last], new_places[new_first], new_places[new_last])
        for tag, first, last, new_first, new_last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if tag != "equal"
    ]


def _changes(text: str, result: Mapping[str, Any]) -> list[_Change]:
    if "corrections" not in result:
        old, new = _PIECE.findall(text), _PIECE.findall(result["denoised_text"])
        if [piece.isspace() for piece in old] != [piece.isspace() for piece in new]:
            return _differences(old, new, 0, 0)
        # Word for word, which a search for common runs can get wrong where words repeat.
        places, new_places = list(accumulate(map(len, old), initial=0)), list(accumulate(map(len, new), initial=0))
        pairs = enumerate(zip(old, new, strict=True))
        return [_Change(*places[at : at + 2], *new_places[at : at + 2]) for at, (a, b) in pairs if a != b]
    changes, growth = [], 0
    for correction in result["corrections"]:
        start, end, length = correction["start"], correction["end"], len(correction["replacement"])
        changes.append(_Change(start, end, start + growth, start + growth + length))
        growth += length - (end - start)
    return changes


class OffsetMap:
    """From spans of the denoised text to spans of the original."""

    def __init__(self, text: str, result: Mapping[str, Any]) -> None:
        self._text, self._denoised = text, result["denoised_text"]
        self._changes = _changes(text, result)

    def _within(self, change: _Change, offset: int, is_end: bool) -> int:
        """An offset inside a replacement, such as a sub-word's or that of one half of a split word."""
        old, new = self._text[change.start : change.end], self._denoised[change.new_start : change.new_end]
        letters = _differences(list(old), list(new), change.start, change.new_start)
        if (letter := _covering(letters, offset, is_end)) is None:
            return offset + change.start - change.new_start
        if offset > letter.new_end or (offset == letter.new_end and not is_end):
            return offset + letter.end - letter.new_end
        return letter.end if is_end else letter.start

    def _offset(self, offset: int, is_end: bool) -> int:
        if (change := _covering(self._changes, offset, is_end)) is None:
            return offset
        if offset >= change.new_end:
            return offset + change.end - change.new_end
        return change.start if offset == change.new_start else self._within(change, offset, is_end)

    def span(self, start: int, end: int) -> tuple[int, int]:
        first = self._offset(start, is_end=False)
        return first, max(first, self._offset(end, is_end=True))


def _covering(changes: list[_Change], offset: int, is_end: bool) -> _Change | None:
    """The last change that begins before an end offset, or no later than a start offset."""
    count = (bisect_left if is_end else bisect_right)(changes, offset, key=lambda change: change.new_start)
    return changes[count - 1] if count else None


def has_offsets(output: object) -> bool:
    return isinstance(output, list) and all(isinstance(item, dict) and "start" in item for item in output)


def with_original_offsets(entities: list[dict[str, Any]], text: str, result: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Copies of `entities` whose `start` and `end` index `text`. `result` is what the denoiser made of `text`."""
    offsets, moved = OffsetMap(text, result), [dict(entity) for entity in entities]
    for entity in moved:
        # A slow tokenizer gives no offsets.
        if entity["start"] is not None:
            entity["start"], entity["end"] = offsets.span(entity["start"], entity["end"])
    return moved
