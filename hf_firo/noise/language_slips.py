"""The slips of one language: accents, neighbouring keys, and letters that sound alike."""

import unicodedata
from collections.abc import Mapping, Sequence
from random import Random

from hf_firo.noise.edits import random_edit


def unaccented(alphabet: str) -> dict[str, str]:
    """The plain letter of each accented one. The Cyrillic й and ё count as letters of their own."""
    plain = {letter: unicodedata.normalize("NFD", letter)[0] for letter in alphabet}
    return {
        letter: base
        for letter, base in plain.items()
        if base != letter and base in alphabet and unicodedata.name(letter).startswith(("LATIN", "GREEK"))
    }


def usual_slips(word: str, confusions: Sequence[Sequence[str]]) -> list[str]:
    """With a letter doubled or single, two swapped, or a confusion. A change at either end often makes another word."""
    made = []
    for at in range(1, len(word) - 1):
        before, rest = word[:at], word[at:]
        made.append(before + rest[1:] if rest[0] == rest[1] else before + rest[0] + rest)
        if len(rest) > 3:
            made.append(before + rest[1] + rest[0] + rest[2:])
        swaps = (swap for pair in confusions for swap in (pair, pair[::-1]) if rest.startswith(swap[0]))
        made += [before + written + rest[len(meant) :] for meant, written in swaps if len(rest) - len(meant) > 1]
    return [wrong for wrong in dict.fromkeys(made) if wrong != word]


class LanguageSlips:
    """Makes up misspellings, for a language that has no list of real ones."""

    def __init__(self, alphabet: str, keys: Mapping[str, str], confusions: Sequence[Sequence[str]]) -> None:
        plain = unaccented(alphabet)
        accents = [(a, b) for a in alphabet for b in alphabet if a != b and plain.get(a, a) == plain.get(b, b)]
        self._alphabet, self._keys = alphabet, keys
        self._swaps = [*accents, *((a, b) for pair in confusions for a, b in (pair, pair[::-1]))]

    def misspell(self, word: str, random: Random) -> str:
        """By chance it may change nothing."""
        draw, place = random.random(), random.randrange(len(word))
        letter, before, after = word[place], word[:place], word[place + 1 :]
        if draw < 0.25:
            fitting = [(at, a, b) for a, b in self._swaps for at in range(len(word)) if word.startswith(a, at)]
            if fitting:
                at, meant, written = random.choice(fitting)
                return word[:at] + written + word[at + len(meant) :]
        elif draw < 0.5 and (near := [key for key in self._keys.get(letter, "") if key in self._alphabet]):
            key = random.choice(near)
            return before + random.choice((key, key, key + letter, letter + key)) + after
        elif draw < 0.6:
            doubles = [at for at in range(1, len(word)) if word[at] == word[at - 1]]
            return word[: doubles[0]] + word[doubles[0] + 1 :] if doubles else before + 2 * letter + after
        return random_edit(word, self._alphabet, random, random.choice(("delete", "swap", None)))
