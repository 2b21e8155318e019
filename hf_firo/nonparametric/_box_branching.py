"""Depth-first branch and bound over boxes, for a point at which a forest prefers one given class.

The search keeps a box. It gives the box up if the class cannot win even when every tree takes its best leaf
within the box and the cost limit. Otherwise it cuts the box where the trees' best leaves disagree most.
A cost is a distance, squared for L2, so that it is a sum or a maximum over the features.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from hf_firo._jit import kernel

from ._forest import Forest, find_leaves
from ._validation import Bounds, Floats, Indices

EXHAUSTED, FOUND, PAUSED = range(3)
_NODES_PER_CALL = 300_000


class Frontier(NamedTuple):
    """The state of a search, which lets it pause for a look at the clock."""

    low: Floats
    high: Floats
    # The cuts that made the box: each one's split, the range it replaced, its side, and whether the other was tried.
    splits: Indices
    ranges: Floats
    went_left: Indices
    second_try: Indices
    depth: Indices
    # The lowest cost that the limit has ruled out.
    beyond: Floats


def start(forest: Forest, bounds: Bounds) -> Frontier:
    deepest = len(forest.split_cut) + 1
    splits, went_left, second_try = np.zeros((3, deepest), dtype=np.int64)
    ranges, depth, beyond = np.zeros((deepest, 2)), np.zeros(1, dtype=np.int64), np.full(1, np.inf)
    return Frontier(bounds[0].copy(), bounds[1].copy(), splits, ranges, went_left, second_try, depth, beyond)


@njit(inline="always")
def _price(value: float, low: float, high: float, order: float) -> float:
    gap = max(low - value, value - high, 0.0)
    return gap * gap if order == 2 else gap


@njit(inline="always")
def _repriced(cost: float, old: float, new: float, order: float) -> float:
    return max(cost, new) if order == np.inf else cost + (new - old)


@kernel
def reach(
    forest: Forest, row: Floats, box: Bounds, order: float, limit: float, nodes: Indices, costs: Floats
) -> tuple[int, float]:
    """List in `nodes`, parents first, the nodes that a point of `box` reaches within `limit`, and fill in `costs`.

    Returns their number and the lowest cost above the limit. A child outside the box costs infinity.
    """
    box_cost = 0.0
    for feature in range(len(row)):
        box_cost = _repriced(box_cost, 0.0, _price(row[feature], box[0][feature], box[1][feature], order), order)
    if box_cost > limit:
        return 0, box_cost
    count, done, beyond = len(forest.roots), 0, np.inf
    for tree, root in enumerate(forest.roots):
        nodes[tree], costs[root] = root, box_cost
    while done < count:
        node = nodes[done]
        done += 1
        if forest.left[node] < 0:
            continue
        feature, cut = forest.feature[node], forest.cut[node]
        low, high = max(box[0][feature], forest.low[node]), min(box[1][feature], forest.high[node])
        near, far = forest.left[node], forest.right[node]
        if min(max(row[feature], low), high) > cut:
            near, far = far, near
        nodes[count], costs[near], costs[far] = near, costs[node], np.inf
        count += 1
        if low <= cut < high:
            old, new = _price(row[feature], low, high, order), _price(row[feature], cut, cut, order)
            costs[far] = _repriced(costs[node], old, new, order)
            if costs[far] <= limit:
                nodes[count] = far
                count += 1
            else:
                beyond = min(beyond, costs[far])
    return count, beyond


@kernel
def _best_gains(forest: Forest, gains: Floats, nodes: Indices, costs: Floats, limit: float, best: Floats) -> float:
    """Fill in the best gain within reach below each node, and return the sum over the trees."""
    for node in nodes[::-1]:
        left, right = forest.left[node], forest.right[node]
        if left < 0:
            best[node] = gains[node]
        else:
            best[node] = max(
                best[left] if costs[left] <= limit else -2.0, best[right] if costs[right] <= limit else -2.0
            )
    return best[forest.roots].sum()


@kernel
def _tally_regrets(
    forest: Forest, costs: Floats, limit: float, best: Floats, point: Floats, regrets: Floats
) -> Indices:
    """Add up in `regrets[side, split]` what the trees lose if denied that side. Return the splits concerned, sorted."""
    touched = []
    for node in forest.roots:
        while forest.left[node] >= 0:
            left, right = forest.left[node], forest.right[node]
            if costs[left] > limit or costs[right] > limit:
                node = left if costs[left] <= limit else right
            elif best[left] == best[right]:
                node = left if point[forest.feature[node]] <= forest.cut[node] else right
            else:
                split, wants_left = forest.split[node], best[left] > best[right]
                if regrets[0, split] == 0 and regrets[1, split] == 0:
                    touched.append(split)
                regrets[0 if wants_left else 1, split] += abs(best[left] - best[right])
                node = left if wants_left else right
    return np.sort(np.array(touched, dtype=np.int64))


@kernel
def _choose_cut(
    forest: Forest, touched: Indices, regrets: Floats, row: Floats, point: Floats, order: float, gain_per_cost: float
) -> tuple[int, bool]:
    """The split that lowers the bound most on both of its sides, and whether its left side is the more hopeful."""
    features = forest.split_feature
    # Going right of a cut denies the left side of all lower cuts of the feature too, and the other way round.
    for position in range(1, len(touched)):
        lower, upper = touched[position - 1], touched[position]
        if features[lower] == features[upper]:
            regrets[0, upper] += regrets[0, lower]
        lower, upper = touched[-position - 1], touched[-position]
        if features[lower] == features[upper]:
            regrets[1, lower] += regrets[1, upper]
    chosen, go_left, top_score = -1, False, -1.0
    for split in touched:
        feature, cut = features[split], forest.split_cut[split]
        left_loss, right_loss = regrets[1, split], regrets[0, split]
        regrets[0, split] = regrets[1, split] = 0.0
        # Where costs add up, crossing the cut leaves less of the limit to the other features.
        spent = _price(row[feature], point[feature], point[feature], order)
        toll = gain_per_cost * (_price(row[feature], cut, cut, order) - spent)
        if point[feature] <= cut:
            right_loss += toll
        else:
            left_loss += toll
        score = (left_loss + 0.01) * (right_loss + 0.01)
        if score > top_score:
            chosen, go_left, top_score = split, left_loss <= right_loss, score
    return chosen, go_left


@kernel
def _descend(forest: Forest, frontier: Frontier, split: int, go_left: bool, second_try: bool) -> None:
    level, feature, cut = frontier.depth[0], forest.split_feature[split], forest.split_cut[split]
    frontier.splits[level], frontier.went_left[level], frontier.second_try[level] = split, go_left, second_try
    frontier.ranges[level, 0], frontier.ranges[level, 1] = frontier.low[feature], frontier.high[feature]
    frontier.depth[0] += 1
    if go_left:
        frontier.high[feature] = cut
    else:
        frontier.low[feature] = np.nextafter(cut, np.inf)


@kernel
def _backtrack(forest: Forest, frontier: Frontier) -> bool:
    """Move to the next box not yet searched. False if there is none."""
    while frontier.depth[0] > 0:
        frontier.depth[0] -= 1
        level = frontier.depth[0]
        feature = forest.split_feature[frontier.splits[level]]
        frontier.low[feature], frontier.high[feature] = frontier.ranges[level, 0], frontier.ranges[level, 1]
        if not frontier.second_try[level]:
            _descend(forest, frontier, frontier.splits[level], frontier.went_left[level] == 0, True)
            return True
    return False


@kernel
def advance(
    forest: Forest, frontier: Frontier, row: Floats, gains: Floats, needed: float, order: float, limit: float
) -> int:
    """Search on for a point within `limit` whose leaves' gains sum to `needed`.

    On FOUND it is the point of the frontier's box nearest to `row`; the search may resume with a lower limit.
    """
    nodes, costs, best = np.empty(len(gains), dtype=np.int64), np.empty(len(gains)), np.empty(len(gains))
    regrets = np.zeros((2, len(forest.split_cut)))
    work = 0
    while work < _NODES_PER_CALL:
        count, beyond = reach(forest, row, (frontier.low, frontier.high), order, limit, nodes, costs)
        work += count + len(row)
        ceiling = _best_gains(forest, gains, nodes[:count], costs, limit, best) if count else -np.inf
        if ceiling < needed:
            frontier.beyond[0] = min(frontier.beyond[0], beyond)
            if not _backtrack(forest, frontier):
                return EXHAUSTED
            continue
        point = np.minimum(np.maximum(row, frontier.low), frontier.high)
        gain = gains[find_leaves(forest, point)].sum()
        if gain >= needed:
            return FOUND
        spare = limit - costs[forest.roots[0]]
        gain_per_cost = 0.0 if order == np.inf or spare <= 0 else (ceiling - gain) / (2 * spare)
        touched = _tally_regrets(forest, costs, limit, best, point, regrets)
        split, go_left = _choose_cut(forest, touched, regrets, row, point, order, gain_per_cost)
        _descend(forest, frontier, split, go_left, False)
    return PAUSED
