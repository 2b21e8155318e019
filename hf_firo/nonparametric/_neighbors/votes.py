"""How the k nearest rows make a prediction, and so which neighbourhoods a task asks for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._models.decision import Heads
from .._models.ensemble import EXACT_STEP
from .._models.subject import Subject
from .._search import Task
from .._validation import Indices, Mask
from .branching import MeanBranching, NeighborBranching, PluralityBranching, QuotaBranching
from .voronoi import Voronoi


class Votes:
    """`labels` has each training row's class, as a position, or its number for a regressor."""

    def __init__(self, subject: Subject, labels: NDArray[Any]) -> None:
        self._k, self._n_classes, self.labels = subject.model.n_neighbors, len(subject.classes), labels
        # With a cut-off, the second class is predicted from this many votes on.
        self._quota: int | None = None
        # How far a regressor's own mean may be from ours.
        self.rounding = 0.0
        if subject.is_regressor:
            self.labels = labels.astype(np.float64)
            precision = np.finfo(labels.dtype if labels.dtype.kind == "f" else np.float64).eps
            largest = float(np.abs(self.labels).max())
            is_exact = labels.dtype != np.float32 and largest < 1e9 and np.all(self.labels % EXACT_STEP == 0)
            is_exact = (is_exact or self._k == 1) and subject.model.weights != "distance"
            self.rounding = 0.0 if is_exact else float(2 * self._k * precision * largest)
        elif subject.heads and not (heads := Heads(subject)).keeps_order:
            decisions = heads.decide_votes(np.arange(self._k + 1.0), self._k)
            falls = decisions[0] and not decisions[-1]
            if np.any(np.diff(decisions[:: -1 if falls else 1].astype(int)) < 0):
                raise subject.misread("a decision that turns and turns back as the votes rise")
            self.labels, self._quota = ((labels == heads.column) != falls).astype(int), int(np.sum(~decisions))

    def outcomes(self, neighborhoods: Indices) -> NDArray[Any]:
        labels = self.labels[neighborhoods]
        if not self._n_classes:
            return labels.mean(axis=1)
        if self._quota is not None:
            return (labels.sum(axis=1) >= self._quota).astype(int)
        return (labels[:, :, None] == np.arange(self._n_classes)).sum(axis=1).argmax(axis=1)

    def wanted(self, task: Task) -> Mask:
        """The rows that vote for what the task asks."""
        return task.is_met_by(self.labels)

    def branchings(self, voronoi: Voronoi, task: Task) -> list[NeighborBranching]:
        """Together they cover every neighbourhood that may meet the task."""
        k, labels = self._k, self.labels
        if self._quota is not None:
            quota = k + 1 - self._quota if task.label else self._quota
            return [QuotaBranching(voronoi, labels, task.label, k, quota)] if quota <= k else []
        if k == 1 and not self.rounding:
            return [NeighborBranching(voronoi, self.wanted(task).astype(int), 0, k)]
        if task.levels is not None:
            sides = [(sign, level) for sign, level in zip((-1, 1), task.levels, strict=True) if np.isfinite(level)]
            return [MeanBranching(voronoi, sign * labels, sign * level - self.rounding, k) for sign, level in sides]
        if task.target is None or self._n_classes == 2:
            return [NeighborBranching(voronoi, labels, task.label, k)]
        return [PluralityBranching(voronoi, labels, task.target, k)]
