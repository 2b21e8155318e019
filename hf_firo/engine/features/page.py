"""From texts to tokens, with what must stay marked."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.noises import HUMAN, Noise
from hf_firo.engine.text.casing import case_before_edit
from hf_firo.engine.text.characters import code_points
from hf_firo.engine.text.fragments import spare_fragments
from hf_firo.engine.text.protection import protected_characters
from hf_firo.engine.text.words import FIXED, MIXED, PLAIN, UNKNOWN, Tokens, scan

# From this share of an attacker's slips, mixed case is taken for the trace of an edit.
_MOSTLY_ATTACKED = 0.425


class Page(NamedTuple):
    """Texts joined by line feeds."""

    text: str
    points: np.ndarray
    tokens: Tokens
    # Masks of its characters: those line feeds; what is protected; what would be in people's writing.
    seams: np.ndarray
    protected: np.ndarray
    in_code: np.ndarray


def _spare(page: Page, what: Sequence[str]) -> None:
    """A spared word is not judged alone, but can still be part of a span."""
    tokens = page.tokens
    if "mixed_case" in what:
        tokens.kinds[(tokens.cases == MIXED) & (tokens.kinds == PLAIN)] = FIXED
    if "code_words" in what or "handles" in what:
        starts = np.minimum(tokens.starts, len(page.text) - 1)
        is_spared = page.in_code[starts]
        if "code_words" not in what:
            is_spared &= page.points[starts - 1] == ord("@")
        tokens.kinds[is_spared] = FIXED


def tokenize(
    lexicon: Lexicon,
    texts: Sequence[str],
    protect: bool = True,
    ignored: np.ndarray | None = None,
    noise: Noise = HUMAN,
    blocks: np.ndarray | None = None,
) -> Page:
    text, characters = "\n".join(texts), lexicon.vocabulary.characters
    points, seams = code_points(text), np.zeros(len(text), np.bool_)
    if len(texts) > 1:
        seams[np.fromiter(accumulate(len(one) + 1 for one in texts), np.int64, len(texts) - 1) - 1] = True
    protected = in_code = protected_characters(
        texts, text, points, characters, HUMAN.protect if protect else (), blocks
    )
    if protect and noise.protect != HUMAN.protect:
        protected = protected_characters(texts, text, points, characters, noise.protect, blocks)
    if ignored is not None:
        protected = protected | ignored
    tokens = scan(points, protected, characters, lexicon.table)
    spare_fragments(tokens, points, characters, lexicon.table, seams, "fragments" in noise.spare)
    page = Page(text, points, tokens, seams, protected, in_code)
    if noise.attacker_share > _MOSTLY_ATTACKED:
        for token in np.flatnonzero((tokens.cases == MIXED) & (tokens.ids == UNKNOWN)).tolist():
            tokens.cases[token] = case_before_edit(text[tokens.starts[token] : tokens.ends[token]])
    if protect and text:
        _spare(page, noise.spare)
    lexicon.own_phrases.protect(tokens)
    return page
