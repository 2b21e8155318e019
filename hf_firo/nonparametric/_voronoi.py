"""The convex regions of a nearest-neighbour classifier, seen from one attacked row."""

import numpy as np
from scipy.spatial.distance import cdist

from ._polyhedra import make_polyhedron
from ._validation import Bounds, Floats, Indices, Mask

_RIVALS_PER_ROUND = 12
_DUAL_ORDER = {1.0: np.inf, 2.0: 2.0, np.inf: 1.0}
_DUAL_METRIC = {1.0: "chebyshev", 2.0: "euclidean", np.inf: "cityblock"}


class Voronoi:
    """Regions of the form "each of these training rows is nearer than each of those".

    Steps and distances are relative to the attacked row and in multiples of `unit`, the distance to
    its near neighbours, so that tolerances hold for data of any scale.
    """

    def __init__(
        self, training_rows: Floats, row: Floats, n_neighbors: int, order: float, bounds: Bounds, solver: str | None
    ) -> None:
        shifted = training_rows - row
        squares = np.einsum("ij,ij->i", shifted, shifted)
        apart = np.sort(squares[squares > 0])[: n_neighbors + 1]
        self.unit = float(np.sqrt(apart[-1])) if len(apart) else 1.0
        self.rows, self.squares = shifted / self.unit, squares / self.unit**2
        self.order = order
        self._low, self._high = (bounds[0] - row) / self.unit, (bounds[1] - row) / self.unit
        self._polyhedron = make_polyhedron(len(row), order, solver)

    def size(self, step: Floats) -> float:
        return float(np.linalg.norm(step, self.order))

    def squared_distances(self, step: Floats) -> Floats:
        return self.squares - 2 * (self.rows @ step) + step @ step

    def bisector_distances(self, targets: Indices, rivals: Indices) -> Floats:
        """The step that brings each target as near as each rival, one pair at a time: (targets, rivals)."""
        gaps = np.maximum(self.squares[targets, None] - self.squares[rivals], 0) / 2
        widths = cdist(self.rows[targets], self.rows[rivals], _DUAL_METRIC[self.order])
        return np.divide(gaps, widths, out=np.zeros_like(gaps), where=widths > 0)

    def step_into(
        self, targets: Indices, rivals: Indices, *, cutoff: float = np.inf, margin: float = 0.0, win_ties: bool = True
    ) -> Floats | None:
        """The shortest step after which all `targets` are nearer than all `rivals`, `margin` past each bisector.

        None if there is none shorter than `cutoff`. `win_ties` says whether a target beats a rival at the very
        same place. Few bisectors shape the answer, so only those that a trial step violates are added.
        """
        self._polyhedron.reset()
        step: Floats | None = np.zeros(self.rows.shape[1])
        unbounded = np.ones((2, self.rows.shape[1]), dtype=bool)
        while step is not None and self.size(step) < cutoff:
            distances = self.squared_distances(step)
            farthest = max(distances[targets].max(), 0.0)
            # Near ties count as violations, since they may lie within the margin.
            violated = np.flatnonzero(distances[rivals] <= farthest + 4 * margin * np.sqrt(farthest) + 1e-12)
            crossed = np.array([step < self._low, step > self._high]) & unbounded
            if not len(violated) and not crossed.any():
                return step

            if len(violated) > _RIVALS_PER_ROUND:
                violated = violated[np.argpartition(distances[rivals[violated]], _RIVALS_PER_ROUND)[:_RIVALS_PER_ROUND]]
            normals, offsets = self._bisectors(targets, rivals[violated])
            if not win_ties and len(offsets) < len(targets) * len(violated):
                return None
            if np.any(offsets >= cutoff * np.linalg.norm(normals, _DUAL_ORDER[self.order], axis=1)):
                return None
            self._polyhedron.add(normals, offsets + margin)
            if crossed.any():
                self._polyhedron.add(*self._bound_faces(*crossed))
            rivals, unbounded = np.delete(rivals, violated), unbounded & ~crossed
            step = self._polyhedron.shortest_step()
        return None

    def _bisectors(self, targets: Indices, rivals: Indices) -> tuple[Floats, Floats]:
        """Rows at the same place have no bisector, and are left out."""
        normals = (self.rows[targets, None] - self.rows[rivals]).reshape(-1, self.rows.shape[1])
        offsets = (self.squares[targets, None] - self.squares[rivals]).ravel() / 2
        lengths = np.linalg.norm(normals, axis=1)
        apart = lengths > 0
        return normals[apart] / lengths[apart, None], offsets[apart] / lengths[apart]

    def _bound_faces(self, below: Mask, above: Mask) -> tuple[Floats, Floats]:
        identity = np.eye(len(below))
        return np.vstack([identity[below], -identity[above]]), np.concatenate([self._low[below], -self._high[above]])
