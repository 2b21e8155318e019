"""List what edits of some words are denoised to, without denoising each combination of edits.

The edits of a word fall into groups that look the same to all other words. So the rest of the text is repaired once
for each combination of groups. A word's own repair is then worked out for each edit of its group, on the window around
it. Where `is_local` holds, what comes out is exact: every listed text is reached by the edits given with it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, product
from operator import itemgetter
from typing import NamedTuple

from hf_firo.certification.locality import Locality, Reading
from hf_firo.certification.pieces import Edits, Pieces
from hf_firo.engine.corrections import Correction, apply_corrections
from hf_firo.pipeline.denoising import TextDenoisingPipeline

Group = tuple[str, ...]


class Slot(NamedTuple):
    """A group of several edits, in the window that decides their repairs."""

    group: Group
    left: str
    right: str


class Grouping:
    def __init__(self, denoise: TextDenoisingPipeline, text: Pieces) -> None:
        self._denoise, self._text, self._locality = denoise, text, Locality(denoise)
        self._readings: dict[tuple[int, bool], dict[str, Reading]] = {}
        self._groups: dict[Hashable, list[Group]] = {}
        self.denoised_texts = 0

    def _read(self, place: int, is_edited: bool) -> dict[str, Reading]:
        if (place, is_edited) not in self._readings:
            pieces = self._text.variants(place) if is_edited else [self._text.pieces[place]]
            self._readings[place, is_edited] = dict(zip(pieces, self._locality.read(pieces), strict=True))
        return self._readings[place, is_edited]

    def _next_to(self, place: int, step: int, chosen: Sequence[int]) -> list[tuple[int, bool]]:
        """The pieces on one side whose tokens may touch those of `place`, and whether each is edited."""
        found = []
        for other in range(place + 2 * step, len(self._text.pieces) if step > 0 else -1, 2 * step):
            found.append((other, other in chosen))
            if all(reading.first for reading in self._read(*found[-1]).values()):
                break
        return found

    def _grouped(self, place: int, chosen: Sequence[int]) -> list[Group]:
        before, after = self._next_to(place, -1, chosen), self._next_to(place, 1, chosen)
        if (key := (place, *before, *after)) not in self._groups:
            own, join = self._read(place, True), self._locality.joining
            lefts = {reading.last for other in before for reading in self._read(*other).values()}
            rights = {reading.first for other in after for reading in self._read(*other).values()}
            _, tails = join(lefts - {""}, {reading.first for reading in own.values()})
            heads, _ = join({reading.last for reading in own.values()}, rights - {""})
            groups = defaultdict(list)
            for piece, reading in own.items():
                groups[piece if reading.first in tails or reading.last in heads else reading.outward].append(piece)
            self._groups[key] = list(map(tuple, groups.values()))
        return self._groups[key]

    def _repairs(self, slots: Iterable[Slot]) -> dict[Slot, dict[str, str]]:
        """For each group in its window: what its edits become, and an edit that becomes each."""
        repairs: dict[Slot, dict[str, str]] = {slot: {} for slot in slots}
        # With the windows of one edit side by side, a batch looks for its candidates only once.
        jobs = sorted(
            ((piece, slot, found) for slot, found in repairs.items() for piece in slot.group), key=itemgetter(0)
        )
        self.denoised_texts += len(jobs)
        for start in range(0, len(jobs), self._text.batch_size):
            batch = jobs[start : start + self._text.batch_size]
            outputs = self._locality.repair([(slot.left, piece, slot.right) for piece, slot, _ in batch])
            for (piece, _, found), output in zip(batch, outputs, strict=True):
                found.setdefault(output, piece)
        return repairs

    def _slots(self, edits: Edits, groups: Sequence[Group]) -> dict[int, Slot]:
        pieces = self._text.edited(edits)
        return {
            place: Slot(group, *self._locality.window(pieces, place))
            for place, group in zip(edits, groups, strict=True)
            if len(group) > 1
        }

    def outputs(self, chosen: Sequence[int]) -> Iterator[tuple[str, Edits]]:
        """What the denoiser makes of the text with one edit at each of the ascending places `chosen`; with repeats."""
        combinations = product(*(self._grouped(place, chosen) for place in chosen))
        while batch := list(islice(combinations, self._text.batch_size)):
            firsts = [dict(zip(chosen, (group[0] for group in groups), strict=True)) for groups in batch]
            slots = list(map(self._slots, firsts, batch))
            repairs = self._repairs(slot for own in slots for slot in own.values())
            self.denoised_texts += len(batch)
            results = self._denoise(list(map(self._text.text, firsts)))
            for edits, own, result in zip(firsts, slots, results, strict=True):
                choices = {place: repairs[slot] for place, slot in own.items()}
                yield from _filled(self._text.edited(edits), result["corrections"], edits, choices)


def _filled(
    pieces: list[str], fixes: list[Correction], edits: Edits, slots: dict[int, dict[str, str]]
) -> Iterator[tuple[str, Edits]]:
    """The corrected text with each choice of a repair for each of `slots`."""
    text, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    bounds = [0, *(starts[place + side] for place in slots for side in (0, 1)), len(text)]
    between = [
        apply_corrections(text, [fix for fix in fixes if start <= fix["start"] < end], start, end)
        for start, end in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    for choice in product(*(options.items() for options in slots.values())):
        output = between[0] + "".join(repair + rest for (repair, _), rest in zip(choice, between[1:], strict=True))
        yield output, edits | {place: piece for place, (_, piece) in zip(slots, choice, strict=True)}
