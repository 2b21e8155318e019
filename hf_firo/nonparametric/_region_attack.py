"""The region-based attack (RBA): the nearest point among the convex regions of another prediction."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._attack import Attack, check_fitted
from ._goal import Goal
from ._models.boosters import as_estimator
from ._models.domain import Domain
from ._models.layers import Cutoff, unwrap
from ._models.subject import NEIGHBORS, Subject, as_fitted, is_lightgbm
from ._neighbors.model import training_rows
from ._neighbors.search import NeighborSearch
from ._programs import check_solver
from ._ranges import extreme
from ._result import AttackResult, CheckResult, Finding
from ._search import Search, Settings, Task
from ._tables.constraints import Constraints
from ._trees.search import TreeSearch
from ._validation import (
    Floats,
    UnsupportedModelError,
    check_choice,
    check_count,
    check_size,
    check_time_limit,
    classes_of,
)

# A distance that only rounding puts beyond a radius counts as within it.
ROUNDING = 1 + 1e-12
_ROWS_PER_CHECK = 256


class RegionBasedAttack(Attack):
    """Finds the nearest point that a k-NN, a tree, a forest or boosted trees predict differently.

    Features are given by position or by column name. Missing values stay missing, and others stay present.

    Args:
        estimator: A fitted classifier or regressor: a k-NN (Euclidean or cosine, uniform votes), one of scikit-learn's
            trees, forests or gradient boosting, a `RobustForestClassifier`, or XGBoost, LightGBM or CatBoost. It may
            be inside a defence, a search, a calibration, a cut-off, or a pipeline of steps that treat each column
            alone. It may also be a bare `Booster`.
        threshold: Decide by `predict_proba >= threshold` in place of `predict`: a probability of the second of two
            classes, or {label: probability}. For a regressor, the level that its prediction is to cross.
        monotone: The functions of the pipeline's `FunctionTransformer`s that map each column alone, and only rise or
            only fall within `bounds`; or True for all. NumPy's logarithms, roots and exponentials need no mention.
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
        >>> from sklearn.neighbors import KNeighborsClassifier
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
        threshold: Any = None,
        monotone: Any = False,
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
        self.threshold = threshold
        self.monotone = monotone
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

        The reading is compared with the estimator's own scores, and a model on which they differ is refused.

        `X` holds the training rows, whose regions RBA-Approx visits; only that method needs them, and not on a bare
        k-NN. They also name the categories of CatBoost. `y` is not used.
        """
        check_choice("method", self.method, ("exact", "approx"))
        if self.solver is not None:
            check_solver(self.solver, integer=False)
        self._deployed = as_estimator(self.estimator)
        check_fitted(self._deployed)
        if self.threshold is not None and len(classes_of(self._deployed)):
            self._deployed = Cutoff(self._deployed, self.threshold)
        parts = unwrap(self._deployed)
        if X is None and not parts.transformers and isinstance(parts.model, NEIGHBORS):
            X = training_rows(parts.model)
        self._remember(X)
        if self.method == "approx" and not len(self._rows):
            raise ValueError("method='approx' expects the training rows, got none. Call fit(X_train).")
        self._can_prove = parts.overriding is None
        if not self._can_prove:
            warnings.warn(
                f"This {type(parts.overriding).__name__} overrides how its library predicts, so its points are "
                "confirmed but nothing is proven: optimal is False, and lower_bounds are 0.",
                UserWarning,
                stacklevel=2,
            )
        self.n_features_in_ = self._constraints.columns.count
        return self

    def _set_up(self, attacked: Any) -> None:
        self._subject = subject = Subject(self._deployed, self._training, attacked, self.monotone)
        rules = {name: getattr(self, name) for name in ("immutable", "integer", "one_hot", "costs", "margin")}
        self._use(Constraints(subject.columns, self._order, self.bounds, **rules))
        for column in subject.numbers_and_categories():
            if not self._constraints.immutable[column]:
                raise UnsupportedModelError(
                    f"Expected {subject.columns.label(column)} to reach the model as a category or as a number, got "
                    "both. List it in immutable, or give its encoder handle_unknown='error'."
                )
        self._domain = Domain(subject, self._constraints)
        settings = Settings(
            constraints=self._constraints,
            domain=self._domain,
            exact=self.method == "exact",
            time_limit=check_time_limit(self.time_limit),
            solver=self.solver,
            n_regions=None if self.n_regions is None else check_count("n_regions", self.n_regions),
            rows=self._rows,
            outcomes=subject.as_outcomes(self._predictions),
        )
        self._search: Search
        if subject.ensemble is None:
            self._search = NeighborSearch(subject, settings)
        elif not subject.needs_rows:
            self._search = TreeSearch(subject, settings, subject.ensemble)

    def _is_set_up_for(self, X: Any) -> bool:
        return not self._subject.needs_rows and super()._is_set_up_for(X)

    def attack(
        self, X: Any, *, target: Any = None, rise: float | None = None, fall: float | None = None, bounds: Any = None
    ) -> AttackResult:
        """Look for the nearest point to each row of `X` that the estimator predicts differently from that row.

        Args:
            target: The label to reach, in place of any other. A row that has it already is its own point.
            rise, fall: For a regressor, by how much its prediction is to rise, or to fall. With both, either will do.
            bounds: Further (low, high). Each side may also be a table with a line for each row of `X`.
        """
        attack = self._for(X)
        return attack._attack(X, Goal(attack._subject, self.threshold, target, rise, fall), bounds, None)

    def check(
        self,
        X: Any,
        radius: float,
        *,
        target: Any = None,
        rise: float | None = None,
        fall: float | None = None,
        bounds: Any = None,
    ) -> CheckResult:
        """Decide for each row whether any point within `radius` changes its prediction, which is much quicker than
        finding the nearest. The other arguments are those of `attack`."""
        attack = self._for(X)
        radius = attack._check_radius(radius)
        result = attack._attack(X, Goal(attack._subject, self.threshold, target, rise, fall), bounds, radius)
        refuted = result.distances <= radius
        status = np.select([refuted, result.lower_bounds > radius], ["refuted", "proven"], "undecided")
        if isinstance(points := result.points, pd.DataFrame):
            points = points.reset_index(drop=True)[refuted].reindex(range(len(points))).set_axis(points.index)
        else:
            points[~refuted] = np.nan
        return CheckResult(status, points, np.where(refuted, result.distances, np.nan))

    def prediction_range(self, X: Any, radius: float, *, bounds: Any = None) -> pd.DataFrame:
        """For each row, the lowest and the highest prediction of a regressor within `radius`.

        Returns a table of the row's `prediction`; `low` and `high`, which allowed points reach; `low_bound` and
        `high_bound`, which provably none passes; and `exact`, whether those differ only by the model's rounding.
        Each side of a row gets `time_limit`.
        """
        attack = self._for(X)
        if not attack._subject.is_regressor:
            raise TypeError(f"Expected a regressor, got a {type(self.estimator).__name__} with classes. Try check.")
        lines = attack._in_batches(partial(attack._ranges, attack._check_radius(radius)), *attack._inputs(X, bounds))
        names = ["prediction", "low", "high", "low_bound", "high_bound", "exact"]
        return pd.DataFrame(lines, columns=names, index=X.index if isinstance(X, pd.DataFrame) else None)

    def _check_radius(self, radius: float) -> float:
        if self._constraints.margins.any():
            raise ValueError("Expected no margin, as a proof at a radius has to cover every point. Set margin=0.")
        return check_size("radius", radius) * ROUNDING

    def _attack(self, X: Any, goal: Goal, bounds: Any, radius: float | None) -> AttackResult:
        """With a `radius`, attack only until each row has a point within it or a lower bound above it."""
        batch_size = 1 if radius is None or self.progress else _ROWS_PER_CHECK
        # A forest's `predict` takes longer to start than most rows take to check.
        can_guess = radius is not None and self._can_prove and not self._subject.is_regressor
        search = self._search if can_guess and not self._depends_on_dtype(X) else None
        guess = search.guess if isinstance(search, TreeSearch) else None
        return self._run(X, partial(self._perturb, goal=goal, radius=radius), bounds, goal.is_met, batch_size, guess)

    def _depends_on_dtype(self, X: Any) -> bool:
        """Scalers and LightGBM compute in the precision of their input."""
        is_float64 = isinstance(X, np.ndarray) and X.dtype == np.float64
        return not is_float64 and (bool(self._subject.transformers) or is_lightgbm(self._subject.model))

    def _predict_attacked(self, X: Any, rows: Floats) -> NDArray[Any]:
        predictions, subject = super()._predict_attacked(X, rows), self._subject
        if len(rows) and self._depends_on_dtype(X):
            own = subject.front.predict(as_fitted(X, subject.front))
            for row in np.flatnonzero(own != predictions)[:1]:
                raise ValueError(
                    f"Expected the same prediction for X as for its numbers in float64, got another for row {row}, "
                    "which lies on a boundary. Convert the numeric columns with astype('float64')."
                )
        return predictions

    def _perturb(
        self,
        rows: Floats,
        predictions: NDArray[Any],
        *boxes: Floats,
        goal: Goal | None = None,
        radius: float | None = None,
    ) -> list[Finding]:
        assert goal is not None
        if goal.is_lost:
            return [Finding(None, np.inf if self._can_prove else 0.0)] * len(rows)
        (lows, highs), horizons = self._domain.confine(rows, (boxes[0], boxes[1]))
        is_met = goal.is_met(predictions, predictions)
        lines = zip(rows.copy(), zip(lows, highs, strict=True), self._subject.as_outcomes(predictions), strict=True)
        tasks = [goal.task(*line, radius) for line, done in zip(lines, is_met, strict=True) if not done]
        found = iter(self._search.search_all(tasks))
        findings = [Finding(row, 0.0, True) if done else next(found) for row, done in zip(rows, is_met, strict=True)]
        if self._can_prove and np.isinf(horizons).all():
            return findings
        return [self._as_proven(*pair, radius) for pair in zip(findings, horizons.tolist(), strict=True)]

    def _as_proven(self, finding: Finding, horizon: float, radius: float | None) -> Finding:
        """`horizon` is the distance at which the row could leave what was searched."""
        if not self._can_prove:
            return Finding(finding.point)
        if finding.lower_bound <= horizon:
            return finding
        if radius is None or horizon <= radius:
            warnings.warn(
                "Some rows are unproven, as they lie near values at which a step of the pipeline gives NaN or "
                f"infinity, which the model takes. Give bounds that keep {self._domain.advice()}.",
                UserWarning,
                stacklevel=2,
            )
        return Finding(finding.point, horizon)

    def _ranges(self, radius: float, rows: Floats, predictions: Floats, *boxes: Floats) -> list[tuple[Any, ...]]:
        (lows, highs), horizons = self._domain.confine(rows, (boxes[0], boxes[1]))
        lines = []
        for row, prediction, low, high, horizon in zip(rows, predictions, lows, highs, horizons, strict=True):
            task = Task(row.copy(), (low, high), radius=radius)
            reached, proven, exact = zip(
                *(extreme(self._search, task, prediction, way) for way in (-1, 1)), strict=True
            )
            if self._as_proven(Finding(None, np.inf), horizon, radius).lower_bound <= radius:
                proven, exact = (-np.inf, np.inf), (False,)
            lines.append((prediction, *reached, *proven, all(exact)))
        return lines
