"""List every text that edits of some words can turn into, without denoising each combination of edits.

The edits of a word fall into groups that look the same to all other words. So the rest of the text is repaired once
for each combination of groups. A word's own repair is then worked out for each edit of its group, on the window around
it. What comes out is exact: every listed text is reached by the edits given with it.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, islice, product

from hf_firo.certification.locality import Locality, Reading
from hf_firo.corrections import Correction, apply_corrections
from hf_firo.noise.edited_texts import Word, find_words
from hf_firo.noise.edits import EDITS, all_edits
from hf_firo.pipeline import TextDenoisingPipeline

# For some words of a text, by number: what each becomes.
Edits = dict[int, str]
Group = tuple[str, ...]
_TEXTS_AT_ONCE = 2000


def _variants(word: Word, alphabet: str) -> list[str]:
    edits = [edit for kind in EDITS for edit in all_edits(word.text, kind, alphabet)]
    return list(dict.fromkeys([*edits, ""] if len(word.text) == 1 else edits))


class Listing:
    """Of one text. It is held as pieces: white space at the odd places, and what lies between at the even ones."""

    def __init__(self, denoise: TextDenoisingPipeline, text: str, alphabet: str) -> None:
        self._denoise, self._pieces = denoise, re.split(r"(\s+)", text)
        self.denoised_texts = 0
        self._words = {place: words[0] for place, piece in enumerate(self._pieces) if (words := find_words([piece]))}
        self._alphabet, self.places = alphabet, list(self._words)
        self._locality = Locality(denoise, text, [self._pieces[place] for place in self.places])
        self._readings: dict[tuple[int, bool], dict[str, Reading]] = {}
        self._groups: dict[Hashable, list[Group]] = {}

    def variants(self, place: int) -> list[str]:
        """The piece at `place` with each edit of its word."""
        piece, word = self._pieces[place], self._words[place]
        return [piece[: word.start] + edit + piece[word.end :] for edit in _variants(word, self._alphabet)]

    def text(self, edits: Edits) -> str:
        return "".join(self._edited(edits))

    def _edited(self, edits: Edits) -> list[str]:
        pieces = self._pieces.copy()
        for place, piece in edits.items():
            pieces[place] = piece
        return pieces

    def _read(self, place: int, is_edited: bool) -> dict[str, Reading]:
        if (place, is_edited) not in self._readings:
            pieces = self.variants(place) if is_edited else [self._pieces[place]]
            self._readings[place, is_edited] = dict(zip(pieces, self._locality.read(pieces), strict=True))
        return self._readings[place, is_edited]

    def _next_to(self, place: int, step: int, chosen: Sequence[int]) -> list[tuple[int, bool]]:
        """The pieces on one side whose tokens may touch those of `place`, and whether each is edited."""
        found = []
        for other in range(place + 2 * step, len(self._pieces) if step > 0 else -1, 2 * step):
            found.append((other, other in chosen))
            if all(reading.first for reading in self._read(*found[-1]).values()):
                break
        return found

    def _grouped(self, place: int, chosen: Sequence[int]) -> list[Group]:
        if self._locality.is_opaque:
            return [(piece,) for piece in self.variants(place)]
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

    def _corrections(self, texts: list[str]) -> list[list[Correction]]:
        self.denoised_texts += len(texts)
        return [result["corrections"] for result in self._denoise(texts)]

    def _repairs(self, left: str, right: str, groups: Sequence[Group]) -> dict[str, dict[str, str]]:
        """For each group of several edits, by its first: what they become in this window, and an edit for each."""
        members = [(group[0], piece) for group in groups if len(group) > 1 for piece in group]
        texts, repairs = [left + piece + right for _, piece in members], defaultdict(dict)  # type: ignore[var-annotated]
        for (first, piece), text, fixes in zip(members, texts, self._corrections(texts), strict=True):
            start, end = len(left), len(left) + len(piece)
            own = [fix for fix in fixes if start <= fix["start"] < end]
            repairs[first].setdefault(apply_corrections(text, own, start, end), piece)
        return repairs

    def outputs(self, chosen: Sequence[int]) -> Iterator[tuple[str, Edits]]:
        """What the denoiser makes of the text with one edit at each of the ascending places `chosen`; with repeats."""
        groups = {place: self._grouped(place, chosen) for place in chosen}
        combinations = product(*groups.values())
        repairs: dict[tuple[int, str, str], dict[str, dict[str, str]]] = {}
        while batch := list(islice(combinations, _TEXTS_AT_ONCE)):
            firsts = [dict(zip(chosen, (group[0] for group in combination), strict=True)) for combination in batch]
            texts = list(map(self.text, firsts))
            for combination, edits, text, fixes in zip(batch, firsts, texts, self._corrections(texts), strict=True):
                pieces, slots = self._edited(edits), {}
                for place, group in zip(chosen, combination, strict=True):
                    if len(group) > 1:
                        key = (place, *self._locality.window(pieces, place))
                        if key not in repairs:
                            repairs[key] = self._repairs(*key[1:], groups[place])
                        slots[place] = repairs[key][group[0]]
                yield from _filled(text, pieces, fixes, edits, slots)


def _filled(
    text: str, pieces: list[str], fixes: list[Correction], edits: Edits, slots: dict[int, dict[str, str]]
) -> Iterator[tuple[str, Edits]]:
    """The corrected text with each choice of a repair for each of `slots`."""
    starts = [0, *accumulate(map(len, pieces))]
    bounds = [0, *(starts[place + side] for place in slots for side in (0, 1)), len(text)]
    between = [
        apply_corrections(text, [fix for fix in fixes if start <= fix["start"] < end], start, end)
        for start, end in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    for choice in product(*(options.items() for options in slots.values())):
        output = between[0] + "".join(repair + rest for (repair, _), rest in zip(choice, between[1:], strict=True))
        yield output, edits | {place: piece for place, (_, piece) in zip(slots, choice, strict=True)}
