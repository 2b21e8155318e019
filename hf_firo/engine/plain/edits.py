"""The map between a text and a changed copy of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hf_firo.engine.plain.changes import Change


class Edit(NamedTuple):
    """A span of the original, the span that it has become, and the steps that changed it."""

    start: int
    end: int
    new_start: int
    new_end: int
    steps: tuple[str, ...]


class Overlap(NamedTuple):
    """Edits and spans of the copy that overlap: where they lie in the original, and in the copy."""

    start: int
    end: int
    new_start: int
    new_end: int
    edits: list[Edit]
    spans: list[int]  # places in the list that was given


def overlaps(edits: Sequence[Edit], spans: Iterable[tuple[int, int]]) -> Iterator[Overlap]:
    """Each edit and span is in one. What was deleted at the edge of a span is not in it."""
    items = [(edit.new_start, edit.new_end, False, place) for place, edit in enumerate(edits)]
    items += [(start, end, True, place) for place, (start, end) in enumerate(spans)]
    items.sort()
    at = shift = 0
    while at < len(items):
        new_start, new_end = items[at][:2]
        start = new_start + shift
        own_edits: list[Edit] = []
        own_spans: list[int] = []
        while at < len(items) and (items[at][0] < new_end or not (own_edits or own_spans)):
            _, end, is_span, place = items[at]
            new_end, at = max(new_end, end), at + 1
            if is_span:
                own_spans.append(place)
            else:
                own_edits.append(edits[place])
                shift = edits[place].end - edits[place].new_end
        yield Overlap(start, new_end + shift, new_start, new_end, own_edits, own_spans)


def with_changes(edits: Sequence[Edit], changes: Sequence[Change], step: str) -> list[Edit]:
    """The edits from the original to the copy, once `step` has made its changes in the copy."""
    composed, growth = [], 0
    for start, end, new_start, new_end, earlier, places in overlaps(edits, (change[:2] for change in changes)):
        new_start += growth
        growth += sum(len(changes[place].text) - changes[place].end + changes[place].start for place in places)
        steps = dict.fromkeys([*(name for edit in earlier for name in edit.steps), *[step] * bool(places)])
        composed.append(Edit(start, end, new_start, new_end + growth, tuple(steps)))
    return composed


def changed(text: str, changes: Iterable[Change], start: int = 0, end: int | None = None) -> str:
    pieces: list[str] = []
    for change in changes:
        pieces += text[start : change.start], change.text
        start = change.end
    return "".join([*pieces, text[start:end]])


def carried(mask: np.ndarray, changes: Iterable[Change]) -> np.ndarray:
    """A mask of a text, for that text with `changes`."""
    repeats = np.ones(len(mask) + 1, dtype=np.int64)
    for start, end, text in changes:
        repeats[start:end] -= 1
        repeats[start] += len(text)
    return np.append(mask, False).repeat(repeats)[:-1]
