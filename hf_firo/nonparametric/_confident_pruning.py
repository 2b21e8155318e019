"""The defence of Wang, Jha and Chaudhuri (2018) for 1-NN, which the paper calls WJC."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ._cover import Cover, two_class_cover
from ._pruning import MAX_CONFLICTS, Pruner
from ._validation import Floats, Indices, Mask, check_norm, check_size

_NEIGHBORS_PER_QUERY = 2**22


class ConfidentPruning(Pruner):
    """The WJC defence: adversarial pruning that leaves confidently labelled rows alone. For two classes.

    A row's confident label is the sign of the mean +-1 label of its k nearest rows, if that mean is at least
    `2 * margin` in size, with k = 3 log2(n / failure_probability) / margin². A row is protected if that is
    its own label and the confident label of all rows nearer than `2 * radius`.

    `radius`, `norm`, `max_conflicts` and the attributes are those of `AdversarialPruning`, applied to the
    unprotected rows. `protected_` is the mask of the others.
    """

    def __init__(
        self,
        *,
        radius: float | str = "auto",
        norm: str | float = "linf",
        margin: float = 0.45,
        failure_probability: float = 0.1,
        max_conflicts: int = MAX_CONFLICTS,
    ) -> None:
        self.radius = radius
        self.norm = norm
        self.margin = margin
        self.failure_probability = failure_probability
        self.max_conflicts = max_conflicts

    def _cover(self, rows: Floats, labels: Indices) -> Cover:
        if len(self.classes_) > 2:
            raise ValueError(f"Expected two classes, got {len(self.classes_)}. AdversarialPruning takes any number.")
        for name, value, largest in ("margin", self.margin, 0.5), ("failure_probability", self.failure_probability, 1):
            if check_size(name, value) >= largest:
                raise ValueError(f"Expected {name} to be below {largest}, got {value}.")
        self.protected_ = self._protected(rows, 2 * labels - 1)
        exposed = ~self.protected_
        graph = self._conflicts(rows[exposed], labels[exposed])
        removed = np.zeros(len(rows), dtype=bool)
        if graph.nnz:
            removed[exposed] = two_class_cover(graph, spare_lower_label=True).removed
        return Cover(removed, int(removed.sum()))

    def _protected(self, rows: Floats, signs: Indices) -> Mask:
        k = min(len(rows), max(1, int(3 * np.log2(len(rows) / self.failure_probability) / self.margin**2)))
        index = NearestNeighbors(n_neighbors=k).fit(rows)
        batches = np.array_split(rows, min(len(rows), 1 + len(rows) * k // _NEIGHBORS_PER_QUERY))
        means = np.concatenate([signs[index.kneighbors(batch)[1]].mean(axis=1) for batch in batches])
        confident = np.where(np.abs(means) >= 2 * self.margin, np.sign(means), 0)

        protected = confident == signs
        for sign in (-1, 1):
            candidates, dissenters = protected & (signs == sign), confident != sign
            if candidates.any() and dissenters.any():
                index = NearestNeighbors(n_neighbors=1, p=check_norm(self.norm)).fit(rows[dissenters])
                protected[candidates] = index.kneighbors(rows[candidates])[0][:, 0] >= 2 * self.radius_
        return protected
