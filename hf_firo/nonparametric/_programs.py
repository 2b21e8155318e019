"""The attack's programs, stated plainly in cvxpy. They are the reference for the fast paths and run on any solver."""

import cvxpy as cp
import numpy as np
from scipy import sparse

from ._forest import Forest
from ._validation import Bounds, Floats


def check_solver(solver: str, *, integer: bool) -> None:
    if solver not in cp.installed_solvers():
        raise ValueError(f"Expected solver to be None or one of {cp.installed_solvers()}, got {solver!r}.")
    if integer:
        try:
            cp.Problem(cp.Minimize(cp.Variable(boolean=True))).get_problem_data(solver)
        except cp.SolverError as error:
            raise ValueError(
                f"The exact attack on a forest expects a mixed-integer solver, got {solver!r}. Try 'HIGHS' or None."
            ) from error


def shortest_step(normals: Floats, offsets: Floats, order: float, solver: str) -> Floats | None:
    """Minimise ||step|| subject to normals @ step >= offsets. None if no step satisfies them."""
    step = cp.Variable(normals.shape[1])
    size = cp.sum_squares(step) if order == 2 else cp.norm1(step) if order == 1 else cp.norm_inf(step)
    problem = cp.Problem(cp.Minimize(size), [normals @ step >= offsets])
    try:
        problem.solve(solver=solver)
    except cp.SolverError as error:
        raise RuntimeError(f"The solver {solver} failed on a region. Try another, or solver=None.") from error
    return None if step.value is None else np.asarray(step.value, dtype=np.float64)


def nearest_in_box(row: Floats, box: Bounds, order: float, solver: str) -> Floats:
    """The program whose closed form is `np.clip(row, *box)`."""
    identity = np.eye(len(row))
    normals, offsets = np.vstack([identity, -identity]), np.concatenate([box[0] - row, row - box[1]])
    step = shortest_step(normals[np.isfinite(offsets)], offsets[np.isfinite(offsets)], order, solver)
    # Solvers meet constraints only to a tolerance.
    return np.clip(row if step is None else row + step, *box)


def nearest_forest_point(
    forest: Forest, row: Floats, gains: Floats, needed: float, bounds: Bounds, order: float, solver: str
) -> Floats | None:
    """The nearest point whose leaves' `gains` sum to `needed`, as the integer program of Kantchelian et al. (2016)."""
    features, cuts = forest.split_feature, forest.split_cut
    inner, leaves = np.flatnonzero(forest.left >= 0), np.flatnonzero(forest.left < 0)
    if not len(inner):
        return None
    goes_left = cp.Variable(len(cuts), boolean=True)
    visited = cp.Variable(len(forest.left), nonneg=True)
    chained = np.flatnonzero(features[:-1] == features[1:])
    constraints = [
        visited[forest.roots] == 1,
        visited[inner] == visited[forest.left[inner]] + visited[forest.right[inner]],
        visited[forest.left[inner]] <= goes_left[forest.split[inner]],
        visited[forest.right[inner]] <= 1 - goes_left[forest.split[inner]],
        gains[leaves] @ visited[leaves] >= needed,
        goes_left >= (bounds[1][features] <= cuts),
        goes_left <= (bounds[0][features] <= cuts),
    ]
    if len(chained):
        constraints.append(goes_left[chained] <= goes_left[chained + 1])

    starts_left = row[features] <= cuts
    crossed = cp.multiply(np.where(starts_left, -1, 1), goes_left) + starts_left
    prices = np.abs(cuts - row[features]) ** (2 if order == 2 else 1)
    # A cut is crossed only after its neighbour on the row's side, so it adds the difference of their prices.
    extra = prices.copy()
    upward, downward = chained[starts_left[chained]], chained[~starts_left[chained + 1]]
    extra[upward + 1] -= prices[upward]
    extra[downward] -= prices[downward + 1]
    per_feature = sparse.csr_array((extra, (features, np.arange(len(cuts))))) @ crossed
    cp.Problem(cp.Minimize(cp.max(per_feature) if order == np.inf else cp.sum(per_feature)), constraints).solve(solver)
    if goes_left.value is None:
        return None

    low, high = bounds[0].copy(), bounds[1].copy()
    left = np.asarray(goes_left.value) > 0.5
    np.minimum.at(high, features[left], cuts[left])
    np.maximum.at(low, features[~left], np.nextafter(cuts[~left], np.inf))
    return np.clip(row, low, high)
