"""What one piece of text, between white space, can mean to the denoiser's reading of the others.

The proof of a certificate rests on this file, and tests/certification checks it against brute force. A new way for
one token to sway another must be added here, or to `Analysis.outward`.
"""

import re
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hf_firo.engine.corrections import apply_corrections
from hf_firo.engine.features.describe import REACH
from hf_firo.engine.text.characters import APOSTROPHES, fold
from hf_firo.engine.text.protection import MAX_INLINE_LENGTH
from hf_firo.pipeline.denoising import TextDenoisingPipeline

# Tags, fences, and the four controls that are white space to Python but not to our scanner.
_FAR_REACHING = re.compile(r"<|```|~(?:[^~]*~){2}|[\x1c-\x1f]")
# A token that nothing joins or changes, to stand for a word before a piece.
_INERT_WORD = "0a"


class Reading(NamedTuple):
    """How a piece is read on its own."""

    outward: Hashable  # all that other tokens see of it, unless it joins with one
    first: str  # its first and last token, folded; empty if it has none
    last: str


class Locality:
    """Of one text. `edited` holds the pieces that edits may change.

    `is_opaque` says that an edit may change what is protected far away, so that no two edits are known to act alike.
    """

    def __init__(self, denoise: TextDenoisingPipeline, text: str, edited: Sequence[str]) -> None:
        self._engine = engine = denoise.engine()
        self._lexicon, settings = engine.lexicon, engine.settings
        has_code = settings.protect and "`" in text
        code_may_move = has_code and ("`" in "".join(edited) or len(text) + len(edited) >= MAX_INLINE_LENGTH)
        has_markup = settings.protect and _FAR_REACHING.search(text)
        self.is_opaque = bool(settings.ignore or has_markup or code_may_move or engine.reads_letters)
        # A span of code is one token however long it is, so counting pieces says nothing of distance.
        is_bounded = engine.window is not None and not has_code
        # The case of one more token decides what the farthest is taken to be.
        self._reach = max(engine.window or 0, REACH) + 1 if is_bounded else len(text)

    def read(self, pieces: Sequence[str]) -> list[Reading]:
        # A capital says more after a word than at the start of a sentence, and an edit may change which it is.
        lines = ["", *(f"{lead}{piece} 0" for piece in pieces for lead in ("", f"{_INERT_WORD} "))]
        analysis = self._engine.analyse(lines)
        tokens, seen = analysis.tokens, analysis.outward()
        bounds = tokens.starts.searchsorted(list(accumulate(len(line) + 1 for line in lines))).tolist()
        rows = [slice(*pair) for pair in pairwise(bounds)]
        readings = []
        for alone, after_word in zip(rows[::2], rows[1::2], strict=True):
            spans = zip(tokens.starts[alone].tolist(), tokens.ends[alone].tolist(), strict=True)
            own = [fold(analysis.text[start:end]) for start, end in spans if end > start][:-1] or [""]
            readings.append(Reading((seen[alone].tobytes(), seen[after_word].tobytes()), own[0], own[-1]))
        return readings

    def joining(self, lefts: set[str], rights: set[str]) -> tuple[set[str], set[str]]:
        """The tokens of each side that make a word with one of the other."""
        known, own = self._lexicon.vocabulary.ids, self._lexicon.own_ids
        pairs = [(left, right) for left in lefts for right in rights if left + right in known or left + right in own]
        return {left for left, _ in pairs}, {right for _, right in pairs}

    def repair(self, windows: Sequence[tuple[str, str, str]]) -> list[str]:
        """What becomes of the middle piece of each window. It must join with nothing."""
        analysis = self._engine.analyse(list(map("".join, windows)))
        lengths = np.array([(len(left), len(piece), len(right) + 1) for left, piece, right in windows])
        bounds = np.cumsum(lengths).reshape(-1, 3)[:, :2]
        is_inside = bounds.ravel().searchsorted(analysis.tokens.starts[analysis.spans[:, 0]], side="right") % 2 == 1
        fixes = self._engine.decide(analysis.only(is_inside))
        own = np.searchsorted([fix["start"] for fix in fixes], bounds).tolist()
        return [
            apply_corrections(analysis.text, fixes[first:last], start, end)
            for (first, last), (start, end) in zip(own, bounds.tolist(), strict=True)
        ]

    def window(self, pieces: Sequence[str], place: int) -> tuple[str, str]:
        """All the text, before and after `pieces[place]`, that can sway its repair if it joins with nothing."""
        edges = []
        for step in (-1, 1):
            edge, tokens = place, 0
            while tokens < self._reach and 0 <= edge + step < len(pieces):
                edge += step
                # A piece with an apostrophe may be the tail of the token before it.
                piece = pieces[edge]
                tokens += any(map(_is_surely_token, piece)) and not any(sign in piece for sign in APOSTROPHES)
            edges.append(edge)
        return "".join(pieces[edges[0] : place]), "".join(pieces[place + 1 : edges[1] + 1])


def _is_surely_token(character: str) -> bool:
    """Some letters and marks are invisible, and the scanner skips them."""
    return "!" <= character <= "~" or character.islower() or character.isupper()
