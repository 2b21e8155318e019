"""The estimator under a region-based attack, taken apart into the user's columns, the transformers and the model."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from .._robust_splitting import RobustForestClassifier
from .._tables.columns import Columns, category_key
from .._validation import Floats, UnsupportedModelError, check_names, check_width
from .ensemble import Ensemble
from .preprocessing import Source, dense, trace, transform, unwrap
from .read_lightgbm import read_lightgbm
from .read_sklearn import read_forest, read_gradient_boosting, read_histogram_boosting
from .read_xgboost import read_xgboost


def is_instance(model: Any, library: str, name: str) -> bool:
    """Without importing the library, which is loaded already if the model is one of its own."""
    return isinstance(model, getattr(sys.modules.get(library), name, ()))


def overrides_predict(model: Any) -> bool:
    """Whether the model is of a subclass that may decide in its own way, such as by another threshold."""
    libraries = ("sklearn", "xgboost", "lightgbm", "hf_firo")
    foreign = [kind for kind in type(model).__mro__ if kind.__module__.partition(".")[0] not in libraries]
    methods = {"predict", "predict_proba", "decision_function", "kneighbors"}
    return any(methods & vars(owner).keys() for owner in (model, *foreign))


def _read_trees(model: Any, sample: Any) -> Ensemble:
    if isinstance(model, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier):
        trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
        return read_forest(trees, takes_nan=get_tags(model).input_tags.allow_nan)
    if isinstance(model, RobustForestClassifier):
        return read_forest(model._trees, takes_nan=False)
    if isinstance(model, GradientBoostingClassifier):
        return read_gradient_boosting(model)
    if isinstance(model, HistGradientBoostingClassifier):
        return read_histogram_boosting(model)
    if is_instance(model, "xgboost", "XGBClassifier"):
        return read_xgboost(model, sample)
    if is_instance(model, "lightgbm", "LGBMClassifier"):
        return read_lightgbm(model, sample)
    raise UnsupportedModelError(
        "Expected one of KNeighborsClassifier, DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier, "
        "RobustForestClassifier, GradientBoostingClassifier, HistGradientBoostingClassifier, XGBClassifier, "
        f"LGBMClassifier, got {type(model).__name__}. BlackBoxAttack works on any classifier."
    )


class Subject:
    """`training` holds the rows given to the attack's `fit`, and `attacked` those to attack. Either may be None."""

    def __init__(self, estimator: Any, training: Any, attacked: Any) -> None:
        self.transformers, self.model = unwrap(estimator)
        samples = [sample for sample in (training, attacked) if sample is not None]
        count = Columns(estimator, samples).count
        self.sources = trace(self.transformers, [Source(column) for column in range(count)])
        check_width(len(self.sources), self.model.n_features_in_)
        sample = self._sample(estimator, samples, count)
        self.ensemble = None if isinstance(self.model, KNeighborsClassifier) else _read_trees(self.model, sample)
        self.needs_rows = sample is None and self._depends_on_input()

        takes_nan = self.ensemble is not None and self.ensemble.takes_nan
        used = {source.column for source in self.sources}
        required = {source.column for source in self.sources if not source.imputed and not takes_nan}
        self.optional = sorted(used - required)
        unused = sorted(set(range(count)) - used)
        self.columns = Columns(estimator, samples, self._known_categories(training), self.optional, unused)

    def _depends_on_input(self) -> bool:
        """Only a row shows whether XGBoost gets a sparse matrix, and which columns are pandas' categories."""
        if is_instance(self.model, "xgboost", "XGBClassifier"):
            return bool(self.transformers) or "c" in (self.model.get_booster().feature_types or ())
        return is_instance(self.model, "lightgbm", "LGBMClassifier") and bool(self.model.booster_.pandas_categorical)

    def _sample(self, estimator: Any, samples: Sequence[Any], count: int) -> Any:
        """One row as the model gets it."""
        for sample in reversed(samples):
            if np.ndim(sample) == 2 and np.shape(sample)[0]:
                check_width(np.shape(sample)[1], count)
                check_names(sample, estimator)
                return (
                    transform(self.transformers, as_fitted(sample[:1], estimator)) if self.transformers else sample[:1]
                )
        return None

    def _known_categories(self, training: Any) -> dict[int, Sequence[Any]]:
        known = {source.column: source.categories for source in self.sources if source.categories is not None}
        if self.ensemble is None:
            return known
        for feature, categories in (self.ensemble.categories | self.ensemble.codes).items():
            source = self.sources[feature]
            if source.column in known:
                continue
            if source.scaled:
                raise UnsupportedModelError(
                    f"Expected the model's categorical feature {feature} unscaled, got it behind a scaler."
                )
            if feature in self.ensemble.codes and training is not None:
                seen = pd.DataFrame(training).iloc[:, source.column]
                categories = sorted({*categories, *seen[seen >= 0]})
            known[source.column] = categories
        return known

    def features(self, rows: Floats) -> Floats:
        """What the model computes with, for encoded rows."""
        if not self.transformers and not self.columns.categories:
            return rows
        features = dense(transform(self.transformers, self.columns.model_input(rows)))
        if self.ensemble is None or not self.ensemble.categories:
            return np.array(features, dtype=np.float64)
        table = pd.DataFrame(features).astype(object)
        for feature, categories in self.ensemble.categories.items():
            codes = {value: code for code, value in enumerate(categories)}
            table.isetitem(feature, [codes.get(category_key(value), np.nan) for value in table.iloc[:, feature]])
        return table.to_numpy(dtype=np.float64)


def as_fitted(X: Any, estimator: Any) -> Any:
    """`X` in its own types, with column names only if the estimator was fitted with some."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None:
        return pd.DataFrame(X).set_axis(names, axis=1)
    return X.to_numpy() if isinstance(X, pd.DataFrame) else X
