"""Write letters as other characters that look like them."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import accumulate
from random import Random

LetterReadings = Mapping[str, Mapping[str, float]]

_MARKS = [chr(point) for point in range(0x300, 0x34F)]
# Strokes and underlines, which text generators put on every letter.
_LINES = "\u0332\u0333\u0334\u0335\u0336\u0337\u0338\u0305\u0489\u20dd"
# Nobody's table is complete, so some letters are written as characters that have no reading.
_ODD = [chr(point) for start, end in ((0x180, 0x2B0), (0x3D0, 0x530), (0x2200, 0x2300)) for point in range(start, end)]
_ODD_SHARE = 0.02
_OTHER_CASE_WEIGHT = 0.1
_TWIN_SCRIPTS, _MAX_TWIN_COST = ("CYRILLIC", "GREEK", "LATIN"), 1.5
# A font is a family of characters whose names differ in the letter alone, and that covers most of the alphabet.
_LETTER_IN_NAME = re.compile(r"\b[A-Z]\b(?!-)")
_MIN_FONT_SHARE = 0.75
_STYLES = {"any": 0.42, "accents": 0.14, "twins": 0.2, "font": 0.14, "marks": 0.06, "lines": 0.04}


class Glyphs:
    """Draws from the characters that `fits` lets through, the likelier readings more often."""

    def __init__(self, readings: LetterReadings, fits: Callable[[str], bool]) -> None:
        weights: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for glyph in filter(fits, readings):
            # Or the dozens of mathematical alphabets would crowd out the rest.
            rarity = 0.08 if ord(glyph) > 0xFFFF else 1.0
            for letter, cost in readings[glyph].items():
                weight = rarity * math.exp(-cost)
                weights[letter.upper()][glyph] = weight * (_OTHER_CASE_WEIGHT if glyph.islower() else 1)
                weights[letter][glyph] = weight * (_OTHER_CASE_WEIGHT if glyph.isupper() else 1)
        self._options = {letter: (list(row), list(accumulate(row.values()))) for letter, row in weights.items()}

    def swap(self, word: str, share: float, random: Random) -> str:
        """Replace about `share` of the letters that have a glyph, and at least one."""
        letters = list(word)
        for place in some([place for place, letter in enumerate(word) if letter in self._options], share, random):
            glyphs, bounds = self._options[word[place]]
            [letters[place]] = random.choices(glyphs, cum_weights=bounds)
        return "".join(letters)


def some(places: list[int], share: float, random: Random) -> list[int]:
    """About `share` of `places`, and at least one if there is any."""
    chosen = [place for place in places if random.random() < share] if share else []
    return chosen if chosen or not places else [random.choice(places)]


def _fonts(alphabet: str, readings: LetterReadings) -> list[dict[int, str]]:
    families: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for glyph, options in readings.items():
        letter, name = min(options, key=options.__getitem__), unicodedata.name(glyph, "")
        if len(letter) == 1 and glyph.isprintable() and unicodedata.category(glyph) != "Mn":
            families[_LETTER_IN_NAME.sub("_", name, count=1)][letter] = glyph
    fonts = []
    for name in (name for name, family in families.items() if len(family) >= _MIN_FONT_SHARE * len(alphabet)):
        if "CAPITAL" in name and name.replace("CAPITAL", "SMALL") in families:
            continue
        capitals = families[name] | families.get(name.replace("SMALL", "CAPITAL"), {})
        font = {letter.upper(): glyph for letter, glyph in capitals.items()} | families[name]
        fonts.append({ord(letter): glyph for letter, glyph in font.items() if len(letter) == 1})
    return fonts


class LookAlikes:
    def __init__(self, alphabet: str, readings: LetterReadings) -> None:
        def is_visible(glyph: str) -> bool:
            return not glyph.isascii() and glyph.isprintable()

        def has_accent(glyph: str) -> bool:
            return is_visible(glyph) and unicodedata.normalize("NFD", glyph.lower())[0] in alphabet

        def is_twin(glyph: str) -> bool:
            name = unicodedata.name(glyph, "")
            is_plain = not unicodedata.decomposition(glyph) and "WITH" not in name
            return is_plain and name.startswith(_TWIN_SCRIPTS) and min(readings[glyph].values()) <= _MAX_TWIN_COST

        self._glyphs = {
            "any": Glyphs(readings, is_visible),
            "accents": Glyphs(readings, has_accent),
            "twins": Glyphs(readings, is_twin),
        }
        self._fonts = _fonts(alphabet, readings)
        self._styles = [style for style in _STYLES if style != "font" or self._fonts]
        self._bounds = list(accumulate(map(_STYLES.__getitem__, self._styles)))

    def disguise(self, word: str, random: Random) -> str:
        [style] = random.choices(self._styles, cum_weights=self._bounds)
        share = random.choice((0.0, 0.3, 0.5, 0.8, 1.0))
        if style == "font":
            return word.translate(random.choice(self._fonts))
        if style == "lines":
            line = random.choice(_LINES)
            return line.join(word) + line
        letters = [place for place, letter in enumerate(word) if letter.isalpha()]
        if style == "marks":
            marked, depth = some(letters, share, random), random.choice((1, 1, 1, 2, 4))
            return "".join(
                letter + "".join(random.choices(_MARKS, k=random.randint(1, depth))) if place in marked else letter
                for place, letter in enumerate(word)
            )
        wrong = self._glyphs[style].swap(word, share, random)
        if style == "any" and len(letters) > 3 and random.random() < _ODD_SHARE * len(letters):
            place = random.choice(letters)
            return wrong[:place] + random.choice(_ODD) + wrong[place + 1 :]
        return wrong
