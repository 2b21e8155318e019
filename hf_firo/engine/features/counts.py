"""What the corpus says: how common each word is, and each sequence of two or three."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel, prefetch
from hf_firo.engine.text.hashing import scramble
from hf_firo.engine.text.words import UNKNOWN

# Columns of the word statistics. The prior mixes in frequencies from outside the corpus; FOREIGNNESS is the log of
# how much more common the word is in another language.
LOG_PRIOR, LOG_COUNT, CAPITALISED, FOREIGNNESS = range(4)
# Columns that are derived from those on loading: the count, alone and over the root of the total; and the log of the
# chance of an initial capital, and of none.
COUNT, SCALED_COUNT, LOG_TITLE, LOG_LOWER = range(4, 8)
_UNKNOWN_CAPITALISED = 0.7

ID_BITS = 21
TRIGRAM = np.uint64(1 << 63)
# A slot holds 11 bits of an n-gram's hash and 5 for its count. About 1 in 300 absent n-grams reads as present.
BUCKET_SLOTS = 8
_LEVEL_BITS = 5
_LEVEL_COUNTS = np.concatenate([np.arange(4), 4 * np.exp(0.42 * np.arange(28))]).astype(np.float32)


class Counts(NamedTuple):
    words: np.ndarray  # [vocabulary, 4], or 8 with the derived columns
    ngrams: np.ndarray  # [buckets, BUCKET_SLOTS]
    log_total: float


def with_derived_columns(counts: Counts) -> Counts:
    words = np.empty((len(counts.words), 8), dtype=np.float32)
    words[:, :COUNT] = counts.words[:, :COUNT]
    words[:, COUNT], words[:, SCALED_COUNT] = (
        np.exp(words[:, LOG_COUNT]),
        np.exp(words[:, LOG_COUNT] - counts.log_total / 2),
    )
    capitalised = words[:, CAPITALISED].copy()
    capitalised[UNKNOWN] = _UNKNOWN_CAPITALISED
    words[:, LOG_TITLE], words[:, LOG_LOWER] = np.log(capitalised + 0.03), np.log(1.15 - capitalised)
    return counts._replace(words=words)


@helper
def _address(key: np.uint64, buckets: int) -> tuple[int, int]:
    mixed = scramble(key)
    bucket = ((mixed >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32)
    return int64(bucket), int64(mixed & np.uint64((1 << (16 - _LEVEL_BITS)) - 1))


@hot_helper
def _count(ngrams: np.ndarray, key: np.uint64) -> float:
    bucket, check = _address(key, len(ngrams))
    level = 0
    for slot in range(BUCKET_SLOTS):
        entry = int64(ngrams[bucket, slot])
        level |= entry if entry >> _LEVEL_BITS == check else 0
    return _LEVEL_COUNTS[level & ((1 << _LEVEL_BITS) - 1)]


@hot_helper
def bigram(counts: Counts, first: int, second: int) -> float:
    return _count(counts.ngrams, np.uint64(first << ID_BITS | second))


@hot_helper
def prefetch_bigram(counts: Counts, first: int, second: int) -> None:
    prefetch(counts.ngrams, _address(np.uint64(first << ID_BITS | second), len(counts.ngrams))[0])


@hot_helper
def trigram(counts: Counts, first: int, second: int, third: int) -> float:
    return _count(counts.ngrams, np.uint64((first << ID_BITS | second) << ID_BITS | third) | TRIGRAM)


@helper
def surprise(count: float, expected: float) -> float:
    """The log of how much more often than expected something was seen; near 0 when both are small."""
    return np.log(np.float32((count + 0.4) / (expected + 0.4)))


@hot_helper
def attraction(counts: Counts, first: int, second: int, count: float) -> float:
    """(count + 0.4) / (count expected by chance + 0.4), of two words that stand together `count` times."""
    return (count + 0.4) / (counts.words[first, SCALED_COUNT] * counts.words[second, SCALED_COUNT] + 0.4)


@hot_helper
def association(counts: Counts, first: int, second: int, count: float) -> float:
    """The log of the attraction: smoothed mutual information."""
    return np.log(np.float32(attraction(counts, first, second, count)))


@kernel
def _insert(ngrams: np.ndarray, keys: np.ndarray, levels: np.ndarray) -> None:
    for i in range(len(keys)):
        bucket, check = _address(keys[i], len(ngrams))
        for slot in range(BUCKET_SLOTS):
            if ngrams[bucket, slot] == 0:
                ngrams[bucket, slot] = check << _LEVEL_BITS | levels[i]
            if ngrams[bucket, slot] >> _LEVEL_BITS == check:
                break


def _levels(counts: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sqrt(_LEVEL_COUNTS[:-1] * _LEVEL_COUNTS[1:]), counts.astype(np.float32)).astype(np.int8)


def ngram_table(keys: np.ndarray, counts: np.ndarray, max_bytes: int) -> np.ndarray:
    """Store n-grams. Where a bucket overflows, the rarest are lost."""
    buckets = max(min(max_bytes // (2 * BUCKET_SLOTS), len(keys) // 2), 1)
    levels = _levels(counts)
    order = np.argsort(-levels, kind="stable")
    ngrams = np.zeros((buckets, BUCKET_SLOTS), dtype=np.uint16)
    _insert(ngrams, keys[order], levels[order])
    return ngrams


@kernel
def _raise_levels(ngrams: np.ndarray, keys: np.ndarray, levels: np.ndarray) -> None:
    mask = (1 << _LEVEL_BITS) - 1
    for i in range(len(keys)):
        bucket, check = _address(keys[i], len(ngrams))
        place = 0
        for slot in range(BUCKET_SLOTS):
            if ngrams[bucket, slot] and ngrams[bucket, slot] >> _LEVEL_BITS == check:
                place = slot
                break
            if ngrams[bucket, slot] & mask < ngrams[bucket, place] & mask:
                place = slot
        if levels[i] > ngrams[bucket, place] & mask:
            ngrams[bucket, place] = check << _LEVEL_BITS | levels[i]


def with_ngrams(ngrams: np.ndarray, keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The table with at least these counts. Where a bucket overflows, the rarest are lost."""
    # Addresses scale with the number of buckets, so in a table of repeated rows every old n-gram is still found.
    ngrams = ngrams.repeat(len(keys) // (2 * len(ngrams)) + 1, axis=0)
    _raise_levels(ngrams, keys, _levels(counts))
    return ngrams
