"""The words that the user keeps out of a model, in any spelling that would give them away."""

from collections.abc import Iterable

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

# A spelling gives a word away if it differs in one letter, or in at most this share of them.
_MAX_DIFFERENCE = 0.34
# Shorter words begin and end others by chance.
_MIN_PART = 5


class Skipped:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(words)
        self._listed = sorted(self._words)

    def resembles(self, spelling: str) -> bool:
        """Whether a folded spelling is one of the words, misspelt or not, or has one at either end."""
        if not self._words:
            return False
        parts = (part for size in range(_MIN_PART, len(spelling)) for part in (spelling[:size], spelling[-size:]))
        stem = spelling.removesuffix("'s")
        return bool(
            not self._words.isdisjoint([spelling, *parts])
            or extractOne(stem, self._listed, scorer=OSA.distance, score_cutoff=1)
            or extractOne(stem, self._listed, scorer=OSA.normalized_distance, score_cutoff=_MAX_DIFFERENCE)
        )
