"""The number of substitutions, deletions, insertions and swaps between two words (optimal string alignment)."""

import numpy as np

from hf_firo._jit import helper, hot_helper, int64


@helper
def set_pattern(positions: np.ndarray, codes: np.ndarray, length: int) -> None:
    """Fill `positions`, of 256 entries, with a bit for each place at which a letter stands in the word."""
    for code in range(len(positions)):
        positions[code] = 0
    for i in range(length):
        positions[codes[i + 1]] |= 1 << i


@hot_helper
def edit_distance(positions: np.ndarray, length: int, other: np.ndarray, other_length: int) -> int:
    """From the word given to `set_pattern` to `other`, by Hyyrö's bit-parallel algorithm (2003)."""
    plus, minus, diagonal, last_matches = -1, 0, 0, 0
    distance, top = int64(length), 1 << (length - 1)
    for j in range(1, other_length + 1):
        matches = positions[other[j]]
        swaps = ((~diagonal & matches) << 1) & last_matches
        diagonal = (((matches & plus) + plus) ^ plus) | matches | minus | swaps
        row_plus, row_minus = minus | ~(diagonal | plus), diagonal & plus
        distance += (row_plus & top != 0) - (row_minus & top != 0)
        row_plus = (row_plus << 1) | 1
        plus, minus = (row_minus << 1) | ~(diagonal | row_plus), row_plus & diagonal
        last_matches = matches
    return int64(distance)
