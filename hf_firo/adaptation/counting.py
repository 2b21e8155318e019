"""Count a corpus's words, their letter case and their n-grams, in bounded memory.

A counter that is full forgets its rarest entries. So a count may be too low, and is never too high.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hf_firo.adaptation.corpus import Continuation
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.features.counts import ID_BITS, TRIGRAM
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.words import BOUNDARY, CASES, LOWER, MIXED, PLAIN, SYMBOL, TITLE, UNKNOWN, UPPER, Tokens
from hf_firo.training.corpus import scan_lines
from hf_firo.training.counting import ngram_keys

MAX_SPELLINGS, MAX_NGRAMS = 400_000, 3_000_000


class Ngrams(NamedTuple):
    """Distinct keys in order, as the engine makes them of two or three ids."""

    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def summed(cls, keys: np.ndarray, counts: np.ndarray) -> "Ngrams":
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=~keys[:1]))
        return cls(keys[starts], np.add.reduceat(counts[order], starts))

    def only(self, chosen: np.ndarray) -> "Ngrams":
        return Ngrams(self.keys[chosen], self.counts[chosen])

    def ids(self) -> np.ndarray:
        """[3, n-grams]. A bigram's are in the last two rows, and the first holds BOUNDARY."""
        mask = np.uint64((1 << ID_BITS) - 1)
        return np.stack([(self.keys >> np.uint64(place * ID_BITS) & mask).astype(np.int32) for place in (2, 1, 0)])

    def renumbered(self, new_ids: np.ndarray) -> "Ngrams":
        keys = self.keys & TRIGRAM
        for place, ids in zip((2, 1, 0), self.ids(), strict=True):
            keys |= new_ids[ids].astype(np.uint64) << np.uint64(place * ID_BITS)
        return Ngrams.summed(keys, self.counts)


class Tally(NamedTuple):
    cases: np.ndarray  # [words, CASES]: uses in each case. SYMBOL counts those whose case says nothing of the word.
    texts: np.ndarray  # how many texts use each word
    ngrams: Ngrams  # each counts once in a text
    spellings: dict[str, str]  # by folded word: its commonest spelling in mixed case

    @property
    def uses(self) -> np.ndarray:
        return self.cases.sum(1)


def forget_rarest(counter: Counter[Any]) -> None:
    if len(counter) > MAX_SPELLINGS:
        for key, _ in counter.most_common()[MAX_SPELLINGS // 2 :]:
            del counter[key]


def _count_into(counter: Counter[str], text: str, tokens: Tokens, chosen: np.ndarray, folded: bool) -> None:
    chosen = chosen & (tokens.kinds == PLAIN) & (tokens.ends - tokens.starts <= MAX_LETTERS)
    words = map(text.__getitem__, map(slice, tokens.starts[chosen].tolist(), tokens.ends[chosen].tolist()))
    counter.update(map(fold, words) if folded else words)
    forget_rarest(counter)


def _scanned(chunks: Iterable[Sequence[str]], vocabulary: Vocabulary) -> Iterator[tuple[str, Tokens]]:
    for chunk in chunks:
        yield from scan_lines(chunk, vocabulary.characters, vocabulary.table)


def count_unknown_words(chunks: Iterable[Sequence[str]], vocabulary: Vocabulary) -> Counter[str]:
    """Those that are spelt in the alphabet, without digits, and are no part of an address or of code."""
    counter: Counter[str] = Counter()
    for text, tokens in _scanned(chunks, vocabulary):
        _count_into(counter, text, tokens, tokens.ids == UNKNOWN, folded=True)
    return counter


def _telling_cases(tokens: Tokens) -> np.ndarray:
    """A capital says nothing at the start of a sentence, or on a line in capitals or in title case."""
    cases, lines = tokens.cases, np.cumsum(tokens.ids == BOUNDARY)
    is_long = (cases != SYMBOL) & (tokens.ends - tokens.starts > 3)
    has_small_words = np.bincount(lines, is_long & (cases == LOWER)) > 0
    is_silent = np.isin(cases, (TITLE, UPPER)) & ~has_small_words[lines]
    return np.where(is_silent | ((cases == TITLE) & (np.roll(cases, 1) == SYMBOL)), SYMBOL, cases)


def _merged(ngrams: Ngrams, pending: list[np.ndarray]) -> Ngrams:
    keys, counts = np.unique(np.concatenate([ngrams.keys[:0], *pending]), return_counts=True)
    ngrams = Ngrams.summed(np.concatenate([ngrams.keys, keys]), np.concatenate([ngrams.counts, counts]))
    if len(ngrams.keys) <= MAX_NGRAMS:
        return ngrams
    # Of two that are as rare, the trigram goes first.
    worth = 2 * ngrams.counts + (ngrams.keys < TRIGRAM)
    return ngrams.only(worth > np.partition(worth, -MAX_NGRAMS - 1)[-MAX_NGRAMS - 1])


def _once_a_text(keys: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """The keys, without those that their text has had before. Equal keys come in the order of their texts."""
    order = np.argsort(keys, kind="stable")
    keys, texts = keys[order], texts[order]
    return keys[(np.diff(keys, prepend=~keys[:1]) != 0) | (np.diff(texts, prepend=-1) != 0)]


def tally(chunks: Iterable[Sequence[str]], vocabulary: Vocabulary) -> Tally:
    cases, texts = np.zeros(len(vocabulary) * CASES, dtype=np.int64), np.zeros(len(vocabulary), dtype=np.int64)
    ngrams = Ngrams(np.empty(0, dtype=np.uint64), np.empty(0, dtype=np.int64))
    pending: list[np.ndarray] = []
    mixed: Counter[str] = Counter()
    for chunk in filter(None, chunks):
        ends = np.cumsum([len(piece) + 1 for piece in chunk])
        first_ends = ends[:-1][[not isinstance(piece, Continuation) for piece in chunk[1:]]]
        words, keys, offset = [], [], 0
        for text, tokens in _scanned([chunk], vocabulary):
            ids, owners = tokens.ids, first_ends.searchsorted(tokens.starts + offset, side="right")
            cases += np.bincount((ids * CASES + _telling_cases(tokens))[1:], minlength=len(cases))
            _count_into(mixed, text, tokens, (tokens.cases == MIXED) & (ids != UNKNOWN), folded=False)
            words.append((ids[1:], owners[1:]))
            keys.append((ngram_keys(ids), np.concatenate([owners[1:], owners[1:-1][ids[1:-1] != BOUNDARY]])))
            offset += len(text) + 1
        texts += np.bincount(_once_a_text(*map(np.concatenate, zip(*words, strict=True))), minlength=len(texts))
        pending.append(_once_a_text(*map(np.concatenate, zip(*keys, strict=True))))
        if sum(map(len, pending)) > MAX_NGRAMS // 3:
            ngrams, pending = _merged(ngrams, pending), []
    spellings = {fold(word): word for word, _ in reversed(mixed.most_common())}
    return Tally(cases.reshape(-1, CASES), texts, _merged(ngrams, pending), spellings)
