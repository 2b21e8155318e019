"""Tell the digits of a value, which must stay, from those of leet."""

import numpy as np

from hf_firo._jit import helper
from hf_firo.engine.text.characters import DIGIT, LETTER, SPACE

# How common a word must be for digits that look like a value to be read as it: where they are one digit at the edge
# of a word, as in 7he and 5mg; and where they are mixed with letters or signs, as in s70ry and 5ft10.
_EDGE_LOG_PRIOR, _MIXED_LOG_PRIOR = -7.5, -14.0
_MIN_OTHERS = 2
_AROUND_VALUES = tuple(map(ord, "$€£¥#+<!"))


@helper
def holds_number(points: np.ndarray, characters: np.ndarray, start: int, end: int) -> bool:
    """Whether digits here look like a value: 100, 3.5, 40oz, 5mg, $5."""
    digits = run = letters = leading = 0
    for i in range(start, end):
        entry = characters[points[i]]
        if entry & DIGIT:
            is_parted = i > start + 1 and not run and characters[points[i - 2]] & DIGIT != 0
            if run > 1 or (is_parted and not characters[points[i - 1]] & (LETTER | SPACE)):
                return True
            digits, run, leading = digits + 1, run + 1, leading + (letters == 0)
        else:
            run, letters = 0, letters + (entry & LETTER != 0)
    return digits > 0 and (not letters or leading > 1 or (leading > 0 and letters < 3 and points[start] != ord("0")))


@helper
def least_leet_prior(points: np.ndarray, characters: np.ndarray, start: int, end: int) -> float:
    """The log prior that a word needs if it is spelt here, letter for letter, with digits that look like a value.

    It is infinite for a number with a unit, a sign or a prefix, such as 100k, $50s or T001, and for 5e3 or 1+1.
    """
    digits = letters = groups = 0
    for i in range(start, end):
        entry = characters[points[i]]
        groups += entry & DIGIT != 0 and (i == start or not characters[points[i - 1]] & DIGIT)
        digits, letters = digits + (entry & DIGIT != 0), letters + (entry & LETTER != 0)
    if not letters or end - start - digits < _MIN_OTHERS:
        return np.inf
    first, last = start + (points[start] in _AROUND_VALUES), end - 1 - (points[end - 1] in _AROUND_VALUES)
    is_at_edge = (characters[points[first]] | characters[points[last]]) & DIGIT != 0
    if groups > 1 or not is_at_edge or digits + letters <= last - first:
        return _MIXED_LOG_PRIOR
    return _EDGE_LOG_PRIOR if digits == 1 and (first, last) == (start, end - 1) else np.inf
