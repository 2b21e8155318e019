"""The letters that other characters can pass for, from Unicode's data.

A reading's cost is in nats: 1 where the character is that letter in another dress, up to 4 where it takes good will.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, product

from anyascii import anyascii
from confusable_homoglyphs import categories, confusables

from hf_firo.engine.text.characters import APOSTROPHES

Readings = dict[str, float]

MAX_READING, MAX_COST = 3, 4.0
_CERTAIN, _CLOSE, _LIKELY, _LOOSE = 1.0, 1.5, 2.0, 3.5
# What each step from a character to one that it resembles adds.
_STEP = 0.5
# Scripts whose letters stand apart, as ours do. A stroke of Arabic or Chinese may look like an l, but is not read so.
_SCRIPTS = {"LATIN", "GREEK", "CYRILLIC", "COPTIC", "ARMENIAN", "CHEROKEE", "LISU", "CANADIAN_ABORIGINAL"}
_SHARED_SCRIPTS = {"COMMON", "INHERITED"}
_POINTS = (range(0x21, 0x3000), range(0xA4D0, 0xAC00), range(0xFB00, 0xFB07), range(0xFF01, 0xFF5F))
_ASTRAL_POINTS = (range(0x10780, 0x107C0), range(0x1D400, 0x1E090), range(0x1F100, 0x1F200), range(0xE0041, 0xE007B))
_LETTERLIKE_SYMBOLS = range(0x2100, 0x2150)
_LATIN_NAME = re.compile(r"\b(?:LATIN|MODIFIER|REGIONAL INDICATOR SYMBOL) .*?\b([A-Z])\b(?!-)")
_RESHAPED = re.compile(r"TURNED|REVERSED|INVERTED|SIDEWAYS|OPEN|SHARP")
_ENCLOSING = "().〔〕"

# Model-written: by cost, a character and what it is taken for. Shapes that Unicode's confusables leave out ...
_SHAPES = {
    _CLOSE: "βb εe ηn κk τt χx ωw μu єe Єe кk мm пn шw ьb яr Яr ӏl ɛe Ɛe əe Əe ſf ıi ɩi ʊu ŋn Ŋn ßb ƨs Ƨs",
    2.5: "πn δd ςc θo Θo Λa Δa Σe Ξe Ωo Πn λa иn иu Иn йn Пn Шw щw Щw цu Цu чy Чy Чu бb Бb ъb Ъb дa Дa дd лn Лa жx Жx "
    "эe Эe зe Зe þp þb Þp ðo ðd ʃs ʃf ʒz ɣy ʌa Ʌa ɔc Ɔc ɥh ɥu ɐe ǃi ɷw ɸo ʘo ɤy",
    _LOOSE: "φo Φo фo Фo ψw ψy Ψw Ψy ξe ζz ζc Γr Гr юo Юo ыb Ыb ϟs",
}
# ... and the digits and signs of leet.
_LEET = {
    _CERTAIN: "0o 3e 4a 5s 7t @a $s",
    _CLOSE: "1i !i |l €e",
    _LIKELY: "1l |i 8b 9g +t ¢c ¡i ©c ®r ¥y §s ×x †t",
    3.0: "6g 6b 2z !l (c <c #h £l £e ∂d ∑e √v ∩n ∆a ∀a ∃e ₳a ₿b ฿b ₵c ₣f ₲g ₭k ₥m ₦n ₱p ₮t ₩w ₴s",
    MAX_COST: "9q 9p 7l 2r @o [c {c ^a &e °o ¶p",
}


def _table(rows: dict[float, str]) -> dict[str, Readings]:
    table: dict[str, Readings] = {}
    for cost, pairs in rows.items():
        for character, letter in map(tuple, pairs.split()):
            table.setdefault(character, {})[letter] = cost
    return table


def _cheapest(options: Iterable[tuple[str, float]]) -> Readings:
    found: Readings = {}
    for reading, cost in options:
        if 0 < len(reading) <= MAX_READING:
            found[reading] = min(cost, found.get(reading, MAX_COST))
    return found


def _dearer(readings: Readings, extra: float) -> Iterator[tuple[str, float]]:
    return ((reading, max(cost, _CERTAIN) + extra) for reading, cost in readings.items())


def _without_marks(text: str) -> str:
    return "".join(part for part in text if unicodedata.category(part) not in ("Mn", "Me", "Cf"))


def _decomposed(character: str) -> str:
    """One step only, so that a letter of the alphabet that has an accent itself is met on the way."""
    points = (field for field in unicodedata.decomposition(character).split() if not field.startswith("<"))
    return _without_marks("".join(chr(int(point, 16)) for point in points)).strip(_ENCLOSING)


def _named_base(character: str) -> str:
    """The letter that the name builds on: CYRILLIC SMALL LETTER KA, for the same WITH DESCENDER."""
    name = unicodedata.name(character, "")
    base = name.partition(" WITH ")[0].replace("COMBINING CYRILLIC", "CYRILLIC SMALL").removeprefix("COMBINING ")
    with suppress(KeyError):
        if base != name and "LETTER" in base:
            return unicodedata.lookup(base)
    return ""


def _twins(text: str) -> list[str]:
    return [entry["c"].strip("\u200e") for entry in confusables.confusables_data.get(text, ())]


class _Reader:
    def __init__(self, alphabet: str) -> None:
        self._alphabet, self._shapes = set(alphabet), _table(_SHAPES)
        self._scripts = _SCRIPTS | _SHARED_SCRIPTS | set(map(categories.alias, alphabet))

    def is_native(self, text: str) -> bool:
        return self._alphabet.issuperset(text.lower())

    def read(self, character: str) -> Readings:
        if self.is_native(character):
            return {character.lower(): 0.0}
        if (script := categories.alias(character)) not in self._scripts or character in APOSTROPHES:
            return {}
        parts = _decomposed(character)
        if parts.isalpha() and (whole := self._read_parts(parts)):
            return _cheapest(chain(whole.items(), self._by_own_shape(character)))
        found = _cheapest(chain(self._by_own_shape(character), self._by_twins(character)))
        if base := _named_base(character):
            found = _cheapest(chain(found.items(), _dearer(self.read(base), _STEP)))
        if script == "LATIN" or ord(character) in _LETTERLIKE_SYMBOLS:
            found = _cheapest(chain(found.items(), self._by_romanisation(character)))
        elif not found and character.islower() and len(capital := character.upper()) == 1 and capital != character:
            # In the other scripts, many small letters are their capitals, shrunk.
            return _cheapest(_dearer(self.read(capital), 2 * _STEP))
        return found

    def _read_parts(self, parts: str) -> Readings:
        choices = product(*(self.read(part).items() for part in parts))
        return _cheapest(
            ("".join(letters for letters, _ in choice), max(_CERTAIN, sum(cost for _, cost in choice)))
            for choice in choices
        )

    def _by_own_shape(self, character: str) -> Iterator[tuple[str, float]]:
        name = unicodedata.name(character, "").partition(" WITH ")[0]
        if (match := _LATIN_NAME.search(name)) and self.is_native(match[1]):
            yield match[1].lower(), _LIKELY if _RESHAPED.search(name) else _CERTAIN
        yield from (option for option in self._shapes.get(character, {}).items() if self.is_native(option[0]))

    def _by_twins(self, character: str) -> Iterator[tuple[str, float]]:
        """Unicode ties each confusable to one prototype, so two that look the same may be two steps apart."""
        for twin in _twins(character):
            bare = _without_marks(twin)
            if self.is_native(bare):
                yield bare.lower(), _CERTAIN if character.isalpha() and bare == twin else _LIKELY
            elif len(bare) == 1:
                yield from _dearer(dict(self._by_own_shape(bare)), 2 * _STEP)
            yield from ((other.lower(), _CLOSE) for other in _twins(twin) if len(other) == 1 and self.is_native(other))

    def _by_romanisation(self, character: str) -> Iterator[tuple[str, float]]:
        letters, name = anyascii(character).lower(), unicodedata.name(character, "").lower().split()
        if self.is_native(letters) and "click" not in name:
            yield letters, _LIKELY if len(letters) == 1 or letters in name else _LOOSE
            # A ligature such as æ is also written for either of its letters.
            yield from ((letter, _LOOSE) for letter in (letters if letters in name else letters[:1]))


def leet_readings(alphabet: str) -> dict[str, Readings]:
    """The part of `letter_readings` that is digits and signs by convention."""
    options = (
        (sign, {letter: cost for letter, cost in readings.items() if letter in alphabet})
        for sign, readings in _table(_LEET).items()
    )
    return {sign: readings for sign, readings in options if readings and sign not in alphabet}


def letter_readings(alphabet: str) -> dict[str, Readings]:
    """For each character that can pass for up to three of the lower-case letters `alphabet`: those, with a cost.

    Keys are as written, in either case. The alphabet's own letters and their capitals are not among them.
    """
    reader, leet = _Reader(alphabet), leet_readings(alphabet)
    found = {}
    for character in map(chr, chain(*_POINTS, *_ASTRAL_POINTS)):
        if unicodedata.category(character) == "Cn" or reader.is_native(character):
            continue
        # A wide or bold digit is read as the plain one is.
        is_styled = unicodedata.decomposition(character).startswith(("<wide>", "<font>"))
        plain = unicodedata.normalize("NFKC", character) if is_styled else character
        readings = _cheapest(_dearer(leet[plain], _STEP * is_styled)) if plain in leet else reader.read(character)
        if readings:
            found[character] = dict(sorted(readings.items(), key=lambda option: option[::-1]))
    return found
