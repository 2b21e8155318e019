"""A box of cells, the stack of cuts that made it, and the nodes that its points reach within a cost limit."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, kernel
from hf_firo.nonparametric._trees.forest import ABSENT, Forest, Prices, cost_of, goes_left, inlined

from .._validation import Floats, Indices

# The columns of a cut on the stack: its split, its side, whether the other side was tried, and the range it replaced.
_SPLIT, _WENT_LEFT, _SECOND_TRY, _LOW, _HIGH = range(5)
_OPEN = 0


class Box(NamedTuple):
    # For each variable, its first and last cell. For each option of a choice, the depth at which it was ruled out.
    low: Indices
    high: Indices
    closed_at: Indices
    cuts: Indices
    depth: Indices
    # The cheapest point of the box.
    point: Indices
    # The lowest cost that the limit has ruled out.
    beyond: Floats


class View(NamedTuple):
    """The trees without the nodes that send every point within the limit the same way, and room to work on them."""

    roots: Indices
    left: Indices
    right: Indices
    # The reached nodes, parents first, and what it costs at least to reach each.
    reached: Indices
    costs: Floats


def new_box(forest: Forest) -> Box:
    low, high, point = np.empty((3, len(forest.hole)), dtype=np.int64)
    # Each cut rules out a cell.
    n_cells = forest.first_cell[-1]
    closed_at, cuts = np.empty(n_cells, dtype=np.int64), np.empty((n_cells + 1, 5), dtype=np.int64)
    return Box(low, high, closed_at, cuts, np.zeros(1, dtype=np.int64), point, np.empty(1))


def new_view(forest: Forest) -> View:
    left, right, reached = np.empty((3, len(forest.left)), dtype=np.int32)
    return View(forest.roots.copy(), left, right, reached, np.empty(len(forest.left)))


@helper
def reset(forest: Forest, box: Box) -> None:
    for variable in range(len(box.low)):
        box.low[variable], box.high[variable] = forest.first_cell[variable], forest.first_cell[variable + 1] - 1
    box.closed_at[:], box.depth[0] = _OPEN, 0


@kernel
def open_up(forest: Forest, prices: Prices, box: Box, view: View, roots: Indices, limit: float) -> None:
    """Start from the box of all cells, with a view of the trees at `roots` that holds up to `limit`."""
    reset(forest, box)
    whole = View(roots, forest.left, forest.right, view.reached, view.costs)
    count, box.beyond[0] = reach(forest, prices, box, whole, max(limit, 0.0))
    stand_in = np.empty(len(forest.left), dtype=np.int32)
    for index in range(count - 1, -1, -1):
        node = view.reached[index]
        left, right = forest.left[node], forest.right[node]
        if left < 0:
            stand_in[node], view.left[node] = node, -1
        elif max(view.costs[left], view.costs[right]) > max(limit, 0.0):
            stand_in[node] = stand_in[left if view.costs[left] < view.costs[right] else right]
        else:
            stand_in[node], view.left[node], view.right[node] = node, stand_in[left], stand_in[right]
    for tree, root in enumerate(roots):
        view.roots[tree] = stand_in[root]


@helper
def reach(forest: Forest, prices: Prices, box: Box, view: View, limit: float) -> tuple[int, float]:
    """Fill in the box's point, and the view's reached nodes and costs. A child outside the box costs infinity.

    Returns the number of reached nodes, and the lowest cost above the limit.
    """
    _find_point(forest, prices, box)
    box_cost = cost_of(prices, box.point)
    if box_cost > limit:
        return 0, box_cost
    count, done, beyond = len(view.roots), 0, np.inf
    for tree in range(count):
        view.reached[tree], view.costs[view.roots[tree]] = view.roots[tree], box_cost
    while done < count:
        node = view.reached[done]
        done += 1
        near, far = view.left[node], view.right[node]
        if near < 0:
            continue
        variable, split, cost = forest.variable[node], forest.split[node], view.costs[node]
        cell, low, high = box.point[variable], box.low[variable], box.high[variable]
        if variable >= forest.n_numeric or cell == ABSENT or low <= forest.hole[variable] <= high:
            stays_left = goes_left(forest, node, cell)
            price = other_side(forest, prices, box, node, stays_left)
            # The path may have paid for this variable already, so only the box's cost is sure to come on top.
            adds_up = prices.adds_up and price < np.inf
            far_cost = max(cost, box_cost + (price - prices.of_cell[cell]) if adds_up else price)
        else:
            low, high = max(low, forest.lowest[node]), min(high, forest.highest[node])
            cell = min(max(cell, low), high)
            stays_left, far_cost = cell <= split, np.inf
            if low <= split < high:
                price = prices.of_cell[split + 1 if stays_left else split]
                adds_up = prices.adds_up and price < np.inf
                far_cost = cost + (price - prices.of_cell[cell]) if adds_up else max(cost, price)
        if not stays_left:
            near, far = far, near
        view.reached[count], view.costs[near], view.costs[far] = near, cost, far_cost
        count += 1
        if far_cost <= limit:
            view.reached[count] = far
            count += 1
        else:
            beyond = min(beyond, far_cost)
    return count, beyond


@inlined
def _find_point(forest: Forest, prices: Prices, box: Box) -> None:
    for variable in range(len(box.point)):
        home, rank = prices.home[variable], box.low[variable]
        if variable < forest.n_numeric or home == ABSENT:
            box.point[variable] = home if home == ABSENT else min(max(home, box.low[variable]), box.high[variable])
        else:
            while box.closed_at[prices.ranked[rank]] != _OPEN:
                rank += 1
            box.point[variable] = prices.ranked[rank]


@inlined
def other_side(forest: Forest, prices: Prices, box: Box, node: int, stays_left: bool) -> float:
    """The lowest price of a cell of the box that `node` sends the other way."""
    variable, split = forest.variable[node], forest.split[node]
    cell, low, high, hole = box.point[variable], box.low[variable], box.high[variable], forest.hole[variable]
    if cell == ABSENT:
        return np.inf
    if variable >= forest.n_numeric:
        for rank in range(low, high + 1):
            option = prices.ranked[rank]
            if box.closed_at[option] == _OPEN and goes_left(forest, node, option) != stays_left:
                return prices.of_cell[option]
        return np.inf
    price = prices.of_cell[hole] if low <= hole <= high and forest.hole_left[node] != stays_left else np.inf
    low, high = (max(low, split + 1), high) if stays_left else (low, min(high, split))
    # Prices rise on both sides of the point's cell, so the cheapest is the nearest, or next to it if that is the hole.
    nearest = min(max(cell, low), high)
    for other in range(max(nearest - 1, low), min(nearest + 1, high) + 1):
        if other != hole:
            price = min(price, prices.of_cell[other])
    return price


@inlined
def descend(forest: Forest, box: Box, split: int, go_left: bool, second_try: bool) -> None:
    """Keep one side of a split that divides the box."""
    level, variable = box.depth[0], forest.split_variable[split]
    box.cuts[level, _SPLIT], box.cuts[level, _WENT_LEFT], box.cuts[level, _SECOND_TRY] = split, go_left, second_try
    box.cuts[level, _LOW], box.cuts[level, _HIGH] = box.low[variable], box.high[variable]
    box.depth[0] += 1
    if variable >= forest.n_numeric:
        for option in range(box.low[variable], box.high[variable] + 1):
            left = forest.members[split - forest.first_cell[-1], option - box.low[variable]]
            if box.closed_at[option] == _OPEN and left != go_left:
                box.closed_at[option] = box.depth[0]
    elif go_left:
        box.high[variable] = split
    else:
        box.low[variable] = split + 1


@helper
def backtrack(forest: Forest, box: Box) -> bool:
    """Move to the next box not yet searched. False if there is none."""
    while box.depth[0] > 0:
        level = box.depth[0] - 1
        split = box.cuts[level, _SPLIT]
        variable = forest.split_variable[split]
        box.low[variable], box.high[variable] = box.cuts[level, _LOW], box.cuts[level, _HIGH]
        if variable >= forest.n_numeric:
            for option in range(box.low[variable], box.high[variable] + 1):
                if box.closed_at[option] == box.depth[0]:
                    box.closed_at[option] = _OPEN
        box.depth[0] = level
        if not box.cuts[level, _SECOND_TRY]:
            descend(forest, box, split, box.cuts[level, _WENT_LEFT] == 0, True)
            return True
    return False
