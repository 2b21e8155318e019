"""The words that an attacker may edit, and the texts that edits make."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_FIRST_TO_LAST_LETTER_OR_DIGIT = re.compile(r"[^\W_](?:\S*[^\W_])?")


class Word(NamedTuple):
    part: int  # which text of a pair
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Edit(NamedTuple):
    word: Word
    text: str


def find_words(texts: Sequence[str]) -> list[Word]:
    """What stands between white space and has a letter, less the punctuation around it."""
    return [
        Word(part, match.start(), match[0])
        for part, text in enumerate(texts)
        for match in _FIRST_TO_LAST_LETTER_OR_DIGIT.finditer(text)
        if any(map(str.isalpha, match[0]))
    ]


def edited(texts: Sequence[str], edits: Iterable[Edit]) -> tuple[str, ...]:
    parts = list(texts)
    for word, text in sorted(edits, reverse=True):
        parts[word.part] = parts[word.part][: word.start] + text + parts[word.part][word.end :]
    return tuple(parts)
