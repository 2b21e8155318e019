"""Whether two spellings keep the same company: a typo stands where its word does, and in the same letter case.

Each answer is the log-odds that one spelling's uses are drawn from the other's Pólya urn, and not from a new urn.
"""

import math

import numpy as np

from hf_firo.adaptation.counting import Ngrams
from hf_firo.engine.features.counts import ID_BITS

# A new urn of neighbours starts with this many balls, spread as the corpus's words are.
_NEW_BALLS = 10.0
# And one of cases with these: lower, title, upper and mixed.
_NEW_CASES = np.array([0.2, 0.15, 0.1, 0.05])


def _log_draws(drawn: np.ndarray, balls: np.ndarray, total: float) -> float:
    """The log-probability of drawing so many of each colour from an urn of `total` balls."""
    ways = sum(map(math.lgamma, (balls + drawn).tolist())) - sum(map(math.lgamma, balls.tolist()))
    return ways - math.lgamma(total + drawn.sum()) + math.lgamma(total)


def case_likeness(cases: np.ndarray, source_cases: np.ndarray, source_capitalised: float) -> float:
    """`source_capitalised` is the model's own share of capitals, which counts as three uses."""
    usual = np.array([1 - source_capitalised, 0.9 * source_capitalised, 0.1 * source_capitalised, 0])
    balls = source_cases + 3 * usual + 0.02
    return _log_draws(cases, balls, balls.sum()) - _log_draws(cases, _NEW_CASES, _NEW_CASES.sum())


class Neighbours:
    """What stands on one side of each word, and how often."""

    def __init__(self, bigrams: Ngrams, words: int, after: bool) -> None:
        _, first, second = bigrams.ids().astype(np.int64)
        keys = first << ID_BITS | second if after else second << ID_BITS | first
        order, uses = np.argsort(keys), np.bincount(first if after else second, bigrams.counts, words)
        self._keys, self._counts, self._uses = keys[order], bigrams.counts[order], uses
        self._new_balls = _NEW_BALLS * (uses + 1) / uses.sum()

    def counts(self, word: int, others: np.ndarray) -> np.ndarray:
        keys = word << ID_BITS | others
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        return self._counts[places] * (self._keys[places] == keys)

    def likeness(self, word: int, source: int) -> float:
        rows = slice(*self._keys.searchsorted([word << ID_BITS, (word + 1) << ID_BITS]))
        others, drawn = self._keys[rows] & ((1 << ID_BITS) - 1), self._counts[rows]
        balls = self._new_balls[others]
        shared = _log_draws(drawn, balls + self.counts(source, others), _NEW_BALLS + self._uses[source])
        return shared - _log_draws(drawn, balls, _NEW_BALLS)
