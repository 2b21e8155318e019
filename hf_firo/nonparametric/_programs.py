"""A region's program, stated plainly in cvxpy. It is the reference for the fast paths and runs on any solver."""

import warnings

import cvxpy as cp
import numpy as np

from ._validation import Floats


def check_solver(solver: str, *, integer: bool) -> None:
    if solver not in cp.installed_solvers():
        raise ValueError(f"Expected solver to be None or one of {cp.installed_solvers()}, got {solver!r}.")
    if integer:
        try:
            cp.Problem(cp.Minimize(cp.Variable(boolean=True))).get_problem_data(solver)
        except cp.SolverError as error:
            raise ValueError(
                f"Expected a mixed-integer solver for the exact attack on trees, got {solver!r}. Try 'HIGHS' or None."
            ) from error


def shortest_step(normals: Floats, offsets: Floats, order: float, solver: str) -> tuple[Floats | None, Floats | None]:
    """Minimise ||step|| subject to normals @ step >= offsets. The step and the dual solution, or None for each."""
    step = cp.Variable(normals.shape[1])
    size = cp.sum_squares(step) if order == 2 else cp.norm1(step) if order == 1 else cp.norm_inf(step)
    inside = normals @ step >= offsets
    try:
        # The caller checks the answer, so a warning that it may be inaccurate says nothing.
        with warnings.catch_warnings(action="ignore"):
            cp.Problem(cp.Minimize(size), [inside]).solve(solver=solver)
    except cp.SolverError:
        return None, None
    return None if step.value is None else np.asarray(step.value), inside.dual_value
