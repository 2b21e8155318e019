"""What the region-based attack needs from each family of models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._models.domain import Domain
from ._models.subject import Subject
from ._result import Finding
from ._tables.constraints import Constraints
from ._validation import Bounds, Floats, Mask


class Settings(NamedTuple):
    constraints: Constraints
    domain: Domain
    exact: bool
    time_limit: float
    solver: str | None
    n_regions: int | None
    # The training rows, and the subject's outcome for each.
    rows: Floats
    outcomes: NDArray[Any]


class Task(NamedTuple):
    """One row to attack. Classes are positions in the subject's `classes`."""

    row: Floats
    box: Bounds
    label: int = 0
    # The class to reach, or None for any other than `label`.
    target: int | None = None
    # If not None, the search may stop once it knows whether a point lies within this distance.
    radius: float | None = None
    # For a regressor: a prediction of at most the first is wanted, or of at least the second. Either may be infinite.
    levels: tuple[float, float] | None = None
    # In place of the one in the settings.
    time_limit: float | None = None

    def is_met_by(self, outcomes: NDArray[Any]) -> Mask:
        if self.levels is not None:
            return (outcomes <= self.levels[0]) | (outcomes >= self.levels[1])
        return outcomes != self.label if self.target is None else outcomes == self.target


class Search(ABC):
    default_regions: int

    def __init__(self, subject: Subject, settings: Settings) -> None:
        self.subject, self.settings, self.constraints = subject, settings, settings.constraints

    def seeds(self, task: Task) -> Floats:
        """The training rows whose regions RBA-Approx visits: the Euclidean-nearest of a wanted prediction."""
        others = self.settings.rows[task.is_met_by(self.settings.outcomes)]
        nearest = np.argsort(np.linalg.norm(self.constraints.gaps(others, task.row), axis=1), kind="stable")
        return others[nearest[: self.settings.n_regions or self.default_regions]]

    def confirms(self, task: Task, points: Floats) -> Mask:
        """Ask the estimator's own `predict`."""
        return task.is_met_by(self.subject.outcomes(points))

    def time_limit(self, task: Task) -> float:
        return self.settings.time_limit if task.time_limit is None else task.time_limit

    def search_all(self, tasks: Sequence[Task]) -> list[Finding]:
        """The tasks have one target and one radius."""
        return [self.search(task) for task in tasks]

    @abstractmethod
    def search(self, task: Task) -> Finding:
        """Attack one row."""

    @abstractmethod
    def extremes(self) -> tuple[float, float]:
        """Two numbers between which every prediction of a regressor lies."""

    @abstractmethod
    def resolution(self, prediction: float) -> float:
        """A change of a regressor's prediction that its rounding cannot account for."""
