"""Mix a domain's counts into a model's.

Each count becomes the larger of the two. So what the domain shares with general text stays as it was, nothing that
the model knew is forgotten, and adapting twice to one corpus does little more than adapting once.
"""

from collections.abc import Sequence

import numpy as np

from hf_firo.adaptation.counting import Ngrams, Tally
from hf_firo.engine.features.counts import (
    CAPITALISED,
    COUNT,
    FOREIGNNESS,
    LOG_COUNT,
    LOG_PRIOR,
    TRIGRAM,
    Counts,
    with_ngrams,
)
from hf_firo.engine.features.unknown_words import LOG_ABSENT
from hf_firo.engine.text.words import LOWER, TITLE, UNKNOWN
from hf_firo.training.counting import UNSEEN_COUNT

# The share of the text to come that is taken to be like the corpus. With more, learned words swallow rare right ones.
_DOMAIN_SHARE = 0.15
# A small corpus overstates its words, so it is taken to have this many more tokens, of general text.
_PADDING_TOKENS = 200_000
# One use in the domain counts for this many in the model's own corpus.
_USE_WEIGHT = 1.5
_DISCOUNT = 0.6
# Relatives differ only in their last letters. One stays this many nats below the word that lifts it.
_MIN_STEM, _MAX_ENDING, _RELATIVE_GAP = 5, 2, 1.5


def _padded(counts: Counts, size: int) -> np.ndarray:
    """The word statistics, with rows for new words that have not been seen yet."""
    statistics = np.pad(counts.words[:, :COUNT], ((0, size - len(counts.words)), (0, 0)))
    new = statistics[len(counts.words) :]
    new[:, LOG_PRIOR], new[:, LOG_COUNT], new[:, CAPITALISED] = LOG_ABSENT, np.log(UNSEEN_COUNT), 0.5
    return statistics


def mixed_statistics(counts: Counts, cases: np.ndarray) -> np.ndarray:
    """The word statistics after these uses in each case. Words without any stay as they were."""
    statistics, uses = _padded(counts, len(cases)), cases.sum(1)
    used = np.flatnonzero(uses)
    old = statistics[used]
    share = _DOMAIN_SHARE * uses[used] / (uses.sum() + _PADDING_TOKENS)
    log_prior = np.maximum(old[:, LOG_PRIOR], np.log(share))
    statistics[used, LOG_PRIOR] = log_prior
    statistics[used, LOG_COUNT] = np.maximum(old[:, LOG_COUNT], np.log(_USE_WEIGHT * uses[used]))
    statistics[used, FOREIGNNESS] -= log_prior - old[:, LOG_PRIOR]
    telling, capitals = cases[used, LOWER:].sum(1), cases[used, TITLE:].sum(1)
    weight = telling / (telling + 1) * (1 - np.exp(old[:, LOG_PRIOR] - log_prior))
    statistics[used, CAPITALISED] += weight * (capitals / np.maximum(telling, 1) - old[:, CAPITALISED])
    return statistics


def _with_relatives(statistics: np.ndarray, before: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """A domain that is full of `ataxia` also has `ataxic`, so the words of one stem rise together."""
    numbers: dict[str, int] = {}
    stems = (word[: max(len(word) - ending, _MIN_STEM)] for word in words for ending in range(_MAX_ENDING + 1))
    families = np.array([numbers.setdefault(stem, len(numbers)) for stem in stems]).reshape(len(words), -1)

    def greatest_in_family(values: np.ndarray) -> np.ndarray:
        greatest = np.full(len(numbers), -np.inf)
        np.maximum.at(greatest, families, values[:, None])
        return greatest[families].max(1)

    for column in (LOG_PRIOR, LOG_COUNT):
        old, new = before[:, column], statistics[:, column]
        ceiling = greatest_in_family(np.where(new > old, new, -np.inf)) - _RELATIVE_GAP
        statistics[:, column] = np.maximum(new, np.minimum(old + greatest_in_family(new - old), ceiling))
    return statistics


def _shareable(ngrams: Ngrams, is_name: np.ndarray, min_count: int) -> Ngrams:
    """A rare n-gram may identify a text or a person, unless it is a pair of ordinary words."""
    ids = ngrams.ids()
    is_harmless = (ngrams.keys < TRIGRAM) & ~is_name[ids].any(0)
    return ngrams.only((ids != UNKNOWN).all(0) & (is_harmless | (ngrams.counts >= min_count)))


def mixed_counts(counts: Counts, words: Sequence[str], tally: Tally, min_count: int) -> tuple[Counts, Ngrams]:
    """The new counts, and the n-grams that entered them."""
    cases = tally.cases * (tally.texts >= min_count)[:, None]
    cases[UNKNOWN] = 0
    statistics = _with_relatives(mixed_statistics(counts, cases), _padded(counts, len(cases)), words)
    is_name = statistics[:, CAPITALISED] >= 0.5
    ngrams = _shareable(tally.ngrams, is_name, min_count)
    table = with_ngrams(counts.ngrams, ngrams.keys, _USE_WEIGHT * (ngrams.counts - _DISCOUNT))
    return counts._replace(words=statistics, ngrams=table), ngrams
