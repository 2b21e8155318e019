"""The faults of text that comes out of scans and PDF files."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from random import Random

from hf_firo.noise.edits import random_edit
from hf_firo.noise.lines import Change, Span, noisy_lines, run_end

# For each style, its percentage of the lines and those of its faults. A PDF's ligatures come on top of these.
_STYLES = {
    "newspaper": (35, {"shape": 55, "smudge": 24, "hyphen": 5, "blank": 3, "extra space": 5, "lost space": 8}),
    "old scan": (25, {"shape": 70, "hyphen": 10, "blank": 5, "extra space": 7, "lost space": 7, "ligature": 1}),
    "modern OCR": (20, {"shape": 66, "hyphen": 10, "blank": 2, "extra space": 5, "lost space": 16, "ligature": 1}),
    "PDF": (20, {"hyphen": 32, "extra space": 25, "lost space": 25, "fragments": 18}),
}
_STYLE_URN = [style for style, (share, _) in _STYLES.items() for _ in range(share)]
_FAULT_URNS = {style: list(Counter(faults).elements()) for style, (_, faults) in _STYLES.items()}
_SECOND_SHAPE_SHARE, _TRIES = 0.2, 3
# Where a newspaper's type is worn, each letter of a wrong word has this chance to bring one more fault.
_WEAR = 0.05
_SPECKS, _SMUDGES = "iltrneaos", ("substitute", "substitute", "delete", "insert", "insert")
# How many words lose their spaces. Headings and labels lose more.
_RUNS, _RUNS_OF_CAPITALS = (2, 2, 2, 2, 2, 2, 3, 3, 4, 6), (2, 2, 3, 4, 5, 6, 8)
_CACHED_WORDS = 1 << 15

_LINE_BREAKS = {"-\n": 60, "- ": 18, "-": 8, "\u00ad\n": 5, "- \n": 3, "\u00ad": 2, "\u2010\n": 2, "¬\n": 2}
# Typesetters break before a consonant that starts a syllable, and leave at least two letters on each side.
_SYLLABLE_START = re.compile(r"(?i)(?<=\w\w)(?=(?:[^\W\daeiouy]|[cpst]h|[bcfgp][lr]|[dt]r|st)[aeiouy]|ing$|ed$)")

_LIGATURE_CHARACTERS = {unicodedata.normalize("NFKC", character): character for character in "ﬀﬁﬂﬃﬄ"}
_LIGATURES = re.compile("ffi|ffl|ff|fi|fl")
_PAIRS = re.compile("fi|fl|ff(?![il])")
# Some fonts join these too. Unicode has no characters for them, so they can only be lost.
_MORE_LIGATURES = re.compile("ffi|ffl|ff|fi|fl|ft|tti|ti|tt")
_LIGATURE_FAULTS: dict[Callable[[str], str], float] = {
    lambda word: _LIGATURES.sub(lambda match: _LIGATURE_CHARACTERS[match[0]], word): 22,
    lambda word: _LIGATURES.sub(lambda match: _LIGATURE_CHARACTERS[match[0]] + " ", word): 6,
    lambda word: _LIGATURES.sub(lambda match: f"/uni{ord(_LIGATURE_CHARACTERS[match[0]]):04X}", word): 7,
    lambda word: _LIGATURES.sub(lambda match: "/" + "_".join(match[0]), word): 2,
    lambda word: _LIGATURES.sub(r"\g<0> ", word): 10,
    lambda word: _PAIRS.sub(r" \g<0> ", word): 12,
    lambda word: _LIGATURES.sub(" ", word): 11,
    lambda word: _LIGATURES.sub("", word): 11,
    lambda word: _LIGATURES.sub("\ufffd", word): 12,
    lambda word: _LIGATURES.sub("\0", word): 2,
    lambda word: _MORE_LIGATURES.sub("\ufffd", word): 3,
    lambda word: _MORE_LIGATURES.sub(" ", word): 2,
}


def _hyphen(word: str, random: Random) -> str:
    if len(word) < 5 or not word.isalpha():
        return word
    places = [match.start() for match in _SYLLABLE_START.finditer(word)]
    place = random.choice(places if places and random.random() < 0.8 else range(2, len(word) - 1))
    return word[:place] + random.choices(list(_LINE_BREAKS), list(_LINE_BREAKS.values()))[0] + word[place:]


def _blank(word: str, random: Random) -> str:
    """A letter too faint to read. At the word's edge, its blank merges with the one beside it."""
    if len(word) < 4:
        return word
    place = random.randrange(len(word))
    return f"{word[:place]} {word[place + 1 :]}".strip()


def _extra_space(word: str, random: Random) -> str:
    if len(word) < 3:
        return word
    # Headings and stressed words are set with spaced letters.
    if random.random() < (0.3 if word.isupper() else 0.04):
        return " ".join(word)
    place = 1 if random.random() < 0.2 else random.randrange(1, len(word))
    return f"{word[:place]} {word[place:]}"


def _smudge(word: str, random: Random) -> str:
    """Worn type and stray ink, which are read as any letter."""
    return random_edit(word, word.lower() + _SPECKS, random, random.choice(_SMUDGES)) if len(word) > 2 else word


def _fragments(word: str, random: Random) -> str:
    return "".join(" " * (place and random.random() < 0.45) + letter for place, letter in enumerate(word))


def _ligature_fault(random: Random) -> Callable[[str, Random], str]:
    [fault] = random.choices(list(_LIGATURE_FAULTS), list(_LIGATURE_FAULTS.values()))
    return lambda word, _: fault(word).strip() or word


class ScanNoise:
    """`shapes` holds (meant, written, rate): the share of the occurrences of `meant` that a poor scan reads so."""

    def __init__(self, shapes: Sequence[tuple[str, str, float]]) -> None:
        self._shapes: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
        for meant, written, rate in shapes:
            self._shapes[meant].append((written, rate))
        self._rates = {meant: sum(rate for _, rate in row) for meant, row in self._shapes.items()}
        self._sizes = sorted(set(map(len, self._shapes)))
        self._pieces = lru_cache(_CACHED_WORDS)(self._find_pieces)
        self._by_fault: dict[str, Callable[[str, Random], str]] = {
            "shape": self._misread,
            "smudge": _smudge if shapes else self._misread,
            "fragments": _fragments,
            "hyphen": _hyphen,
            "blank": _blank,
            "extra space": _extra_space,
            "ligature": lambda word, random: _ligature_fault(random)(word, random),
        }

    def __reduce__(self) -> tuple[type, tuple[list[tuple[str, str, float]]]]:
        """Worker processes get the table, without the cache."""
        return type(self), ([(meant, *option) for meant, row in self._shapes.items() for option in row],)

    def changes(self, text: str, words: Sequence[Span], random: Random, rate: float) -> list[Change]:
        """Faults in about the share `rate` of `words`, which are ascending spans of `text`.

        Each line has its own style and its own share. A word that is broken at a hyphen may hold a new line end.
        """
        lines = noisy_lines(text, words, random, rate)
        return [change for line, count in lines for change in sorted(self._in_line(text, line, count, random))]

    def _in_line(self, text: str, words: Sequence[Span], count: int, random: Random) -> Iterator[Change]:
        style = random.choice(_STYLE_URN)
        spelt = [text[start:end] for start, end in words]
        taken: set[int] = set()
        if style == "PDF" and _MORE_LIGATURES.search(text, words[0][0], words[-1][1]):
            # The fault is the font's, so it is the same in every word.
            garble = _ligature_fault(random)
            for place, word in enumerate(spelt):
                if ("f" in word or "t" in word) and (wrong := garble(word, random)) != word:
                    taken.add(place)
                    yield *words[place], wrong
        faults = _FAULT_URNS[style]
        # A word is misread as often as its letters are.
        proneness = list(accumulate([self._pieces(word)[2] for word in spelt]))
        for _ in range(_TRIES * count):
            if len(taken) >= count:
                return
            fault = random.choice(faults)
            for _ in range(_TRIES):
                draw = random.random()
                first = bisect_left(proneness, draw * proneness[-1]) if fault == "shape" else int(draw * len(words))
                if first in taken:
                    continue
                if fault == "lost space":
                    last = run_end(
                        text, words, first, random.choice(_RUNS if spelt[first].islower() else _RUNS_OF_CAPITALS), taken
                    )
                    wrong = "".join(spelt[first:last])
                else:
                    last, wrong = first + 1, self._by_fault[fault](spelt[first], random)
                while style == "newspaper" and random.random() < min(_WEAR * len(wrong), 0.5):
                    wrong = self._by_fault[random.choice(("shape", "smudge"))](wrong, random)
                if wrong != spelt[first]:
                    taken.update(range(first, last))
                    yield words[first][0], words[last - 1][1], wrong
                    break

    def _find_pieces(self, word: str) -> tuple[list[Span], list[float], float]:
        """The stretches of `word` that can be misread, how often each is, and how often in all."""
        spans, rates = [], []
        for size in self._sizes:
            for start in range(len(word) - size + 1):
                if rate := self._rates.get(word[start : start + size]):
                    spans.append((start, start + size))
                    rates.append(rate)
        return spans, rates, sum(rates)

    def _misread(self, word: str, random: Random) -> str:
        spans, rates, _ = self._pieces(word)
        if not spans:
            return word
        count = 1 + (len(word) > 3 and random.random() < _SECOND_SHAPE_SHARE)
        wrong, limit = word, len(word)
        for start, end in sorted(random.choices(spans, rates, k=count), reverse=True):
            if end <= limit:
                options, weights = zip(*self._shapes[word[start:end]], strict=True)
                wrong, limit = wrong[:start] + random.choices(options, weights)[0] + wrong[end:], start
        return wrong
