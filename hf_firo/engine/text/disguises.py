"""See through look-alike characters, invisible characters, stretched letters and digits that stand for letters."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from hf_firo.engine.text.characters import APOSTROPHE, DIGIT, INVISIBLE, NATIVE

STRETCH = re.compile(r"(.)\1\1+")
# Fewer stretched letters are left to the search, and may be a numeral, such as xxxviii.
_MIN_STRETCHES, _MAX_STRETCHES, _MAX_DOUBLED = 3, 16, 2
_DIGIT_READINGS = [str.maketrans("01345789", f"o{one}eastbg") for one in "il"]
# Digits at a word's edge are a number, a unit or a version, unless the word has digits inside as well.
_INNER_DIGITS = re.compile(r"[^\W\d][0-9]{1,2}[^\W\d]")
_MIN_LENGTH_WITH_DIGITS = 4
# A count of left-out letters, as in l10n.
_NUMERONYM = re.compile(r"\D1\d\D")
# Greek letters next to one or two Latin ones are notation, such as the unit μs.
_MIN_LENGTH_WITH_GREEK = 4


def unmask(word: str, characters: np.ndarray, lookalikes: Mapping[str, str]) -> str | None:
    """`word` in the alphabet and digits alone; None if it has a letter of its own that the alphabet lacks."""
    if word.isascii():
        return word
    plain, anchored = "", False
    for character in word:
        entry = int(characters[ord(character)])
        if entry & (NATIVE | APOSTROPHE | DIGIT):
            plain += character
            anchored |= bool(entry & NATIVE)
        elif character in lookalikes:
            if len(word) < _MIN_LENGTH_WITH_GREEK and unicodedata.name(character, "").startswith("GREEK"):
                return None
            plain += lookalikes[character]
            # A word of Cyrillic look-alikes alone is Cyrillic. One of full-width or bold letters is still ours.
            anchored |= unicodedata.normalize("NFKC", character) == lookalikes[character]
        elif not entry & INVISIBLE:
            return None
    return plain if anchored and len(plain) > 1 else None


def digit_readings(word: str) -> list[str]:
    """What `word` may say if its digits stand for letters."""
    digits = sum(map(str.isdigit, word))
    if len(word) < _MIN_LENGTH_WITH_DIGITS or 2 * digits > len(word) or not _INNER_DIGITS.search(word):
        return []
    if _NUMERONYM.fullmatch(word):
        return []
    return [word.translate(reading) for reading in _DIGIT_READINGS]


def unstretched(word: str) -> Iterator[str]:
    """What a word may say that is stretched in many places: each such letter once, but for up to two of them."""
    letters = STRETCH.split(word)
    stretches = range(1, len(letters), 2)
    if _MIN_STRETCHES <= len(stretches) <= _MAX_STRETCHES:
        for count in range(_MAX_DOUBLED + 1):
            for doubled in combinations(stretches, count):
                yield "".join(part * (1 + (place in doubled)) for place, part in enumerate(letters))
