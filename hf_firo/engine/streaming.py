"""Denoise a stream of any size in constant memory."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hf_firo.engine.corrections import Correction, apply_corrections, shift
from hf_firo.engine.denoiser import Engine
from hf_firo.engine.text.protection import matched_characters
from hf_firo.engine.text.sections import Section, sections

_LINE = re.compile(r"(?!\Z)([^\r\n]*)(\r\n?|\n|\Z)")


class LinePart(NamedTuple):
    """A line, or a part of a very long one. The corrections' offsets count from the start of the line.

    A word that is joined across a line end belongs to its first line, whose `line_end` is then empty.
    """

    number: int
    denoised_text: str
    corrections: list[Correction]
    line_end: str


def _cut_at_line_end(correction: Correction, text: str, end: int, next_start: int) -> Correction:
    """Shorten a correction to its first line, and return the one that deletes its rest from the next."""
    rest = correction.copy()
    rest["start"], rest["original"], rest["replacement"] = next_start, text[next_start : rest["end"]], ""
    if "alternatives" in rest:
        rest["alternatives"] = []
    correction["end"], correction["original"] = end, text[correction["start"] : end]
    return rest


def denoise_stream(engine: Engine, pieces: Iterable[str]) -> Iterator[list[LinePart]]:
    """The lines of the text that `pieces` make up, as soon as each is complete."""
    return line_parts(correct_lines(engine, section) for section in sections(pieces, engine.joins_lines))


def correct_lines(engine: Engine, section: Section) -> tuple[Section, list[Correction]]:
    """A job that needs no other section. `ignore` applies line by line."""
    ignored = None
    if ignore := engine.settings.ignore:
        ignored = np.zeros(len(section.text), dtype=np.bool_)
        for line in _LINE.finditer(section.text):
            ignored[line.start() : line.end(1)] = matched_characters(line[1], ignore)
    return section, engine.correct_section(section, ignored)


def line_parts(corrected: Iterable[tuple[Section, list[Correction]]]) -> Iterator[list[LinePart]]:
    number, line_start, done = 1, 0, 0
    for section, corrections in corrected:
        text, offset, pending = section.text, section.offset, corrections[::-1]
        # The last correction may reach a little into the next section.
        end = max(section.end, pending[0]["end"]) if pending else section.end
        parts = []
        for line in _LINE.finditer(text, done - offset, end):
            own = []
            while pending and pending[-1]["start"] < line.end():
                own.append(pending.pop())
            is_joined = bool(own) and own[-1]["end"] > line.end()
            if is_joined:
                pending.append(_cut_at_line_end(own[-1], text, line.end(1), line.end()))
            own = [fix for fix in own if fix["start"] < fix["end"]]
            repaired = apply_corrections(text, own, *line.span(1))
            parts.append(
                LinePart(
                    number, repaired, [shift(fix, offset - line_start) for fix in own], "" if is_joined else line[2]
                )
            )
            if line[2]:
                number, line_start = number + 1, offset + line.end()
        done = offset + end
        yield parts
