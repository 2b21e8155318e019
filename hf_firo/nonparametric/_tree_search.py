"""The region-based attack on trees and forests, whose regions are boxes."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import _box_branching as branching
from ._forest import flatten, leaf_box, mean_proba, pull_back, region_around
from ._programs import check_solver, nearest_forest_point, nearest_in_box
from ._result import Finding
from ._search import Search, Settings
from ._validation import Bounds, Floats

# Sums of leaf probabilities this close count as tied. Integer solvers need more room than their own tolerance.
_TIE, _SOLVER_TIE = 1e-10, 1e-5
_RELATIVE_GAP = 1e-9
_FIRST_PATIENCE = 0.02
# The cost limit that stands for none, since infinity marks what is out of reach.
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
        # The runner-up is the likeliest to win, and its point narrows the search for the other classes.
        by_proba = np.argsort(-mean_proba(self._forest, row[None])[0], kind="stable")
        self._class_bounds = {int(target): 0.0 for target in by_proba if target != label}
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
        for target in self._class_bounds:
            for needed in self._margins(target, _SOLVER_TIE):
                point = nearest_forest_point(
                    self._forest, self._row, self._gains(target), needed, bounds, order, solver
                )
                if point is None or self._accept(point):
                    break
        return self.distance

    def branch_and_bound(self, radius: float | None) -> float:
        """Improve on RBA-Approx until the point is optimal or time is up. Returns the lower bound reached."""
        time_limit = self._settings.time_limit
        deadline = time.monotonic() + time_limit
        self.visit_seeds()
        if radius is not None or self.point is None:
            self._probe(np.inf if radius is None else radius, deadline, first_only=True)
        if radius is None and self.point is not None:
            # Tight limits are quick to refute and loose ones quick to meet. So close in from both sides, with
            # growing patience, and leave half of the time for the one search that can prove the point optimal.
            patience, halfway = _FIRST_PATIENCE, time.monotonic() + time_limit / 2
            while self._is_wide(self._lower_bound(), self.distance) and time.monotonic() < halfway:
                self._bisect(patience, halfway)
                patience *= 4
            if not self._probe(self.distance, deadline, first_only=False):
                self._polish()
        return self._lower_bound()

    def _lower_bound(self) -> float:
        return min(self._class_bounds.values(), default=np.inf)

    def _is_wide(self, low: float, high: float) -> bool:
        return low < 0.9 * high - self.resolution

    def _bisect(self, patience: float, deadline: float) -> None:
        """Narrow the gaps on both sides of the limits that `patience` seconds do not decide."""
        undecided: list[float] = []
        while (now := time.monotonic()) < deadline:
            marks = [self._lower_bound(), *(limit for limit in undecided if limit < self.distance), self.distance]
            marks = sorted(mark for mark in marks if mark >= marks[0])
            gaps = [gap for gap in (marks[:2], marks[-2:]) if len(gap) == 2 and self._is_wide(*gap)]
            if not gaps:
                return
            middle = sum(min(gaps, key=lambda gap: gap[0] / gap[1])) / 2
            if not self._probe(middle, min(now + patience, deadline), first_only=True):
                undecided.append(middle)
                self._polish()

    def _polish(self) -> None:
        """Where the search is hard, greedy steps find nearer points much sooner."""
        before = np.inf
        while self.point is not None and self.distance < 0.99 * before:
            before = self.distance
            self._accept(pull_back(self._forest, self.point, self._row, self._label))

    def _probe(self, limit: float, deadline: float, *, first_only: bool) -> bool:
        """Search within `limit`, class by class. False if time ran out."""
        for target in [target for target, bound in self._class_bounds.items() if bound <= limit]:
            if first_only and self.point is not None and self.distance <= limit:
                break
            for status in self._search_class(target, limit):
                if first_only and status == branching.FOUND:
                    return True
                if time.monotonic() > deadline:
                    return False
        return True

    def _search_class(self, target: int, limit: float) -> Iterator[int]:
        """Find ever nearer points of one class, pausing now and then. At the end, raise the class's lower bound."""
        forest, row, gains = self._forest, self._row, self._gains(target)
        for needed in self._margins(target, _TIE):
            frontier = branching.start(forest, self._settings.bounds)
            while True:
                within = min(limit, self.distance * (1 - _RELATIVE_GAP) - self.resolution)
                cost_limit = min(within**self._power, _UNLIMITED) if within >= 0 else -1.0
                status = branching.advance(forest, frontier, row, gains, needed, self._settings.order, cost_limit)
                if status == branching.EXHAUSTED:
                    self._class_bounds[target] = max(within, float(frontier.beyond[0] ** (1 / self._power)))
                    return
                if status == branching.FOUND and not self._accept(np.clip(row, frontier.low, frontier.high)):
                    break
                yield status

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
