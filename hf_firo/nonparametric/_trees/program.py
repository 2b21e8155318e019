"""The attack on an ensemble as the integer program of Kantchelian et al. (2016), for any solver of cvxpy's."""

from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from .._models.ensemble import EXACT_STEP
from .._validation import Floats, Indices, Mask
from .forest import ABSENT, Forest, Prices

# Solvers stop at a relative gap of 1e-4 unless told otherwise.
_NO_GAP: dict[str, dict[str, Any]] = {
    "HIGHS": {"mip_rel_gap": 0.0},
    "GUROBI": {"MIPGap": 0.0},
    "SCIPY": {"scipy_options": {"mip_rel_gap": 0.0}},
}
# A lead that is above the solvers' tolerances, and below any lead between exact leaves.
_CLEAR_LEAD = EXACT_STEP / 50


class ForestProgram:
    def __init__(self, forest: Forest, prices: Prices, solver: str) -> None:
        self._forest, self._prices, self._solver = forest, prices, solver
        self._variable = forest.split_variable[: forest.first_cell[-1]]
        self._leaves, inner = np.flatnonzero(forest.left < 0), np.flatnonzero(forest.left >= 0)
        if not len(inner):
            return
        # Whether the point's cell is this one or an earlier one of its variable. A threshold then needs one term.
        self._so_far = cp.Variable(len(self._variable), boolean=True)
        later = np.append(False, np.diff(self._variable) == 0)
        differences = sparse.eye_array(len(later)) - sparse.diags_array(later[1:].astype(float), offsets=-1)
        self._chosen = differences @ self._so_far
        self._visited = visited = cp.Variable(len(forest.left), nonneg=True)
        self._constraints = [
            self._chosen >= 0,
            self._so_far[forest.first_cell[1:] - 1] == 1,
            visited[forest.roots] == 1,
            visited[inner] == visited[forest.left[inner]] + visited[forest.right[inner]],
        ]
        for variable in np.unique(forest.variable[inner]):
            nodes = inner[forest.variable[inner] == variable]
            cells = slice(forest.first_cell[variable], forest.first_cell[variable + 1])
            for children, allowed in zip((forest.left, forest.right), self._ways(variable, nodes), strict=True):
                steps = sparse.csr_array(-np.diff(allowed.astype(float), axis=1, append=0.0))
                self._constraints.append(visited[children[nodes]] <= steps @ self._so_far[cells])

    def _ways(self, variable: int, nodes: Indices) -> tuple[Mask, Mask]:
        """Whether each node sends each cell of the variable left, and right, with all that is within its margin."""
        forest, first = self._forest, self._forest.first_cell[variable]
        cells = np.arange(first, forest.first_cell[variable + 1])
        if self._prices.home[variable] == ABSENT:
            left = np.tile(forest.absent_left[nodes, None], len(cells))
        elif variable >= forest.n_numeric:
            left = forest.members[forest.split[nodes] - forest.first_cell[-1], : len(cells)]
        else:
            by_threshold = cells <= forest.split[nodes, None]
            left = np.where(cells == forest.hole[variable], forest.hole_left[nodes, None], by_threshold)
        turns = np.cumsum(np.diff(left, axis=1, prepend=left[:, :1]), axis=1)
        clear = turns == turns[:, self._prices.fringe[cells] - first]
        return left & clear, ~left & clear

    def minimise(
        self, target: int, rivals: Indices, accept: Callable[[Indices], bool], best_cost: Callable[[], float]
    ) -> None:
        """Offer points to `accept` until it has the cheapest at which `target` beats the rivals, or a cheaper one.

        Raises cvxpy's SolverError if the solver cannot tell.
        """
        if not len(self._variable):
            return
        constraints = self._constraints + [self._beats(target, rival) for rival in rivals]
        costs = np.where(self._prices.home[self._variable] == ABSENT, 0.0, self._prices.of_cell)
        while best_cost() > 0:
            affordable = np.isfinite(costs) & (costs <= best_cost())
            # A solver's tolerances are absolute, so an answer counts only if its cost is of the order of the unit.
            unit = costs[affordable].max() or 1.0
            point = self._solve(np.where(affordable, costs, 0.0) / unit, affordable, constraints)
            if point is None:
                return
            if not accept(point):
                reached = self._leaves[np.asarray(self._visited.value)[self._leaves] > 0.5]
                constraints.append(cp.sum(self._visited[reached]) <= len(reached) - 1)
            elif best_cost() >= unit / 4:
                return

    def _beats(self, target: int, rival: int) -> Any:
        forest, leaves = self._forest, self._leaves
        classes = forest.first_class[leaves, None] + np.arange(forest.values.shape[1])
        gains = (forest.values[leaves] * ((classes == target) * 1.0 - (classes == rival))).sum(axis=1)
        # An exact tie goes to the lower class. Any other near tie is let through, for `accept` to judge.
        start = forest.intercepts[target] - forest.intercepts[rival]
        needed = _CLEAR_LEAD if rival < target and start % EXACT_STEP == 0 else 0.0
        gains += np.where(forest.slack[leaves] > 0, forest.slack[leaves] + needed, 0.0)
        return gains @ self._visited[leaves] + start >= needed

    def _solve(self, costs: Floats, affordable: Mask, constraints: list[Any]) -> Indices | None:
        spent = sparse.csr_array((costs, (self._variable, np.arange(len(costs))))) @ self._chosen
        objective = cp.Minimize(cp.sum(spent) if self._prices.adds_up else cp.max(spent))
        problem = cp.Problem(objective, [*constraints, self._chosen <= affordable])
        problem.solve(self._solver, **_NO_GAP.get(self._solver, {}))
        if problem.status in (cp.INFEASIBLE, cp.settings.INFEASIBLE_OR_UNBOUNDED):
            return None
        if problem.status != cp.OPTIMAL:
            raise cp.SolverError(problem.status)
        return np.where(self._prices.home == ABSENT, ABSENT, np.flatnonzero(np.asarray(self._chosen.value) > 0.5))
