"""Share noise out among lines: some get none or one wrong word, and a few get many."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from random import Random

Span = tuple[int, int]
# The start and end of one or more whole words, and the text that is written for them.
Change = tuple[int, int, str]

MAX_SHARE = 0.7
_EVENNESS = 1.5
_MAX_RUN = 10


def noisy_lines(text: str, words: Sequence[Span], random: Random, rate: float) -> Iterator[tuple[Sequence[Span], int]]:
    """The words of each line that is to get noise, and how many of them to change: on average, the share `rate`."""
    if not 0 <= rate <= 1:
        raise ValueError(f"Expected a rate from 0 to 1, got {rate!r}.")
    first = 0
    while rate and first < len(words):
        line_end = text.find("\n", words[first][1])
        last = len(words) if line_end < 0 else bisect_left(words, line_end, first + 1, key=lambda word: word[0])
        share = MAX_SHARE
        if rate < MAX_SHARE:
            share *= random.betavariate(_EVENNESS, _EVENNESS * (MAX_SHARE / rate - 1))
        if count := int(share * (last - first) + random.random()):
            yield words[first:last], count
        first = last


def run_end(text: str, words: Sequence[Span], first: int, size: int, taken: set[int]) -> int:
    """Where a run of up to `size` words ends, if only single blanks may part them and none may be in `taken`."""
    end, limit = first + 1, min(first + min(size, _MAX_RUN), len(words))
    while end < limit and end not in taken and text[words[end - 1][1] : words[end][0]] == " ":
        end += 1
    return end
