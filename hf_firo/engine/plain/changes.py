"""What a step of the plain form gives, and what steps share to find it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A longer run is changed one character at a time. Any other cut would depend on where a section begins.
MAX_RUN = 1000
MAX_WORD = 40
_LINE_END, _ALNUM = re.compile(r"\n|\Z"), re.compile(rf"[^\W_]{{1,{MAX_WORD + 1}}}")


class Change(NamedTuple):
    """Write `text` for a span. Neither holds a line feed."""

    start: int
    end: int
    text: str


def around(text: str, start: int, end: int, reach: int) -> tuple[str, str]:
    """What stands before and after a span, within its line."""
    return text[max(start - reach, 0) : start].rpartition("\n")[2], text[end : end + reach].partition("\n")[0]


def word_around(text: str, start: int, end: int) -> tuple[int, int]:
    """A span with the letters and digits that touch it, unless they are too many for a word."""
    head, tail = _ALNUM.match(text[max(start - MAX_WORD - 1, 0) : start][::-1]), _ALNUM.match(text, end)
    first, last = start - (head.end() if head else 0), tail.end() if tail else end
    return (first, last) if last - first <= MAX_WORD else (start, end)


def matches_near(
    sign: re.Pattern[str], pattern: re.Pattern[str], text: str, longest: int = MAX_RUN
) -> Iterator[re.Match[str]]:
    """The matches of a slow `pattern`, in the lines where a quick search finds `sign`."""
    end = 0
    while (found := sign.search(text, end)) and (line_end := _LINE_END.search(text, found.end())):
        start, end = text.rfind("\n", end, found.start()) + 1, line_end.start()
        yield from (match for match in pattern.finditer(text, start, end) if len(match[0]) <= longest)
