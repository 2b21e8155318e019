"""The region-based attack (RBA): the nearest point among the convex regions of another prediction."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier

from ._attack import Attack, check_classifier
from ._models.preprocessing import unwrap
from ._models.subject import Subject, as_fitted, is_instance, overrides_predict
from ._neighbors.model import training_rows
from ._neighbors.search import NeighborSearch
from ._programs import check_solver
from ._result import AttackResult, Finding
from ._search import Search, Settings, Task
from ._tables.constraints import Constraints
from ._trees.search import TreeSearch
from ._validation import Floats, check_choice, check_count, check_time_limit


class RegionBasedAttack(Attack):
    """Finds the nearest point that a k-NN, a tree, a forest or boosted trees predict differently.

    Features are given by position or by column name. Missing values stay missing, and others stay present.

    Args:
        estimator: A fitted `KNeighborsClassifier` (Euclidean or cosine, uniform votes), `DecisionTreeClassifier`,
            `RandomForestClassifier`, `ExtraTreesClassifier`, `RobustForestClassifier`, `GradientBoostingClassifier`,
            `HistGradientBoostingClassifier`, `XGBClassifier` or `LGBMClassifier`. It may be inside one of this
            package's defences, a search, or a pipeline of scalers, imputers and encoders.
        norm: How a perturbation is measured: "l1", "l2" or "linf", or 1, 2 or `np.inf`.
        method: "exact" searches until the point is proven nearest or time is up. "approx" is RBA-Approx, which
            visits only the regions of the `n_regions` nearest training rows of another prediction.
        bounds: (low, high) for the features of a point, each None, a number, one number per feature, or a dict or
            Series for some features.
        immutable: The features that keep each row's own value.
        integer: The features that take whole numbers only.
        one_hot: Groups of features, of which exactly one is 1 and the others 0.
        costs: What a change of 1, or of category, counts in each feature, given like a side of `bounds`. By default 1.
        margin: How far inside its region each changed continuous value must lie, in the feature's own units and
            given like `costs`. With 0.005, the changed values survive rounding to two decimals.
        n_regions: For RBA-Approx, on which the exact search falls back. By default 50 for k-NN and 100 for trees.
        time_limit: Seconds per row for the exact search, which then returns its best point and bound.
        solver: The name of a cvxpy solver, to solve the programs with it instead of the much faster default.
            An ensemble's integer program runs to its end, whatever `time_limit` says.
        n_jobs: The number of worker processes, as in scikit-learn.
        progress: Whether to show a progress bar.

    Examples:
        >>> model = KNeighborsClassifier(1).fit([[0, 0], [1, 1]], ["cat", "dog"])
        >>> result = RegionBasedAttack(model, norm="linf").fit().attack([[0.1, 0.3]])
        >>> result.points.round(3), result.distances.round(3), result.optimal
        (array([[0.4, 0.6]]), array([0.3]), array([ True]))
        >>> RegionBasedAttack(model, immutable=[0]).fit().attack([[0.1, 0.3]]).points.round(3)
        array([[0.1, 0.9]])
    """

    def __init__(
        self,
        estimator: Any,
        *,
        norm: str | float = "linf",
        method: str = "exact",
        bounds: Any = None,
        immutable: Any = None,
        integer: Any = None,
        one_hot: Any = None,
        costs: Any = None,
        margin: Any = 0.0,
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
        self.immutable = immutable
        self.integer = integer
        self.one_hot = one_hot
        self.costs = costs
        self.margin = margin
        self.n_regions = n_regions
        self.time_limit = time_limit
        self.solver = solver
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Read the estimator's regions. Call it again after refitting the estimator.

        `X` holds the training rows, whose regions RBA-Approx visits; only that method needs them, and not on a bare
        k-NN. `y` is not used.
        """
        check_choice("method", self.method, ("exact", "approx"))
        if self.solver is not None:
            check_solver(self.solver, integer=False)
        check_classifier(self.estimator)
        transformers, model = unwrap(self.estimator)
        if X is None and not transformers and isinstance(model, KNeighborsClassifier):
            X = training_rows(model)
        self._remember(X)
        if self.method == "approx" and not len(self._rows):
            raise ValueError("method='approx' expects the training rows, got none. Call fit(X_train).")
        self._can_prove = not overrides_predict(model)
        if not self._can_prove:
            warnings.warn(
                f"This {type(model).__name__} overrides how its library predicts, so its points are confirmed but "
                "nothing is proven: optimal is False, and lower_bounds are 0.",
                UserWarning,
                stacklevel=2,
            )
        self.n_features_in_ = self._constraints.columns.count
        return self

    def _set_up(self, attacked: Any) -> None:
        self._subject = subject = Subject(self.estimator, self._training, attacked)
        rules = {name: getattr(self, name) for name in ("immutable", "integer", "one_hot", "costs", "margin")}
        self._use(Constraints(subject.columns, self._order, self.bounds, **rules))
        settings = Settings(
            constraints=self._constraints,
            exact=self.method == "exact",
            time_limit=check_time_limit(self.time_limit),
            solver=self.solver,
            n_regions=None if self.n_regions is None else check_count("n_regions", self.n_regions),
            rows=self._rows,
            predictions=np.searchsorted(subject.model.classes_, self._predictions),
        )
        self._search: Search
        if subject.ensemble is None:
            self._search = NeighborSearch(subject, settings)
        elif not subject.needs_rows:
            self._search = TreeSearch(subject, settings, subject.ensemble)

    def _is_set_up_for(self, X: Any) -> bool:
        return not self._subject.needs_rows and super()._is_set_up_for(X)

    def attack(self, X: Any, *, target: Any = None, bounds: Any = None) -> AttackResult:
        """Look for the nearest point to each row of `X` that the estimator predicts differently from that row.

        Args:
            target: The label to reach, in place of any other. A row that has it already is its own point.
            bounds: Further (low, high). Each side may also be a table with a line for each row of `X`.
        """
        return self._attack(X, target=target, bounds=bounds, radius=None)

    def _attack(self, X: Any, *, target: Any, bounds: Any, radius: float | None) -> AttackResult:
        """With a `radius`, attack only until each row has a point within it or a lower bound above it."""
        attack = self._for(X)
        labels = np.asarray(self.estimator.classes_).tolist()
        if target is not None and (np.ndim(target) or target not in labels):
            raise ValueError(f"Expected target to be None or one of the labels {labels}, got {target!r}.")
        return attack._run(X, partial(attack._perturb, target=target, radius=radius), bounds, target)

    def _predict_attacked(self, X: Any, rows: Floats) -> NDArray[Any]:
        predictions, subject = super()._predict_attacked(X, rows), self._subject
        # Scalers and LightGBM compute in the precision of their input.
        if len(rows) and (subject.transformers or is_instance(subject.model, "lightgbm", "LGBMClassifier")):
            for row in np.flatnonzero(self.estimator.predict(as_fitted(X, self.estimator)) != predictions)[:1]:
                raise ValueError(
                    f"Expected the same prediction for X as for its numbers in float64, got another for row {row}, "
                    "which lies on a boundary. Convert the numeric columns with astype('float64')."
                )
        return predictions

    def _perturb(
        self, rows: Floats, predictions: NDArray[Any], *boxes: Floats, target: Any = None, radius: float | None = None
    ) -> list[Finding]:
        labels = np.asarray(self._subject.model.classes_).tolist()
        if target is not None and target not in labels:
            # Pruning has removed the class.
            return [Finding(None, np.inf)] * len(rows)
        goal = None if target is None else labels.index(target)
        tasks = [
            Task(row.copy(), (low, high), labels.index(label), goal, radius)
            for row, label, low, high in zip(rows, predictions, *boxes, strict=True)
        ]
        found = [Finding(task.row, 0.0, True) if task.label == goal else self._search.search(task) for task in tasks]
        return found if self._can_prove else [Finding(finding.point) for finding in found]
