"""What all attacks share: input checks, parallel batches, and the confirmation by the estimator's own `predict`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from ._result import AttackResult, Finding
from ._validation import Floats, check_bounds, check_inside, check_norm, check_rows


def predict(estimator: Any, rows: Floats) -> NDArray[Any]:
    """Call `estimator.predict`, with column names if it was fitted with some."""
    if not len(rows):
        return np.asarray(estimator.classes_)[:0]
    names = getattr(estimator, "feature_names_in_", None)
    return np.asarray(estimator.predict(rows if names is None else pd.DataFrame(rows, columns=names)))


def check_classifier(estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "predict"):
        raise TypeError(f"Expected a fitted scikit-learn classifier, got {estimator!r}.")
    check_is_fitted(estimator, msg="Expected a fitted classifier, got an unfitted %(name)s. Call its fit first.")
    if not hasattr(estimator, "classes_"):
        raise TypeError(f"Expected a classifier, got {type(estimator).__name__}, which has no classes_.")
    if np.ndim(estimator.classes_[0]):
        raise ValueError("Expected a classifier with one output, got several. Fit one classifier for each output.")


class Attack(BaseEstimator, ABC):
    estimator: Any
    norm: str
    bounds: Any
    n_jobs: int | None
    progress: bool

    def _remember(self, X: Any) -> None:
        """Check the shared parameters, and keep the training rows with their predictions."""
        check_classifier(self.estimator)
        self._order = check_norm(self.norm)
        if X is None and not hasattr(self.estimator, "n_features_in_"):
            raise ValueError("Expected the training rows, as the estimator has no n_features_in_. Call fit(X_train).")
        self._rows = check_rows(np.empty((0, self.estimator.n_features_in_)) if X is None else X, self.estimator)
        self._predictions = predict(self.estimator, self._rows)
        self._bounds = check_bounds(self.bounds, self._rows.shape[1])

    @abstractmethod
    def _perturb(self, rows: Floats, predictions: NDArray[Any]) -> list[Finding]:
        """Attack one batch."""

    def attack(self, X: Any) -> AttackResult:
        """Look for a point near each row of `X` that the estimator predicts differently from that row."""
        return self._run(X, self._perturb)

    def _check_targets(self, X: Any) -> Floats:
        check_is_fitted(self, "n_features_in_", msg="This %(name)s is not fitted. Call fit(X_train, y_train) first.")
        return check_rows(X, self.estimator)

    def _run(self, X: Any, perturb: Callable[[Floats, NDArray[Any]], list[Finding]]) -> AttackResult:
        rows = self._check_targets(X)
        check_inside(rows, self._bounds)
        predictions = predict(self.estimator, rows)
        findings = self._in_batches(rows, predictions, perturb)

        points = np.full_like(rows, np.nan)
        found = np.flatnonzero([finding.point is not None for finding in findings])
        for index in found:
            points[index] = findings[index].point
        points[found[predict(self.estimator, points[found]) == predictions[found]]] = np.nan

        distances = np.linalg.norm(points - rows, ord=self._order, axis=1)
        return AttackResult(
            points=pd.DataFrame(points, index=X.index, columns=X.columns) if isinstance(X, pd.DataFrame) else points,
            distances=distances,
            lower_bounds=np.fmin([finding.lower_bound for finding in findings], distances),
            optimal=np.array([finding.optimal for finding in findings], dtype=bool) & ~np.isnan(distances),
        )

    def _in_batches(
        self, rows: Floats, predictions: NDArray[Any], perturb: Callable[[Floats, NDArray[Any]], list[Finding]]
    ) -> list[Finding]:
        size = self._batch_size(len(rows), effective_n_jobs(self.n_jobs))
        batches = Parallel(n_jobs=self.n_jobs, return_as="generator")(
            delayed(perturb)(rows[start : start + size], predictions[start : start + size])
            for start in range(0, len(rows), size)
        )
        findings: list[Finding] = []
        with tqdm(total=len(rows), desc=type(self).__name__, unit="row", disable=not self.progress) as bar:
            for batch in batches:
                findings += batch
                bar.update(len(batch))
        return findings

    def _batch_size(self, n_rows: int, n_workers: int) -> int:
        # Each batch sends the model to a worker, so they are few; several per worker still even out slow rows.
        return 1 if n_workers == 1 else max(1, n_rows // (8 * n_workers))
