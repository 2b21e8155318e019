"""The shortest step into a polyhedron {step : normals @ step >= offsets} whose faces arrive in batches.

A region's program is tiny, and cvxpy takes far longer to compile it than a solver takes to solve it,
so the default path calls the solvers directly. Normals have unit length, and offsets are of order one.
"""

import highspy
import numpy as np
from scipy.optimize import nnls

from .._programs import shortest_step
from .._validation import Floats

_TOLERANCE = 1e-9
_FALLBACK_SOLVER = "CLARABEL"


class Polyhedron:
    """Solves through cvxpy with the named solver."""

    def __init__(self, n_features: int, order: float, solver: str = "") -> None:
        self.n_features, self.order, self.solver = n_features, order, solver
        self.reset()

    def reset(self) -> None:
        self.normals, self.offsets = np.empty((0, self.n_features)), np.empty(0)

    def add(self, normals: Floats, offsets: Floats) -> None:
        self.normals, self.offsets = np.vstack([self.normals, normals]), np.concatenate([self.offsets, offsets])

    def shortest_step(self) -> Floats | None:
        """None if the polyhedron is empty."""
        return np.zeros(self.n_features) if np.all(self.offsets <= 0) else self._solve()

    def _solve(self) -> Floats | None:
        return shortest_step(self.normals, self.offsets, self.order, self.solver)


class _LeastDistance(Polyhedron):
    """L2, through its dual, which is non-negative least squares (Lawson and Hanson, chapter 23)."""

    def _solve(self) -> Floats | None:
        system = np.vstack([self.normals.T, self.offsets])
        target = np.zeros(len(system))
        target[-1] = 1
        weights = nnls(system, target, maxiter=30 * len(self.offsets))[0]
        residual = system @ weights - target
        slopes = residual @ system
        # Some SciPy releases stop short of the optimum without a word, which would pass for a proof.
        if slopes.min() < -_TOLERANCE or abs(slopes @ weights) > _TOLERANCE:
            return shortest_step(self.normals, self.offsets, self.order, _FALLBACK_SOLVER)
        return None if residual[-1] > -1e-13 else -residual[:-1] / residual[-1]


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

    def _solve(self) -> Floats | None:
        self._highs.run()
        status = self._highs.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible and self.order == 1:
            return None
        if status != highspy.HighsModelStatus.kOptimal:
            # Nearly parallel faces can stall the simplex method at this tolerance.
            return shortest_step(self.normals, self.offsets, self.order, _FALLBACK_SOLVER)
        values = np.array(self._highs.getSolution().col_value)
        if self.order == 1:
            return values[: self.n_features] - values[self.n_features :]
        if values[-1] < 100 * _TOLERANCE:
            return None
        # The norm would let a feature that no face involves move for free.
        return np.where(self.normals.any(axis=0), values[:-1] / values[-1], 0.0)


def make_polyhedron(n_features: int, order: float, solver: str | None) -> Polyhedron:
    if solver is not None:
        return Polyhedron(n_features, order, solver)
    return _LeastDistance(n_features, order) if order == 2 else _Simplex(n_features, order)
