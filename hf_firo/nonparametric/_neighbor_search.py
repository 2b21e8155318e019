"""The region-based attack on a k-nearest-neighbour classifier."""

import time
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._attack import predict
from ._neighbor_branching import NeighborBranching
from ._result import Finding
from ._search import Search, Settings
from ._validation import Floats, Indices
from ._voronoi import Voronoi

# Steps past a bisector, tried in turn until `predict` agrees, in multiples of the distance to near neighbours.
_MARGINS = (1e-7, 1e-6, 1e-5, 1e-4, 1e-3)
_RELATIVE_GAP = 1e-7


def training_rows(model: Any) -> Floats:
    # scikit-learn has no public way to the rows of a fitted k-NN, and those of a pruned one are not the user's X.
    return np.asarray(model._fit_X.toarray() if sparse.issparse(model._fit_X) else model._fit_X, dtype=np.float64)


def _check_model(model: Any) -> None:
    if model.effective_metric_ not in ("euclidean", "l2", "sqeuclidean"):
        raise ValueError(
            f"Expected a k-NN with the Euclidean metric, whose regions are convex, got {model.effective_metric_!r}. "
            "For cosine, scale the rows to unit length and use the default metric; otherwise try BlackBoxAttack."
        )
    if model.weights not in ("uniform", None) and not (model.weights == "distance" and model.n_neighbors == 1):
        raise ValueError(
            f"Expected a k-NN with weights='uniform', got {model.weights!r}: weighted votes have curved boundaries. "
            "Try BlackBoxAttack."
        )


class NeighborSearch(Search):
    default_regions = 50

    def __init__(self, model: Any, settings: Settings) -> None:
        _check_model(model)
        super().__init__(model, settings)
        self.rows, self.labels = training_rows(model), np.asarray(model._y)
        if model.n_neighbors == 1:
            self._drop_repeated_rows()

    def _drop_repeated_rows(self) -> None:
        """Rows at one place share one cell, with the label that the model gives it."""
        self.rows, first, counts = np.unique(self.rows, axis=0, return_index=True, return_counts=True)
        self.labels = self.labels[first]
        self.labels[counts > 1] = np.searchsorted(self.model.classes_, predict(self.model, self.rows[counts > 1]))

    def neighborhoods(self, voronoi: Voronoi, seeds: Floats, row: Floats) -> Indices:
        """The k nearest rows of each seed."""
        if self.model.n_neighbors == 1:
            return np.array([[voronoi.squared_distances((seed - row) / voronoi.unit).argmin()] for seed in seeds])
        names = getattr(self.model, "feature_names_in_", None)
        return self.model.kneighbors(seeds if names is None else pd.DataFrame(seeds, columns=names))[1]

    def search(self, row: Floats, label: int, radius: float | None) -> Finding:
        deadline = time.monotonic() + self.settings.time_limit
        attempt = _Attempt(self, row, label, radius)
        branching = NeighborBranching(attempt.voronoi, self.labels, label, self.model.n_neighbors)
        bound = branching.root_bound
        seeds_first = not self.settings.exact or (self.model.n_neighbors > 1 and radius is None)
        if seeds_first:
            attempt.visit_seeds()
        if self.settings.exact:
            bound = max(bound, branching.run(attempt.cutoff, attempt.offer, deadline, win_ties=True))
            bound = min(bound, attempt.unconfirmed)
            if attempt.unconfirmed < attempt.cutoff():
                # Rows at one place with different labels tied, and the model chose the other way: do without ties.
                attempt.win_ties = False
                branching.run(attempt.cutoff, attempt.offer, deadline, win_ties=False)
            if not seeds_first and bound < attempt.cutoff() and time.monotonic() > deadline:
                attempt.visit_seeds()
        optimal = attempt.point is not None and bound >= attempt.boundary * (1 - 2 * _RELATIVE_GAP)
        return Finding(attempt.point, min(bound, attempt.boundary) * attempt.voronoi.unit, optimal)


class _Attempt:
    """The nearest confirmed point so far for one row. Distances are in the Voronoi diagram's unit."""

    def __init__(self, search: NeighborSearch, row: Floats, label: int, radius: float | None) -> None:
        self._search, self._row, self._label = search, row, label
        settings = search.settings
        self.voronoi = Voronoi(
            search.rows, row, search.model.n_neighbors, settings.order, settings.bounds, settings.solver
        )
        self._radius = None if radius is None else radius / self.voronoi.unit
        self.point: Floats | None = None
        self.boundary = np.inf  # The distance to the point's region, without the margin.
        self.unconfirmed = np.inf  # The distance to the nearest region in which `predict` did not change.
        self.win_ties = True

    def cutoff(self) -> float:
        """Regions at this distance or farther are of no interest."""
        if self._radius is None:
            return self.boundary * (1 - _RELATIVE_GAP)
        reach = self._radius * (1 + _RELATIVE_GAP) + 1e-12
        return 0.0 if self.boundary < reach else reach

    def visit_seeds(self) -> None:
        """RBA-Approx: solve for the regions that hold the nearest training rows of another prediction."""
        seeds = self._search.seeds(self._row, self._label)
        if not len(seeds):
            return
        everyone = np.arange(len(self._search.rows))
        neighborhoods = np.sort(self._search.neighborhoods(self.voronoi, seeds, self._row), axis=1)
        for neighborhood in dict.fromkeys(map(tuple, neighborhoods)):
            targets = np.array(neighborhood)
            rivals = np.delete(everyone, targets)
            step = self.voronoi.step_into(targets, rivals, cutoff=self.cutoff())
            if step is not None:
                self._enter(targets, rivals, self.voronoi.size(step))
        # Where ties leave a seed's region without an interior, the seed itself still changes the prediction.
        sizes = np.linalg.norm(seeds - self._row, self.voronoi.order, axis=1) / self.voronoi.unit
        if sizes.min() < self.boundary:
            self._accept(seeds[sizes.argmin()], sizes.min())

    def offer(self, targets: Indices, rivals: Indices, distance: float) -> None:
        if not self._enter(targets, rivals, distance):
            self.unconfirmed = min(self.unconfirmed, distance)

    def _enter(self, targets: Indices, rivals: Indices, distance: float) -> bool:
        """Step just inside a region. False if it has an inside, yet the prediction did not change there."""
        for margin in _MARGINS:
            step = self.voronoi.step_into(targets, rivals, margin=margin, win_ties=self.win_ties)
            if step is None:
                return margin == _MARGINS[0]
            if self._accept(self._row + step * self.voronoi.unit, distance):
                return True
        return False

    def _accept(self, point: Floats, boundary: float) -> bool:
        model = self._search.model
        if model._fit_X.dtype == np.float32:
            # Embeddings are usually stored as float32, and the point has to survive that.
            point = np.where(point == self._row, point, point.astype(np.float32))
        point = np.clip(point, *self._search.settings.bounds)
        if predict(model, point[None])[0] == model.classes_[self._label]:
            return False
        if self.point is None or self.voronoi.size(point - self._row) < self.voronoi.size(self.point - self._row):
            self.point = point
        self.boundary = min(self.boundary, boundary)
        return True
