"""The region-based attack on a k-nearest-neighbour classifier.

Categories and integers are fixed by a best-first branch and bound, and each way to fix them leaves a `Slice` of
continuous columns. Without any, there is just one slice.
"""

import heapq
import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._models.subject import Subject
from .._result import Finding
from .._search import Search, Settings, Task
from .._validation import Bounds, Floats, Mask
from .model import NeighborModel
from .slices import RELATIVE_GAP, Outcome, Slice


class NeighborSearch(Search):
    default_regions = 50

    def __init__(self, subject: Subject, settings: Settings) -> None:
        super().__init__(subject, settings)
        self.model = NeighborModel(subject, settings.constraints, settings.solver)
        if subject.parts.overriding is None:
            self.model.check_reading(settings.rows if len(settings.rows) else settings.domain.neutral[None])

    def extremes(self) -> tuple[float, float]:
        votes = self.model.votes
        return float(votes.labels.min() - votes.rounding), float(votes.labels.max() + votes.rounding)

    def resolution(self, prediction: float) -> float:
        return 4 * self.model.votes.rounding + 1e-12 * max(*map(abs, self.extremes()), 1e-100)

    def search(self, task: Task) -> Finding:
        return _Attempt(self, task).run()


class _Branch(NamedTuple):
    bound: float
    # The row with the options of the first `n_chosen` choices put in, and the bounds that are left to the integers.
    origin: Floats
    n_chosen: int
    box: Bounds


class _Attempt:
    """The nearest confirmed point so far for one row."""

    def __init__(self, search: NeighborSearch, task: Task) -> None:
        self._search, self._task, self._constraints = search, task, search.constraints
        self._deadline = time.monotonic() + search.time_limit(task)
        movable = search.model.matters & ~np.isnan(task.row) & (task.box[0] < task.box[1])
        self._integer, self._continuous = movable & self._constraints.integer, movable & ~self._constraints.integer
        self._choices = []
        for choice in self._constraints.choices:
            allowed = np.isfinite(self._constraints.option_distances(choice, task.row, task.box))
            if allowed.sum() > 1:
                self._choices.append(choice._replace(options=choice.options[allowed]))
        self._is_discrete = bool(self._choices) or bool(self._integer.any())
        self._point: Floats | None = None
        self._boundary = np.inf
        # For each origin whose slice was solved, the lower bound there, and the lowest bound of all ended branches.
        self._solved: dict[bytes, float] = {}
        self._ended = np.inf

    def run(self) -> Finding:
        if not self._search.settings.exact and self._task.radius is None:
            bound = self._visit_seeds()
        else:
            if self._is_discrete and self._task.radius is None:
                self._visit_seeds()
            bound = self._branch_and_bound()
        optimal = self._point is not None and bound >= self._boundary * (1 - 4 * RELATIVE_GAP)
        return Finding(self._point, min(bound, self._boundary), optimal)

    def _cutoff(self) -> float:
        """Nothing at this distance or farther is of interest."""
        if self._task.radius is None:
            return self._boundary * (1 - RELATIVE_GAP)
        reach = float(np.nextafter(self._task.radius * (1 + RELATIVE_GAP), np.inf))
        return 0.0 if self._boundary < reach else reach

    def _in_slice(self, origin: Floats, free: Mask, box: Bounds) -> Slice:
        spent, cutoff, order = self._spent(origin), self._cutoff(), self._constraints.order
        left = cutoff if order == np.inf else max(cutoff**order - spent**order, 0.0) ** (1 / order)
        return Slice(self._search, self._search.model, self._task, origin, np.flatnonzero(free), box, left)

    def _spent(self, origin: Floats) -> float:
        return float(self._constraints.distances(origin, self._task.row))

    def _total(self, origin: Floats, distance: float) -> float:
        """The distance from the row, of a point at `distance` from `origin` in other columns."""
        return float(np.linalg.norm([self._spent(origin), distance], self._constraints.order))

    def _take(self, origin: Floats, outcome: Outcome) -> float:
        """Keep the outcome's point if it is the best so far. Returns its lower bound, from the row."""
        if outcome.point is not None and (boundary := self._total(origin, outcome.boundary)) < self._boundary:
            self._point, self._boundary = outcome.point, boundary
        return self._total(origin, outcome.bound)

    def _without_a_slice(self, origin: Floats) -> Outcome | None:
        """The outcome, if `origin` succeeds as it is, or nothing of it can move."""
        if self._is_discrete and self._search.confirms(self._task, origin[None])[0]:
            return Outcome(origin, 0.0, 0.0)
        return None if self._continuous.any() else Outcome(None, np.inf, np.inf)

    def _visit_seeds(self) -> float:
        """RBA-Approx, in the slices of the seeds' own categories and integers as far as those are allowed."""
        row, box, seeds = self._task.row, self._task.box, self._search.seeds(self._task)
        if not self._is_discrete:
            outcome = self._without_a_slice(row)
            return self._take(
                row, outcome or self._in_slice(row, self._continuous, box).approximate(seeds, bounded=True)
            )
        origins = np.where(self._integer & ~np.isnan(seeds), np.clip(np.round(seeds), *box), row)
        for choice in self._choices:
            allowed = np.all(seeds[:, None, choice.columns] == choice.options, axis=2).any(axis=1)
            origins[np.ix_(allowed, choice.columns)] = seeds[np.ix_(allowed, choice.columns)]
        groups: dict[bytes, list[int]] = {}
        for index in np.argsort(self._constraints.distances(origins, row), kind="stable"):
            groups.setdefault(origins[index].tobytes(), []).append(int(index))
        for group in groups.values():
            if self._spent(origin := origins[group[0]]) < self._cutoff():
                outcome = self._without_a_slice(origin)
                outcome = outcome or self._in_slice(origin, self._continuous, box).approximate(
                    seeds[group], bounded=False
                )
                self._take(origin, outcome)
        return 0.0

    def _branch_and_bound(self) -> float:
        """Returns the lower bound reached."""
        if not self._is_discrete:
            return self._solve(self._task.row)
        # Among equal bounds, the newest branch is the nearest to a point.
        serial = itertools.count(0, -1)
        queue = [(0.0, next(serial), _Branch(0.0, self._task.row, 0, self._task.box))]
        while queue and queue[0][0] < self._cutoff() and time.monotonic() < self._deadline:
            for branch in self._expand(heapq.heappop(queue)[2]):
                heapq.heappush(queue, (branch.bound, next(serial), branch))
        return min(self._ended, queue[0][0] if queue else np.inf)

    def _solve(self, origin: Floats) -> float:
        if (key := origin.tobytes()) not in self._solved:
            outcome = self._without_a_slice(origin) or self._in_slice(origin, self._continuous, self._task.box).solve(
                self._deadline, seeded=not self._is_discrete
            )
            self._solved[key] = self._take(origin, outcome)
        return self._solved[key]

    def _expand(self, branch: _Branch) -> Iterator[_Branch]:
        if branch.n_chosen < len(self._choices):
            for origin in self._choices[branch.n_chosen].variants(branch.origin):
                yield _Branch(self._spent(origin), origin, branch.n_chosen + 1, branch.box)
            return
        low, high = branch.box
        loose = self._integer & (low < high)
        origin = np.where(self._integer & ~loose, low, branch.origin)
        if not loose.any():
            self._ended = min(self._ended, max(branch.bound, self._solve(origin)))
            return
        relaxed = self._in_slice(origin, loose | self._continuous, branch.box).relax(self._deadline)
        branch = branch._replace(bound=max(branch.bound, self._total(origin, relaxed.bound)))
        if relaxed.point is None:
            self._ended = min(self._ended, branch.bound)
            return
        # Rounding away from the row mostly carries on into the region, and so gives a first point.
        values = np.round(relaxed.point, 6)
        outward = np.clip(np.where(values > origin, np.ceil(values), np.floor(values)), low, high)
        if self._spent(guess := np.where(loose, outward, origin)) < self._cutoff():
            self._solve(guess)
        yield from self._split(branch, values, loose)

    def _split(self, branch: _Branch, values: Floats, loose: Mask) -> Iterator[_Branch]:
        """Divide the range of the least whole integer, so that the relaxed point is in no part, or a narrower one."""
        column = int(np.where(loose, np.abs(values - np.round(values)), -1).argmax())
        value, (low, high) = values[column], branch.box
        parts = [(low[column], np.ceil(value) - 1), (np.floor(value) + 1, high[column])]
        for part in parts if value % 1 else [*parts, (value, value)]:
            if part[0] <= part[1]:
                box = low.copy(), high.copy()
                box[0][column], box[1][column] = part
                nearest = np.where(self._integer, np.clip(self._task.row, *box), branch.origin)
                yield branch._replace(bound=max(branch.bound, self._spent(nearest)), box=box)
