"""Disguises that a person can still read: those of Zéroe (Eger and Benz, 2020), and others that spammers use."""

import re
import string
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from random import Random

from hf_firo.engine.text.characters import APOSTROPHES, fold
from hf_firo.noise.edits import random_edit
from hf_firo.noise.keyboards import QWERTY, key_neighbours
from hf_firo.noise.letter_forms import leet_readings
from hf_firo.noise.lines import Change, Span, noisy_lines, run_end
from hf_firo.noise.look_alikes import Glyphs, LetterReadings, LookAlikes, some

# How often `changes` draws each kind. Within a word they apply in this order: spelling, then glyphs, then separators.
_WEIGHTS = {
    "phonetic": 1.5,
    "lost_vowels": 1.0,
    "lost_ending": 1.0,
    "keyboard": 1.0,
    "inner_shuffle": 0.8,
    "shuffle": 1.0,
    "stretch": 0.3,
    "leet": 0.8,
    "stars": 0.4,
    "look_alikes": 1.2,
    "intruders": 1.2,
    "spaces": 0.6,
    "invisible": 0.3,
    "lost_spaces": 1.0,
}
# `changes` mixes kinds by itself. It draws no "hidden": there the sign must stay when the typo is repaired.
KINDS = (*_WEIGHTS, "hidden", "mixed")
_BOUNDS = list(accumulate(_WEIGHTS.values()))
_ONE_KIND_SHARE, _TWO_KINDS_SHARE = 0.62, 0.2

_INTRUDERS = string.punctuation + "...--__**"
_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\ufeff\u00ad"
_OTHER_INVISIBLE = (
    "\u034f\u180e\u200e\u200f\u202a\u202c\u202d\u202e\u2061\u2062\u2063\u2064\u2066\u2069\ufe00\ufe0e\ufe0f\u3164",
    "".join(map(chr, range(0xE0020, 0xE0080))),
    # Control characters, but for those that part words or lines.
    "".join(character for character in map(chr, [*range(0x20), *range(0x7F, 0xA0)]) if not character.isspace()),
)
_HIDING_PLACES = ("#{}", "/{}", "{}/", "_{}", "{}_", "_{}_", ".{}", "`{}`")
_UNSPELLABLE = re.compile(r"^(.)\1|(.)\2\2")
_APOSTROPHE = re.compile(f"[{APOSTROPHES}]")


def _stem(word: str) -> tuple[str, str]:
    """The word up to its first apostrophe, and the rest."""
    stem = _APOSTROPHE.split(word, 1)[0]
    return stem, word[len(stem) :]


def _in_gaps(word: str, gaps: Iterable[int], filler: Callable[[], str]) -> str:
    letters = [*word, ""]
    for gap in gaps:
        letters[gap] = filler() + letters[gap]
    return "".join(letters)


def _shuffled(letters: str, random: Random) -> str:
    shuffled = list(letters)
    while len(set(letters)) > 1 and "".join(shuffled) == letters:
        random.shuffle(shuffled)
    return "".join(shuffled)


def _shuffle(word: str, random: Random) -> str:
    stem, rest = _stem(word)
    return _shuffled(stem, random) + rest


def _inner_shuffle(word: str, random: Random) -> str:
    stem, rest = _stem(word)
    return stem[0] + _shuffled(stem[1:-1], random) + stem[-1] + rest if len(stem) > 3 else word


def _lost_ending(word: str, random: Random) -> str:
    stem, rest = _stem(word)
    lost = min(random.choices((1, 2, 3), (86, 10, 4))[0], len(stem) // 3)
    return stem[: len(stem) - lost] + rest


def _stretch(word: str, random: Random) -> str:
    places = [place for place, letter in enumerate(word) if letter.isalpha()]
    letters = list(word)
    for place in some(places, random.choice((0.0, 0.0, 0.3)), random):
        repeated = word[place] if word.isupper() else word[place].lower()
        letters[place] += repeated * random.choice((1, 2, 2, 3, 3, 4, 6, 9))
    return "".join(letters)


def _intruders(word: str, random: Random) -> str:
    gaps = some(list(range(1, len(word))), random.choice((0.0, 0.2, 0.4, 0.6, 0.8, 1.0)), random)
    style = random.random()
    if style < 0.1:
        return _in_gaps(word, gaps, lambda: random.choice(_INTRUDERS))
    sign = random.choice(_INTRUDERS) * (2 if style < 0.13 else 1)
    return _in_gaps(word, gaps, lambda: sign)


def _spaces(word: str, random: Random) -> str:
    gaps = range(1, len(word))
    count = min(random.choice((1, 1, 2, len(word), len(word), len(word))), len(gaps))
    return _in_gaps(word, random.sample(gaps, count), lambda: " ")


def _invisible(word: str, random: Random) -> str:
    family = _ZERO_WIDTH if random.random() < 0.5 else random.choice(_OTHER_INVISIBLE)
    family = random.choice(family) if random.random() < 0.7 else family
    gaps = list(range(1, len(word)) if random.random() < 0.85 else range(len(word) + 1))
    return _in_gaps(word, some(gaps, random.choice((0.0, 0.0, 0.4, 1.0)), random), lambda: random.choice(family))


def _lost_spaces(words: str, random: Random) -> str:
    return words.replace(" ", "")


def _cased_like(letters: str, word: str, place: int) -> str:
    """`letters`, to stand at `place` of `word`."""
    if not word[place].isupper():
        return letters
    return letters.upper() if len(word) > 1 and word.isupper() else letters.capitalize()


class Disguiser:
    """Disguises words of the lower-case letters `alphabet`.

    `readings` is from `letter_readings`. Each group of `sound_spellings` holds spellings of one sound, the commonest
    first. `keyboard` is the rows of keys from the top.
    """

    def __init__(
        self,
        alphabet: str,
        vowels: str,
        readings: LetterReadings,
        sound_spellings: Iterable[Sequence[str]],
        keyboard: Sequence[str] = QWERTY,
    ) -> None:
        self._alphabet, self._vowels = alphabet, frozenset(vowels + vowels.upper())
        self._neighbours = {key: keys for key, keys in key_neighbours(keyboard).items() if key in alphabet and keys}
        self._signs = Glyphs(leet_readings(alphabet), lambda sign: sign.isascii() and sign in readings)
        respellings: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for group in sound_spellings:
            for rank, spelling in enumerate(group, 1):
                for other_rank, other in enumerate(group, 1):
                    if other != spelling:
                        row = respellings[spelling]
                        row[other] = row.get(other, 0) + 1 / (rank * other_rank) ** 1.5
        self._respellings = {key: (list(row), list(accumulate(row.values()))) for key, row in respellings.items()}
        self._graphemes = re.compile("|".join(map(re.escape, sorted(respellings, key=len, reverse=True))) or "(?!)")
        self._by_kind: dict[str, Callable[[str, Random], str]] = {
            "phonetic": self._phonetic,
            "lost_vowels": self._lost_vowels,
            "lost_ending": _lost_ending,
            "keyboard": self._keyboard,
            "inner_shuffle": _inner_shuffle,
            "shuffle": _shuffle,
            "stretch": _stretch,
            "leet": self._leet,
            "stars": self._stars,
            "look_alikes": LookAlikes(alphabet, readings).disguise,
            "intruders": _intruders,
            "spaces": _spaces,
            "invisible": _invisible,
            "lost_spaces": _lost_spaces,
            "hidden": self._hidden,
            "mixed": self._mixed,
        }

    def word(self, word: str, kind: str, random: Random) -> str:
        """`word` in a disguise of this kind, or as it is if the kind has none for it. "lost_spaces" takes a phrase."""
        if kind not in self._by_kind:
            raise ValueError(f"Expected a kind of disguise out of {KINDS}, got {kind!r}.")
        return word and self._by_kind[kind](word, random)

    def changes(self, text: str, words: Sequence[Span], random: Random, rate: float) -> list[Change]:
        """Disguises for about the share `rate` of `words`, which are ascending spans of `text`.

        Each line has its own kinds and its own share, which is at most 70%.
        """
        lines = noisy_lines(text, words, random, rate)
        return [change for line, count in lines for change in sorted(self._in_line(text, line, count, random))]

    def _in_line(self, text: str, words: Sequence[Span], count: int, random: Random) -> Iterator[Change]:
        style = random.random()
        is_mixed = style >= _ONE_KIND_SHARE + _TWO_KINDS_SHARE
        kinds = _drawn_kinds(1 if style < _ONE_KIND_SHARE else 2, random)
        goes_on = 0.25 + count / len(words)
        taken: set[int] = set()
        untried = list(range(len(words)))
        while untried and len(taken) < count:
            first = untried.pop(int(random.random() * len(untried)))
            if first in taken:
                continue
            if is_mixed:
                chosen = _drawn_kinds(random.choice((1, 1, 1, 2, 2, 3)), random)
            else:
                chosen = kinds if random.random() < 0.3 else [random.choice(kinds)]
            size = 1
            if "lost_spaces" in chosen:
                size = 2
                while size < count - len(taken) and random.random() < goes_on:
                    size += 1
            last = run_end(text, words, first, size, taken)
            start, end = words[first][0], words[last - 1][1]
            pieces = [text[slice(*span)] for span in words[first:last]]
            for kind in chosen:
                for place in some(list(range(len(pieces))), 0.4, random) if size > 1 else (0,):
                    pieces[place] = self._by_kind[kind](pieces[place], random)
            if (wrong := "".join(pieces)) != text[start:end]:
                taken.update(range(first, last))
                yield start, end, wrong

    def _phonetic(self, word: str, random: Random) -> str:
        found = list(self._graphemes.finditer(folded := fold(word)))
        # Past a few respellings, nobody hears the word any more.
        left, respelt = random.choice((1, 1, 1, 2, 2, 3)), {}
        while left and found:
            sound = found.pop(random.randrange(len(found)))
            spellings, bounds = self._respellings[sound[0]]
            [spelling] = random.choices(spellings, cum_weights=bounds)
            if not _UNSPELLABLE.search(folded[: sound.start()] + spelling + folded[sound.end() :]):
                respelt[sound.span()], left = _cased_like(spelling, word, sound.start()), left - 1
        for (start, end), spelling in sorted(respelt.items(), reverse=True):
            word = word[:start] + spelling + word[end:]
        return word

    def _lost_vowels(self, word: str, random: Random) -> str:
        vowels = [place for place, letter in enumerate(word) if letter in self._vowels]
        if len(word) < 3 or len(vowels) == len(word):
            return word
        style = random.random()
        if style < 0.15:
            vowels = some(vowels, 0.5, random)
        elif style < 0.3:
            vowels = [place for place in vowels if place]
        return "".join(letter for place, letter in enumerate(word) if place not in vowels)

    def _keyboard(self, word: str, random: Random) -> str:
        letters, folded = list(word), fold(word)
        places = [place for place, letter in enumerate(folded) if letter in self._neighbours]
        for place in some(places, 0.0 if random.random() < 0.85 else 0.25, random):
            letters[place] = _cased_like(random.choice(self._neighbours[folded[place]]), word, place)
        return "".join(letters)

    def _leet(self, word: str, random: Random) -> str:
        # A lone digit is a number.
        return self._signs.swap(word, random.choice((0.0, 0.0, 0.3, 0.5, 0.8)), random) if len(word) > 1 else word

    def _stars(self, word: str, random: Random) -> str:
        if len(word) < 3:
            return word
        style = random.random()
        places = [place for place, letter in enumerate(word) if letter.isalpha() and (style < 0.1 or place)]
        vowels = [place for place in places if word[place] in self._vowels]
        if style > 0.5 and vowels:
            places = some(vowels, random.choice((0.0, 1.0)), random)
        else:
            places = some(places, random.choice((0.0, 0.3)), random)
        hidden = places[: len(word) // 2]
        return "".join("*" if place in hidden else letter for place, letter in enumerate(word))

    def _hidden(self, word: str, random: Random) -> str:
        if len(word) < 3:
            return word
        alphabet = self._alphabet.upper() if word.isupper() else self._alphabet
        while (typo := random_edit(word, alphabet, random)) == word:
            pass
        return random.choice(_HIDING_PLACES).format(typo)

    def _mixed(self, word: str, random: Random) -> str:
        for kind in sorted(random.sample(KINDS[: KINDS.index("lost_spaces")], 2), key=KINDS.index):
            word = self._by_kind[kind](word, random)
        return word


def _drawn_kinds(count: int, random: Random) -> list[str]:
    return [KINDS[kind] for kind in sorted({bisect(_BOUNDS, random.random() * _BOUNDS[-1]) for _ in range(count)})]
