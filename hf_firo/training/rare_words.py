"""Tell rare words from typos: a typo is far rarer than a word that is one edit from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.index import build_index, search
from hf_firo.engine.clusters.spelling import MAX_LETTERS, letter_codes, spell
from hf_firo.training.sources import Lists

# The least frequency at which a list of frequencies, and one of names, can vouch for a word.
_LEAST_FREQUENCY, _LEAST_NAME_FREQUENCY = 2.5e-8, 1e-8
# How much commoner a neighbour may be. Frequency lists come from unedited text, and lists of names hold few typos.
_IN_CORPUS, _IN_FREQUENCIES, _IN_NAMES = 200, 15, 1000
_MIN_VOUCHED_LENGTH = 4


def neighbour_frequencies(words: Sequence[str], frequencies: Mapping[str, float], alphabet: str) -> list[float]:
    """Of the commonest other word of `frequencies` within one edit of each word."""
    codes, others = letter_codes(alphabet), list(frequencies)
    known, asked = spell(others, codes), spell(words, codes)
    shares = np.array([*frequencies.values(), 0.0])
    priors = np.log(shares[:-1]).astype(np.float32)
    index = build_index(known, np.zeros(len(others), np.uint64), np.arange(len(others)), priors, np.inf)
    silent, reaches = np.zeros(len(words), np.uint64), np.ones(len(words), np.int8)
    near = search(index, known, priors, asked, silent, reaches, 2, np.inf)
    return (shares[near] * (known.hashes[near] != asked.hashes[:, None])).max(1).tolist()


class RareWords(NamedTuple):
    vouched: set[str]  # by a list of frequencies or of names
    suspect: set[str]  # in the corpus, but no more often than a typo would be

    @classmethod
    def among(cls, counts: Counter[str], sure: set[str], lists: Lists, alphabet: str, min_count: int) -> "RareWords":
        """Judge the words that are not among the `sure` ones."""
        total, frequencies, names = counts.total(), lists.frequencies, lists.names
        proposed = {word for word, count in counts.items() if count >= min_count}
        proposed |= {word for word, share in frequencies.items() if share >= _LEAST_FREQUENCY}
        proposed |= {word for word, share in names.items() if share >= _LEAST_NAME_FREQUENCY}
        plain = [word for word in sorted(proposed) if len(word) <= MAX_LETTERS and not word.strip(alphabet)]
        shares = {word: max(counts[word] / total, frequencies.get(word, 0), names.get(word, 0)) for word in plain}
        words = [word for word in plain if word not in sure]
        found = cls(set(), set())
        for word, rival in zip(words, neighbour_frequencies(words, shares, alphabet) if words else (), strict=True):
            outside, as_name = frequencies.get(word, 0), names.get(word, 0)
            is_listed = outside >= _LEAST_FREQUENCY and outside * _IN_FREQUENCIES > rival
            is_named = as_name >= _LEAST_NAME_FREQUENCY and shares[word] * _IN_NAMES > rival
            if (is_listed or is_named) and len(word) >= _MIN_VOUCHED_LENGTH:
                found.vouched.add(word)
            elif counts[word] < min_count or counts[word] / total * _IN_CORPUS < rival:
                found.suspect.add(word)
        return found
