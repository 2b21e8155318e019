"""From the probabilities of candidates to corrections, and from corrections to text."""

from collections.abc import Iterable
from typing import NotRequired, TypedDict

import numpy as np

from hf_firo.clusters.ranking import NONE
from hf_firo.features.analysis import Analysis
from hf_firo.text.casing import styled_like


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


def accepted_doubts(analysis: Analysis, probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """The doubts whose likeliest candidate is a change, and likely enough. No two of them share a token."""
    best = probabilities.max(1)
    accepted = np.flatnonzero((best > probabilities[:, 0]) & (best >= threshold))
    firsts, lasts = analysis.spans[accepted].T
    joins = firsts != lasts
    if not joins.any():
        return accepted
    # Joining two tokens wins over changing either. Of two joins that share a token, the likelier wins.
    join_scores = np.zeros(len(analysis.tokens.ids), dtype=best.dtype)
    join_scores[firsts[joins]] = best[accepted[joins]]
    wins = (join_scores > np.roll(join_scores, 1)) & (join_scores >= np.roll(join_scores, -1))
    return accepted[np.where(joins, wins[firsts], ~wins[firsts] & ~wins[firsts - 1])]


def find_corrections(analysis: Analysis, probabilities: np.ndarray, threshold: float, top_k: int) -> list[Correction]:
    """In order, with offsets into `analysis.text`. `probabilities` is [doubts, slots]."""
    text, tokens = analysis.text, analysis.tokens
    doubts = accepted_doubts(analysis, probabilities, threshold)
    chosen, spans = probabilities[doubts], analysis.spans[doubts]
    ranks = np.argsort(-chosen[:, 1:], axis=1, kind="stable")[:, : top_k + 1] + 1
    scores = np.take_along_axis(chosen, ranks, axis=1).astype(np.float64).round(4)
    columns = (doubts, tokens.starts[spans[:, 0]], tokens.ends[spans[:, 1]], ranks, scores)
    corrections: list[Correction] = []
    for doubt, start, end, slots, slot_scores in zip(*(column.tolist() for column in columns), strict=True):
        original = text[start:end]
        replacement = candidate_text(analysis, doubt, slots[0], original)
        corrections.append(
            Correction(start=start, end=end, original=original, replacement=replacement, score=slot_scores[0])
        )
        if top_k:
            corrections[-1]["alternatives"] = [
                Alternative(replacement=candidate_text(analysis, doubt, slot, original), score=score)
                for slot, score in zip(slots[1:], slot_scores[1:], strict=True)
                if score > 0
            ]
    for token, word, plain in analysis.unmasked:
        start, end = int(tokens.starts[token]), int(tokens.ends[token])
        replacement = styled_like(plain, analysis.lexicon.spelling(word))
        corrections.append(
            Correction(start=start, end=end, original=text[start:end], replacement=replacement, score=1.0)
        )
        if top_k:
            corrections[-1]["alternatives"] = []
    if analysis.unmasked:
        corrections.sort(key=lambda correction: correction["start"])
    return corrections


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
