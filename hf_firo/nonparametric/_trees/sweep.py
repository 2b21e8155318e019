"""The check at a radius for many rows in one compiled loop, as most take far less time than a call from Python."""

import numpy as np

from hf_firo._jit import kernel
from hf_firo.nonparametric._trees.boxes import Box, View, open_up, reach
from hf_firo.nonparametric._trees.branching import EXHAUSTED, FOUND, PAUSED, Contest, advance, leads
from hf_firo.nonparametric._trees.climbing import climb
from hf_firo.nonparametric._trees.forest import Forest, Prices, cost_of, scores_at

from .._validation import Floats, Indices

# A row that needs more calls of `advance` is left to the search that watches the clock.
_PATIENCE = 20


@kernel
def sweep(
    forest: Forest, lines: Prices, labels: Indices, limit: float, box: Box, view: View, room: Contest, points: Indices
) -> tuple[Indices, Floats]:
    """For each line of prices: FOUND, with its line of `points`; EXHAUSTED, with a bound on the cost; or PAUSED."""
    outcomes, bounds = np.full(len(labels), EXHAUSTED), np.full(len(labels), np.inf)
    for row, label in enumerate(labels):
        prices = Prices(lines.of_cell[row], lines.home[row], lines.ranked[row], lines.fringe[row], lines.adds_up)
        for target in range(len(forest.intercepts)):
            if target == label or outcomes[row] != EXHAUSTED:
                continue
            contest = Contest(target, labels[row : row + 1], room.refused, room.best, room.regrets, room.contested)
            open_up(forest, prices, box, view, forest.roots, limit)
            # Most rows are settled by the trees' best leaves, or else by climbing.
            count, beyond = reach(forest, prices, box, view, limit)
            if leads(forest, box, view, contest, label, count, limit)[0] < 0:
                bounds[row] = min(bounds[row], box.beyond[0], beyond)
                continue
            has_climbed = climb(forest, prices, view, contest, box.point, limit) and cost_of(prices, box.point) <= limit
            outcomes[row], calls = FOUND if has_climbed else PAUSED, 0
            while outcomes[row] == PAUSED and calls < _PATIENCE:
                outcomes[row], calls = advance(forest, prices, box, view, contest, limit), calls + 1
            bounds[row] = min(bounds[row], box.beyond[0])
            if outcomes[row] == FOUND:
                scores, slack = scores_at(forest, box.point)
                outcomes[row] = FOUND if scores[target] - scores[label] > slack or slack == 0 else PAUSED
                for variable, cell in enumerate(box.point):
                    points[row, variable] = cell
                break
    return outcomes, bounds
