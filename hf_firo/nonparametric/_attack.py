"""What all attacks share: input checks, parallel batches, and the confirmation by the estimator's own `predict`."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import starmap
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from ._models.boosters import Booster
from ._result import AttackResult, Finding
from ._tables.by_name import check_bounds
from ._tables.columns import Columns
from ._tables.constraints import Constraints
from ._validation import Floats, Mask, check_norm, classes_of

Perturb = Callable[..., list[Any]]
# Of the predictions for the points and for their rows.
Judge = Callable[[NDArray[Any], NDArray[Any]], Mask]
Guess = Callable[[Floats], NDArray[Any]]


def predict(estimator: Any, rows: Floats) -> NDArray[Any]:
    """Call `estimator.predict`, with column names if it was fitted with some."""
    if not len(rows):
        return np.asarray(estimator.classes_)[:0]
    names = getattr(estimator, "feature_names_in_", None)
    return np.asarray(estimator.predict(rows if names is None else pd.DataFrame(rows, columns=names)))


def check_fitted(estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "predict"):
        raise TypeError(f"Expected a fitted scikit-learn classifier or regressor, got {estimator!r}.")
    if not isinstance(estimator, Booster):
        check_is_fitted(estimator, msg="Expected a fitted model, got an unfitted %(name)s. Call its fit first.")
    if (classes := getattr(estimator, "classes_", None)) is not None and len(classes) and np.ndim(classes[0]):
        raise ValueError("Expected a classifier with one output, got several. Fit one classifier for each output.")


def check_classifier(estimator: Any) -> None:
    check_fitted(estimator)
    if not len(classes_of(estimator)):
        raise TypeError(f"Expected a classifier, got {type(estimator).__name__}, which has no classes_.")


class Attack(BaseEstimator, ABC):
    estimator: Any
    norm: str | float
    bounds: Any
    n_jobs: int | None
    progress: bool

    def _remember(self, X: Any) -> None:
        """Check the shared parameters, and keep the training rows with their predictions."""
        self._order, self._training = check_norm(self.norm), X
        self._set_up(None)

    def _set_up(self, attacked: Any) -> None:
        """Prepare for the columns of the training rows and of `attacked`."""
        check_classifier(self.estimator)
        columns = Columns(self.estimator, [X for X in (self._training, attacked) if X is not None])
        self._use(Constraints(columns, self._order, self.bounds))

    def _use(self, constraints: Constraints) -> None:
        self._constraints, columns = constraints, constraints.columns
        self._rows = np.empty((0, columns.count)) if self._training is None else columns.encode(self._training)
        self._predictions = columns.predict(self._rows)

    def _is_set_up_for(self, X: Any) -> bool:
        return self._constraints.columns.describes(X)

    def _for(self, X: Any) -> Self:
        """This attack, or a copy of it if `X` brings column names or categories that `fit` has not seen."""
        check_is_fitted(self, "n_features_in_", msg="This %(name)s is not fitted. Call fit(X_train, y_train) first.")
        if self._is_set_up_for(X):
            return self
        attack = copy.copy(self)
        attack._set_up(X)
        return attack

    @abstractmethod
    def _perturb(self, rows: Floats, predictions: NDArray[Any], *boxes: Floats) -> list[Finding]:
        """Attack one batch. `boxes` are the lowest and the highest values for each row."""

    def attack(self, X: Any) -> AttackResult:
        """Look for a point near each row of `X` that the estimator predicts differently from that row."""
        attack = self._for(X)
        return attack._run(X, attack._perturb)

    def _inputs(self, X: Any, bounds: Any, guess: Guess | None = None) -> tuple[NDArray[Any], ...]:
        """The arguments of `_perturb`, for all of `X`."""
        constraints, columns = self._constraints, self._constraints.columns
        rows = columns.encode(X)
        boxes = constraints.boxes(rows, check_bounds(bounds, columns, X))
        return rows, self._predict_attacked(X, rows) if guess is None else guess(rows), *boxes

    def _run(
        self,
        X: Any,
        perturb: Perturb,
        bounds: Any = None,
        judge: Judge = np.not_equal,
        batch_size: int = 1,
        guess: Guess | None = None,
    ) -> AttackResult:
        """With a `guess` at the rows' predictions, one call of `predict` confirms both those and the points."""
        constraints, columns = self._constraints, self._constraints.columns
        rows, predictions, *boxes = self._inputs(X, bounds, guess)
        findings = self._in_batches(perturb, rows, predictions, *boxes, least=batch_size)

        points = rows.copy()
        success = np.array([finding.point is not None for finding in findings], dtype=bool)
        for index in np.flatnonzero(success):
            points[index] = findings[index].point
        guessed = rows[: 0 if guess is None else len(rows)]
        own, reached = np.split(columns.predict(np.vstack([guessed, points[success]])), [len(guessed)])
        if np.any(own != predictions[: len(own)]):
            return self._run(X, perturb, bounds, judge, batch_size)
        success[success] = judge(reached, predictions[success])

        distances = np.where(success, constraints.distances(points, rows), np.nan)
        return AttackResult(
            points=_like(X, points, success, constraints),
            distances=distances,
            lower_bounds=np.fmin([finding.lower_bound for finding in findings], distances),
            optimal=np.array([finding.optimal for finding in findings], dtype=bool) & success,
            rows=_like(X, rows, np.ones_like(success), constraints),
        )

    def _predict_attacked(self, X: Any, rows: Floats) -> NDArray[Any]:
        return self._constraints.columns.predict(rows)

    def _in_batches(self, perturb: Perturb, *per_row: NDArray[Any], least: int = 1) -> list[Any]:
        count, n_workers = len(per_row[0]), effective_n_jobs(self.n_jobs)
        size = max(self._batch_size(count, n_workers), min(least, count // n_workers))
        parts = ([values[start : start + size] for values in per_row] for start in range(0, count, size))
        # Even without workers, a call through `Parallel` costs a good part of what an easy row does.
        batches = (
            starmap(perturb, parts)
            if n_workers == 1
            else Parallel(n_jobs=self.n_jobs, return_as="generator")(starmap(delayed(perturb), parts))
        )
        findings: list[Any] = []
        with tqdm(total=count, desc=type(self).__name__, unit="row", disable=not self.progress) as bar:
            for batch in batches:
                findings += batch
                bar.update(len(batch))
        return findings

    def _batch_size(self, n_rows: int, n_workers: int) -> int:
        # Each batch sends the model to a worker, so they are few; several per worker still even out slow rows.
        return 1 if n_workers == 1 else max(1, n_rows // (8 * n_workers))


def _like(X: Any, rows: Floats, present: Mask, constraints: Constraints) -> Any:
    """Encoded rows in the form of `X`, with NaN in those that are not `present`."""
    columns = constraints.columns
    if not isinstance(X, pd.DataFrame):
        return np.where(present[:, None], columns.array(rows), np.nan)
    table = columns.frame(rows)
    for column in np.flatnonzero((constraints.whole | constraints.immutable) & present.all()):
        # Integers and booleans get their type back, if it holds the new values. It holds no NaN.
        if isinstance(dtype := X.dtypes.iloc[column], np.dtype) and dtype.kind in "biu":
            values = table[column].astype(np.int64).astype(dtype)
            table[column] = values if (values == table[column]).all() else table[column]
    return table[present].reindex(range(len(rows))).set_axis(X.index).set_axis(X.columns, axis=1)
