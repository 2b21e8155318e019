"""Each edge's chance: the share, by weight, of the paths through the lattice that take it.

A path's weight is the sum of its edges' weights, and keeping a token has the weight 0. The network gives an edge's
log-odds against all else that its span may say. So its weight is that plus the log-sum of the paths within it.
"""

import numpy as np

from hf_firo._jit import helper, int64, kernel

# Overlaps can chain without end, and a verdict must not depend on where a long text is cut into sections. So a chain
# is cut wherever it is weakest for this many characters on each side. With so few levels of strength, any stretch of
# 2 * _LEVELS * _REACH characters has a cut.
_REACH, _LEVELS, _NATS_PER_LEVEL = 160, 8, 2.0


@helper
def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return high if low == -np.inf else high + np.log1p(np.exp(low - high))


@helper
def _is_cut(strengths: np.ndarray, ends: np.ndarray, token: int) -> bool:
    """Whether the chain is cut after this token. The first and the last token have no strength."""
    for step in (-1, 1):
        other = token + step
        while abs(ends[other] - ends[token]) <= _REACH:
            if strengths[other] < strengths[token]:
                return False
            other += step
    return True


@helper
def _cut_chains(spans: np.ndarray, totals: np.ndarray, ends: np.ndarray, strengths: np.ndarray) -> None:
    for doubt in range(len(spans)):
        level = int64(min(max(totals[doubt] / _NATS_PER_LEVEL + _LEVELS / 2, 1), _LEVELS))
        for token in range(spans[doubt, 0], spans[doubt, 1]):
            strengths[token] = max(strengths[token], level)
    for doubt in range(len(spans)):
        for token in range(spans[doubt, 0], spans[doubt, 1]):
            if _is_cut(strengths, ends, int64(token)):
                totals[doubt] = -np.inf
                break


@helper
def _sum_forward(spans: np.ndarray, totals: np.ndarray, doubt: int, end: int, widest: int, before: np.ndarray) -> None:
    """The log-sum of the paths from the start of `doubt` to each token up to `end`, by edges of up to `widest`."""
    begin = spans[doubt, 0]
    while doubt and spans[doubt - 1, 0] == begin:
        doubt -= 1
    for token in range(begin, end + 1):
        before[token] = 0.0 if token == begin else -np.inf
    for token in range(begin, end):
        before[token + 1] = _log_add(before[token + 1], before[token])
        while doubt < len(spans) and spans[doubt, 0] == token:
            to = spans[doubt, 1] + 1
            if to <= min(end, token + widest):
                before[to] = _log_add(before[to], before[token] + totals[doubt])
            doubt += 1


@helper
def _sum_backward(spans: np.ndarray, totals: np.ndarray, doubt: int, begin: int, end: int, after: np.ndarray) -> None:
    """The same from each token to `end`. `doubt` is the last one before that."""
    after[end] = 0.0
    for token in range(end - 1, begin - 1, -1):
        after[token] = after[token + 1]
        while doubt >= 0 and spans[doubt, 0] == token:
            if spans[doubt, 1] < end:
                after[token] = _log_add(after[token], totals[doubt] + after[spans[doubt, 1] + 1])
            doubt -= 1


@kernel
def weigh_edges(
    logits: np.ndarray, starts: np.ndarray, spans: np.ndarray, token_ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's weight and chance, and each doubt's likeliest candidate, which may be the one that keeps."""
    weights, chances = np.zeros(len(logits), np.float64), np.zeros(len(logits), np.float64)
    totals, best = np.full(len(spans), -np.inf), np.empty(len(spans), np.int64)
    for doubt in range(len(spans)):
        best[doubt] = kept = starts[doubt]
        for row in range(kept + 1, starts[doubt + 1]):
            weights[row] = np.float64(logits[row]) - logits[kept]
            totals[doubt] = _log_add(totals[doubt], weights[row])
            best[doubt] = row if weights[row] > weights[best[doubt]] else best[doubt]
    _cut_chains(spans, totals, token_ends, np.zeros(len(token_ends), np.int64))

    before, after, first = np.empty(len(token_ends) + 1), np.empty(len(token_ends) + 1), int64(0)
    widths = spans[:, 1] + 1 - spans[:, 0]
    for doubt in np.argsort(widths):
        if widths[doubt] > 1:
            _sum_forward(spans, totals, doubt, spans[doubt, 1] + 1, widths[doubt] - 1, before)
            within = before[spans[doubt, 1] + 1]
            totals[doubt] += within
            for row in range(starts[doubt] + 1, starts[doubt + 1]):
                weights[row] += within
    while first < len(spans):
        stop, end = first, spans[first, 0] + 1
        while stop < len(spans) and spans[stop, 0] < end:
            stop, end = stop + 1, max(end, spans[stop, 1] + 1 if totals[stop] > -np.inf else 0)
        _sum_forward(spans, totals, first, end, end, before)
        _sum_backward(spans, totals, stop - 1, spans[first, 0], end, after)
        for doubt in range(first, stop):
            if totals[doubt] == -np.inf:
                best[doubt] = starts[doubt]
                continue
            around = before[spans[doubt, 0]] + after[spans[doubt, 1] + 1] - before[end]
            for row in range(starts[doubt] + 1, starts[doubt + 1]):
                chances[row] = min(np.exp(weights[row] + around), 1.0)
        first = stop
    return weights, chances, best
