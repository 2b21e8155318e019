"""The Direct attack, the paper's baseline for nearest-neighbour classifiers."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_consistent_length, column_or_1d

from ._attack import Attack, predict
from ._models.layers import layers_of
from ._result import Finding
from ._validation import Floats, check_count, check_size

_MOST_STEPS = 100_000


class DirectAttack(Attack):
    """Walks toward the mean of the nearest training rows of other labels, until the prediction changes.

    It fails if that has not happened at the mean or at `max_distance`, and it proves no lower bound.

    Args:
        estimator: Any fitted classifier.
        n_neighbors: How many Euclidean-nearest rows to average. By default the estimator's own k, or else 1.
        step: The length of each step.
        max_distance: The length of the longest walk.

    `norm`, `bounds`, `n_jobs` and `progress` are those of `RegionBasedAttack`.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        norm: str | float = "linf",
        n_neighbors: int | None = None,
        step: float = 0.01,
        max_distance: float = 0.8,
        bounds: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.estimator = estimator
        self.norm = norm
        self.n_neighbors = n_neighbors
        self.step = step
        self.max_distance = max_distance
        self.bounds = bounds
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows and their labels."""
        self._remember(X)
        self._labels = column_or_1d(y)
        check_consistent_length(self._rows, self._labels)
        own_k = getattr(layers_of(self.estimator)[-1], "n_neighbors", 1)
        self._k = check_count("n_neighbors", own_k if self.n_neighbors is None else self.n_neighbors)
        n_steps = int(check_size("max_distance", self.max_distance) / check_size("step", self.step) + 1e-9)
        if not 1 <= n_steps <= _MOST_STEPS:
            raise ValueError(f"Expected max_distance to be 1 to {_MOST_STEPS:,} times step, got {n_steps:,} times.")
        self._lengths = self.step * np.arange(1, n_steps + 1)
        self.n_features_in_ = self._rows.shape[1]
        return self

    def _perturb(self, rows: Floats, predictions: NDArray[Any], *boxes: Floats) -> list[Finding]:
        return [Finding(self._walk(row, prediction)) for row, prediction in zip(rows, predictions, strict=True)]

    def _walk(self, row: Floats, prediction: Any) -> Floats | None:
        others = self._rows[self._labels != prediction]
        if not len(others):
            return None
        nearest = np.argsort(np.linalg.norm(others - row, axis=1), kind="stable")[: self._k]
        way = others[nearest].mean(axis=0) - row
        if not way.any():
            return None
        fractions = np.minimum(self._lengths / np.linalg.norm(way, self._order), 1)
        points = np.clip(row + np.unique(fractions)[:, None] * way, *self._constraints.bounds)
        flipped = np.flatnonzero(predict(self.estimator, points) != prediction)
        return points[flipped[0]] if len(flipped) else None
