"""Choose the corrections: the likeliest change of each doubt, unless an overlapping one beats it."""

from itertools import islice

import numpy as np

from hf_firo._jit import helper, kernel
from hf_firo.engine.corrections import Alternative, Correction
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.output.by_rule import with_rule_corrections
from hf_firo.engine.output.fidelity import is_faithful
from hf_firo.engine.output.wording import candidate_text, kind_of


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


def _alternatives(analysis: Analysis, scores: np.ndarray, doubt: int, fix: Correction, top_k: int) -> list[Alternative]:
    starts, token, original = analysis.candidates.starts, analysis.spans.item(doubt, 0), fix["original"]
    rows = sorted(range(starts[doubt] + 1, starts[doubt + 1]), key=scores.item, reverse=True)[1:]
    texts = ((row, candidate_text(analysis, row, original, fix["start"])) for row in rows if scores[row] > 0)
    allowed = ((row, text) for row, text in texts if is_faithful(analysis, token, row, original, text))
    return [{"replacement": text, "score": round(scores.item(row), 4)} for row, text in islice(allowed, top_k)]


def choose_corrections(analysis: Analysis, logits: np.ndarray, threshold: float, top_k: int) -> list[Correction]:
    """In order, with offsets into `analysis.text`. There is a logit for each candidate."""
    tokens, spans, text = analysis.tokens, analysis.spans, analysis.text
    scores, doubts, best = _choose(logits, analysis.candidates.starts, spans, threshold, len(tokens.ids))
    corrections = []
    for doubt, candidate in zip(doubts.tolist(), best.tolist(), strict=True):
        token = spans.item(doubt, 0)
        start, end = tokens.starts.item(token), tokens.ends.item(spans.item(doubt, 1))
        original = text[start:end]
        replacement = candidate_text(analysis, candidate, original, start)
        if replacement == original or not is_faithful(analysis, token, candidate, original, replacement):
            continue
        correction: Correction = {
            "start": start,
            "end": end,
            "original": original,
            "replacement": replacement,
            "score": round(scores.item(candidate), 4),
            "kind": kind_of(analysis, candidate, original, replacement),
        }
        if top_k:
            correction["alternatives"] = _alternatives(analysis, scores, doubt, correction, top_k)
        corrections.append(correction)
    return with_rule_corrections(analysis, corrections, top_k)
