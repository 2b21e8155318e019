"""Rules that say which letters a few written characters may stand for."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64
from hf_firo.engine.clusters.members import INTRUDER, LOOK_ALIKE, NONE, WILDCARD
from hf_firo.engine.clusters.spelling import OTHER, encode

MAX_WRITTEN, MAX_MEANT = 8, 3
# Among the letters that a rule gives, this one is any letter.
ANY_LETTER, ANY_CODE = "?", OTHER


class Rules(NamedTuple):
    """Sorted by the first character written and then by cost. Rules for letters that leave no trace come first."""

    written: np.ndarray  # [rules, MAX_WRITTEN]: code points, and then NONE
    meant: np.ndarray  # [rules, MAX_MEANT]: letter codes, and then 0
    costs: np.ndarray  # in nats

    @classmethod
    def of(cls, rules: Iterable[tuple[str, str, float]], letter_codes: np.ndarray) -> "Rules":
        """From (written, meant, cost)."""
        rows = sorted(rules, key=lambda rule: (rule[0][:1], rule[2], rule))
        table = cls(
            np.full((len(rows), MAX_WRITTEN), NONE, dtype=np.int32),
            np.zeros((len(rows), MAX_MEANT), dtype=np.uint8),
            np.array([cost for _, _, cost in rows], dtype=np.float32),
        )
        for row, (written, meant, _) in enumerate(rows):
            table.written[row, : len(written)] = list(map(ord, written))
            table.meant[row, : len(meant)] = encode(meant, letter_codes)
        return table


NO_RULES = Rules.of((), np.empty(0))


@helper
def first_rule(rules: Rules, point: int) -> int:
    """Where the rules that start with this character are, if there are any."""
    low, high = 0, len(rules.costs)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rules.written[middle, 0] < point else (low, middle)
    return int64(low)


@helper
def starts_with(rules: Rules, rule: int, point: int) -> bool:
    return bool(rule < len(rules.costs) and rules.written[rule, 0] == point)


@helper
def matched_length(rules: Rules, rule: int, points: np.ndarray, start: int, end: int) -> int:
    """How many characters from `start` the rule covers, or NONE if it does not fit."""
    length = 0
    while length < MAX_WRITTEN and rules.written[rule, length] != NONE:
        if start + length >= end or points[start + length] != rules.written[rule, length]:
            return int64(NONE)
        length += 1
    return int64(length)


@helper
def trick_of(rules: Rules, rule: int) -> int:
    code = rules.meant[rule, 0]
    return int64(INTRUDER if code == 0 else WILDCARD if code == ANY_CODE else LOOK_ALIKE)
