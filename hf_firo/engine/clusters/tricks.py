"""Disguises that use letters alone: shuffles, lost vowels and endings, and the next key."""

from collections.abc import Mapping
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.edit_costs import NO_RULE, STEPS_PER_NAT
from hf_firo.engine.clusters.members import NO_ENDING, NO_VOWELS, NONE, SHUFFLE
from hf_firo.engine.clusters.spelling import APOSTROPHE_CODE, Spellings, encode
from hf_firo.engine.clusters.vocabulary import Vocabulary
from hf_firo.engine.text.hashing import SEED, extend, scramble

# In nats: of choosing one kind of disguise among about ten, and of losing one more letter than it must.
_KIND_COST, _FURTHER_COST = 2.3, 2.0
_MAX_LOST_ENDING, _KEYS_AROUND = 3, 5
_ANAGRAMS, _SKELETONS = 6, 14


class Letters(NamedTuple):
    """By letter code."""

    is_vowel: np.ndarray
    are_neighbours: np.ndarray  # on the keyboard

    @classmethod
    def of(cls, vowels: str, neighbours: Mapping[str, str], letter_codes: np.ndarray) -> "Letters":
        letters = cls(np.zeros(256, dtype=np.bool_), np.zeros((256, 256), dtype=np.bool_))
        letters.is_vowel[encode(vowels, letter_codes)] = True
        for key, keys in neighbours.items():
            letters.are_neighbours[encode(key, letter_codes)[0], encode(keys, letter_codes)] = True
        return letters


@helper
def _anagram_key(codes: np.ndarray, length: int) -> np.uint64:
    key = SEED
    for i in range(1, length + 1):
        key += scramble(np.uint64(codes[i]))
    return key


@kernel
def _keys(spellings: Spellings, is_vowel: np.ndarray) -> np.ndarray:
    """[2, words]: a key that anagrams share, and one that words with the same consonants do."""
    keys = np.empty((2, len(spellings.lengths)), dtype=np.uint64)
    for word in range(len(spellings.lengths)):
        codes, length, skeleton = spellings.codes[word], int64(spellings.lengths[word]), SEED
        for i in range(1, length + 1):
            if not is_vowel[codes[i]] and codes[i] != APOSTROPHE_CODE:
                skeleton = extend(skeleton, codes[i])
        keys[0, word], keys[1, word] = _anagram_key(codes, length), skeleton
    return keys


class TrickIndex:
    """Finds the commonest words with the same letters, or the same consonants."""

    def __init__(self, vocabulary: Vocabulary, ids: np.ndarray, log_priors: np.ndarray, letters: Letters) -> None:
        def build() -> tuple[np.ndarray, np.ndarray]:
            commonest = ids[np.argsort(-log_priors[ids], kind="stable")].astype(np.int32)
            keys = _keys(vocabulary.spellings, letters.is_vowel).take(commonest, axis=1)
            order = np.argsort(keys, axis=1, kind="stable")
            return np.take_along_axis(keys, order, axis=1), commonest[order]

        self._letters, self._tables = letters, list(zip(*vocabulary.derived("tricks", build), strict=True))

    def near(self, spellings: Spellings) -> np.ndarray:
        """A row of ids for each word, with NONE among them."""
        found, wanted = [], _keys(spellings, self._letters.is_vowel)
        for (keys, ids), own_keys, limit in zip(self._tables, wanted, (_ANAGRAMS, _SKELETONS), strict=True):
            places = np.minimum(keys.searchsorted(own_keys)[:, None] + np.arange(limit), len(keys) - 1)
            found.append(np.where(keys[places] == own_keys[:, None], ids[places], np.int32(NONE)))
        return np.concatenate(found, axis=1)


@helper
def hits_next_key(letters: Letters, meant: np.ndarray, written: np.ndarray, length: int) -> bool:
    """Of two words of one length that differ in one letter."""
    i = 1
    while i < length and meant[i] == written[i]:
        i += 1
    return bool(letters.are_neighbours[meant[i], written[i]] and meant[i + 1] == written[i + 1])


@helper
def trick_cost(
    letters: Letters, meant: np.ndarray, meant_length: int, written: np.ndarray, length: int, next_key: bool
) -> tuple[int, int]:
    """The cost, in steps, of the likeliest trick that makes `written` of `meant`, and the bits of all that do.

    It is the kind's cost plus the log of the number of ways: n! for a shuffle of n letters, 5n for the next key.
    """
    nats, tricks = np.inf, 0
    if next_key:
        nats = _KIND_COST + log(_KEYS_AROUND * length)
    elif length == meant_length and _anagram_key(meant, length) == _anagram_key(written, length):
        is_inner = length > 3 and meant[1] == written[1] and meant[length] == written[length]
        nats, tricks = _KIND_COST + lgamma(length + 1.0 - 2 * is_inner), SHUFFLE
    elif length < meant_length:
        at, shared, kept_vowels, only_vowels = 1, 0, 0, True
        for i in range(1, meant_length + 1):
            if at <= length and meant[i] == written[at]:
                shared, kept_vowels, at = shared + (at == i), kept_vowels + letters.is_vowel[meant[i]], at + 1
            elif not letters.is_vowel[meant[i]] and meant[i] != APOSTROPHE_CODE:
                only_vowels = False
        if only_vowels and at > length and meant_length > 2:
            nats, tricks = _KIND_COST + _FURTHER_COST * min(kept_vowels, 2), NO_VOWELS
        lost = meant_length - length
        if shared == length and lost <= min(_MAX_LOST_ENDING, meant_length // 3):
            nats, tricks = min(nats, _KIND_COST + _FURTHER_COST * (lost - 1)), tricks | NO_ENDING
    return int64(min(nats * STEPS_PER_NAT, NO_RULE)), int64(tricks)
