"""How people slip a word past a filter: one small change to the one word that would be caught."""

import re
import string
from collections.abc import Callable
from random import Random

_DOUBLE = re.compile(r"(.)\1")
_RECASED_SHARE = 0.3


def _doubled(word: str, vowels: str, random: Random) -> str:
    place = random.choice((len(word) - 1, random.randrange(len(word))))
    return word[:place] + word[place] * random.choice((1, 1, 1, 2, 4)) + word[place:]


def _undoubled(word: str, vowels: str, random: Random) -> str:
    return _DOUBLE.sub(r"\1", word, count=1)


def _without_a_vowel(word: str, vowels: str, random: Random) -> str:
    place = random.choice([place for place, letter in enumerate(word) if place and letter in vowels] or [len(word)])
    return word[:place] + word[place + 1 :]


def _with_a_digit(word: str, vowels: str, random: Random) -> str:
    return word[:-1] + random.choice(string.digits)


_WAYS: dict[Callable[[str, str, Random], str], int] = {
    _doubled: 5,
    _undoubled: 2,
    _without_a_vowel: 2,
    _with_a_digit: 1,
}


def evaded(word: str, vowels: str, random: Random) -> str:
    """It may come out as it was."""
    [way] = random.choices(list(_WAYS), list(_WAYS.values()))
    wrong = way(word, vowels, random)
    if wrong == word or random.random() > _RECASED_SHARE:
        return wrong
    mixed = "".join(random.choice((letter, letter.upper())) for letter in wrong)
    return random.choice((wrong.upper(), wrong.capitalize(), mixed))
