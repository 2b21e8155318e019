"""Learn from misspellings how often each piece of a word is written as another."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from random import Random

import numpy as np

from hf_firo.engine.clusters.edit_costs import FALLBACK_COST, MAX_PIECE, NO_RULE, STEPS_PER_NAT, EditCosts
from hf_firo.engine.clusters.spelling import END, START, encode

_MAX_PIECES = 1200
# Each piece is taken to have been spelt right this many more times, so that one odd pair makes no cheap rule.
_SMOOTHING = 150.0
_MAX_CHANGED_SHARE = 0.6


def _changes(right: str, wrong: str) -> list[tuple[int, int, str]]:
    """The stretches of `right` that differ, and what stands for each. A swap is one stretch."""
    changes: list[tuple[int, int, int, int]] = []
    start = next(i for i, (a, b) in enumerate(zip(right, wrong, strict=False)) if a != b)
    for tag, i, j, k, m in SequenceMatcher(None, right[start:], wrong[start:], autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        if changes and i - changes[-1][1] <= 1 and max(j - changes[-1][0], m - changes[-1][2]) <= MAX_PIECE:
            i, _, k, _ = changes.pop()
        changes.append((i, j, k, m))
    return [(start + i, start + j, wrong[start + k : start + m]) for i, j, k, m in changes]


def _in_context(right: str, start: int, end: int, written: str) -> Iterator[tuple[str, str]]:
    """One change as every rule that adds letters around it."""
    room = MAX_PIECE - max(end - start, len(written))
    for left in range(min(room, start) + 1):
        for after in range(min(room - left, len(right) - end) + 1):
            rule = right[start - left : end + after], right[start - left : start] + written + right[end : end + after]
            if all(rule):
                yield rule


def _pieces(marked: str) -> list[tuple[int, str]]:
    return [(i, marked[i : i + size]) for size in range(1, MAX_PIECE + 1) for i in range(len(marked) - size + 1)]


class SpellingRules:
    """Learned from (wrong, right, weight) triples of folded words. Weights should average one."""

    def __init__(self, pairs: Iterable[tuple[str, str, float]]) -> None:
        occurrences: defaultdict[str, float] = defaultdict(lambda: _SMOOTHING)
        seen: defaultdict[tuple[str, str], float] = defaultdict(float)
        shared: defaultdict[tuple[str, str], float] = defaultdict(float)
        for wrong, right, weight in pairs:
            marked = START + right + END
            changes = _changes(marked, START + wrong + END)
            if sum(max(end - start, len(text)) for start, end, text in changes) > max(
                _MAX_CHANGED_SHARE * len(right), 2
            ):
                continue
            for _, piece in _pieces(marked):
                occurrences[piece] += weight
            for change in changes:
                rules = list(_in_context(marked, *change))
                for rule in rules:
                    seen[rule] += weight
                    # A change is drawn once, under whichever of its contexts.
                    shared[rule] += weight / len(rules)
        self._seen = dict(seen)
        self._chances = {rule: count / occurrences[rule[0]] for rule, count in seen.items()}
        options: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for (piece, written), count in shared.items():
            options[piece][written] = count / occurrences[piece]
        self._options = {piece: (list(row), list(accumulate(row.values()))) for piece, row in options.items()}

    def misspell(self, word: str, random: Random) -> str | None:
        """`word` with one rule applied; None if no rule fits it."""
        marked = START + word + END
        fitting = [(i, piece) for i, piece in _pieces(marked) if piece in self._options]
        if not fitting:
            return None
        [(i, piece)] = random.choices(fitting, [self._options[piece][1][-1] for _, piece in fitting])
        [written] = random.choices(self._options[piece][0], cum_weights=self._options[piece][1])
        return (marked[:i] + written + marked[i + len(piece) :]).strip(START + END)

    def costs(self, letter_codes: np.ndarray) -> EditCosts:
        """The rules between the most used pieces, as tables."""
        uses: Counter[str] = Counter()
        for rule, count in self._seen.items():
            for piece in rule:
                for size in range(1, len(piece) + 1):
                    uses[piece[:size]] += round(1000 * count) + MAX_PIECE - size
        # Both ends of a word have one code, which makes their pieces of one letter the same piece.
        ids: dict[tuple[int, ...], int] = {(): 0}
        pieces = np.zeros((_MAX_PIECES + 1, int(letter_codes.max()) + 1), dtype=np.int16)
        for piece, _ in uses.most_common(_MAX_PIECES):
            codes = tuple(encode(piece, letter_codes))
            pieces[ids[codes[:-1]], codes[-1]] = ids.setdefault(codes, len(ids))
        costs = np.full((len(ids), len(ids)), NO_RULE, dtype=np.int8)
        for rule, chance in self._chances.items():
            meant, written = (ids.get(tuple(encode(piece, letter_codes)), 0) for piece in rule)
            if meant and written:
                costs[meant, written] = min(max(round(-math.log(chance) * STEPS_PER_NAT), 1), 2 * FALLBACK_COST)
        return EditCosts(pieces[: len(ids)], costs)
