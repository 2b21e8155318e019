"""A fitted k-NN, as Euclidean geometry in which the user's columns move along straight lines."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from .._models.preprocessing import Source, dense
from .._models.subject import Subject
from .._search import Task
from .._tables.constraints import Constraints
from .._validation import Bounds, Floats, Indices, Mask, UnsupportedModelError
from .voronoi import Voronoi
from .votes import Votes

# Beyond this ratio between the columns' effects, a solver may take a far region for an empty one.
_WIDEST_SLOPES = 1e8
# The error of a squared distance, relative to the squares that are added up for it.
_NOISE = 16 * float(np.finfo(np.float64).eps)
_MOST_PROBES, _MOST_PRODUCTS = 200, 10**8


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


def _curved(source: Source) -> str:
    return " and ".join(repr(stage.step) for stage in source.stages if hasattr(stage, "step"))


def _distinct(model: Any, rows: Floats, labels: Any) -> Indices:
    """The rows of a 1-NN without the repeats that cannot matter.

    Within one leaf of a search tree, the first of equal rows wins. Elsewhere the winner may depend on the query.
    """
    order = np.arange(len(rows))
    if model._tree is not None:
        _, order, nodes, _ = model._tree.get_arrays()
        leaves = np.searchsorted(np.sort(nodes["idx_start"][nodes["is_leaf"] > 0]), np.arange(len(rows)), "right")
        order = order[np.unique(np.column_stack([rows[order], leaves]), axis=0, return_index=True)[1]]
    return order[np.unique(np.column_stack([rows[order], labels[order]]), axis=0, return_index=True)[1]]


class NeighborModel:
    def __init__(self, subject: Subject, constraints: Constraints, solver: str | None) -> None:
        self._subject, self._constraints, self._solver = subject, constraints, solver
        model = subject.model
        _check_model(model)
        self.k, self._is_cosine = model.n_neighbors, model.effective_metric_ == "cosine"
        self.rows, labels = training_rows(model), np.asarray(model._y)
        if labels.size != len(labels):
            raise ValueError("Expected a model with one output, got several. Fit one model for each output.")
        if self._is_cosine:
            # Among rows of one length, the most similar is the nearest.
            self.rows = normalize(self.rows)
        kept = _distinct(model, self.rows, labels.ravel()) if self.k == 1 else slice(None)
        self.rows, self.votes = self.rows[kept], Votes(subject, labels.ravel()[kept])
        # A row of zeros has the similarity 0, as if it stood at a right angle to everything.
        self._is_zero = self._is_cosine & (np.linalg.norm(self.rows, axis=1) < 0.5)
        self._slopes = self._read_slopes()
        self._is_plain = not subject.transformers and bool(np.all(constraints.costs == 1))
        # The numeric columns that the model depends on.
        self.matters: Mask = abs(self._slopes).sum(axis=0) > 0

    def _read_slopes(self) -> Any:
        """How far each feature moves for a change of cost 1 in each column."""
        sources, constraints = self._subject.sources, self._constraints
        columns = np.array([source.column for source in sources])
        slopes = np.where(constraints.ordered[columns], [source.slope for source in sources], 0.0)
        if np.isnan(slopes).any():
            raise UnsupportedModelError(
                f"Expected linear scalers in front of a k-NN, got {_curved(sources[np.isnan(slopes).argmax()])}, which "
                "bends regions. Attack pipeline[-1] with the rows pipeline[:-1].transform(X), or try BlackBoxAttack."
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

    def _seen_from(self, features: Floats) -> tuple[Floats, Floats, Floats]:
        """The first three arguments of `Voronoi`."""
        length = float(np.linalg.norm(features))
        scale = (length or 1.0) if self._is_cosine else 1.0
        shifted = (scale * self.rows if self._is_cosine else self.rows) - features
        squares = np.einsum("ij,ij->i", shifted, shifted) + scale**2 * self._is_zero
        # Without a search tree, scikit-learn expands a squared distance into dot products.
        return shifted, squares, _NOISE * (squares + (length**2 if self._subject.model._tree is None else 0.0))

    def check_reading(self, given: Floats) -> None:
        """Compare our features and predictions with the estimator's own, on given rows and on steps from them."""
        subject, constraints, random = self._subject, self._constraints, np.random.default_rng(0)
        count = int(np.clip(_MOST_PRODUCTS // self.rows.size, 10, _MOST_PROBES)) // 2
        starts = given[random.integers(len(given), size=count)]
        gains = abs(self._slopes).sum(axis=0)
        steps = random.normal(size=starts.shape) * self.matters / np.where(self.matters, gains, 1.0)
        steps *= ~np.isnan(starts) * self.rows.std(axis=0).mean()
        rows = np.vstack([starts, starts + steps / constraints.costs])
        before, after = np.split(features := subject.features(rows), 2)
        if np.abs(before + steps @ self._slopes.T - after).max() > 1e-9 * np.abs(features).max():
            raise subject.misread("other features")
        for point, outcome in zip(features, subject.outcomes(rows), strict=True):
            _, squares, noise = self._seen_from(point)
            near = np.argpartition(squares, min(self.k, len(squares) - 1))[: self.k]
            is_clear = np.all(np.delete(squares - noise, near) > (squares + noise)[near].max())
            if is_clear and abs(self.votes.outcomes(near[None])[0] - outcome) > self.votes.rounding:
                raise subject.misread("another prediction on a test row")

    def voronoi(self, origin: Floats, free: Indices, box: Bounds, task: Task) -> Voronoi:
        """The regions as seen from the encoded row `origin`, of which only the `free` columns move."""
        seen = self._seen_from(self._subject.features(origin[None])[0])
        slopes = None if self._is_plain and len(free) == len(origin) else self._slopes[:, free]
        low, high = ((side - origin)[free] * self._constraints.costs[free] for side in box)
        order = self._constraints.order
        return Voronoi(*seen, self.votes.wanted(task), slopes, self.k, order, (low, high), self._solver)

    def neighborhoods(self, seeds: Floats) -> Indices:
        """The k nearest rows of each encoded seed."""
        model, features = self._subject.model, self._subject.features(seeds)
        if self.k == 1:
            return cdist(features, self.rows, "sqeuclidean").argmin(axis=1)[:, None]
        names = getattr(model, "feature_names_in_", None)
        return model.kneighbors(features if names is None else pd.DataFrame(features, columns=names))[1]
