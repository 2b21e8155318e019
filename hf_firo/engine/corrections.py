"""From the probabilities of candidates to corrections, and from corrections to text."""

from collections.abc import Iterable
from operator import itemgetter
from typing import NotRequired, TypedDict

import numpy as np

from hf_firo.engine.clusters.ranking import NONE
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.reading import Unmasked
from hf_firo.engine.text.casing import styled_like


class Alternative(TypedDict):
    replacement: str
    score: float


class Correction(TypedDict):
    start: int
    end: int
    original: str
    replacement: str
    score: float
    alternatives: NotRequired[list[Alternative]]


class Denoised(TypedDict):
    denoised_text: str
    corrections: list[Correction]


def candidate_text(analysis: Analysis, doubt: int, slot: int, original: str) -> str:
    first, second = analysis.candidates.words[analysis.candidates.starts[doubt] + slot].tolist()
    spelling = analysis.lexicon.spelling
    return styled_like(original, spelling(first) if second == NONE else f"{spelling(first)} {spelling(second)}")


def _accepted_doubts(analysis: Analysis, probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """The doubts whose likeliest candidate is a change, and likely enough. No two of them share a token."""
    best = probabilities.max(1)
    accepted = np.flatnonzero((best > probabilities[:, 0]) & (best >= threshold))
    if len(accepted) < 2:
        return accepted
    firsts, lasts = analysis.spans[accepted].T
    joins = firsts != lasts
    if not joins.any():
        return accepted
    # Joining two tokens wins over changing either. Of two joins that share a token, the likelier wins.
    join_scores = np.zeros(len(analysis.tokens.ids), dtype=best.dtype)
    join_scores[firsts[joins]] = best[accepted[joins]]
    wins = (join_scores > np.roll(join_scores, 1)) & (join_scores >= np.roll(join_scores, -1))
    return accepted[np.where(joins, wins[firsts], ~wins[firsts] & ~wins[firsts - 1])]


def _correction(analysis: Analysis, doubt: int, scores: list[float], top_k: int) -> Correction:
    first, last = analysis.spans[doubt].tolist()
    start, end = analysis.tokens.starts.item(first), analysis.tokens.ends.item(last)
    original = analysis.text[start:end]
    slots = sorted(range(1, len(scores)), key=scores.__getitem__, reverse=True)[: top_k + 1]
    best, *others = (
        Alternative(replacement=candidate_text(analysis, doubt, slot, original), score=round(scores[slot], 4))
        for slot in slots
        if scores[slot] > 0
    )
    correction = Correction(start=start, end=end, original=original, **best)
    if top_k:
        correction["alternatives"] = others
    return correction


def _restoration(analysis: Analysis, disguise: Unmasked, top_k: int) -> Correction:
    start, end = analysis.tokens.starts.item(disguise.token), analysis.tokens.ends.item(disguise.token)
    replacement = styled_like(disguise.plain, analysis.lexicon.spelling(disguise.word))
    correction = Correction(start=start, end=end, original=analysis.text[start:end], replacement=replacement, score=1.0)
    if top_k:
        correction["alternatives"] = []
    return correction


def find_corrections(analysis: Analysis, probabilities: np.ndarray, threshold: float, top_k: int) -> list[Correction]:
    """In order, with offsets into `analysis.text`. `probabilities` is [doubts, slots]."""
    doubts = _accepted_doubts(analysis, probabilities, threshold)
    rows = zip(doubts.tolist(), probabilities[doubts].tolist(), strict=True)
    corrections = [_correction(analysis, doubt, scores, top_k) for doubt, scores in rows]
    corrections += [_restoration(analysis, disguise, top_k) for disguise in analysis.unmasked]
    return sorted(corrections, key=itemgetter("start"))


def shift(correction: Correction, by: int) -> Correction:
    correction["start"] += by
    correction["end"] += by
    return correction


def apply_corrections(text: str, corrections: Iterable[Correction], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, corrected."""
    pieces: list[str] = []
    for correction in corrections:
        pieces += text[start : correction["start"]], correction["replacement"]
        start = correction["end"]
    return "".join([*pieces, text[start:end]])
