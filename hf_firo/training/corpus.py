"""The corpus in parts: a held-out one, and folds.

A fold is trained on with counts from the other folds alone, so the model meets its words and phrases as it will
meet those of new text: some were seen before, some were not.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from hf_firo.engine.text.characters import code_points, fold
from hf_firo.engine.text.protection import protected_characters
from hf_firo.engine.text.words import Tokens, scan

FOLDS = 8
MIN_LINES = 200
# Neighbouring lines, likely from one document, stay in one fold.
_MAX_BLOCK_LINES = 300
_HELD_OUT_ONE_IN = 50
_MAX_HELD_OUT_LINES = 20_000
_CHUNK_LINES = 20_000
_WORD = re.compile(r"[\w']+")


def without_misspelt(lines: Sequence[str], misspellings: set[str]) -> list[str]:
    """Whoever makes a known misspelling in a line is likely to have made other slips in it."""
    return [line for line in lines if misspellings.isdisjoint(_WORD.findall(fold(line)))]


def split_corpus(lines: Sequence[str]) -> tuple[list[list[str]], list[str]]:
    """The folds and the held-out lines."""
    if len(lines) < MIN_LINES:
        raise ValueError(f"Expected a corpus of at least {MIN_LINES} lines, got {len(lines)}. Give more text.")
    size = min(len(lines) // MIN_LINES, _MAX_BLOCK_LINES)
    blocks = [lines[start : start + size] for start in range(0, len(lines), size)]
    stride = max(_HELD_OUT_ONE_IN, len(lines) // _MAX_HELD_OUT_LINES)
    held_out = [line for block in blocks[stride // 2 :: stride] for line in block]
    del blocks[stride // 2 :: stride]
    return [[line for block in blocks[part::FOLDS] for line in block] for part in range(FOLDS)], held_out


def scan_lines(lines: Sequence[str], characters: np.ndarray, table: np.ndarray) -> Iterator[tuple[str, Tokens]]:
    """Tokenise a chunk of lines at a time."""
    for start in range(0, len(lines), _CHUNK_LINES):
        chunk = lines[start : start + _CHUNK_LINES]
        text = "\n".join(chunk)
        points = code_points(text)
        yield text, scan(points, protected_characters(chunk, text, points, characters), characters, table)
