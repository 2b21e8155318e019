"""Rewrite clean lines in the styles that users' text comes in."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from random import Random

# Taking no more than this of a line also gives short lines, mostly dialogue, more weight than their word count.
EXCERPT_WORDS = 45
_EXCERPT_LENGTH = 6 * EXCERPT_WORDS
_SENTENCE_START = re.compile(r"[.!?][\"”’]? +")
_PUNCTUATION = re.compile(r"[.,;:!?\"“”](?!\w)|(?<!\w)[\"“]")
_FOREIGN_SHARE = 0.025
_MID_SENTENCE_SHARE = 0.12


def _excerpt(line: str, random: Random) -> str:
    """Mostly whole sentences; sometimes cut anywhere, as hard-wrapped text is."""
    if len(line) <= _EXCERPT_LENGTH:
        return line
    if random.random() < _MID_SENTENCE_SHARE:
        words = line.split(" ")
        start = random.randrange(len(words))
        return " ".join(words[start : start + random.randint(6, 16)])
    starts = [0, *(match.end() for match in _SENTENCE_START.finditer(line))]
    start = random.choice(starts[:-1] or starts)
    return line[start : next((end for end in starts if end > start + 0.7 * _EXCERPT_LENGTH), len(line))]


def _restyled(line: str, random: Random) -> str:
    draw = random.random()
    if draw < 0.02:
        return line.upper()
    if draw < 0.03:
        return " ".join(word[:1].upper() + word[1:] for word in line.split(" "))
    if draw < 0.06:
        return " ".join(
            random.choices([word, word.capitalize(), word.upper()], [16, 3, 1])[0] for word in line.split(" ")
        )
    if draw < 0.11:
        return line.lower()
    if draw < 0.17:
        return _PUNCTUATION.sub("", line.lower())
    return _PUNCTUATION.sub("", line) if draw < 0.22 else line


class LineSampler:
    """Draws restyled lines, and now and then a made-up sentence of another language, which is to be left alone."""

    def __init__(self, foreign: Sequence[Mapping[str, float]]) -> None:
        self._languages = [(list(shares), list(accumulate(shares.values()))) for shares in foreign if shares]

    def sample(self, lines: Sequence[str], words: int, random: Random) -> tuple[list[str], list[str]]:
        """Lines of about `words` words in all, and foreign lines to go with them."""
        chosen, foreign = [], []
        while words > 0:
            chosen.append(_restyled(_excerpt(random.choice(lines), random), random))
            words -= chosen[-1].count(" ") + 1
            if self._languages and random.random() < _FOREIGN_SHARE:
                foreign.append(self._foreign_line(random))
        return chosen, foreign

    def _foreign_line(self, random: Random) -> str:
        words, bounds = random.choice(self._languages)
        drawn = random.choices(words, cum_weights=bounds, k=random.randint(3, 18))
        dressed = ((word.title() if random.random() < 0.1 else word) + "," * (random.random() < 0.08) for word in drawn)
        line = " ".join(dressed).rstrip(",")
        return line if random.random() < 0.3 else line[0].upper() + line[1:] + random.choice("...?!")
