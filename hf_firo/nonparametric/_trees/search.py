"""The region-based attack on trees and their ensembles, whose regions are boxes."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

from .._models.ensemble import Ensemble
from .._models.subject import Subject
from .._programs import check_solver
from .._result import Finding
from .._search import Search, Settings, Task
from .._validation import Floats, Indices
from . import branching
from .boxes import new_box, new_view, open_up
from .forest import (
    ANY_CLASS,
    FAILS,
    SUCCEEDS,
    Forest,
    Prices,
    nearest_in_regions,
    pull_back,
    scores_at,
    scores_of,
    verdict,
)
from .program import ForestProgram
from .reading import Reading
from .sweep import sweep

_RELATIVE_GAP = 1e-9
_FIRST_PATIENCE = 0.02
# The cost limit that stands for none, since infinity marks what is out of reach.
_UNLIMITED = 1e300
# The classes that stand for a regressor's prediction.
_FALLS, _STAYS, _RISES = range(3)
# The most prices that are held at once.
_PRICES_PER_SWEEP = 100_000
_ALL_THE_WAY, _BY_DEGREES = np.ones(1), np.array([0.125, 0.125, 0.25, 0.25, 0.5, 1.0, 0.25, 0.06])


class TreeSearch(Search):
    default_regions = 100
    _is_compiled = False

    def __init__(self, subject: Subject, settings: Settings, ensemble: Ensemble) -> None:
        super().__init__(subject, settings)
        reading = Reading(subject, ensemble, settings)
        self.cells, self._forest, self._link = reading.cells, reading.forest, reading.ensemble.link
        if subject.is_regressor:
            self._reach, values = reading.ensemble.reach(), self._forest.values * [-1.0, 0.0, 1.0]
            self._forest = self._forest._replace(values=values, first_class=np.zeros_like(self._forest.first_class))
        # The nearest leaf of a single tree needs no solver.
        self.solver = settings.solver if settings.exact and len(ensemble.roots) > 1 else None
        if self.solver is not None:
            check_solver(self.solver, integer=True)

    def forest_for(self, task: Task) -> Forest:
        """A regressor's score becomes the lead of _RISES over _STAYS at one level, and that of _FALLS at the other."""
        if task.levels is None:
            return self._forest
        assert self._link is not None
        with np.errstate(invalid="ignore"):
            low, high = np.where(np.isinf(task.levels), task.levels, self._link.band(task.levels)).clip(*self._reach)
        falls, rises = (low + high) / 2 - self._forest.intercepts[1]
        slack = self._forest.slack + (high - low).max() / 2 / len(self._forest.roots)
        return self._forest._replace(intercepts=np.array([falls, 0.0, -rises]), slack=slack)

    def extremes(self) -> tuple[float, float]:
        assert self._link is not None
        return float(self._link(self._reach[0])), float(self._link(self._reach[1]))

    def resolution(self, prediction: float) -> float:
        assert self._link is not None
        low, high = self._link.band(prediction).clip(*self._reach)
        doubt = 3 * (len(self._forest.roots) * self._forest.slack.max() + high - low)
        return float(max(self._link(high + doubt) - prediction, prediction - self._link(low - doubt), 1e-300))

    def guess(self, rows: Floats) -> NDArray[Any]:
        """The labels that the trees give, which are the estimator's but for near ties."""
        scores = scores_of(self._forest, self.cells.points(rows))[0]
        return self.subject.classes[scores[:, : len(self.subject.classes)].argmax(axis=1)]

    def search_all(self, tasks: Sequence[Task]) -> list[Finding]:
        is_plain_check = tasks and tasks[0].radius is not None and tasks[0].target is None and tasks[0].levels is None
        if not is_plain_check or self.solver is not None or len(self.subject.classes) < len(self._forest.intercepts):
            return super().search_all(tasks)
        size = max(1, _PRICES_PER_SWEEP // max(self._forest.first_cell[-1], 1))
        return [found for start in range(0, len(tasks), size) for found in self._sweep(tasks[start : start + size])]

    def _sweep(self, tasks: Sequence[Task]) -> list[Finding]:
        forest, power, radius = self._forest, 2 if self.constraints.order == 2 else 1, tasks[0].radius
        assert radius is not None
        (prices, entries), labels = self.cells.prices(tasks), np.array([task.label for task in tasks])
        room, points = branching.new_contest(forest, 0, labels), prices.home.copy()
        limit = min(radius, 1e150) ** power * (1 + 1e-15)
        outcomes, bounds = sweep(forest, prices, labels, limit, new_box(forest), new_view(forest), room, points)
        rows = self.cells.rows_at(points, tasks, prices.home, entries)
        return [
            self.search(task)
            if outcome == branching.PAUSED
            else Finding(row)
            if outcome == branching.FOUND
            else Finding(None, bound)
            for task, outcome, row, bound in zip(tasks, outcomes.tolist(), rows, bounds ** (1 / power), strict=True)
        ]

    def search(self, task: Task) -> Finding:
        is_exact = self.settings.exact or task.radius is not None
        if is_exact and not TreeSearch._is_compiled:
            _Attempt(self, task).compile_kernels()
            TreeSearch._is_compiled = True
        attempt = _Attempt(self, task)
        if not is_exact:
            attempt.visit_seeds()
            attempt.bound_quickly()
        elif self.solver is not None:
            attempt.solve_integer_programs(self.solver)
        else:
            attempt.branch_and_bound()
        return attempt.finding()


class _Attempt:
    """The nearest point so far for one row, and a lower bound for each class that it may turn into."""

    def __init__(self, search: TreeSearch, task: Task) -> None:
        self._search, self._task, self._forest = search, task, search.forest_for(task)
        lines, self._entries = search.cells.prices([task])
        self._prices = Prices(lines.of_cell[0], lines.home[0], lines.ranked[0], lines.fringe[0], lines.adds_up)
        self._power = 2 if search.constraints.order == 2 else 1
        self._label = task.label if task.levels is None else _STAYS
        self._goal = self._label, ANY_CLASS if task.target is None else task.target
        scores, slack = scores_at(self._forest, self._prices.home)
        if scores[self._label] < scores.max() - slack and search.subject.parts.overriding is None:
            raise search.subject.misread("another prediction for an attacked row")
        # The runner-up is the likeliest to win, and its point narrows the search for the other classes.
        if task.levels is None:
            by_score = np.argsort(-scores[: len(search.subject.classes)], kind="stable")
            targets = by_score[task.is_met_by(by_score)]
        else:
            targets = np.array([_FALLS, _RISES])[np.isfinite(task.levels)]
        self._class_bounds = dict.fromkeys(targets.tolist(), 0.0)
        self._contests: dict[int, tuple[branching.Contest, Indices]] = {}
        self._box, self._view = new_box(self._forest), new_view(self._forest)
        self._seeds_visited = False
        self._point: Indices | None = None
        self._distance = np.inf

    def compile_kernels(self) -> None:
        """Run each kernel once, so that compiling it does not use up the first row's time."""
        self._probe(0.0, 0.0, first_only=True)
        self._take_nearest(pull_back(self._forest, self._prices, self._prices.home, *self._goal, _ALL_THE_WAY)[None])

    def finding(self) -> Finding:
        bound = min(self._lower_bound(), self._distance)
        if self._point is None:
            return Finding(None, bound)
        point = self._point
        # Above all in L-infinity, the search moves features that need not move. RBA-Approx stays the paper's.
        if self._search.settings.exact:
            point = pull_back(self._forest, self._prices, point, *self._goal, _ALL_THE_WAY)
        return Finding(self._row_at(point), bound, self._is_closed())

    def _row_at(self, point: Indices) -> Floats:
        return self._search.cells.rows_at(point[None], [self._task], self._prices.home[None], self._entries)[0]

    def _lower_bound(self) -> float:
        return min(self._class_bounds.values(), default=np.inf)

    def _is_closed(self) -> bool:
        return self._lower_bound() >= self._distance * (1 - 2 * _RELATIVE_GAP)

    def _succeeds(self, point: Indices) -> bool:
        outcome = verdict(self._forest, self._prices, point, *self._goal)
        if outcome in (SUCCEEDS, FAILS):
            return outcome == SUCCEEDS
        return bool(self._search.confirms(self._task, self._row_at(point)[None])[0])

    def _take_nearest(self, points: Indices) -> bool:
        """Try the nearest point of each region that holds one of `points`. True if one is the new best."""
        nearest, costs = nearest_in_regions(self._forest, self._prices, points)
        distances = costs ** (1 / self._power)
        for index in np.argsort(costs, kind="stable"):
            if distances[index] < self._distance and self._succeeds(nearest[index]):
                self._point, self._distance = nearest[index], float(distances[index])
                return True
        return False

    def _accept(self, point: Indices) -> bool:
        """Keep `point`, or a nearer one of its region, if it is the best so far. False if it does not succeed."""
        if self._take_nearest(point[None]):
            return True
        if not self._succeeds(point):
            return False
        moved = self._prices.of_cell[point[point != self._prices.home]]
        distance = float((moved.sum() if self._prices.adds_up else moved.max(initial=0.0)) ** (1 / self._power))
        if distance < self._distance:
            self._point, self._distance = point.copy(), distance
        return True

    def visit_seeds(self) -> None:
        """RBA-Approx: the boxes that hold the nearest training rows of a wanted prediction."""
        if not self._seeds_visited:
            self._seeds_visited = True
            self._take_nearest(self._search.cells.points(self._search.seeds(self._task)))

    def bound_quickly(self) -> None:
        """Raise the lower bounds as far as no branching is needed."""
        for target in self._class_bounds:
            contest, roots = self._contest(target)
            view = self._view._replace(roots=roots)
            self._class_bounds[target] = branching.root_bound(
                self._forest, self._prices, self._box, view, contest, min(self._distance**self._power, _UNLIMITED)
            ) ** (1 / self._power)

    def solve_integer_programs(self, solver: str) -> None:
        program = ForestProgram(self._forest, self._prices, solver)
        try:
            for target in self._class_bounds:
                rivals = self._contest(target)[0].rivals
                program.minimise(target, rivals, self._accept, lambda: self._distance**self._power)
        except cp.SolverError:
            self.visit_seeds()
            self.bound_quickly()
        else:
            self._class_bounds = dict.fromkeys(self._class_bounds, self._distance)

    def branch_and_bound(self) -> None:
        """Search until the point is optimal, the task's radius is decided, or time is up."""
        time_limit, radius = self._search.time_limit(self._task), self._task.radius
        start = time.monotonic()
        deadline, soon = start + time_limit, start + min(time_limit, _FIRST_PATIENCE)
        if radius is not None:
            if not self._probe(radius, soon, first_only=True):
                self._fall_back()
                self._probe(radius, deadline, first_only=True)
            return
        # Tight limits leave little of the trees, so most rows are done before a loose one is ever tried.
        while self._point is None and not self._is_closed():
            self._probe(2 * self._lower_bound() or self._first_limit(), soon, first_only=False)
            if time.monotonic() > soon and not self._is_closed():
                self._fall_back()
                self._probe(np.inf, deadline, first_only=True)
                break
        if self._point is None or self._is_closed():
            return
        # Tight limits are quick to refute and loose ones quick to meet. So close in from both sides, with growing
        # patience, and leave half of the time for the one search that can prove the point optimal.
        patience, halfway = _FIRST_PATIENCE, start + time_limit / 2
        while self._is_wide(self._lower_bound(), self._distance) and time.monotonic() < halfway:
            self._bisect(patience, halfway)
            patience *= 4
        if not self._probe(self._distance, deadline, first_only=False):
            self._fall_back()

    def _first_limit(self) -> float:
        """The distance that brings a sixth of the cells within reach. Smaller limits would save next to nothing."""
        costs = np.append(self._prices.of_cell[self._prices.of_cell < np.inf], 0.0)
        return float(np.partition(costs, len(costs) // 6)[len(costs) // 6] ** (1 / self._power))

    def _is_wide(self, low: float, high: float) -> bool:
        return low < 0.9 * high

    def _bisect(self, patience: float, deadline: float) -> None:
        """Narrow the gaps on both sides of the limits that `patience` seconds do not decide."""
        undecided: list[float] = []
        while (now := time.monotonic()) < deadline:
            marks = [self._lower_bound(), *(limit for limit in undecided if limit < self._distance), self._distance]
            marks = sorted(mark for mark in marks if mark >= marks[0])
            gaps = [gap for gap in (marks[:2], marks[-2:]) if len(gap) == 2 and self._is_wide(*gap)]
            if not gaps:
                return
            middle = sum(min(gaps, key=lambda gap: gap[0] / gap[1])) / 2
            if not self._probe(middle, min(now + patience, deadline), first_only=True):
                undecided.append(middle)
                self._fall_back()

    def _fall_back(self) -> None:
        """Where the search is hard, RBA-Approx and greedy steps find nearer points much sooner."""
        self.visit_seeds()
        before = np.inf
        while self._point is not None and self._distance < 0.99 * before:
            before = self._distance
            self._accept(pull_back(self._forest, self._prices, self._point, *self._goal, _BY_DEGREES))

    def _probe(self, limit: float, deadline: float, *, first_only: bool) -> bool:
        """Search within `limit`, class by class. False if time ran out."""
        for target, bound in self._class_bounds.items():
            if first_only and self._point is not None and self._distance <= limit:
                break
            if bound > limit or bound >= self._distance * (1 - _RELATIVE_GAP):
                continue
            for improved in self._search_class(target, limit):
                if first_only and improved:
                    return True
                if time.monotonic() > deadline:
                    return False
        return True

    def _contest(self, target: int) -> tuple[branching.Contest, Indices]:
        """Whom `target` has to beat, and the roots of the trees that have a say in it."""
        if target not in self._contests:
            forest = self._forest
            rivals, roots = np.flatnonzero(np.arange(len(forest.intercepts)) != target), forest.roots
            if self._task.target is None and len(rivals) > 1:
                rivals = np.array([self._label])
                if forest.values.shape[1] == 1:
                    roots = roots[np.isin(forest.first_class[roots], [target, self._label])]
            self._contests[target] = branching.new_contest(forest, target, rivals), roots
        return self._contests[target]

    def _search_class(self, target: int, limit: float) -> Iterator[bool]:
        """Yield True for each nearer point of one class, and False now and then. At the end, raise its lower bound."""
        forest, prices, box = self._forest, self._prices, self._box
        contest, roots = self._contest(target)
        view = self._view._replace(roots=roots.copy())
        open_up(forest, prices, box, view, roots, self._cost_limit(limit))
        while (
            status := branching.advance(forest, prices, box, view, contest, self._cost_limit(limit))
        ) != branching.EXHAUSTED:
            improved = status == branching.FOUND and self._accept(box.point)
            if status == branching.FOUND and not improved:
                contest.refused[:] = box.point
            yield improved
        searched = min(limit, self._distance * (1 - _RELATIVE_GAP))
        self._class_bounds[target] = max(searched, float(box.beyond[0] ** (1 / self._power)))

    def _cost_limit(self, limit: float) -> float:
        # Next to 0 a relative gap is lost in rounding.
        nearer = min(
            (self._distance * (1 - _RELATIVE_GAP)) ** self._power, math.nextafter(self._distance**self._power, -1)
        )
        return float(min(min(limit, 1e150) ** self._power * (1 + 1e-15), nearer, _UNLIMITED))
