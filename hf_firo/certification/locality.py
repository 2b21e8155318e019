"""What one piece of text, between white space, can mean to the denoiser's reading of the others.

A certificate for two or more words rests on this file, and tests/certification checks it against brute force. A new
way for one token to sway another must be added here, or to `Analysis.outward`.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from hf_firo.certification.pieces import Pieces
from hf_firo.engine.corrections import apply_corrections
from hf_firo.engine.features.word_features import WIDE_REACH
from hf_firo.engine.text.characters import APOSTROPHES, INVISIBLE, code_points, fold
from hf_firo.engine.text.words import MAX_TOKEN_LENGTH, NUMBER
from hf_firo.pipeline.denoising import TextDenoisingPipeline

# Under the others a doubt may be a span of several pieces.
_LOCAL_NOISES = ("human", "query")
_FAR_REACHING = re.compile(
    rf"""
      [<`] | ~(?:[^~]*~){{2}}                       # tags, code and fences
    | [^\S \t\r\n] | [\x00-\x08\x0e-\x1b\x7f-\x9f]  # odd blanks and controls
    | [^\s\d-][-\u2010¬](?!\S)                      # a hyphen that may break a word
    | \S{{{MAX_TOKEN_LENGTH // 2}}}                 # a token, or a gap, that edits may make long enough
    | (?:\s|(?<!\S)\w(?!\S)){{{MAX_TOKEN_LENGTH // 2}}}  # to be a boundary
    """,
    re.VERBOSE,
)
# How many tokens before a word the scanner looks for an opening quotation mark.
_QUOTE_REACH = 3
QUOTES = tuple(APOSTROPHES)
# A token that nothing joins or changes, to stand for a word before a piece.
_INERT_WORD = "0a"


def is_local(denoise: TextDenoisingPipeline, text: Pieces, variants: Mapping[int, Sequence[str]]) -> bool:
    """Whether pieces sway each other only in the ways that `Locality` knows, when those at some places are edited."""
    engine = denoise.engine()
    if engine.settings.noise not in _LOCAL_NOISES or engine.settings.ignore or engine.reads_letters:
        return False
    # A phrase of the user's protects all its words, however far apart.
    if not (text.alphabet.isalnum() and all(map(str.isalnum, denoise.user_words()))):
        return False
    if any(piece.endswith(QUOTES) for piece in variants.get(len(text.pieces) - 1, text.pieces[-1:])):
        return False
    written = [text.original, *chain.from_iterable(variants.values())]
    has_invisible = (engine.lexicon.vocabulary.characters[code_points("".join(written))] & INVISIBLE).any()
    return not (has_invisible or any(map(_FAR_REACHING.search, written)))


class Reading(NamedTuple):
    """How a piece is read on its own."""

    outward: Hashable  # all that other tokens see of it, unless it joins with one
    first: str  # its first and last token, folded; empty if it has none
    last: str


class Locality:
    def __init__(self, denoise: TextDenoisingPipeline) -> None:
        self._engine = engine = denoise.engine()
        # The case of one more token decides what the farthest is taken to be.
        self._reach = np.inf if engine.window is None else max(engine.window, WIDE_REACH) + 1

    def read(self, pieces: Sequence[str]) -> list[Reading]:
        # A capital says more after a word than at the start of a sentence, and an edit may change which it is.
        lines = [f"{lead}{piece} 0" for piece in pieces for lead in ("", f"{_INERT_WORD} ")]
        analysis = self._engine.analyse(lines)
        tokens, text, line_ids = analysis.tokens, analysis.text, analysis.inputs["line_ids"]
        seen = np.split(analysis.outward(), np.flatnonzero(np.diff(line_ids)) + 1)[:-1]
        is_quote = np.isin(code_points(text + " ")[tokens.starts], code_points(APOSTROPHES))
        marks = np.stack([tokens.cases, tokens.ids == NUMBER, is_quote], axis=1)
        bounds = tokens.starts.searchsorted([0, *accumulate(len(line) + 1 for line in lines)]).clip(1).tolist()
        rows, readings = [slice(*pair) for pair in pairwise(bounds)][::2], []
        for piece, own, alone, after_word in zip(pieces, rows, seen[::2], seen[1::2], strict=True):
            spans = zip(tokens.starts[own].tolist(), tokens.ends[own].tolist(), strict=True)
            words = [fold(text[start:end]) for start, end in spans if end > start][:-1] or [""]
            # Whether a last apostrophe is a slip depends on the tokens before it.
            outward = piece if piece.endswith(QUOTES) else (alone.tobytes(), after_word.tobytes(), marks[own].tobytes())
            readings.append(Reading(outward, words[0], words[-1]))
        return readings

    def joining(self, lefts: set[str], rights: set[str]) -> tuple[set[str], set[str]]:
        """The tokens of each side that make a word with one of the other, or two words with the space a letter off."""
        known, own = self._engine.lexicon.vocabulary.ids, self._engine.lexicon.own_ids

        def is_word(word: str) -> bool:
            return word in known or word in own

        # After an opening quotation mark, a last apostrophe is no part of the word.
        forms = {(right, form) for right in rights for form in (right, right.rstrip("'")) if form}
        pairs = [
            (left, right)
            for left in lefts
            for right, form in forms
            if is_word(left + form)
            or (is_word(left[-1:] + form) and is_word(left[:-1]))
            or (is_word(form[1:]) and is_word(left + form[0]))
        ]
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
            edge, tokens, reach = place, 0, self._reach
            while tokens < reach and 0 <= edge + step < len(pieces):
                edge += step
                # A piece with an apostrophe may be the tail of the token before it.
                piece = pieces[edge]
                tokens += bool(piece.strip()) and not any(sign in piece for sign in APOSTROPHES)
                if step < 0 and piece.endswith(QUOTES):
                    reach = max(reach, tokens + _QUOTE_REACH + 1)
            edges.append(edge)
        return "".join(pieces[edges[0] : place]), "".join(pieces[place + 1 : edges[1] + 1])
