"""Unicode's emoji sequences, and words that are spelt in the letters of flags."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.plain.changes import MAX_RUN, Change, around

INDICATORS = "\U0001f1e6-\U0001f1ff"
_GLUE = "\u200d\ufe0f\U000e0020-\U000e007f"
_LETTERS = {0x1F1E6 + place: chr(ord("a") + place) for place in range(26)}
# Chats join two indicators into a flag, so those who spell with them put something between.
_SPELT = re.compile(f"[{INDICATORS}](?:[ \u200b\u200c]?[{INDICATORS}])*+")
_GROUP = re.compile(f"[{INDICATORS}]+")


class Sequences(NamedTuple):
    whole: frozenset[str]
    # Each run of invisible characters in a sequence, with the visible one before it and that after it, if any.
    joints: frozenset[str]


@cache
def sequences() -> Sequences:
    from emoji import EMOJI_DATA

    joint = re.compile(f"(?=([^{_GLUE}][{_GLUE}]+.?))")
    return Sequences(frozenset(EMOJI_DATA), frozenset(joint.findall("\n".join(EMOJI_DATA))))


def _spells(group: str, vocabulary: Vocabulary) -> bool:
    """Whether indicators are no row of flags. A text that was cut short may end in half a flag."""
    pairs = (group[at : at + 2] for at in range(0, len(group) - 1, 2))
    if not sequences().whole.issuperset(pairs):
        return True
    return len(group) % 2 == 1 and len(group) > 1 and group.translate(_LETTERS) in vocabulary.ids


def regional_indicators(text: str, vocabulary: Vocabulary) -> Iterator[Change]:
    for match in _SPELT.finditer(text):
        if len(match[0]) > MAX_RUN:
            continue
        groups = list(_GROUP.finditer(text, *match.span()))
        if len(groups) > 2 and all(len(group[0]) == 1 for group in groups):
            between = "\u200b\u200c" if "\u200b" in match[0] or "\u200c" in match[0] else " "
            yield Change(*match.span(), match[0].translate(_LETTERS | dict.fromkeys(map(ord, between), "")))
            continue
        for group in groups:
            is_in_word = len(group[0]) == 1 and any(map(str.isalpha, around(text, *group.span(), 1)))
            if is_in_word or _spells(group[0], vocabulary):
                yield Change(*group.span(), group[0].translate(_LETTERS))
