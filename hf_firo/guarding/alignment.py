"""Find what changed between two texts, in linear time."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

_WORD_OR_SIGN = re.compile(r"\w+|\W")
_SIGN = re.compile(r"\W")
# An alignment takes quadratic time, so long texts are aligned this many characters at a time.
_WINDOW = 4096


class Change(NamedTuple):
    """The span `start:end` of the original became `new_start:new_end` of the denoised text."""

    start: int
    end: int
    new_start: int
    new_end: int


def _aligned(old: str, new: str) -> Iterator[tuple[str, Change]]:
    """Levenshtein's blocks. A window's cut misleads the alignment near it, so only its first half is kept."""
    at = new_at = 0
    while at < len(old) or new_at < len(new):
        start, new_start = at, new_at
        is_last = max(len(old) - at, len(new) - new_at) <= _WINDOW
        blocks = Levenshtein.opcodes(old[at : at + _WINDOW], new[new_at : new_at + _WINDOW])
        for tag, first, last, new_first, new_last in blocks.as_list():
            at, new_at = start + last, new_start + new_last
            yield tag, Change(start + first, at, new_start + new_first, new_at)
            if not is_last and max(last, new_last) >= _WINDOW // 2:
                break


def length_changes(old: str, new: str) -> list[Change]:
    """The insertions and deletions. All other characters answer each other one to one."""
    if len(old.lower()) == len(old) and len(new.lower()) == len(new):
        old, new = old.lower(), new.lower()
    return [block for tag, block in _aligned(old, new) if tag in ("insert", "delete")]


def _is_respelling(old: str, new: str) -> bool:
    most = min(max(2, len(old) // 2), 8)
    return old.isspace() == new.isspace() and Levenshtein.distance(old.lower(), new.lower(), score_cutoff=most) <= most


def _word_for_word(old: str, new: str) -> list[Change] | None:
    """If each word is but respelled. An alignment of letters can get that wrong where short words repeat."""
    words, new_words = _WORD_OR_SIGN.findall(old), _WORD_OR_SIGN.findall(new)
    if len(words) != len(new_words):
        return None
    changed = [at for at, (word, new_word) in enumerate(zip(words, new_words, strict=True)) if word != new_word]
    if not all(_is_respelling(words[at], new_words[at]) for at in changed):
        return None
    places, new_places = (list(accumulate(map(len, row), initial=0)) for row in (words, new_words))
    return [Change(*places[at : at + 2], *new_places[at : at + 2]) for at in changed]


def _between_common_signs(old: str, new: str) -> list[Change]:
    """The stretches that differ, each reaching to the nearest blanks or signs that both texts have."""
    signs = [
        (sign.start(), sign.start() - block.start + block.new_start)
        for tag, block in _aligned(old, new)
        if tag == "equal"
        for sign in _SIGN.finditer(old, block.start, block.end)
    ]
    changes, start, new_start = [], 0, 0
    for end, new_end in [*signs, (len(old), len(new))]:
        if old[start:end] != new[new_start:new_end]:
            changes.append(Change(start, end, new_start, new_end))
        start, new_start = end + 1, new_end + 1
    return changes


def changes_of(text: str, result: Mapping[str, Any]) -> list[Change]:
    """What a denoiser changed: as its result tells, or else as the two texts show."""
    if "corrections" not in result:
        changes = _word_for_word(text, result["denoised_text"])
        return _between_common_signs(text, result["denoised_text"]) if changes is None else changes
    changes, growth = [], 0
    for correction in result["corrections"]:
        start, end, length = correction["start"], correction["end"], len(correction["replacement"])
        changes.append(Change(start, end, start + growth, start + growth + length))
        growth += length - (end - start)
    return changes


def with_corrections(text: str, result: Mapping[str, Any]) -> dict[str, Any]:
    """A denoiser's result with the text that it was given. A plain function's corrections have no score."""
    if "corrections" in result:
        return {"text": text, **result}
    denoised = result["denoised_text"]
    corrections = [
        {"start": start, "end": end, "original": text[start:end], "replacement": denoised[new_start:new_end]}
        for start, end, new_start, new_end in changes_of(text, result)
    ]
    return {"text": text, **result, "corrections": corrections}
