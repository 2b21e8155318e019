"""Find the vocabulary words that are a few edits from a word, or sound like it.

Two words within d edits have a common subsequence of their first seven letters that takes at most d deletions
from each (the symmetric-delete method). The index lists every word under all such subsequences for d = 2, and
under its sound key, in two flat arrays.
"""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel, prefetch
from hf_firo.engine.clusters.distance import edit_distance, set_pattern
from hf_firo.engine.clusters.spelling import Spellings, count_bits
from hf_firo.engine.text.hashing import SEED, extend, scramble

_PREFIX = 7
_MAX_KEYS = 2 + _PREFIX + _PREFIX * (_PREFIX - 1) // 2
# An entry packs a word's id, its length, and a few bits of the key that tell apart keys of one bucket.
_ID_BITS, _LENGTH_BITS, _CHECK_BITS = 21, 5, 5
MAX_WORDS = 1 << _ID_BITS
# How much rarer, in nats, a word may be for each edit that it is nearer.
_EDIT_PENALTY = 3.5
# Of the words in each bucket.
_PREFETCHED = 6


class Index(NamedTuple):
    bucket_starts: np.ndarray
    entries: np.ndarray


@helper
def _keys(codes: np.ndarray, length: int, sound: np.uint64, deletions: int, keys: np.ndarray) -> int:
    """Write the sound key and then the subsequences' keys; return how many there are."""
    size, count = min(length, _PREFIX), 1
    keys[0] = int64(scramble(sound) >> np.uint64(1))
    for deleted in range(min(deletions, 2) + 1):
        for first in range(1 if deleted else 0, size + 1 if deleted else 1):
            for second in range(1 if deleted > 1 else 0, first if deleted > 1 else 1):
                key = SEED
                for i in range(1, size + 1):
                    if i != first and i != second:
                        key = extend(key, codes[i])
                keys[count] = int64(scramble(key) >> np.uint64(1))
                count += 1
    return count


@kernel
def _fill(spellings: Spellings, sounds: np.ndarray, ids: np.ndarray, deletions: np.ndarray, index: Index) -> None:
    starts, keys = index.bucket_starts, np.empty(_MAX_KEYS, dtype=np.int64)
    last_bucket = len(starts) - 2
    for placing in range(2):
        for at in range(len(ids) - 1, -1, -1):
            word = ids[at]
            length = int64(spellings.lengths[word])
            for k in range(_keys(spellings.codes[word], length, sounds[word], int64(deletions[at]), keys)):
                bucket = (keys[k] >> _CHECK_BITS) & last_bucket
                starts[bucket] += -1 if placing else 1
                if placing:
                    check = keys[k] & ((1 << _CHECK_BITS) - 1)
                    index.entries[starts[bucket]] = (((check << _LENGTH_BITS) | length) << _ID_BITS) | word
        if not placing:
            for bucket in range(1, len(starts)):
                starts[bucket] += starts[bucket - 1]


def build_index(
    spellings: Spellings, sounds: np.ndarray, ids: np.ndarray, log_priors: np.ndarray, obscure: float = -np.inf
) -> Index:
    """Index the words `ids`, the commonest first. Those below `obscure` are sure to be found only at one edit."""
    ids = ids[np.argsort(-log_priors[ids], kind="stable")]
    deletions = np.full(len(ids), 2, dtype=np.int8) - (log_priors[ids] < obscure)
    size = int(np.where(deletions > 1, _MAX_KEYS, 2 + _PREFIX).sum())
    buckets = 1 << (8 * size // _MAX_KEYS).bit_length()
    index = Index(np.zeros(buckets + 1, dtype=np.int32), np.empty(size, dtype=np.int32))
    _fill(spellings, sounds, ids, deletions, index)
    return index._replace(entries=index.entries[: index.bucket_starts[-1]])


@kernel
def search(
    index: Index,
    vocabulary: Spellings,
    log_priors: np.ndarray,
    words: Spellings,
    sounds: np.ndarray,
    reaches: np.ndarray,
    limit: int,
    margin: float,
) -> np.ndarray:
    """[words, limit]: the ids of the likeliest words near each word, to `margin` nats behind the best, then -1.

    Up to a reach of 2 edits no word is missed. At 3, at most two of the edits may lie in the first seven letters.
    Words with the same sound key are found at any distance; a key of 0 finds none.
    """
    found = np.empty((len(reaches), limit), dtype=np.int32)
    scores, keys = np.empty(limit, dtype=np.float64), np.empty(_MAX_KEYS, dtype=np.int64)
    positions, seen = np.empty(256, dtype=np.int64), np.zeros(len(log_priors), dtype=np.uint8)
    for word in range(len(reaches)):
        length, reach, count = int64(words.lengths[word]), int64(reaches[word]), 0
        stamp, floor = word % 255 + 1, -np.inf
        if stamp == 1 and word:
            for i in range(len(seen)):
                seen[i] = 0
        set_pattern(positions, words.codes[word], length)
        key_count, last_bucket = (
            _keys(words.codes[word], length, sounds[word], reach, keys),
            len(index.bucket_starts) - 2,
        )
        for k in range(key_count):
            prefetch(index.bucket_starts, (keys[k] >> _CHECK_BITS) & last_bucket)
        for k in range(key_count):
            prefetch(index.entries, index.bucket_starts[(keys[k] >> _CHECK_BITS) & last_bucket])
        for k in range(key_count):
            bucket = (keys[k] >> _CHECK_BITS) & last_bucket
            begin = index.bucket_starts[bucket]
            for at in range(begin, min(index.bucket_starts[bucket + 1], begin + _PREFETCHED)):
                prefetch(log_priors, index.entries[at] & (MAX_WORDS - 1))
                prefetch(vocabulary.letter_sets, index.entries[at] & (MAX_WORDS - 1))
                prefetch(vocabulary.codes, index.entries[at] & (MAX_WORDS - 1))
        for k in range(0 if sounds[word] else 1, key_count):
            bucket = (keys[k] >> _CHECK_BITS) & last_bucket
            # The keys with fewer deletions come first, and have led to all the words that are nearer.
            nearest = 0 if k < 2 else 1 if k < 2 + min(length, _PREFIX) else 2
            for at in range(index.bucket_starts[bucket], index.bucket_starts[bucket + 1]):
                entry = index.entries[at]
                other, other_length = entry & (MAX_WORDS - 1), (entry >> _ID_BITS) & ((1 << _LENGTH_BITS) - 1)
                if entry >> (_ID_BITS + _LENGTH_BITS) != keys[k] & ((1 << _CHECK_BITS) - 1):
                    continue
                if (k and abs(other_length - length) > reach) or seen[other] == stamp:
                    continue
                if log_priors[other] - _EDIT_PENALTY * nearest <= floor:
                    break
                seen[other] = stamp
                # An edit changes at most two bits of the set of letters.
                least = (count_bits(int64(words.letter_sets[word] ^ vocabulary.letter_sets[other])) + 1) // 2
                least = max(least, abs(other_length - length))
                if k and (least > reach or log_priors[other] - _EDIT_PENALTY * least <= floor):
                    continue
                distance = edit_distance(positions, length, vocabulary.codes[other], other_length)
                if k and distance > reach:
                    continue
                score = log_priors[other] - _EDIT_PENALTY * (distance if k else (distance + 1) / 2)
                if score <= floor:
                    continue
                count = min(count + 1, limit)
                place = count - 1
                while place and scores[place - 1] < score:
                    scores[place], found[word, place] = scores[place - 1], found[word, place - 1]
                    place -= 1
                scores[place], found[word, place] = score, other
                floor = max(floor, score - margin, scores[count - 1] if count == limit else floor)
        while count and scores[count - 1] < floor:
            count -= 1
        for place in range(count, limit):
            found[word, place] = -1
    return found
