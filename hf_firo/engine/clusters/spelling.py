"""Words as rows of small letter codes, which is how compiled code reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, kernel
from hf_firo.engine.text.characters import code_points
from hf_firo.engine.text.hashing import SEED, extend

MAX_LETTERS = 30
WIDTH = MAX_LETTERS + 2
# Code 0 pads. EDGE stands before and after each word, so that rules can name its ends.
EDGE, OTHER, APOSTROPHE_CODE, FIRST_LETTER_CODE = 1, 2, 3, 4
MAX_ALPHABET = 256 - FIRST_LETTER_CODE
START, END = "^", "$"


class Spellings(NamedTuple):
    codes: np.ndarray  # [words, WIDTH]: EDGE, the letters, EDGE, padding
    lengths: np.ndarray
    letter_sets: np.ndarray  # a bit for each letter that occurs
    hashes: np.ndarray


def letter_codes(alphabet: str) -> np.ndarray:
    """The code of every code point up to the alphabet's last; the final entry serves all higher ones."""
    points = code_points(alphabet)
    table = np.full(max(int(points.max()), 127) + 2, OTHER, dtype=np.uint8)
    table[points] = FIRST_LETTER_CODE + np.arange(len(points))
    table[ord("'")] = APOSTROPHE_CODE
    table[[ord(START), ord(END)]] = EDGE
    return table


def encode(letters: str, table: np.ndarray) -> list[int]:
    return [int(table[min(ord(letter), len(table) - 1)]) for letter in letters]


def point_rows(words: Sequence[str]) -> np.ndarray:
    """The code points of words of at most MAX_LETTERS letters, padded with zeros."""
    return np.array(words, dtype=f"U{MAX_LETTERS}").view(np.uint32).reshape(len(words), MAX_LETTERS)


@helper
def count_bits(bits: int) -> int:
    bits = bits - ((bits >> 1) & 0x55555555)
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333)
    return (((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24) & 0xFF


@kernel
def _spell(points: np.ndarray, table: np.ndarray, spellings: Spellings) -> None:
    for word in range(len(points)):
        key, length, letters = SEED, 0, 0
        while length < MAX_LETTERS and points[word, length]:
            code = table[min(points[word, length], len(table) - 1)]
            key = extend(key, points[word, length])
            letters |= 1 << (code & 31)
            length += 1
            spellings.codes[word, length] = code
        spellings.codes[word, 0] = spellings.codes[word, length + 1] = EDGE
        spellings.lengths[word], spellings.letter_sets[word], spellings.hashes[word] = length, letters, key


def spell(words: Sequence[str], table: np.ndarray) -> Spellings:
    """Encode folded words of at most MAX_LETTERS letters."""
    count = len(words)
    spellings = Spellings(
        np.zeros((count, WIDTH), np.uint8),
        np.empty(count, np.int8),
        np.empty(count, np.uint32),
        np.empty(count, np.uint64),
    )
    _spell(point_rows(words), table, spellings)
    return spellings
