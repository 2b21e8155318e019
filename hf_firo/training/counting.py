"""Count words and n-grams, in the whole corpus and with each fold left out."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.features.counts import ID_BITS, TRIGRAM, Counts, ngram_table
from hf_firo.engine.features.unknown_words import LOG_ABSENT
from hf_firo.engine.text.words import BOUNDARY, LOWER, SYMBOL, TITLE
from hf_firo.training.corpus import scan_lines
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import Lists
from hf_firo.training.word_selection import known_misspellings

UNSEEN_COUNT = 0.2
_OUTSIDE_WEIGHT = 0.6


class TokenStream(NamedTuple):
    ids: np.ndarray
    cases: np.ndarray


def token_stream(lines: Sequence[str], vocabulary: Vocabulary) -> TokenStream:
    """The lines' tokens, with one boundary before, between and after them."""
    ids, cases = [np.array([BOUNDARY], dtype=np.int32)], [np.array([SYMBOL], dtype=np.int8)]
    for _, tokens in scan_lines(lines, vocabulary.characters, vocabulary.table):
        ids.append(tokens.ids[1:].copy())
        cases.append(tokens.cases[1:].copy())
    return TokenStream(np.concatenate(ids), np.concatenate(cases))


def ngram_keys(ids: np.ndarray) -> np.ndarray:
    wide, shift = ids.astype(np.uint64), np.uint64(ID_BITS)
    bigrams = wide[:-1] << shift | wide[1:]
    return np.concatenate([bigrams, (bigrams[:-1] << shift | wide[2:] | TRIGRAM)[ids[1:-1] != BOUNDARY]])


def _word_tallies(stream: TokenStream, size: int) -> np.ndarray:
    """[3, size]: all uses of each word, and those inside a sentence that are in lower case and that are not."""
    ids, cases, inside = stream.ids[1:], stream.cases[1:], stream.cases[:-1] != SYMBOL
    chosen = (ids, ids[inside & (cases == LOWER)], ids[inside & (cases >= TITLE)])
    return np.stack([np.bincount(some, minlength=size) for some in chosen])


class CorpusCounter:
    def __init__(self, folds: Sequence[TokenStream], vocabulary: Vocabulary, lists: Lists, recipe: Recipe) -> None:
        self._max_bytes = int(recipe.ngram_megabytes * 1e6)
        self._tallies = [_word_tallies(stream, len(vocabulary)) for stream in folds]
        with ThreadPoolExecutor(recipe.loader_workers or 1) as pool:
            self._ngrams = list(pool.map(lambda stream: np.unique(ngram_keys(stream.ids), return_counts=True), folds))
        keys = np.sort(np.concatenate([keys for keys, _ in self._ngrams]))
        self._keys = keys[np.append(True, keys[1:] != keys[:-1])]
        self._totals = np.zeros(len(self._keys), dtype=np.int64)
        for keys, counts in self._ngrams:
            self._totals[self._keys.searchsorted(keys)] += counts

        words = vocabulary.words
        self._outside = np.array([max(lists.frequencies.get(word, 0.0), lists.names.get(word, 0.0)) for word in words])
        wrong = known_misspellings(words, lists, recipe)
        self._also_misspelling = np.array([word in wrong for word in words])
        self._abroad = np.max(
            [[language.get(word, 0.0) for word in words] for language in (*lists.foreign, {})], axis=0
        )
        names = ({word.lower() for word in lists.words} | lists.names.keys()) - lists.words
        self._usually_capitalised = np.array(
            [0.9 if word in names else 0.1 if word in lists.words else 0.5 for word in words]
        )

    def counts(self, without: int | None = None) -> Counts:
        tallies, totals = np.sum(self._tallies, axis=0), self._totals.copy()
        if without is not None:
            tallies -= self._tallies[without]
            keys, counts = self._ngrams[without]
            totals[self._keys.searchsorted(keys)] -= counts
        kept = totals > (self._keys >= TRIGRAM)  # Trigrams seen once are too many to store.

        uses, lower, capital = tallies
        prior = share = (uses + UNSEEN_COUNT) / uses.sum()
        if self._outside.any():
            # Frequency lists count a misspelling as a use of the word that it happens to spell.
            outside = np.where(self._also_misspelling, np.minimum(self._outside, 3 * share), self._outside)
            prior = np.where(outside > 0, _OUTSIDE_WEIGHT * outside + (1 - _OUTSIDE_WEIGHT) * share, share)
        columns = (
            np.log(prior),
            np.log(uses + UNSEEN_COUNT),
            (capital + self._usually_capitalised) / (lower + capital + 1),
            np.log(self._abroad + math.exp(LOG_ABSENT)) - np.log(prior),
        )
        words = np.stack(columns, axis=1).astype(np.float16)
        return Counts(words, ngram_table(self._keys[kept], totals[kept], self._max_bytes), math.log(uses.sum()))
