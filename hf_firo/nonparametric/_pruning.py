"""Adversarial pruning (AP): remove the fewest rows so that different labels lie more than 2 * radius apart."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, _safe_indexing

from ._conflicts import conflict_graph, gentle_threshold
from ._cover import Cover, many_class_cover, two_class_cover
from ._defended import DefendedClassifier, check_training_set
from ._validation import Floats, Indices, check_choice, check_count, check_norm, check_size, check_time_limit

# A conflict takes about 65 bytes at the peak with two classes, and twice that with more.
MAX_CONFLICTS = 20_000_000


class Pruner(BaseEstimator, ABC):
    """A sampler in imbalanced-learn's manner that removes a vertex cover of the conflicts."""

    radius: float | str
    norm: str | float
    max_conflicts: int

    @abstractmethod
    def _cover(self, rows: Floats, labels: Indices) -> Cover:
        """Choose the rows to remove. `labels` are positions in `classes_`."""

    def _conflicts(self, rows: Floats, labels: Indices) -> Any:
        limit = check_count("max_conflicts", self.max_conflicts)
        graph = conflict_graph(rows, labels, 2 * self.radius_, check_norm(self.norm), limit)
        self.n_conflicts_ = graph.nnz
        return graph

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the rows to keep, as `sample_indices_`. Warns if no row of some class is among them."""
        rows, y = check_training_set(self, X, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if isinstance(self.radius, str) and self.radius == "auto":
            self.radius_ = gentle_threshold(rows, labels, check_norm(self.norm)) / 2
        else:
            self.radius_ = check_size("radius (or 'auto')", self.radius, allow_zero=True)
        removed, self.lower_bound_ = self._cover(rows, labels)
        self.sample_indices_ = np.flatnonzero(~removed)
        self.optimal_ = bool(removed.sum() == self.lower_bound_)
        if len(lost := np.delete(self.classes_, labels[~removed])):
            warnings.warn(
                f"Pruning with radius={self.radius_} removed every row of the classes {lost.tolist()}, so a model "
                "fitted on the rest never predicts them. Try a smaller radius, and check the scale of the features.",
                UserWarning,
                stacklevel=2,
            )
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Return the kept rows of `X` and `y`, in their order and their container."""
        kept = self.fit(X, y).sample_indices_
        return _take(X, kept), _take(y, kept)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class AdversarialPruning(Pruner):
    """Keeps the largest subset of rows in which different labels lie more than `2 * radius` apart.

    Args:
        radius: The robustness radius. Rows of different labels conflict at a distance <= 2 * radius. "auto" takes
            the largest at which about three quarters of each class have no conflict.
        norm: "l1", "l2" or "linf".
        method: For three or more classes; two are always solved exactly. "approx" removes at most twice the
            minimum. "exact" goes on to an integer program.
        time_limit: Seconds for the integer program, which then leaves its best subset and bound.
        spare: For two classes, the label to keep most of when several subsets are largest. By default the first.
        max_conflicts: A radius that gives more conflicts than this is refused.

    Attributes:
        radius_: The radius that was used.
        sample_indices_: The positions of the kept rows.
        n_conflicts_: The number of conflicting pairs before pruning.
        lower_bound_: No subset without conflicts removes fewer rows than this.
        optimal_: Whether exactly that many were removed.

    Examples:
        >>> AdversarialPruning(radius=0.1).fit_resample([[0.0], [0.1], [0.2], [1.0]], ["a", "b", "a", "b"])
        ([[0.0], [0.2], [1.0]], ['a', 'a', 'b'])
    """

    def __init__(
        self,
        *,
        radius: float | str = "auto",
        norm: str | float = "linf",
        method: str = "approx",
        time_limit: float | None = 60.0,
        spare: Any = None,
        max_conflicts: int = MAX_CONFLICTS,
    ) -> None:
        self.radius = radius
        self.norm = norm
        self.method = method
        self.time_limit = time_limit
        self.spare = spare
        self.max_conflicts = max_conflicts

    def _cover(self, rows: Floats, labels: Indices) -> Cover:
        check_choice("method", self.method, ("approx", "exact"))
        time_limit = check_time_limit(self.time_limit)
        classes = self.classes_.tolist()
        if self.spare is not None and (len(classes) > 2 or self.spare not in classes):
            raise ValueError(f"Expected spare to be None or one of two labels, got {self.spare!r} for {classes}.")
        graph = self._conflicts(rows, labels)
        if len(classes) > 2:
            return many_class_cover(graph, labels, exact=self.method == "exact", time_limit=time_limit)
        return two_class_cover(graph, spare_lower_label=self.spare in (None, classes[0]))


class AdversarialPruningClassifier(DefendedClassifier):
    """Fits `estimator`, by default a 1-NN, on the rows that `AdversarialPruning` keeps.

    The other parameters are those of `AdversarialPruning`.

    Attributes:
        estimator_: The fitted clone of `estimator`.
        pruning_: The fitted `AdversarialPruning`.
        classes_: All labels of `y`, including any that pruning removed.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        radius: float | str = "auto",
        norm: str | float = "linf",
        method: str = "approx",
        time_limit: float | None = 60.0,
        spare: Any = None,
        max_conflicts: int = MAX_CONFLICTS,
    ) -> None:
        self.estimator = estimator
        self.radius = radius
        self.norm = norm
        self.method = method
        self.time_limit = time_limit
        self.spare = spare
        self.max_conflicts = max_conflicts

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """`fit_params` go to the estimator; those with one value per row, such as weights, are pruned too."""
        rows, y = check_training_set(self, X, y)
        settings = {name: value for name, value in self.get_params(deep=False).items() if name != "estimator"}
        self.pruning_ = AdversarialPruning(**settings).fit(rows, y)
        self.classes_, kept = self.pruning_.classes_, self.pruning_.sample_indices_
        for name, value in fit_params.items():
            # An `eval_set` is a list of pairs of tables, which has no shape.
            if (len(value) if isinstance(value, list | tuple) else next(iter(np.shape(value)), 0)) == len(rows):
                fit_params[name] = _take(value, kept)
        self.estimator_ = self._new_estimator().fit(_take(X, kept), y[kept], **fit_params)
        return self


def _take(values: Any, positions: Indices) -> Any:
    return _safe_indexing(values if hasattr(values, "__getitem__") else np.asarray(values), positions)
