"""What the region-based attack needs from each family of models."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ._models.subject import Subject
from ._result import Finding
from ._tables.constraints import Constraints
from ._validation import Bounds, Floats, Indices, Mask


class Settings(NamedTuple):
    constraints: Constraints
    exact: bool
    time_limit: float
    solver: str | None
    n_regions: int | None
    # The training rows, and the position in `classes_` of the prediction for each.
    rows: Floats
    predictions: Indices


class Task(NamedTuple):
    """One row to attack. Classes are positions in the model's `classes_`."""

    row: Floats
    box: Bounds
    label: int
    # The class to reach, or None for any other than `label`.
    target: int | None
    # If not None, the search may stop once it knows whether a point lies within this distance.
    radius: float | None

    def is_met_by(self, labels: Indices) -> Mask:
        return labels != self.label if self.target is None else labels == self.target


class Search(ABC):
    default_regions: int

    def __init__(self, subject: Subject, settings: Settings) -> None:
        self.subject, self.settings, self.constraints = subject, settings, settings.constraints

    def seeds(self, task: Task) -> Floats:
        """The training rows whose regions RBA-Approx visits: the Euclidean-nearest of a wanted prediction."""
        others = self.settings.rows[task.is_met_by(self.settings.predictions)]
        nearest = np.argsort(np.linalg.norm(self.constraints.gaps(others, task.row), axis=1), kind="stable")
        return others[nearest[: self.settings.n_regions or self.default_regions]]

    def confirms(self, task: Task, points: Floats) -> Mask:
        """Ask the estimator's own `predict`."""
        return task.is_met_by(np.searchsorted(self.subject.model.classes_, self.subject.columns.predict(points)))

    @abstractmethod
    def search(self, task: Task) -> Finding:
        """Attack one row."""
