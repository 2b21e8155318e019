"""What the region-based attack needs from each family of models."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ._result import Finding
from ._validation import Bounds, Floats, Indices


class Settings(NamedTuple):
    order: float
    exact: bool
    bounds: Bounds
    time_limit: float
    solver: str | None
    n_regions: int | None
    # The training rows, and the position in `classes_` of the prediction for each.
    rows: Floats
    predictions: Indices


class Search(ABC):
    default_regions: int

    def __init__(self, model: Any, settings: Settings) -> None:
        self.model, self.settings = model, settings

    def seeds(self, row: Floats, label: int) -> Floats:
        """The training rows whose regions RBA-Approx visits: the Euclidean-nearest of another prediction."""
        others = self.settings.rows[self.settings.predictions != label]
        nearest = np.argsort(np.linalg.norm(others - row, axis=1), kind="stable")
        return others[nearest[: self.settings.n_regions or self.default_regions]]

    @abstractmethod
    def search(self, row: Floats, label: int, radius: float | None) -> Finding:
        """Attack one row. With a `radius`, stop once it is known whether a point lies within it."""
