"""Cut a stream of text into sections that give the same corrections as the whole."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hf_firo.engine.text.blocks import stand_in
from hf_firo.engine.text.fragments import HYPHENS, MAX_BREAK
from hf_firo.engine.text.words import MAX_TOKEN_LENGTH

SECTION_LENGTH = 60_000
# Holds the widest window of the longest tokens, and the reach of protection beyond it.
MARGIN = 8_000
_BROKEN_WORD = re.compile(rf"(?:[^\W\d_][{HYPHENS}=]|(?<![^\n])[^\W\d_a-z])\s+\Z")


class Section(NamedTuple):
    """Only `text[start:end]` is this section's own; the rest is context. `offset` is where `text` would begin.

    The context starts with made-up lines that reopen lists and blocks of code, so `offset` can be below zero.
    """

    text: str
    start: int
    end: int
    offset: int


def _ends_in_break(text: str, end: int) -> bool:
    return bool(_BROKEN_WORD.search(text, max(end - MAX_BREAK - 1, 0), end))


def sections(pieces: Iterable[str], joins_lines: bool = False) -> Iterator[Section]:
    """A section ends at the last line feed of each piece, so complete lines never wait for more input.

    With `joins_lines`, a line that ends in a hyphen or is a lone capital does wait for the next.
    """
    buffer, start, offset = "", 0, 0
    for piece in pieces:
        buffer += piece
        searched = max(start, len(buffer) - len(piece))
        end = buffer.rfind("\n", searched) + 1
        while joins_lines and end and _ends_in_break(buffer, end):
            end = buffer.rfind("\n", searched, end - 1) + 1
        if end:
            yield Section(buffer[:end], start, end, offset)
            # The next line's first word is a fragment if this line ends in one.
            kept = max(end - MAX_BREAK - MAX_TOKEN_LENGTH, 0) if _ends_in_break(buffer, end) else end
        elif len(buffer) - start >= SECTION_LENGTH:
            end = len(buffer) - MARGIN
            yield Section(buffer, start, end, offset)
            kept = end - MARGIN
        else:
            continue
        # An empty line shows that this is not the start of the text.
        lead = stand_in(buffer, kept) or "\n"
        buffer, start, offset = lead + buffer[kept:], len(lead) + end - kept, offset + kept - len(lead)
    if len(buffer) > start:
        yield Section(buffer, start, len(buffer), offset)


def slices(text: str) -> Iterator[str]:
    return (text[start : start + SECTION_LENGTH] for start in range(0, len(text), SECTION_LENGTH))
