"""The convex regions of a nearest-neighbour classifier, seen from one attacked row."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._validation import Bounds, Floats, Indices, Mask
from .polyhedra import DUAL_ORDER, make_polyhedron

_RIVALS_PER_ROUND = 12
_DUAL_METRIC = {1.0: "chebyshev", 2.0: "euclidean", np.inf: "cityblock"}
# No step tells two rows apart if they differ by less than _FLAT in what it moves. Then _TIED says if one is nearer.
_FLAT, _TIED = 1e-13, 1e-9


class Voronoi:
    """Regions of the form "each of these training rows is nearer than each of those".

    Steps and distances are relative to the attacked row and in multiples of `unit`, which follows the distance to
    its near neighbours and to the nearest wanted row, so that tolerances hold for data of any scale.

    Args:
        shifted: The training rows minus the attacked row, in the model's features.
        squares: Their squared lengths.
        noise: For each, how far the model's own arithmetic may put its squared distance from the true one.
        wanted: The rows that vote for what is sought.
        slopes: A sparse matrix that turns a step into a change of those features, or None if it is one.
        bounds: The lowest and highest step.

    Attributes:
        doubt: The lowest bound of any region whose shortest step could not be proven. Nothing beyond it is.
    """

    def __init__(
        self,
        shifted: Floats,
        squares: Floats,
        noise: Floats,
        wanted: Mask,
        slopes: Any,
        n_neighbors: int,
        order: float,
        bounds: Bounds,
        solver: str | None,
    ) -> None:
        apart = squares > 1e4 * noise
        near = np.append(np.sort(squares[apart])[: n_neighbors + 1], np.sort(squares[apart & wanted])[:1])
        spread, gain = float(np.sqrt(near.max() if len(near) else noise.max() * 1e14 or 1.0)), 1.0
        if slopes is not None:
            shifted, gains = shifted @ slopes, abs(slopes).sum(axis=0)
            gain = float(np.sqrt(gains.min() * gains.max()))
        self.unit = spread / gain
        self.rows, self.squares = shifted / (spread * gain), squares / spread**2
        self.order, self.doubt, self._noise = order, np.inf, noise / spread**2
        self._low, self._high = bounds[0] / self.unit, bounds[1] / self.unit
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self.rows, self.rows))
        self._polyhedron = make_polyhedron(self.rows.shape[1], order, solver)

    def size(self, step: Floats) -> float:
        return float(np.linalg.norm(step, self.order))

    def squared_distances(self, step: Floats) -> Floats:
        """From the moved row to each training row, but for a term that is the same for all."""
        return self.squares - 2 * (self.rows @ step)

    def bisector_distances(self, targets: Indices, rivals: Indices) -> Floats:
        """The step that brings each target as near as each rival, one pair at a time: (targets, rivals)."""
        gaps = np.maximum((self.squares - self._noise)[targets, None] - (self.squares + self._noise)[rivals], 0) / 2
        widths = cdist(self.rows[targets], self.rows[rivals], _DUAL_METRIC[self.order])
        flat = widths <= _FLAT * self.rows.shape[1]
        return np.divide(gaps, widths, out=np.where((widths == 0) & (gaps > _TIED), np.inf, 0.0), where=~flat)

    def step_into(
        self,
        targets: Indices,
        rivals: Indices,
        *,
        cutoff: float = np.inf,
        hair: float = 0.0,
        margins: Floats | None = None,
        win_ties: bool = True,
    ) -> Floats | None:
        """The shortest step after which all `targets` are nearer than all `rivals`, a `hair` past each bisector.

        That must hold even if each part of the step is off by its entry in `margins`. None if there is no such step
        shorter than `cutoff` or `doubt`. `win_ties` says whether a target beats a rival that is always just as near.
        Without a hair, the targets get the benefit of the model's rounding, so that the step is a lower bound.
        Few bisectors shape the answer, so only those that a trial step violates are added.
        """
        self._polyhedron.reset()
        step: Floats | None = np.zeros(self.rows.shape[1])
        unbounded = np.ones((2, self.rows.shape[1]), dtype=bool)
        # How much each row's squared distance can change within the hair and the margins.
        play = 2 * hair * self._lengths + (0.0 if margins is None else 2 * np.abs(self.rows) @ margins)
        while step is not None and self.size(step) < cutoff:
            distances = self.squared_distances(step)
            violated = np.flatnonzero((distances - play)[rivals] <= (distances + play)[targets].max() + 1e-12)
            crossed = np.array([step < self._low, step > self._high]) & unbounded
            if not len(violated) and not crossed.any():
                return step

            if len(violated) > _RIVALS_PER_ROUND:
                violated = violated[np.argpartition(distances[rivals[violated]], _RIVALS_PER_ROUND)[:_RIVALS_PER_ROUND]]
            if (bisectors := self._bisectors(targets, rivals[violated], win_ties, not hair)) is None:
                return None
            normals, offsets = bisectors
            if np.any(offsets >= cutoff * np.linalg.norm(normals, DUAL_ORDER[self.order], axis=1)):
                return None
            self._polyhedron.add(normals, offsets + hair + (0.0 if margins is None else np.abs(normals) @ margins))
            if crossed.any():
                self._polyhedron.add(*self._bound_faces(*crossed))
            rivals, unbounded = np.delete(rivals, violated), unbounded & ~crossed
            step, bound = self._polyhedron.solve(cutoff)
            if (not hair or margins is not None) and (step is None or bound < self.size(step)):
                self.doubt = min(self.doubt, bound)
        return None

    def _bisectors(
        self, targets: Indices, rivals: Indices, win_ties: bool, lenient: bool
    ) -> tuple[Floats, Floats] | None:
        """Pairs that no step tells apart have no bisector. None if a target loses in one of those."""
        normals = (self.rows[targets, None] - self.rows[rivals]).reshape(-1, self.rows.shape[1])
        offsets = (self.squares[targets, None] - self.squares[rivals]).ravel() / 2
        noise = (self._noise[targets, None] + self._noise[rivals]).ravel() / 2
        lengths = np.linalg.norm(normals, axis=1)
        apart, tied = lengths > _FLAT, _TIED + noise
        if np.any(lost := ~apart & (offsets > (tied if win_ties else -tied))):
            if win_ties and lengths[lost].all():
                self.doubt = min(self.doubt, ((offsets - noise)[lost] / np.abs(normals[lost]).sum(axis=1)).max())
            return None
        return normals[apart] / lengths[apart, None], (offsets - lenient * noise)[apart] / lengths[apart]

    def _bound_faces(self, below: Mask, above: Mask) -> tuple[Floats, Floats]:
        identity = np.eye(len(below))
        return np.vstack([identity[below], -identity[above]]), np.concatenate([self._low[below], -self._high[above]])
