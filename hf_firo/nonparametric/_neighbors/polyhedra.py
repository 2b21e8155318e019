"""The shortest step into a polyhedron {step : normals @ step >= offsets} whose faces arrive in batches.

A region's program is tiny, and cvxpy takes far longer to compile it than a solver takes to solve it,
so the default path calls the solvers directly. Normals have unit length, and offsets are mostly of order one.

No solver is taken at its word. For any weights >= 0, no step is shorter than weights @ offsets over the dual norm of
weights @ normals. A solver's dual solution gives the weights, and the bound is computed here.
"""

from typing import NamedTuple

import highspy
import numpy as np
from scipy.optimize import nnls

from .._programs import shortest_step
from .._validation import Floats

DUAL_ORDER = {1.0: np.inf, 2.0: 2.0, np.inf: 1.0}
_TOLERANCE = 1e-9
# Faces whose weighted normals cancel this well are parallel as far as floats can tell.
_PARALLEL = 1e-14
_FALLBACK_SOLVER = "CLARABEL"
# A step, or None, and a weight for each face, or None.
_Answer = tuple[Floats | None, Floats | None]


class Solution(NamedTuple):
    # None if none was found.
    step: Floats | None
    # No step is shorter. Infinite for an empty polyhedron.
    bound: float


class Polyhedron:
    """Solves through cvxpy with the named solver."""

    def __init__(self, n_features: int, order: float, solver: str = _FALLBACK_SOLVER) -> None:
        self.n_features, self.order, self.solver = n_features, order, solver
        self.reset()

    def reset(self) -> None:
        self.normals, self.offsets = np.empty((0, self.n_features)), np.empty(0)

    def add(self, normals: Floats, offsets: Floats) -> None:
        self.normals, self.offsets = np.vstack([self.normals, normals]), np.concatenate([self.offsets, offsets])

    def solve(self, cutoff: float) -> Solution:
        """The step is the shortest if its size is the bound. Nothing is sought from `cutoff` on."""
        if np.all(self.offsets <= 0):
            return Solution(np.zeros(self.n_features), 0.0)
        best, size, bound = None, np.inf, 0.0
        for method in dict.fromkeys([self._solve, self._least_distance, self._through_cvxpy]):
            step, weights = method()
            bound = max(bound, self._bound(weights))
            if step is not None and (own := float(np.linalg.norm(step, self.order))) < size:
                best, size = step, own
            if bound >= size * (1 - 10 * _TOLERANCE) - _TOLERANCE:
                if best is None or bound == np.inf:
                    return Solution(None, bound)
                # What the solver's tolerance added is taken off, so that the step's size is itself a bound.
                best = best * (bound / size) if bound < size else best
                return Solution(best, float(np.linalg.norm(best, self.order)))
            if bound >= cutoff:
                break
        return Solution(best, bound)

    def _bound(self, weights: Floats | None) -> float:
        if weights is None or not np.isfinite(weights).all():
            return 0.0
        weights = np.abs(weights)
        gap, slope = weights @ self.offsets, np.linalg.norm(weights @ self.normals, DUAL_ORDER[self.order])
        if gap <= _PARALLEL * (weights @ np.abs(self.offsets)):
            return 0.0
        return np.inf if slope <= _PARALLEL * weights.sum() else float(gap / slope)

    def _solve(self) -> _Answer:
        return self._through_cvxpy()

    def _through_cvxpy(self) -> _Answer:
        scale = self.offsets.max()
        step, weights = shortest_step(self.normals, self.offsets / scale, self.order, self.solver)
        return None if step is None else scale * step, weights

    def _least_distance(self) -> _Answer:
        """L2, through its dual, which is non-negative least squares (Lawson and Hanson, chapter 23)."""
        scale = self.offsets.max()
        system = np.vstack([self.normals.T, self.offsets / scale])
        target = np.zeros(len(system))
        target[-1] = 1
        try:
            weights = nnls(system, target, maxiter=30 * len(self.offsets))[0]
        except RuntimeError:
            return None, None
        residual = system @ weights - target
        return None if residual[-1] > -1e-13 else -scale * residual[:-1] / residual[-1], weights


class _LeastDistance(Polyhedron):
    _solve = Polyhedron._least_distance


class _Simplex(Polyhedron):
    """L1 and L-infinity in HiGHS, which resumes from its last basis when faces are added.

    L1:         minimise sum(up + down), with step = up - down and both >= 0.
    L-infinity: maximise shrink, with step = direction / shrink and direction in [-1, 1]. This needs no rows
                for the norm, unlike the textbook form.
    """

    def __init__(self, n_features: int, order: float) -> None:
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("primal_feasibility_tolerance", _TOLERANCE)
        self._highs.setOptionValue("dual_feasibility_tolerance", _TOLERANCE)
        ones = np.ones(n_features)
        if order == 1:
            costs, low, high = np.tile(ones, 2), np.zeros(2 * n_features), np.full(2 * n_features, np.inf)
        else:
            costs, low, high = np.append(0 * ones, -1), np.append(-ones, 0), np.append(ones, 1 / _TOLERANCE)
        self._highs.addVars(len(costs), low, high)
        self._highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        super().__init__(n_features, order)

    def reset(self) -> None:
        super().reset()
        n_rows = self._highs.getNumRow()
        self._highs.deleteRows(n_rows, np.arange(n_rows, dtype=np.int32))
        self._highs.clearSolver()

    def add(self, normals: Floats, offsets: Floats) -> None:
        super().add(normals, offsets)
        matrix = np.hstack([normals, -normals if self.order == 1 else -offsets[:, None]])
        rows, columns = np.nonzero(matrix)
        self._highs.addRows(
            len(matrix),
            offsets if self.order == 1 else np.zeros(len(matrix)),
            np.full(len(matrix), np.inf),
            len(rows),
            np.searchsorted(rows, np.arange(len(matrix))).astype(np.int32),
            columns.astype(np.int32),
            matrix[rows, columns],
        )

    def _solve(self) -> _Answer:
        self._highs.run()
        # Nearly parallel faces can stall the simplex method at this tolerance.
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None, None
        solution = self._highs.getSolution()
        values, weights = np.array(solution.col_value), np.array(solution.row_dual)
        # It takes no batch of faces that holds a huge number.
        if len(weights) != len(self.offsets):
            return None, None
        if self.order == 1:
            return values[: self.n_features] - values[self.n_features :], weights
        if values[-1] < 100 * _TOLERANCE:
            return None, weights
        # The norm would let a feature that no face involves move for free.
        return np.where(self.normals.any(axis=0), values[:-1] / values[-1], 0.0), weights


def make_polyhedron(n_features: int, order: float, solver: str | None) -> Polyhedron:
    if solver is not None:
        return Polyhedron(n_features, order, solver)
    return _LeastDistance(n_features, order) if order == 2 else _Simplex(n_features, order)
