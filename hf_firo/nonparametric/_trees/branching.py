"""Depth-first branch and bound over boxes, for a point at which one class beats some rivals.

The search gives a box up if the class cannot beat a rival even when every tree takes its best leaf within the box
and the cost limit. Otherwise it cuts the box where the trees' best leaves disagree most. Every leaf is granted its
slack, so no point that the model's own rounding lets win is lost.
"""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, kernel
from hf_firo.nonparametric._trees.boxes import Box, View, backtrack, descend, other_side, reach, reset
from hf_firo.nonparametric._trees.forest import ABSENT, Forest, Prices, child, crowding_node, goes_left, inlined

from .._validation import Floats, Indices

EXHAUSTED, FOUND, PAUSED = range(3)
_NODES_PER_CALL = 100_000
_NO_SPLIT = -1


class Contest(NamedTuple):
    target: int
    rivals: Indices
    # A point that came too close to call, and that the model's own `predict` then refused.
    refused: Indices
    # Room to work: the best lead below each node, and for each side and split what the trees lose without it.
    best: Floats
    regrets: Floats
    contested: Indices


def new_contest(forest: Forest, target: int, rivals: Indices) -> Contest:
    n_splits = len(forest.split_variable)
    refused, contested = np.full(len(forest.hole), ABSENT - 1), np.empty(n_splits, dtype=np.int64)
    return Contest(target, rivals, refused, np.empty(len(forest.left)), np.zeros((2, n_splits)), contested)


@inlined
def _gain(forest: Forest, leaf: int, target: int, rival: int) -> float:
    gain, first, width = 0.0, forest.first_class[leaf], forest.values.shape[1]
    if first <= target < first + width:
        gain += forest.values[leaf, target - first]
    if first <= rival < first + width:
        gain -= forest.values[leaf, rival - first]
    return gain + forest.slack[leaf]


@inlined
def _may_win(lead: float, target: int, rival: int) -> bool:
    """An exact tie goes to the lower class."""
    return lead > 0 or (lead == 0 and target < rival)


@helper
def leads(
    forest: Forest, box: Box, view: View, contest: Contest, rival: int, count: int, limit: float
) -> tuple[float, float]:
    """The highest lead over `rival` that the box could hold, and that of its point. Fills in `contest.best`."""
    best = contest.best
    for index in range(count - 1, -1, -1):
        node = view.reached[index]
        left, right = view.left[node], view.right[node]
        if left < 0:
            best[node] = _gain(forest, node, contest.target, rival)
        else:
            best[node] = max(
                best[left] if view.costs[left] <= limit else -np.inf,
                best[right] if view.costs[right] <= limit else -np.inf,
            )
    ceiling = lead = forest.intercepts[contest.target] - forest.intercepts[rival]
    for node in view.roots:
        ceiling += best[node]
    if ceiling < 0:
        return ceiling, ceiling
    for node in view.roots:
        while view.left[node] >= 0:
            node = view.left[node] if goes_left(forest, node, box.point[forest.variable[node]]) else view.right[node]
        lead += best[node]
    return ceiling, lead


@helper
def _tally_regrets(forest: Forest, box: Box, view: View, contest: Contest, limit: float) -> int:
    """Add up what the trees lose if denied a side of a split. Returns the number of contested splits."""
    best, regrets, count = contest.best, contest.regrets, 0
    for node in view.roots:
        while view.left[node] >= 0:
            left, right = view.left[node], view.right[node]
            if view.costs[left] > limit or view.costs[right] > limit:
                node = left if view.costs[left] <= limit else right
            elif best[left] == best[right]:
                node = left if goes_left(forest, node, box.point[forest.variable[node]]) else right
            else:
                split, wants_left = forest.split[node], best[left] > best[right]
                if regrets[0, split] == 0 and regrets[1, split] == 0:
                    contest.contested[count] = split
                    count += 1
                regrets[0 if wants_left else 1, split] += abs(best[left] - best[right])
                node = left if wants_left else right
    return count


@helper
def _choose_cut(
    forest: Forest, prices: Prices, box: Box, regrets: Floats, contested: Indices, gain_per_cost: float
) -> tuple[int, bool]:
    """Of sorted splits, the one that lowers the bound most on both sides, and whether its left is the more hopeful."""
    variables = forest.split_variable
    # Going right of a cut denies the left side of all lower cuts of the variable too, and the other way round.
    for position in range(1, len(contested)):
        lower, upper = contested[position - 1], contested[position]
        if variables[lower] == variables[upper] < forest.n_numeric:
            regrets[0, upper] += regrets[0, lower]
        lower, upper = contested[-position - 1], contested[-position]
        if variables[lower] == variables[upper] < forest.n_numeric:
            regrets[1, lower] += regrets[1, upper]
    chosen, go_left, top_score = _NO_SPLIT, False, -1.0
    for split in contested:
        left_loss, right_loss = regrets[1, split], regrets[0, split]
        regrets[0, split] = regrets[1, split] = 0.0
        if gain_per_cost > 0 and variables[split] < forest.n_numeric:
            # Where costs add up, crossing the cut leaves less of the limit to the other variables.
            cell = box.point[variables[split]]
            toll = gain_per_cost * max(prices.of_cell[split + 1 if cell <= split else split] - prices.of_cell[cell], 0)
            left_loss, right_loss = (left_loss, right_loss + toll) if cell <= split else (left_loss + toll, right_loss)
        score = (left_loss + 0.01) * (right_loss + 0.01)
        if score > top_score:
            chosen, go_left, top_score = split, left_loss <= right_loss, score
    return chosen, go_left


@inlined
def _split_off(box: Box, variable: int, cell: int) -> int:
    """A split next to a numeric cell, if the box holds it and others."""
    if box.low[variable] == box.high[variable] or not box.low[variable] <= cell <= box.high[variable]:
        return _NO_SPLIT
    return cell if cell < box.high[variable] else cell - 1


@helper
def _open_split(forest: Forest, prices: Prices, box: Box, roots: Indices, last: int) -> int:
    """A split on the point's paths, up to the node `last`, at which another point of the box turns off."""
    for root in roots:
        node = np.int64(root)
        while forest.left[node] >= 0:
            left = goes_left(forest, node, box.point[forest.variable[node]])
            if other_side(forest, prices, box, node, left) < np.inf:
                return forest.split[node]
            if node == last:
                return _NO_SPLIT
            node = child(forest, node, box.point)
    return _NO_SPLIT


@helper
def _way_around(forest: Forest, prices: Prices, box: Box, crowding: int) -> int:
    """A split toward the points of the box that need not fail as its own does, though the scores allow that one."""
    if crowding < 0:
        return _open_split(forest, prices, box, forest.roots, crowding)
    variable, tree = forest.variable[crowding], 0
    split = _split_off(box, variable, box.point[variable])
    while tree + 1 < len(forest.roots) and forest.roots[tree + 1] <= crowding:
        tree += 1
    return split if split != _NO_SPLIT else _open_split(forest, prices, box, forest.roots[tree : tree + 1], crowding)


@inlined
def _is_refused(box: Box, contest: Contest) -> bool:
    same = True
    for variable in range(len(box.point)):
        same &= box.point[variable] == contest.refused[variable]
    return same


@kernel
def advance(forest: Forest, prices: Prices, box: Box, view: View, contest: Contest, limit: float) -> int:
    """Search on for a point within `limit`. On FOUND it is `box.point`, and the search may go on with a lower limit."""
    work = 0
    while work < _NODES_PER_CALL:
        count, beyond = reach(forest, prices, box, view, limit)
        work += count * len(contest.rivals) + len(box.point) + 1
        hopeful, toughest, lowest_lead, ceiling = count > 0, -1, np.inf, 0.0
        for rival in contest.rivals:
            if hopeful:
                ceiling, lead = leads(forest, box, view, contest, rival, count, limit)
                hopeful = _may_win(ceiling, contest.target, rival)
                if lead < lowest_lead and not _may_win(lead, contest.target, rival):
                    toughest, lowest_lead = rival, lead

        split, go_left = _NO_SPLIT, True
        if hopeful and toughest >= 0:
            if toughest != contest.rivals[-1]:
                ceiling = leads(forest, box, view, contest, toughest, count, limit)[0]
            spare = limit - view.costs[view.roots[0]]
            gain_per_cost = (ceiling - lowest_lead) / (2 * spare) if prices.adds_up and spare > 0 else 0.0
            contested = contest.contested[: _tally_regrets(forest, box, view, contest, limit)]
            contested.sort()
            split, go_left = _choose_cut(forest, prices, box, contest.regrets, contested, gain_per_cost)
        elif hopeful:
            crowding = crowding_node(forest, prices, box.point)
            if crowding < 0 and not _is_refused(box, contest):
                return FOUND
            split = _way_around(forest, prices, box, crowding)

        if split == _NO_SPLIT:
            box.beyond[0] = min(box.beyond[0], beyond)
            if not backtrack(forest, box):
                return EXHAUSTED
            continue
        # A threshold does not say where the hole goes, so that is split off first.
        variable = forest.split_variable[split]
        around_hole = _split_off(box, variable, forest.hole[variable])
        descend(forest, box, split if around_hole == _NO_SPLIT else around_hole, go_left, False)
    return PAUSED


@kernel
def root_bound(forest: Forest, prices: Prices, box: Box, view: View, contest: Contest, limit: float) -> float:
    """The lowest cost, up to `limit`, at which the trees' best leaves let the target win, compatible or not."""
    reset(forest, box)
    whole = View(view.roots, forest.left, forest.right, view.reached, view.costs)
    count, beyond = reach(forest, prices, box, whole, limit)
    costs = np.empty(count + 1)
    for index in range(count):
        costs[index] = view.costs[view.reached[index]]
    costs[count] = beyond
    costs.sort()
    low, high = 0, count
    while low < high:
        middle, hopeful = (low + high) // 2, True
        for rival in contest.rivals:
            ceiling = leads(forest, box, whole, contest, rival, count, costs[middle])[0]
            hopeful &= _may_win(ceiling, contest.target, rival)
        low, high = (low, middle) if hopeful else (middle + 1, high)
    return costs[low]
