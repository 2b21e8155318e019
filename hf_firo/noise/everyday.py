"""Right words that look like typos, so that a model learns to leave them alone: names, coinages and foreign phrases."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import accumulate
from random import Random

from hf_firo.engine.text.characters import fold

# A capital inside a sentence, and a word that may take an affix.
_NAME = re.compile(r"(?<=[\w,] )[^\W\d_a-z][^\W\d_A-Z]{2,}\b")
_STEM = re.compile(r"(?<= )[^\W\d_A-Z]{4,}(?= )")
# Of the lines that can take one.
_NAMED, _COINED, _MIXED = 0.2, 0.02, 0.012
_LOWER_CASED, _HARD_NAMES = 0.6, 0.6
# A shorter affix looks like a stray key.
_MIN_SUFFIX, _AFFIXES = 3, 12


class Everyday:
    """`names` has each name's share of all words, and `near_words` holds those that are one edit from a common word."""

    def __init__(
        self,
        names: Mapping[str, float],
        near_words: Container[str],
        prefixes: Sequence[str],
        suffixes: Sequence[str],
        foreign_phrase: Callable[[Random], str] | None,
    ) -> None:
        lists = list(names), [name for name in names if name in near_words]
        # The root gives rare names their turn.
        self._names = [(some, list(accumulate(names[name] ** 0.5 for name in some))) for some in lists if some]
        self._affixes = [(prefix, "") for prefix in prefixes[:_AFFIXES]]
        self._affixes += [("", suffix) for suffix in suffixes if len(suffix) >= _MIN_SUFFIX][: 2 * _AFFIXES]
        self._foreign_phrase = foreign_phrase

    def rewritten(self, line: str, random: Random) -> str:
        draw = random.random()
        if draw < _NAMED:
            return self._named(line, random) if self._names else line
        if draw > _NAMED + _COINED + _MIXED or not (stems := list(_STEM.finditer(line))):
            return line
        stem = random.choice(stems)
        new = stem[0]
        if draw < _NAMED + _COINED and self._affixes:
            prefix, suffix = random.choice(self._affixes)
            new = prefix + (new.removesuffix("e") if suffix.startswith(tuple("aeiou")) else new) + suffix
        elif self._foreign_phrase:
            new = f"{new}{random.choice(('', ','))} {self._foreign_phrase(random)}"
        return line[: stem.start()] + new + line[stem.end() :]

    def _named(self, line: str, random: Random) -> str:
        """With another name for one of its own, often without the capital."""
        if not (found := list(_NAME.finditer(line))):
            return line
        old, (names, bounds) = random.choice(found), self._names[-(random.random() < _HARD_NAMES)]
        line = line[: old.start()] + random.choices(names, cum_weights=bounds)[0].capitalize() + line[old.end() :]
        return fold(line) if random.random() < _LOWER_CASED else line
