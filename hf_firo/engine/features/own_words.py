"""A user's vocabulary: the words that count alone, and the phrases within which common words are kept too."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import BOUNDARY, FIXED, PLAIN, SYMBOL, Tokens

_WORD = re.compile(r"[^\W_](?:[^\W_]|[\u0300-\u036f])*(?:['’][^\W_]+)*")


def split_entries(entries: Iterable[str], is_common: Callable[[str], bool]) -> tuple[list[str], list[list[str]]]:
    """The words that are a user's own anywhere, and the entries of several words that hold a common one."""
    words, phrases = [], []
    for entry in entries:
        parts = _WORD.findall(entry)
        own = parts if len(parts) == 1 else [part for part in parts if not is_common(fold(part))]
        words += own
        if len(own) < len(parts):
            phrases.append([fold(part) for part in parts if not part.isdigit()])
    return words, phrases


class Phrases:
    """Sequences of word ids. Signs and numbers between the words do not count, but a line end does."""

    def __init__(self, phrases: Iterable[tuple[int, ...]] = ()) -> None:
        self.phrases = {phrase for phrase in phrases if len(phrase) > 1}
        self._lengths: defaultdict[int, set[int]] = defaultdict(set)
        for phrase in self.phrases:
            self._lengths[phrase[0]].add(len(phrase))

    def protect(self, tokens: Tokens) -> None:
        if not self.phrases:
            return
        [places] = ((tokens.cases != SYMBOL) | (tokens.ids == BOUNDARY)).nonzero()
        ids, inside = tuple(tokens.ids[places].tolist()), np.zeros(len(places), dtype=np.bool_)
        for start, word in enumerate(ids):
            for length in self._lengths.get(word, ()):
                if ids[start : start + length] in self.phrases:
                    inside[start : start + length] = True
        kept = places[inside]
        tokens.kinds[kept[tokens.kinds[kept] == PLAIN]] = FIXED
