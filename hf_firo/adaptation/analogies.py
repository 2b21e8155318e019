"""How often a change of letters makes one right word of another, as `-osis` to `-oses` does, or `hyper` to `hypo`."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

# The change is tried on other words that have the same letters around it.
_CONTEXT_LETTERS, _MAX_TRIALS = 2, 200
# Shorter words are a letter apart by chance.
_MIN_LENGTH = 6


def _shared_length(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


class Analogies:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = dict.fromkeys(words)
        self._lines = "\n".join(["", *(word for word in self._words if len(word) >= _MIN_LENGTH), ""])

    def share(self, source: str, changed: str) -> float:
        """Of the other words that allow the change from `source` to `changed`, the share that stay words."""
        before, after = f"\n{source}\n", f"\n{changed}\n"
        head = _shared_length(before, after)
        tail = _shared_length(before[head:][::-1], after[head:][::-1])
        head, tail = max(head - _CONTEXT_LETTERS, 0), max(tail - _CONTEXT_LETTERS, 0)
        old, new = before[head : len(before) - tail], after[head : len(after) - tail]
        lines, outcomes = self._lines, []
        for match in islice(re.finditer(re.escape(old), lines), _MAX_TRIALS):
            start, end = lines.rindex("\n", 0, match.start() + 1), lines.index("\n", match.end() - 1) + 1
            if lines[start:end] != before:
                outcomes.append((lines[start : match.start()] + new + lines[match.end() : end]).strip() in self._words)
        return (sum(outcomes) + 0.01) / (len(outcomes) + 2)
