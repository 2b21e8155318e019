"""From the logits of candidates to corrections, and from corrections to text."""

from collections.abc import Iterable
from operator import itemgetter
from typing import NotRequired, TypedDict

import numpy as np

from hf_firo._jit import helper, kernel
from hf_firo.engine.clusters.members import NONE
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


def candidate_text(analysis: Analysis, candidate: int, original: str) -> str:
    words = analysis.candidates.words[candidate].tolist()
    spelling = analysis.lexicon.spelling
    text = spelling(words[0]) if words[1] == NONE else " ".join(spelling(word) for word in words if word != NONE)
    return styled_like(original, text)


@helper
def _beats(spans: np.ndarray, one: int, score: float, other: int, other_score: float) -> bool:
    """Of two spans that overlap: one that holds the other wins, else the likelier, else the earlier."""
    if spans[one, 0] <= spans[other, 0] and spans[one, 1] >= spans[other, 1]:
        return True
    if spans[other, 0] <= spans[one, 0] and spans[other, 1] >= spans[one, 1]:
        return False
    return score > other_score or (score == other_score and one < other)


@kernel
def _choose(
    logits: np.ndarray, starts: np.ndarray, spans: np.ndarray, threshold: float, tokens: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's score (a softmax within its doubt), and the doubts to change with their best candidates.

    A doubt is changed if its likeliest candidate is a change, is likely enough, and no overlapping change beats it.
    """
    scores, count = np.empty(len(logits), dtype=np.float64), 0
    doubts, best = np.empty(len(spans), dtype=np.int64), np.empty(len(spans), dtype=np.int64)
    for doubt in range(len(spans)):
        top, total = starts[doubt], 0.0
        for row in range(starts[doubt] + 1, starts[doubt + 1]):
            top = row if logits[row] > logits[top] else top
        for row in range(starts[doubt], starts[doubt + 1]):
            scores[row] = np.exp(np.float64(logits[row]) - logits[top])
            total += scores[row]
        for row in range(starts[doubt], starts[doubt + 1]):
            scores[row] /= total
        if top != starts[doubt] and scores[top] >= threshold:
            doubts[count], best[count] = doubt, top
            count += 1

    beaten, taken = np.zeros(count, dtype=np.bool_), np.zeros(tokens, dtype=np.bool_)
    for i in range(count):
        one, j = doubts[i], i + 1
        # Doubts come in the order of their first tokens, so all that overlap this one have been met after this loop.
        while j < count and spans[doubts[j], 0] <= spans[one, 1]:
            if spans[one, 0] < spans[one, 1] and spans[doubts[j], 0] < spans[doubts[j], 1]:
                beaten[j if _beats(spans, one, scores[best[i]], doubts[j], scores[best[j]]) else i] = True
            j += 1
        if spans[one, 0] < spans[one, 1] and not beaten[i]:
            for token in range(spans[one, 0], spans[one, 1] + 1):
                taken[token] = True
    kept = 0
    for i in range(count):
        first, last = spans[doubts[i], 0], spans[doubts[i], 1]
        if not (taken[first] if first == last else beaten[i]):
            doubts[kept], best[kept] = doubts[i], best[i]
            kept += 1
    return scores, doubts[:kept], best[:kept]


def _alternatives(analysis: Analysis, scores: np.ndarray, doubt: int, original: str, top_k: int) -> list[Alternative]:
    starts = analysis.candidates.starts
    rows = sorted(range(starts[doubt] + 1, starts[doubt + 1]), key=scores.item, reverse=True)[1 : top_k + 1]
    return [
        {"replacement": candidate_text(analysis, row, original), "score": round(scores.item(row), 4)}
        for row in rows
        if scores[row] > 0
    ]


def _restoration(analysis: Analysis, disguise: Unmasked, top_k: int) -> Correction:
    start, end = analysis.tokens.starts.item(disguise.token), analysis.tokens.ends.item(disguise.token)
    replacement = styled_like(disguise.plain, analysis.lexicon.spelling(disguise.word))
    correction = Correction(start=start, end=end, original=analysis.text[start:end], replacement=replacement, score=1.0)
    if top_k:
        correction["alternatives"] = []
    return correction


def choose_corrections(analysis: Analysis, logits: np.ndarray, threshold: float, top_k: int) -> list[Correction]:
    """In order, with offsets into `analysis.text`. There is a logit for each candidate."""
    tokens, spans, text = analysis.tokens, analysis.spans, analysis.text
    scores, doubts, best = _choose(logits, analysis.candidates.starts, spans, threshold, len(tokens.ids))
    corrections = []
    for doubt, candidate in zip(doubts.tolist(), best.tolist(), strict=True):
        start, end = tokens.starts.item(spans.item(doubt, 0)), tokens.ends.item(spans.item(doubt, 1))
        original = text[start:end]
        correction: Correction = {
            "start": start,
            "end": end,
            "original": original,
            "replacement": candidate_text(analysis, candidate, original),
            "score": round(scores.item(candidate), 4),
        }
        if top_k:
            correction["alternatives"] = _alternatives(analysis, scores, doubt, original, top_k)
        corrections.append(correction)
    if analysis.unmasked:
        corrections += [_restoration(analysis, disguise, top_k) for disguise in analysis.unmasked]
        corrections.sort(key=itemgetter("start"))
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
