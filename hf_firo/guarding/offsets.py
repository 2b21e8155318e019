"""Carry character offsets from a denoised text back to the text that the user gave."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from typing import Any

from hf_firo.guarding.alignment import Change, changes_of, length_changes


class _Letters:
    """From offsets within a replacement, such as a sub-word's, to offsets within the words that it replaced.

    Blanks say nothing here, since the replacement may well have moved them.
    """

    def __init__(self, old: str, new: str) -> None:
        self._places, self._new_places = ([at for at, sign in enumerate(x) if not sign.isspace()] for x in (old, new))
        self._length = len(old)
        self._changes = length_changes("".join(old.split()), "".join(new.split()))

    def _count(self, new_count: int) -> int:
        """How many of the old letters the first `new_count` new ones stand for."""
        if (change := _covering(self._changes, new_count, is_end=False)) is None:
            return new_count
        if new_count > change.new_start:
            return change.end + max(new_count - change.new_end, 0)
        if change.new_end > change.new_start:
            return change.start
        # Letters that were dropped here go with the word before them, as far as the next blank.
        gaps = (at for at in range(change.start, change.end) if not at or self._places[at] > self._places[at - 1] + 1)
        return next(gaps, change.end)

    def offset(self, new_offset: int, is_end: bool) -> int:
        count = self._count(bisect_left(self._new_places, new_offset))
        if is_end:
            return self._places[count - 1] + 1 if count else 0
        return self._places[count] if count < len(self._places) else self._length


class OffsetMap:
    """From spans of the denoised text to spans of the original."""

    def __init__(self, text: str, result: Mapping[str, Any]) -> None:
        self._text, self._denoised = text, result["denoised_text"]
        self._changes = changes_of(text, result)
        self._letters: dict[Change, _Letters] = {}

    def _offset(self, offset: int, is_end: bool) -> int:
        if (change := _covering(self._changes, offset, is_end)) is None:
            return offset
        if offset >= change.new_end:
            return offset + change.end - change.new_end
        if offset == change.new_start:
            return change.start
        if change not in self._letters:
            old, new = self._text[change.start : change.end], self._denoised[change.new_start : change.new_end]
            self._letters[change] = _Letters(old, new)
        return change.start + self._letters[change].offset(offset - change.new_start, is_end)

    def span(self, start: int, end: int) -> tuple[int, int]:
        first = self._offset(start, is_end=False)
        return first, max(first, self._offset(end, is_end=True))


def _covering(changes: list[Change], offset: int, is_end: bool) -> Change | None:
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
