"""Trees over cells, which is the form in which every ensemble is searched.

A variable is a numeric column or a choice among categories. Its cells are the sets of values that no tree tells
apart: intervals in rising order, or the options. Cells are numbered throughout, and a point is one cell for each
variable, or ABSENT where the row has NaN.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from hf_firo._jit import helper, int64, kernel

from .._validation import Floats, Indices, Mask

ABSENT = ANY_CLASS = -1
FAILS, TOO_CLOSE, SUCCEEDS = -1, 0, 1

# For what runs once for each node, where a call that passes all the arrays would cost more than the work.
_INLINED: dict[str, Any] = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
inlined = njit(**_INLINED)


class Forest(NamedTuple):
    roots: Indices
    # For each node. Leaves have left < 0.
    left: Indices
    right: Indices
    variable: Indices
    # On a numeric variable, the last cell that goes left. On a choice, the number of cells plus a row of `members`.
    split: Indices
    # The cells of its own variable that reach the node.
    lowest: Indices
    highest: Indices
    absent_left: Mask
    hole_left: Mask
    values: Floats
    first_class: Indices
    slack: Floats
    intercepts: Floats
    # For each variable, the numeric ones first: its first cell, and the cell that the model takes for missing, or -1.
    first_cell: Indices
    hole: Indices
    n_numeric: int
    # For each split of a choice, whether each option goes left.
    members: Mask
    split_variable: Indices


class Prices(NamedTuple):
    """What it costs one row to enter each cell: a distance, squared for L2, so that costs add up or take a maximum."""

    of_cell: Floats
    # The row's own point.
    home: Indices
    # The cells of each choice, cheapest first.
    ranked: Indices
    # For each cell, the farthest cell that is within the margin of the value at which it is entered.
    fringe: Indices
    adds_up: bool


@inlined
def goes_left(forest: Forest, node: int, cell: int) -> bool:
    variable = forest.variable[node]
    if cell == ABSENT:
        return forest.absent_left[node]
    if variable >= forest.n_numeric:
        return forest.members[forest.split[node] - forest.first_cell[-1], cell - forest.first_cell[variable]]
    if cell == forest.hole[variable]:
        return forest.hole_left[node]
    return cell <= forest.split[node]


@inlined
def child(forest: Forest, node: int, point: Indices) -> int:
    return forest.left[node] if goes_left(forest, node, point[forest.variable[node]]) else forest.right[node]


@inlined
def cost_of(prices: Prices, point: Indices) -> float:
    cost = 0.0
    for cell in point:
        if cell != ABSENT:
            cost = cost + prices.of_cell[cell] if prices.adds_up else max(cost, prices.of_cell[cell])
    return cost


@kernel
def scores_at(forest: Forest, point: Indices) -> tuple[Floats, float]:
    """Each class's score, and how far the model's own arithmetic may put a lead from that."""
    scores, slack = forest.intercepts.copy(), 0.0
    for root in forest.roots:
        node = int64(root)
        while forest.left[node] >= 0:
            node = child(forest, node, point)
        slack += forest.slack[node]
        for offset in range(forest.values.shape[1]):
            scores[forest.first_class[node] + offset] += forest.values[node, offset]
    return scores, slack


@kernel
def scores_of(forest: Forest, points: Indices) -> tuple[Floats, Floats]:
    scores, slack = np.empty((len(points), len(forest.intercepts))), np.empty(len(points))
    for index, point in enumerate(points):
        own, slack[index] = scores_at(forest, point)
        for column, score in enumerate(own):
            scores[index, column] = score
    return scores, slack


@helper
def crowding_node(forest: Forest, prices: Prices, point: Indices) -> int:
    """A node on the point's paths whose threshold lies within the margin of a changed value, or -1."""
    for root in forest.roots:
        node = int64(root)
        while forest.left[node] >= 0:
            cell = point[forest.variable[node]]
            left = goes_left(forest, node, cell)
            if cell != ABSENT and prices.fringe[cell] != cell:
                for other in range(min(cell, prices.fringe[cell]), max(cell, prices.fringe[cell]) + 1):
                    if goes_left(forest, node, other) != left:
                        return node
            node = forest.left[node] if left else forest.right[node]
    return -1


@kernel
def verdict(forest: Forest, prices: Prices, point: Indices, label: int, target: int) -> int:
    """Whether the point keeps its margin and is predicted as `target`, or for ANY_CLASS as anything but `label`."""
    scores, slack = scores_at(forest, point)
    contender = label if target == ANY_CLASS else target
    outcome = SUCCEEDS
    for rival in range(len(scores)):
        lead = scores[contender] - scores[rival]
        if rival != contender and lead <= slack:
            if lead < -slack or (slack == 0 and rival < contender):
                outcome = FAILS
            elif slack > 0:
                outcome = min(outcome, TOO_CLOSE)
    outcome = -outcome if target == ANY_CLASS else outcome
    return FAILS if outcome == FAILS or crowding_node(forest, prices, point) >= 0 else outcome


@kernel
def nearest_in_regions(forest: Forest, prices: Prices, points: Indices) -> tuple[Indices, Floats]:
    """For each point, the cheapest one that reaches the same leaves, and its cost.

    A variable in which the row cannot follow stays as it is in the row, so the result needs a new verdict.
    """
    nearest, costs = points.copy(), np.empty(len(points))
    for index, point in enumerate(points):
        low, high = forest.first_cell[:-1].copy(), forest.first_cell[1:].copy()
        is_open = np.ones(len(prices.of_cell) - forest.first_cell[forest.n_numeric], dtype=np.bool_)
        _close_other_sides(forest, point, low, high, is_open)
        for variable, home in enumerate(prices.home):
            cell = point[variable]
            if variable >= forest.n_numeric:
                for option in prices.ranked[low[variable] : high[variable]]:
                    if is_open[option - forest.first_cell[forest.n_numeric]]:
                        cell = option
                        break
            elif cell != forest.hole[variable]:
                inside = min(max(home, low[variable]), high[variable] - 1)
                cell = cell if inside == forest.hole[variable] else inside
            follows = home != ABSENT and cell != ABSENT and prices.of_cell[cell] < np.inf
            nearest[index, variable] = cell if follows else home
        costs[index] = cost_of(prices, nearest[index])
    return nearest, costs


@helper
def _close_other_sides(forest: Forest, point: Indices, low: Indices, high: Indices, is_open: Mask) -> None:
    """Narrow the ranges low <= cell < high, and the open options, to the sides that `point` takes."""
    for root in forest.roots:
        node = int64(root)
        while forest.left[node] >= 0:
            variable = forest.variable[node]
            left = goes_left(forest, node, point[variable])
            if variable >= forest.n_numeric:
                for option in range(low[variable], high[variable]):
                    is_open[option - forest.first_cell[forest.n_numeric]] &= goes_left(forest, node, option) == left
            elif left:
                high[variable] = min(high[variable], forest.split[node] + 1)
            else:
                low[variable] = max(low[variable], forest.split[node] + 1)
            node = forest.left[node] if left else forest.right[node]


@kernel
def pull_back(forest: Forest, prices: Prices, point: Indices, label: int, target: int, shares: Floats) -> Indices:
    """Move `point` home by each share of the way in turn, the dearest variable first, while it surely succeeds."""
    trial = point.copy()
    for share in shares:
        tried = trial == prices.home
        while True:
            dearest = -1
            for variable in range(len(trial)):
                if not tried[variable] and (
                    dearest < 0 or prices.of_cell[trial[variable]] > prices.of_cell[trial[dearest]]
                ):
                    dearest = variable
            if dearest < 0:
                break
            tried[dearest] = True
            before, way = trial[dearest], prices.home[dearest] - trial[dearest]
            steps = int(np.ceil(share * abs(way))) if dearest < forest.n_numeric else abs(way)
            trial[dearest] = before + (steps if way > 0 else -steps)
            if verdict(forest, prices, trial, label, target) != SUCCEEDS:
                trial[dearest] = before
    return trial
