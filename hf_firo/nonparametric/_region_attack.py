"""The region-based attack (RBA): the nearest point among the convex regions of another prediction."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from ._attack import Attack, check_classifier
from ._defended import DefendedClassifier
from ._neighbor_search import NeighborSearch, training_rows
from ._programs import check_solver
from ._result import AttackResult, Finding
from ._robust_splitting import RobustForestClassifier
from ._search import Search, Settings
from ._tree_search import TreeSearch
from ._validation import Floats, check_choice, check_count, check_time_limit

_SUPPORTED = (
    KNeighborsClassifier,
    DecisionTreeClassifier,
    RandomForestClassifier,
    ExtraTreesClassifier,
    RobustForestClassifier,
)


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """Look inside pipelines, searches and defences: the transformers on the way, and the model that predicts."""
    if isinstance(estimator, DefendedClassifier):
        return unwrap(estimator.estimator_)
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return [], estimator
    transformers, model = unwrap(estimator.steps[-1][1])
    # Samplers act during fit only.
    steps = [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
    return steps + transformers, model


class RegionBasedAttack(Attack):
    """Finds the nearest point that a k-NN, a tree or a forest predicts differently.

    Args:
        estimator: A fitted `KNeighborsClassifier` (Euclidean, uniform votes), `DecisionTreeClassifier`,
            `RandomForestClassifier`, `ExtraTreesClassifier` or `RobustForestClassifier`, bare or inside one of
            this package's defences.
        norm: How a perturbation is measured: "l1", "l2" or "linf".
        method: "exact" searches until the point is proven nearest or time is up. "approx" is RBA-Approx, which
            visits only the regions of the `n_regions` nearest training rows of another prediction.
        bounds: (low, high) for the features of a point, each None, a number or one number per feature.
        n_regions: For RBA-Approx, from which the exact search starts. By default 50 for k-NN and 100 for trees.
        time_limit: Seconds per row for the exact search, which then returns its best point and bound.
        solver: The name of a cvxpy solver, to solve the programs with it instead of the much faster default.
            A forest's integer program runs to its end, whatever `time_limit` says.
        n_jobs: The number of worker processes, as in scikit-learn.
        progress: Whether to show a progress bar.

    Examples:
        >>> model = KNeighborsClassifier(1).fit([[0, 0], [1, 1]], ["cat", "dog"])
        >>> result = RegionBasedAttack(model, norm="linf").fit().attack([[0.1, 0.3]])
        >>> result.points.round(3), result.distances.round(3), result.optimal
        (array([[0.4, 0.6]]), array([0.3]), array([ True]))
    """

    def __init__(
        self,
        estimator: Any,
        *,
        norm: str = "linf",
        method: str = "exact",
        bounds: Any = None,
        n_regions: int | None = None,
        time_limit: float | None = 10.0,
        solver: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.estimator = estimator
        self.norm = norm
        self.method = method
        self.bounds = bounds
        self.n_regions = n_regions
        self.time_limit = time_limit
        self.solver = solver
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Read the estimator's regions. Call it again after refitting the estimator.

        `X` holds the training rows, whose regions RBA-Approx visits; only that method on trees needs them.
        `y` is not used.
        """
        check_choice("method", self.method, ("exact", "approx"))
        if self.solver is not None:
            check_solver(self.solver, integer=False)
        model = self._supported_model()
        self._remember(training_rows(model) if X is None and isinstance(model, KNeighborsClassifier) else X)
        settings = Settings(
            order=self._order,
            exact=self.method == "exact",
            bounds=self._bounds,
            time_limit=check_time_limit(self.time_limit),
            solver=self.solver,
            n_regions=None if self.n_regions is None else check_count("n_regions", self.n_regions),
            rows=self._rows,
            predictions=np.searchsorted(model.classes_, self._predictions),
        )
        self._search = _make_search(model, settings)
        self.n_features_in_ = model.n_features_in_
        return self

    def _supported_model(self) -> Any:
        check_classifier(self.estimator)
        transformers, model = unwrap(self.estimator)
        if transformers:
            raise TypeError(
                f"Expected a model that sees the raw features, got one behind {type(transformers[0]).__name__}. "
                "Attack pipeline[-1] with the rows pipeline[:-1].transform(X), or try BlackBoxAttack."
            )
        if not isinstance(model, _SUPPORTED):
            raise TypeError(
                f"Expected one of {', '.join(kind.__name__ for kind in _SUPPORTED)}, got {type(model).__name__}. "
                "BlackBoxAttack works on any classifier."
            )
        return model

    def _perturb(self, rows: Floats, predictions: NDArray[Any], radius: float | None = None) -> list[Finding]:
        labels = np.searchsorted(self._search.model.classes_, predictions)
        return [self._search.search(row, int(label), radius) for row, label in zip(rows, labels, strict=True)]

    def _decide(self, X: Any, radius: float) -> AttackResult:
        """Attack only until each row has a point within `radius` or a lower bound above it."""
        return self._run(X, partial(self._perturb, radius=radius))


def _make_search(model: Any, settings: Settings) -> Search:
    if isinstance(model, KNeighborsClassifier):
        return NeighborSearch(model, settings)
    if isinstance(model, RobustForestClassifier):
        return TreeSearch(model, settings, model._trees)
    return TreeSearch(model, settings, [tree.tree_ for tree in getattr(model, "estimators_", [model])])
