"""Adversarial training (AT), the paper's general baseline defence."""

from typing import Any, Self

import numpy as np

from ._defended import DefendedClassifier, check_training_set
from ._region_attack import RegionBasedAttack
from ._validation import check_size


class AdversarialTrainingClassifier(DefendedClassifier):
    """One round of adversarial training of `estimator`, by default a 1-NN.

    Fits the estimator, attacks the training rows that it gets right, adds the points found within `radius`
    under their rows' labels, and fits it again. The other parameters are those of `RegionBasedAttack`.

    Attributes:
        estimator_: The clone of `estimator` fitted on both sets of rows.
        added_points_: The rows that were added.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        radius: float = 0.1,
        norm: str | float = "linf",
        method: str = "approx",
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.estimator = estimator
        self.radius = radius
        self.norm = norm
        self.method = method
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        radius = check_size("radius", self.radius, allow_zero=True)
        rows, y = check_training_set(self, X, y)
        undefended = self._new_estimator().fit(rows, y)
        attack = RegionBasedAttack(
            undefended, norm=self.norm, method=self.method, n_jobs=self.n_jobs, progress=self.progress
        ).fit(rows)
        correct = undefended.predict(rows) == y
        result = attack.attack(rows[correct])
        near = result.distances <= radius
        self.added_points_ = result.points[near]
        self.classes_ = undefended.classes_
        self.estimator_ = self._new_estimator().fit(
            np.vstack([rows, self.added_points_]), np.concatenate([y, y[correct][near]])
        )
        return self
