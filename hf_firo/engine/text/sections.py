"""Cut a stream of text into sections that give the same corrections as the whole."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hf_firo.engine.text.blocks import stand_in

SECTION_LENGTH = 60_000
# Holds the widest window of the longest tokens, and the reach of protection beyond it.
MARGIN = 8_000


class Section(NamedTuple):
    """Only `text[start:end]` is this section's own; the rest is context. `offset` is where `text` would begin.

    The context starts with made-up lines that reopen lists and blocks of code, so `offset` can be below zero.
    """

    text: str
    start: int
    end: int
    offset: int


def sections(pieces: Iterable[str]) -> Iterator[Section]:
    """A section ends at the last line feed of each piece, so complete lines never wait for more input."""
    buffer, start, offset = "", 0, 0
    for piece in pieces:
        buffer += piece
        if end := buffer.rfind("\n", max(start, len(buffer) - len(piece))) + 1:
            yield Section(buffer[:end], start, end, offset)
            kept = end
        elif len(buffer) - start >= SECTION_LENGTH:
            end = len(buffer) - MARGIN
            yield Section(buffer, start, end, offset)
            kept = end - MARGIN
        else:
            continue
        lead = stand_in(buffer, kept)
        buffer, start, offset = lead + buffer[kept:], len(lead) + end - kept, offset + kept - len(lead)
    if len(buffer) > start:
        yield Section(buffer, start, len(buffer), offset)


def slices(text: str) -> Iterator[str]:
    return (text[start : start + SECTION_LENGTH] for start in range(0, len(text), SECTION_LENGTH))
