"""The region-based attack on trees and forests, whose regions are boxes."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _box_branching as branching
from ._forest import flatten, leaf_box, mean_proba, region_around
from ._programs import check_solver, nearest_forest_point, nearest_in_box
from ._result import Finding
from ._search import Search, Settings
from ._validation import Bounds, Floats

# Sums of leaf probabilities this close count as tied. Integer solvers need more room than their own tolerance.
_TIE, _SOLVER_TIE = 1e-10, 1e-5
_RELATIVE_GAP = 1e-9
# The solver's limit for "no limit": infinity marks what is out of reach.
_UNLIMITED = 1e300


class TreeSearch(Search):
    default_regions = 100

    def __init__(self, model: Any, settings: Settings, trees: Sequence[Any]) -> None:
        super().__init__(model, settings)
        self.forest = flatten(trees)
        if not settings.exact and not len(settings.rows):
            raise ValueError("method='approx' on trees expects the training rows, got none. Call fit(X_train).")
        if settings.solver is not None and settings.exact and len(trees) > 1:
            check_solver(settings.solver, integer=True)

    def search(self, row: Floats, label: int, radius: float | None) -> Finding:
        attempt = _Attempt(self, row.copy(), label)
        if not self.settings.exact:
            attempt.visit_seeds()
            bound = attempt.nearest_leaf()[1]
        elif len(self.forest.roots) == 1:
            leaf, bound = attempt.nearest_leaf()
            if np.isfinite(bound):
                attempt.enter(leaf_box(self.forest, leaf, self.settings.bounds))
        elif self.settings.solver is not None:
            bound = attempt.solve_integer_programs(self.settings.solver)
        else:
            bound = attempt.branch_and_bound(radius)
        if attempt.point is None:
            return Finding(None, bound)
        # The neighbouring float32 lands in the same leaves, and survives being saved or cast.
        point = np.where(attempt.point == row, row, attempt.point.astype(np.float32))
        optimal = bound >= attempt.distance * (1 - 2 * _RELATIVE_GAP) - attempt.resolution
        return Finding(np.clip(point, *self.settings.bounds), min(bound, attempt.distance), optimal)


class _Attempt:
    """The nearest point so far for one row."""

    def __init__(self, search: TreeSearch, row: Floats, label: int) -> None:
        self._search, self._forest, self._settings = search, search.forest, search.settings
        self._row, self._label = row, label
        self._power = 2 if self._settings.order == 2 else 1
        self._classes = [target for target in range(self._forest.proba.shape[1]) if target != label]
        # Costs are measured to a cut, while points right of it lie one float64 further.
        self.resolution = 4 * float(np.spacing(np.abs(row)).sum())
        self.point: Floats | None = None
        self.distance = np.inf

    def enter(self, box: Bounds) -> None:
        """Take the nearest point of a box of another prediction, if it is the best so far."""
        point = np.clip(self._row, *box)
        distance = float(np.linalg.norm(point - self._row, self._settings.order))
        if distance < self.distance and np.all(box[0] <= box[1]):
            if self._settings.solver is not None:
                point = nearest_in_box(self._row, box, self._settings.order, self._settings.solver)
            self.point, self.distance = point, distance

    def visit_seeds(self) -> None:
        """RBA-Approx: the boxes that hold the nearest training rows of another prediction."""
        for seed in self._search.seeds(self._row, self._label):
            self.enter(region_around(self._forest, seed, self._settings.bounds))

    def nearest_leaf(self) -> tuple[int, float]:
        """The nearest leaf that prefers another class: the answer for a tree, and a lower bound for a forest."""
        forest, settings = self._forest, self._settings
        nodes, costs = np.empty(len(forest.left), dtype=np.int64), np.full(len(forest.left), np.inf)
        branching.reach(forest, self._row, settings.bounds, settings.order, _UNLIMITED, nodes, costs)
        costs[(forest.left >= 0) | (forest.proba.argmax(axis=1) == self._label)] = np.inf
        return int(costs.argmin()), float(costs.min() ** (1 / self._power))

    def solve_integer_programs(self, solver: str) -> float:
        order, bounds = self._settings.order, self._settings.bounds
        for target in self._classes:
            for needed in self._margins(target, _SOLVER_TIE):
                point = nearest_forest_point(
                    self._forest, self._row, self._gains(target), needed, bounds, order, solver
                )
                if point is None or self._accept(point):
                    break
        return self.distance

    def branch_and_bound(self, radius: float | None) -> float:
        """Improve on RBA-Approx until the point is optimal or time is up. Returns the lower bound reached."""
        deadline = time.monotonic() + self._settings.time_limit
        self.visit_seeds()
        bounds = dict.fromkeys(self._classes, 0.0)

        def probe(limit: float, until: float, *, first_only: bool) -> bool:
            """Search within `limit` for each class. False if time ran out."""
            for target in self._classes:
                if first_only and self.point is not None and self.distance <= limit:
                    break
                if bounds[target] <= limit:
                    bound = self._probe(target, limit, until, first_only)
                    if bound is None:
                        return False
                    bounds[target] = max(bounds[target], bound)
            return True

        def lower() -> float:
            return min(bounds.values(), default=np.inf)

        if radius is not None:
            probe(radius, deadline, first_only=True)
            return lower()
        if self.point is None:
            probe(np.inf, deadline, first_only=True)
        # Tight limits are quick to refute and loose ones quick to meet, so bisect before the one hard search.
        too_hard = np.inf
        while self.point is not None and lower() < 0.9 * (ceiling := min(self.distance, too_hard)) - self.resolution:
            if (now := time.monotonic()) > deadline - self._settings.time_limit / 2:
                break
            middle = (lower() + ceiling) / 2
            if not probe(middle, now + self._settings.time_limit / 8, first_only=True):
                too_hard = middle
        probe(self.distance, deadline, first_only=False)
        return lower()

    def _probe(self, target: int, limit: float, deadline: float, first_only: bool) -> float | None:
        """Search for a point of one class within `limit`. Returns a lower bound for the class, or None if late."""
        gains = self._gains(target)
        for needed in self._margins(target, _TIE):
            frontier = branching.start(self._forest, self._settings.bounds)
            while True:
                within = max(min(limit, self.distance * (1 - _RELATIVE_GAP) - self.resolution), 0.0)
                cost_limit = min(within**self._power, _UNLIMITED)
                status = branching.advance(
                    self._forest, frontier, self._row, gains, needed, self._settings.order, cost_limit
                )
                if status == branching.EXHAUSTED:
                    return max(within, float(frontier.beyond[0] ** (1 / self._power)))
                if status == branching.FOUND:
                    before = self.distance
                    if not self._accept(np.clip(self._row, frontier.low, frontier.high)):
                        break
                    if first_only:
                        return 0.0
                    if self.distance == before:  # The row is on a cut: nothing can be nearer.
                        return within
                elif time.monotonic() > deadline:
                    return None
        return None

    def _gains(self, target: int) -> Floats:
        return self._forest.proba[:, target] - self._forest.proba[:, self._label]

    def _margins(self, target: int, tie: float) -> tuple[float, ...]:
        """A tie goes to the lower class, unless rounding undoes it; then only a clear lead will do."""
        return (-tie, tie) if target < self._label else (tie,)

    def _accept(self, point: Floats) -> bool:
        if mean_proba(self._forest, point[None]).argmax() == self._label:
            return False
        self.enter(region_around(self._forest, point, self._settings.bounds))
        return True
