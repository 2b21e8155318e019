"""A fitted k-NN, as Euclidean geometry in which the user's columns move along straight lines."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from .._attack import predict
from .._models.preprocessing import dense
from .._models.subject import Subject
from .._tables.constraints import Constraints
from .._validation import Bounds, Floats, Indices, Mask, UnsupportedModelError
from .voronoi import Voronoi

# Beyond this ratio between the columns' effects, a solver may take a far region for an empty one.
_WIDEST_SLOPES = 1e8


def training_rows(model: Any) -> Floats:
    # scikit-learn has no public way to the rows of a fitted k-NN, and those of a pruned one are not the user's X.
    return np.asarray(dense(model._fit_X), dtype=np.float64)


def _check_model(model: Any) -> None:
    if model.effective_metric_ not in ("euclidean", "l2", "sqeuclidean", "cosine"):
        raise UnsupportedModelError(
            "Expected a k-NN with the Euclidean or the cosine metric, whose regions are convex, "
            f"got {model.effective_metric_!r}. Try BlackBoxAttack."
        )
    if model.weights not in ("uniform", None) and not (model.weights == "distance" and model.n_neighbors == 1):
        raise UnsupportedModelError(
            f"Expected a k-NN with weights='uniform', got {model.weights!r}: weighted votes have curved boundaries. "
            "Try BlackBoxAttack."
        )


class NeighborModel:
    def __init__(self, subject: Subject, constraints: Constraints, solver: str | None) -> None:
        self._subject, self._constraints, self._solver = subject, constraints, solver
        model = subject.model
        _check_model(model)
        self.k, self._is_cosine = model.n_neighbors, model.effective_metric_ == "cosine"
        self.rows, self.labels = training_rows(model), np.asarray(model._y)
        if self.k == 1:
            self._drop_repeated_rows(model)
        if self._is_cosine:
            # Among rows of one length, the most similar is the nearest.
            lengths = np.linalg.norm(self.rows, axis=1, keepdims=True)
            self.rows = self.rows / np.where(lengths > 0, lengths, 1)
        self._slopes = self._read_slopes()
        self._is_plain = not subject.transformers and bool(np.all(constraints.costs == 1))
        # The numeric columns that the model depends on.
        self.matters: Mask = abs(self._slopes).sum(axis=0) > 0

    def _drop_repeated_rows(self, model: Any) -> None:
        """Rows at one place share one cell, with the label that the model gives it."""
        self.rows, first, counts = np.unique(self.rows, axis=0, return_index=True, return_counts=True)
        self.labels = self.labels[first]
        self.labels[counts > 1] = np.searchsorted(model.classes_, predict(model, self.rows[counts > 1]))

    def _read_slopes(self) -> Any:
        """How far each feature moves for a change of cost 1 in each column."""
        sources, constraints = self._subject.sources, self._constraints
        columns = np.array([source.column for source in sources])
        slopes = np.where(constraints.ordered[columns], [source.slope for source in sources], 0.0)
        if np.isnan(slopes).any():
            raise UnsupportedModelError(
                "Expected linear scalers in front of a k-NN, got one with clip=True. Try BlackBoxAttack."
            )
        slopes /= constraints.costs[columns]
        moving = slopes[(slopes > 0) & ~constraints.immutable[columns]]
        if len(moving) and moving.max() > _WIDEST_SLOPES * moving.min():
            raise ValueError(
                f"Expected the columns' effects on the k-NN to differ by at most {_WIDEST_SLOPES:g} times, got "
                f"{moving.max() / moving.min():.1g}. Give costs in each column's units, such as 1 / X.std()."
            )
        shape = len(sources), constraints.columns.count
        return sparse.csc_array((slopes, (np.arange(len(sources)), columns)), shape=shape)

    def voronoi(self, origin: Floats, free: Indices, box: Bounds) -> Voronoi:
        """The regions as seen from the encoded row `origin`, of which only the `free` columns move."""
        features, rows = self._subject.features(origin[None])[0], self.rows
        extra: Any = 0.0
        if self._is_cosine:
            length = np.linalg.norm(features) or 1.0
            # A row of zeros has the similarity 0, as if it stood at a right angle to everything.
            rows, extra = length * rows, length**2 * ~rows.any(axis=1)
        shifted = rows - features
        squares = np.einsum("ij,ij->i", shifted, shifted) + extra
        slopes = None if self._is_plain and len(free) == len(origin) else self._slopes[:, free]
        low, high = ((side - origin)[free] * self._constraints.costs[free] for side in box)
        return Voronoi(shifted, squares, slopes, self.k, self._constraints.order, (low, high), self._solver)

    def neighborhoods(self, seeds: Floats) -> Indices:
        """The k nearest rows of each encoded seed."""
        model, features = self._subject.model, self._subject.features(seeds)
        if self.k == 1:
            return cdist(features, self.rows, "sqeuclidean").argmin(axis=1)[:, None]
        names = getattr(model, "feature_names_in_", None)
        return model.kneighbors(features if names is None else pd.DataFrame(features, columns=names))[1]
