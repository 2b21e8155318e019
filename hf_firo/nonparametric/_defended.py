"""The base of the classifiers that change their training set and then fit another classifier on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._validation import Floats, check_finite


def check_training_set(estimator: BaseEstimator, X: Any, y: Any) -> tuple[Floats, NDArray[Any]]:
    """Validate `X` and `y`, and note the number and names of the features on `estimator`."""
    rows, y = validate_data(estimator, X, y, dtype=np.float64, ensure_all_finite=False)
    check_finite(rows)
    check_classification_targets(y)
    return rows, y


class DefendedClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    estimator: Any
    estimator_: Any
    classes_: NDArray[Any]

    def _new_estimator(self) -> Any:
        return KNeighborsClassifier(n_neighbors=1) if self.estimator is None else clone(self.estimator)

    def _check_query(self, X: Any) -> Any:
        """Returns `X` with column names only if the inner classifier was fitted with them."""
        check_is_fitted(self, "estimator_")
        rows = validate_data(self, X, reset=False)
        return X if hasattr(self.estimator_, "feature_names_in_") else rows

    def predict(self, X: Any) -> NDArray[Any]:
        X = self._check_query(X)
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self._new_estimator(), "predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        """One column for each of `classes_`, all zero for a class of which no row was left."""
        X = self._check_query(X)
        # Boosting libraries give two columns even for one class.
        known = self.estimator_.predict_proba(X)[:, : len(self.estimator_.classes_)]
        proba = np.zeros((len(known), len(self.classes_)))
        proba[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = known
        return proba
