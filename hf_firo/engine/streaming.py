"""Denoise a stream of any size in constant memory."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hf_firo.engine.corrections import Correction, apply_corrections, shift
from hf_firo.engine.denoiser import Engine
from hf_firo.engine.text.protection import matched_characters
from hf_firo.engine.text.sections import sections

_LINE = re.compile(r"(?!\Z)([^\r\n]*)(\r\n?|\n|\Z)")


class LinePart(NamedTuple):
    """A line, or a part of a very long one. The corrections' offsets count from the start of the line."""

    number: int
    denoised_text: str
    corrections: list[Correction]
    line_end: str


def denoise_stream(engine: Engine, pieces: Iterable[str]) -> Iterator[list[LinePart]]:
    """The lines of the text that `pieces` make up, as soon as each is complete. `ignore` applies line by line."""
    ignore = engine.settings.ignore
    number, line_start, done = 1, 0, 0
    for section in sections(pieces):
        text, offset, ignored = section.text, section.offset, None
        if ignore:
            ignored = np.zeros(len(text), dtype=np.bool_)
            for line in _LINE.finditer(text):
                ignored[line.start() : line.end(1)] = matched_characters(line[1], ignore)
        pending = engine.correct_section(section, ignored)[::-1]
        # The last correction may reach a little into the next section.
        end = max(section.end, pending[0]["end"]) if pending else section.end
        parts = []
        for line in _LINE.finditer(text, done - offset, end):
            own = []
            while pending and pending[-1]["start"] < line.end():
                own.append(pending.pop())
            repaired = apply_corrections(text, own, *line.span(1))
            parts.append(LinePart(number, repaired, [shift(fix, offset - line_start) for fix in own], line[2]))
            if line[2]:
                number, line_start = number + 1, offset + line.end()
        done = offset + end
        yield parts
