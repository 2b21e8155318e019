"""The rules by which a model reads disguises and scans: (written, meant, cost in nats)."""

import math
import string
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from hf_firo.engine.spans.rules import ANY_LETTER, MAX_MEANT, MAX_WRITTEN
from hf_firo.engine.text.characters import fold
from hf_firo.engine.text.fragments import HYPHENS
from hf_firo.noise.letter_forms import letter_readings

Rule = tuple[str, str, float]

_SEPARATORS = string.punctuation + "·•‧∙⋅–—…¦¬÷´¨°§"
_MARKS = (range(0x300, 0x370), range(0x483, 0x48A), range(0x1AB0, 0x1B00), range(0x1DC0, 0x1E00), range(0x20D0, 0x20E3))
# Numerals, mathematical signs and units. Within a word, they can only stand for a letter.
_OTHER_SIGNS = (range(0x2150, 0x2190), range(0x2200, 0x2300), range(0x2A00, 0x2B00), range(0x3300, 0x3400))
# Two of these make the emoji of a flag.
_REGIONAL_INDICATORS = range(0x1F1E6, 0x1F200)

# The share of a poor scan's words that are wrong. Dividing by it gives a shape's chance in a word that is.
_WRONG_WORDS, _LEAST_SHAPE_COST = 0.06, 1.5
_LIGATURES = ("ff", "fi", "fl", "ffi", "ffl")
# Fonts join these too, though Unicode has no characters for them.
_FONT_LIGATURES = ("ft", "ti", "tt", "tti")
# A PDF without a table for its ligatures gives a replacement character, a null, or an accent from the same slots.
_UNMAPPED, _ACCENTS = "\ufffd\0", "".join(map(chr, range(0x2C6, 0x2DE)))


def disguise_rules(alphabet: str, keys: Mapping[str, str], rebuses: Sequence[Sequence[str]]) -> Iterator[Rule]:
    """`keys` holds the neighbours of each key, and `rebuses` signs with the letters that their names sound like."""
    for letter in alphabet:
        yield from ((key, letter, 4.0) for key in set(keys.get(letter, "")) if key.isdigit() or key in ";[")
    yield from ((sign, letters, 3.0) for sign, letters in rebuses)
    for character, readings in letter_readings(alphabet).items():
        if ord(character) not in _REGIONAL_INDICATORS:
            yield from ((character, letters, cost) for letters, cost in readings.items())
    yield from ((sign, "", 3.0) for sign in _SEPARATORS)
    yield from ((chr(point), "", 1.0) for point in chain(*_MARKS))
    yield from ((chr(point), ANY_LETTER, 6.0) for point in chain(*_OTHER_SIGNS))
    controls = map(chr, chain(range(0x20), range(0x7F, 0xA0)))
    yield from ((control, "", 0.5) for control in controls if not control.isspace())
    yield from ((" ", "", 1.5), ("*", ANY_LETTER, 1.5))


def scan_rules(alphabet: str, shapes: Sequence[tuple[str, str, float]]) -> Iterator[Rule]:
    """`shapes` holds (meant, written, rate)."""
    costs: dict[tuple[str, str], float] = {}
    for meant, written, rate in shapes:
        rule = written, fold(meant)
        if fold(written) != rule[1] and 0 < len(meant) <= MAX_MEANT and len(written) <= MAX_WRITTEN:
            costs[rule] = min(max(math.log(_WRONG_WORDS / rate), _LEAST_SHAPE_COST), costs.get(rule, math.inf))
    for character in map(chr, range(0xFB00, 0xFB05)):
        letters = unicodedata.normalize("NFKC", character)
        costs |= dict.fromkeys(
            ((name, letters) for name in (character, f"/uni{ord(character):04X}", "/" + "_".join(letters))), 0.5
        )
    for letters in (*_LIGATURES, *_FONT_LIGATURES):
        rarity = 2.0 * (letters in _FONT_LIGATURES)
        costs |= {(sign, letters): 1.5 + rarity for sign in _UNMAPPED} | {(" ", letters): 3.5 + rarity}
    costs |= {(sign, letters): 2.5 for sign in _ACCENTS for letters in _LIGATURES}
    costs |= {("", letters): 5.0 for letters in _LIGATURES}
    yield from ((written, meant, cost) for (written, meant), cost in costs.items() if not meant.strip(alphabet + "'"))
    yield from ((hyphen, "", 2.0) for hyphen in HYPHENS)
    yield from ((sign, "", 6.0) for sign in string.punctuation if sign not in HYPHENS)
    yield from ((" ", "", 2.5), (" ", ANY_LETTER, 4.5))
