"""Coordinate ascent on a class's lead. It proves nothing, but finds most points far sooner than branching does."""

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.nonparametric._trees.boxes import View
from hf_firo.nonparametric._trees.branching import Contest
from hf_firo.nonparametric._trees.forest import ABSENT, Forest, Prices, cost_of, goes_left, inlined

from .._validation import Floats, Indices

_MOST_ROUNDS = 8


@kernel
def climb(forest: Forest, prices: Prices, view: View, contest: Contest, point: Indices, limit: float) -> bool:
    """Move the numbers of `point` within `limit` until the target leads its first rival. False if that stalls.

    `contest.best` must hold the gain of each leaf of the view.
    """
    first, last = np.empty(forest.n_numeric, dtype=np.int64), np.empty(forest.n_numeric, dtype=np.int64)
    for variable in range(forest.n_numeric):
        low = high = prices.home[variable]
        if low != ABSENT and forest.hole[variable] < 0:
            while low > forest.first_cell[variable] and prices.of_cell[low - 1] <= limit:
                low -= 1
            while high + 1 < forest.first_cell[variable + 1] and prices.of_cell[high + 1] <= limit:
                high += 1
        first[variable], last[variable] = low, high
    steps, stack = np.empty(len(prices.of_cell) + forest.n_numeric), np.empty((64, 3), dtype=np.int64)
    before, own = -np.inf, np.empty(len(view.roots))
    for _ in range(_MOST_ROUNDS):
        lead = forest.intercepts[contest.target] - forest.intercepts[contest.rivals[0]]
        for tree, root in enumerate(view.roots):
            own[tree] = contest.best[_leaf(forest, view, root, point, ABSENT)]
            lead += own[tree]
        if lead > 0 or lead <= before:
            return lead > 0
        before = lead
        _tally(forest, view, contest.best, own, point, first, last, steps, stack)
        _move(prices, point, first, last, steps, limit)
    return False


@inlined
def _leaf(forest: Forest, view: View, node: int, point: Indices, free: int) -> int:
    """Follow the point down to a leaf, or to a split of the variable `free`."""
    node = int64(node)
    while view.left[node] >= 0 and forest.variable[node] != free:
        node = view.left[node] if goes_left(forest, node, point[forest.variable[node]]) else view.right[node]
    return node


@helper
def _tally(
    forest: Forest,
    view: View,
    gains: Floats,
    own_gains: Floats,
    point: Indices,
    first: Indices,
    last: Indices,
    steps: Floats,
    stack: Indices,
) -> None:
    """At cell + variable in `steps`: what the lead gains as that variable alone steps up into the cell."""
    for variable in range(len(first)):
        if first[variable] < last[variable]:
            steps[first[variable] + variable : last[variable] + variable + 2] = 0.0
    for tree, root in enumerate(view.roots):
        node, own = int64(root), own_gains[tree]
        while view.left[node] >= 0:
            variable, split = forest.variable[node], forest.split[node]
            left, depth = goes_left(forest, node, point[variable]), 0
            if variable < forest.n_numeric and first[variable] < last[variable]:
                low, high = max(first[variable], forest.lowest[node]), min(last[variable], forest.highest[node])
                stack[0, 0], depth = view.right[node] if left else view.left[node], 1
                stack[0, 1], stack[0, 2] = max(low, split + 1) if left else low, high if left else min(high, split)
            while 0 < depth < len(stack):
                depth -= 1
                low, high = stack[depth, 1], stack[depth, 2]
                if low > high:
                    continue
                other = _leaf(forest, view, stack[depth, 0], point, variable)
                if view.left[other] < 0:
                    steps[low + variable] += gains[other] - own
                    steps[high + variable + 1] -= gains[other] - own
                    continue
                stack[depth, 0], stack[depth, 2] = view.left[other], min(high, forest.split[other])
                stack[depth + 1, 0], stack[depth + 1, 2] = view.right[other], high
                stack[depth + 1, 1] = max(low, forest.split[other] + 1)
                depth += 2
            node = view.left[node] if left else view.right[node]


@helper
def _move(prices: Prices, point: Indices, first: Indices, last: Indices, steps: Floats, limit: float) -> None:
    """Each variable takes its best cell, as far as the limit goes."""
    for variable in range(len(first)):
        if first[variable] < last[variable]:
            spare = limit - cost_of(prices, point) + prices.of_cell[point[variable]] if prices.adds_up else limit
            gain, best = 0.0, 1e-12
            for cell in range(first[variable], last[variable] + 1):
                gain += steps[cell + variable]
                if gain > best and prices.of_cell[cell] <= spare:
                    point[variable], best = cell, gain + 1e-12
