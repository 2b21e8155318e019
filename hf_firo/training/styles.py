"""Rewrite clean lines in the styles that users' text comes in."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from random import Random

Rewrite = Callable[[str, Random], str]

# Taking no more than this of a line also gives short lines, mostly dialogue, more weight than their word count.
EXCERPT_WORDS = 45
_EXCERPT_LENGTH = 6 * EXCERPT_WORDS
_SENTENCE_START = re.compile(r"[.!?][\"”’]? +")
_PUNCTUATION = re.compile(r"[.,;:!?\"“”](?!\w)|(?<!\w)[\"“]")
_FOREIGN_SHARE = 0.025
_MID_SENTENCE_SHARE = 0.12
_REAL_QUERY_SHARE = 0.5
_QUERY_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_SHORT_WORD = 3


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


def _made_up_query(line: str, random: Random) -> str:
    """A few words around a name or a long word, in lower case, and often without the short ones."""
    words = _QUERY_WORD.findall(line) or [line]
    places = random.choices(range(len(words)), k=3)
    centre = max(places, key=lambda place: len(words[place]) + 4 * (place > 0 and words[place][0].isupper()))
    chosen = words[max(centre - random.randint(0, 3), 0) : centre + random.randint(1, 4)]
    if random.random() < 0.5:
        chosen = [word for word in chosen if len(word) > _SHORT_WORD or not word.islower()] or chosen
    elif len(chosen) > 1 and len(chosen[-1]) <= _SHORT_WORD:
        chosen.pop()
    if random.random() < 0.15:
        chosen.insert(random.choice((0, len(chosen))), max(random.choices(words, k=3), key=len))
    return " ".join(chosen).lower()


class LineSampler:
    """Draws restyled lines, and now and then a made-up sentence of another language, which is to be left alone."""

    def __init__(self, foreign: Sequence[Mapping[str, float]]) -> None:
        self._languages = [(list(shares), list(accumulate(shares.values()))) for shares in foreign if shares]

    def sample(
        self, lines: Sequence[str], words: int, random: Random, rewrite: Rewrite | None = None
    ) -> tuple[list[str], list[str]]:
        """Lines of about `words` words in all, and foreign lines to go with them."""
        chosen, foreign = [], []
        while words > 0:
            line = _excerpt(random.choice(lines), random)
            chosen.append(_restyled(rewrite(line, random) if rewrite else line, random))
            words -= chosen[-1].count(" ") + 1
            if self._languages and random.random() < _FOREIGN_SHARE:
                foreign.append(self._foreign_line(random))
        return chosen, foreign

    def queries(
        self, lines: Sequence[str], queries: Sequence[str], words: int, random: Random, rewrite: Rewrite | None = None
    ) -> list[str]:
        """Real queries, and some made of `lines`."""
        chosen = []
        while words > 0:
            if queries and random.random() < _REAL_QUERY_SHARE:
                query = random.choice(queries)
                chosen.append(query if random.random() < 0.15 else query.lower().rstrip("?."))
            else:
                line = _excerpt(random.choice(lines), random)
                chosen.append(_made_up_query(rewrite(line, random) if rewrite else line, random))
            words -= chosen[-1].count(" ") + 1
        return chosen

    def foreign_phrase(self, random: Random) -> str:
        words, bounds = random.choice(self._languages)
        return " ".join(random.choices(words, cum_weights=bounds, k=random.randint(2, 5)))

    def _foreign_line(self, random: Random) -> str:
        words, bounds = random.choice(self._languages)
        drawn = random.choices(words, cum_weights=bounds, k=random.randint(3, 18))
        dressed = ((word.title() if random.random() < 0.1 else word) + "," * (random.random() < 0.08) for word in drawn)
        line = " ".join(dressed).rstrip(",")
        return line if random.random() < 0.3 else line[0].upper() + line[1:] + random.choice("...?!")
