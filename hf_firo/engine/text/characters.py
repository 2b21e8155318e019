"""What each Unicode character is to the word scanner."""

import sys
import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np

# An entry of a character table holds the folded code point in its low bits, and these flags above.
FOLDED = (1 << 21) - 1
LETTER, DIGIT, SPACE, LINE_END, APOSTROPHE, INVISIBLE, CAPITAL, NATIVE, LOOKALIKE = (1 << bit for bit in range(21, 30))

APOSTROPHES = "'’ʼ"
LINE_ENDS = "\n\r\v\f\x85\u2028\u2029"
# Unicode's Default_Ignorable_Code_Point, less the format characters and the tag plane. `unicodedata` lacks it.
_BLANK_MARKS = [
    *(0x34F, 0x17B4, 0x17B5),  # the grapheme joiner and Khmer's inherent vowels
    *(0x115F, 0x1160, 0x3164, 0xFFA0),  # Hangul fillers
    *(0x180B, 0x180C, 0x180D, 0x180F, *range(0xFE00, 0xFE10)),  # variation selectors
    *(0x2065, *range(0xFFF0, 0xFFF9)),  # reserved
]
_FIRST_IDEOGRAPHIC_PLANE, _TAG_PLANE = 0x20000, 0xE0000


@cache
def _folding() -> dict[int, int]:
    lowered = ((point, chr(point).lower()) for point in range(_FIRST_IDEOGRAPHIC_PLANE))
    changed = {point: ord(lower) for point, lower in lowered if len(lower) == 1 and ord(lower) != point}
    return changed | dict.fromkeys(map(ord, APOSTROPHES), ord("'"))


def fold(word: str) -> str:
    """The form under which a word is looked up: lower case, straight apostrophes, the same length."""
    return word.lower() if word.isascii() else word.translate(_folding())


def code_points(text: str) -> np.ndarray:
    """One number per character of `text`, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


@cache
def _unicode_table() -> np.ndarray:
    by_category = {"Cf": INVISIBLE, "Nd": DIGIT, "No": DIGIT, "Zs": SPACE, "Lu": LETTER | CAPITAL}
    by_category |= dict.fromkeys(("Ll", "Lt", "Lm", "Lo", "Mn", "Mc"), LETTER)
    flags = np.zeros(sys.maxunicode + 1, dtype=np.uint32)
    categories = map(unicodedata.category, map(chr, range(_FIRST_IDEOGRAPHIC_PLANE)))
    flags[:_FIRST_IDEOGRAPHIC_PLANE] = [by_category.get(category, 0) for category in categories]
    flags[_FIRST_IDEOGRAPHIC_PLANE:_TAG_PLANE] = LETTER
    flags[_TAG_PLANE : _TAG_PLANE + 0x1000] = flags[_BLANK_MARKS] = INVISIBLE
    flags[ord("\t")] = SPACE
    flags[code_points(LINE_ENDS)] = SPACE | LINE_END
    flags[code_points(APOSTROPHES)] = APOSTROPHE
    folded = np.arange(len(flags), dtype=np.uint32)
    folded[list(_folding())] = list(_folding().values())
    return flags | folded


def character_table(alphabet: str, lookalikes: Iterable[str]) -> np.ndarray:
    """The entry of every code point, for a language written in the lower-case letters `alphabet`."""
    table = _unicode_table().copy()
    table[np.isin(table & FOLDED, code_points(alphabet))] |= NATIVE
    table[code_points("".join(lookalikes))] |= LETTER | LOOKALIKE
    return table
