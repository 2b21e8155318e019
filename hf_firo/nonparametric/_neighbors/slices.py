"""The attack on a k-NN along continuous columns, with all others held at given values."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._search import Search, Task
from .._validation import Bounds, Floats, Indices
from .model import NeighborModel

# Steps past a bisector, tried in turn until `predict` agrees, in multiples of the distance to near neighbours.
_HAIRS = (1e-7, 1e-6, 1e-5, 1e-4, 1e-3)
# Where faces meet at a sharp angle, a hair moves a point far. Beyond this, it no longer stands for its region.
_FARTHEST_IN = 1e-4
RELATIVE_GAP = 1e-7


class Outcome(NamedTuple):
    point: Floats | None
    # The distance to the point's region, without the hair, and a lower bound on the distance to any.
    boundary: float
    bound: float


class Slice:
    """The points that differ from `origin` in the `free` columns only. Nothing at `ceiling` or farther is sought.

    Distances are those from `origin`, and inside this class they are in the Voronoi diagram's unit.
    """

    def __init__(
        self,
        search: Search,
        model: NeighborModel,
        task: Task,
        origin: Floats,
        free: Indices,
        box: Bounds,
        ceiling: float,
    ) -> None:
        self._search, self._model, self._task = search, model, task
        self._origin, self._free, self._box = origin, free, box
        self._voronoi = model.voronoi(origin, free, box, task)
        self._branchings = model.votes.branchings(self._voronoi, task)
        self._ceiling = ceiling / self._voronoi.unit
        self._steps_per_value = search.constraints.costs[free] / self._voronoi.unit
        margins = search.constraints.margins[free]
        self._margins = margins * self._steps_per_value if margins.any() else None
        self._point: Floats | None = None
        self._boundary = np.inf
        self._unconfirmed = np.inf  # The distance to the nearest region in which `predict` did not change.
        self._win_ties = True

    def _root_bound(self) -> float:
        return min((branching.root_bound for branching in self._branchings), default=np.inf)

    def _run(
        self, cutoff: Callable[[], float], offer: Callable[[Indices, Indices, float], None], deadline: float
    ) -> float:
        """Returns a bound on the regions that were not offered."""
        bounds = [
            max(branching.root_bound, branching.run(cutoff, offer, deadline, win_ties=self._win_ties))
            for branching in self._branchings
        ]
        return min([*bounds, self._unconfirmed, self._voronoi.doubt])

    def _outcome(self, bound: float) -> Outcome:
        unit = self._voronoi.unit
        return Outcome(self._point, self._boundary * unit, min(bound, self._boundary) * unit)

    def approximate(self, seeds: Floats, *, bounded: bool) -> Outcome:
        self._visit(seeds)
        return self._outcome(self._root_bound() if bounded else 0.0)

    def solve(self, deadline: float, *, seeded: bool) -> Outcome:
        """If `seeded`, the point is never worse than RBA-Approx's."""
        seeds_first = seeded and self._model.k > 1 and self._task.radius is None
        if seeds_first:
            self._visit(self._search.seeds(self._task))
        bound = self._run(self._cutoff, self._offer, deadline)
        if self._unconfirmed < self._cutoff():
            # Rows at one place with different labels tied, and the model chose the other way: do without ties.
            self._win_ties = False
            self._run(self._cutoff, self._offer, deadline)
        if seeded and not seeds_first and bound < self._cutoff() and time.monotonic() > deadline:
            self._visit(self._search.seeds(self._task))
        return self._outcome(bound)

    def relax(self, deadline: float) -> Outcome:
        """The nearest point of any closed region, unconfirmed. It bounds the points that win only by a tie as well."""

        def take(targets: Indices, rivals: Indices, distance: float) -> None:
            if (step := self._voronoi.step_into(targets, rivals)) is not None:
                self._point, self._boundary = self._moved(step), distance
            else:
                self._unconfirmed = min(self._unconfirmed, distance)

        def cutoff() -> float:
            return min(self._ceiling, self._boundary)

        return self._outcome(self._run(cutoff, take, deadline))

    def _cutoff(self) -> float:
        """Regions at this distance or farther are of no interest."""
        if self._task.radius is None:
            return min(self._ceiling, self._boundary * (1 - RELATIVE_GAP))
        return 0.0 if self._boundary < self._ceiling + 1e-12 else self._ceiling + 1e-12

    def _visit(self, seeds: Floats) -> None:
        """RBA-Approx: solve for the regions that hold the seeds."""
        if not len(seeds):
            return
        everyone = np.arange(len(self._model.rows))
        for neighborhood in dict.fromkeys(map(tuple, np.sort(self._model.neighborhoods(seeds), axis=1))):
            targets = np.array(neighborhood)
            rivals = np.delete(everyone, targets)
            step = self._voronoi.step_into(targets, rivals, cutoff=self._cutoff())
            if step is not None:
                self._enter(targets, rivals, self._voronoi.size(step))
        # Where ties leave a seed's region without an interior, the seed itself still changes the prediction.
        steps = np.nan_to_num(np.clip(seeds, *self._box) - self._origin)[:, self._free] * self._steps_per_value
        sizes = np.linalg.norm(steps, self._voronoi.order, axis=1)
        if sizes.min() < self._boundary and self._margins is None:
            self._accept(self._moved(steps[sizes.argmin()]), sizes.min())

    def _offer(self, targets: Indices, rivals: Indices, distance: float) -> None:
        if not self._enter(targets, rivals, distance):
            self._unconfirmed = min(self._unconfirmed, distance)

    def _enter(self, targets: Indices, rivals: Indices, distance: float) -> bool:
        """Step just inside a region at `distance`. False if it may hold a nearer point than any that was confirmed."""
        voronoi, margins = self._voronoi, self._margins
        for hair in _HAIRS:
            step = voronoi.step_into(targets, rivals, hair=hair, margins=margins, win_ties=self._win_ties)
            if step is None:
                break
            is_close = margins is None and voronoi.size(step) <= distance + _FARTHEST_IN
            if self._accept(self._moved(step), distance if is_close else voronoi.size(step)):
                return is_close or margins is not None
        if margins is not None:
            return step is None and hair == _HAIRS[0]
        # The region is too thin for a hair, or no more than a tie. Its edge may still do.
        step = voronoi.step_into(targets, rivals, win_ties=self._win_ties)
        return step is not None and self._accept(self._moved(step), voronoi.size(step))

    def _moved(self, step: Floats) -> Floats:
        point, free = self._origin.copy(), self._free
        values = point[free] + step / self._steps_per_value
        subject = self._search.subject
        if subject.model._fit_X.dtype == np.float32 and self._margins is None and not subject.transformers:
            # Embeddings are usually stored as float32, and the point has to survive that.
            values = np.where(step == 0, values, values.astype(np.float32))
        point[free] = np.clip(values, self._box[0][free], self._box[1][free])
        return point

    def _accept(self, point: Floats, boundary: float) -> bool:
        if not self._search.confirms(self._task, point[None])[0]:
            return False
        distances = self._search.constraints.distances
        if self._point is None or distances(point, self._origin) < distances(self._point, self._origin):
            self._point = point
        self._boundary = min(self._boundary, boundary)
        return True
