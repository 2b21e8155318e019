"""The check at a radius for many rows in one compiled loop, as most take far less time than a call from Python."""

import numpy as np

from hf_firo._jit import int64, kernel
from hf_firo.nonparametric._trees.boxes import Box, View, open_up
from hf_firo.nonparametric._trees.branching import EXHAUSTED, FOUND, PAUSED, Contest, advance
from hf_firo.nonparametric._trees.forest import ANY_CLASS, SUCCEEDS, Forest, Prices, pull_back, scores_at, verdict

from .._validation import Floats, Indices

# A row that needs more calls of `advance` is left to the search that watches the clock.
_PATIENCE = 20


@kernel
def sweep(
    forest: Forest, lines: Prices, labels: Indices, limit: float, box: Box, view: View, room: Contest, points: Indices
) -> tuple[Indices, Floats]:
    """For each line of prices: FOUND, with its line of `points`; EXHAUSTED, with a lower bound on the cost; or PAUSED."""
    outcomes, bounds = np.full(len(labels), EXHAUSTED), np.full(len(labels), np.inf)
    any_class, all_the_way = int64(ANY_CLASS), np.ones(1)
    for row, label in enumerate(labels):
        prices = Prices(lines.of_cell[row], lines.home[row], lines.ranked[row], lines.fringe[row], lines.adds_up)
        scores, slack = scores_at(forest, prices.home)
        for target in range(len(scores)):
            if scores[label] < scores[target] - slack:
                outcomes[row] = PAUSED
            if target == label or outcomes[row] != EXHAUSTED:
                continue
            contest = Contest(target, labels[row : row + 1], room.refused, room.best, room.regrets, room.contested)
            open_up(forest, prices, box, view, forest.roots, limit)
            outcomes[row], calls = PAUSED, 0
            while outcomes[row] == PAUSED and calls < _PATIENCE:
                outcomes[row], calls = advance(forest, prices, box, view, contest, limit), calls + 1
            bounds[row] = min(bounds[row], box.beyond[0])
            if outcomes[row] == FOUND and verdict(forest, prices, box.point, label, any_class) != SUCCEEDS:
                outcomes[row] = PAUSED
            elif outcomes[row] == FOUND:
                for variable, cell in enumerate(pull_back(forest, prices, box.point, label, any_class, all_the_way)):
                    points[row, variable] = cell
    return outcomes, bounds
