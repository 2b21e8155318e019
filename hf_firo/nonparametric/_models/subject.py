"""The estimator under a region-based attack, taken apart into the user's columns, the transformers and the model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import ensemble as ensembles
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .._defended import DefendedClassifier
from .._robust_splitting import RobustForestClassifier
from .._tables.columns import Columns, category_key
from .._validation import Floats, UnsupportedModelError, check_names, check_width, classes_of
from . import read_catboost, read_lightgbm, read_sklearn, read_xgboost
from .boosters import LightGBMBooster, XGBoostBooster
from .ensemble import Ensemble
from .layers import Parts, is_instance, unwrap
from .preprocessing import Trace, dense, transform

NEIGHBORS = (KNeighborsClassifier, KNeighborsRegressor)
_FORESTS = (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ensembles.RandomForestClassifier,
    ensembles.RandomForestRegressor,
    ensembles.ExtraTreesClassifier,
    ensembles.ExtraTreesRegressor,
    RobustForestClassifier,
)


class Reader(NamedTuple):
    # Of a model, and the given tables as it gets them.
    read: Callable[[Any, Sequence[Any]], Ensemble]
    # Of a model and its input: the sums of its leaves, as the model itself computes them.
    scores: Callable[[Any, Any], Any]


def is_xgboost(model: Any) -> bool:
    return isinstance(model, XGBoostBooster) or is_instance(model, "xgboost", "XGBModel")


def is_lightgbm(model: Any) -> bool:
    return isinstance(model, LightGBMBooster) or is_instance(model, "lightgbm", "LGBMModel")


def is_catboost(model: Any) -> bool:
    return any(is_instance(model, "catboost", name) for name in ("CatBoostClassifier", "CatBoostRegressor"))


def _reader(model: Any) -> Reader:
    if isinstance(model, _FORESTS):
        return Reader(read_sklearn.read_forest, read_sklearn.forest_scores)
    if isinstance(model, ensembles.GradientBoostingClassifier | ensembles.GradientBoostingRegressor):
        return Reader(read_sklearn.read_gradient_boosting, read_sklearn.boosting_scores)
    if isinstance(model, ensembles.HistGradientBoostingClassifier | ensembles.HistGradientBoostingRegressor):
        return Reader(read_sklearn.read_histogram_boosting, read_sklearn.histogram_scores)
    for is_its, module in (is_xgboost, read_xgboost), (is_lightgbm, read_lightgbm), (is_catboost, read_catboost):
        if is_its(model):
            return Reader(module.read, module.scores)
    raise UnsupportedModelError(
        "Expected a classifier or regressor among k-NN, scikit-learn's trees, forests and gradient boosting, XGBoost, "
        f"LightGBM and CatBoost, got {type(model).__name__}. BlackBoxAttack works on any classifier."
    )


class Front:
    """The estimator with the names, the width and the flat predictions that not every library and wrapper gives."""

    def __init__(self, parts: Parts) -> None:
        self._estimator = parts.layers[0]
        self.classes_ = classes_of(self._estimator)
        first = [*parts.transformers, parts.model][0]
        for name in "n_features_in_", "feature_names_in_":
            for owner in first, self._estimator:
                if (value := getattr(owner, name, None)) is not None:
                    setattr(self, name, value)
        if is_catboost(first):
            self.n_features_in_ = len(names := first.feature_names_)
            if names != [*map(str, range(len(names)))]:
                self.feature_names_in_ = np.array(names, dtype=object)

    def predict(self, X: Any) -> NDArray[Any]:
        predictions = np.asarray(self._estimator.predict(X))
        if predictions.size != len(X):
            raise ValueError("Expected a model with one output, got several. Fit one model for each output.")
        return predictions.ravel() if len(self.classes_) else predictions.ravel().astype(np.float64)


class Subject:
    """`training` holds the rows given to the attack's `fit`, and `attacked` those to attack. Either may be None."""

    def __init__(self, estimator: Any, training: Any, attacked: Any, monotone: Any) -> None:
        self.parts = parts = unwrap(estimator)
        self.transformers, self.model, self.heads = parts.transformers, parts.model, parts.heads
        self._reader = None if isinstance(self.model, NEIGHBORS) else _reader(self.model)
        self.front = front = Front(parts)
        # What can be predicted, which lacks any class that pruning removed. Empty for a regressor.
        self.classes = front.classes_ if self.heads else classes_of(self.model)
        self.is_regressor = not len(self.classes)

        samples = [sample for sample in (training, attacked) if sample is not None]
        count = Columns(front, samples).count
        trace = Trace(self.transformers, count, monotone)
        self.sources, self.curves, self._encodings = trace.sources, trace.curves, trace.encodings
        if len(self.sources) != (width := self.model.n_features_in_ or len(self.model.feature_names_)):
            raise self.misread(f"{len(self.sources)} features for its {width}")
        inputs = self._model_inputs(samples, count)
        self.ensemble = None if self._reader is None else self._reader.read(self.model, inputs)
        self.needs_rows = not inputs and self._depends_on_input()

        takes_nan = self.ensemble is not None and self.ensemble.takes_nan
        takes_nan &= not any(isinstance(layer, DefendedClassifier) for layer in parts.layers)
        used = {source.column for source in self.sources}
        required = {source.column for source in self.sources if not source.imputed and not takes_nan}
        self.optional = sorted(used - required)
        known, unused = self._known_categories(training), sorted(set(range(count)) - used)
        self.columns = Columns(front, samples, known, self.optional, unused, keeps_types=is_catboost(self.model))

    def _depends_on_input(self) -> bool:
        """Only rows show whether XGBoost gets a sparse matrix, and what the native categories are."""
        if is_xgboost(self.model):
            return bool(self.transformers) or "c" in (self.model.get_booster().feature_types or ())
        if is_catboost(self.model):
            return bool(self.model.get_cat_feature_indices())
        return is_lightgbm(self.model) and bool(self.model.booster_.pandas_categorical)

    def _model_inputs(self, samples: Sequence[Any], count: int) -> list[Any]:
        """The tables as the model gets them. Only CatBoost needs more than a row of each."""
        inputs = []
        for sample in samples:
            if np.ndim(sample) == 2 and np.shape(sample)[0]:
                check_width(np.shape(sample)[1], count)
                check_names(sample, self.front)
                rows = sample if is_catboost(self.model) else sample[:1]
                inputs.append(transform(self.transformers, as_fitted(rows, self.front)) if self.transformers else rows)
        return inputs

    def _known_categories(self, training: Any) -> dict[int, list[Any]]:
        """For each categorical column, what any encoder or the model knows, and no encoder refuses."""
        known: dict[int, list[Any]] = {}
        for encoding in self._encodings:
            known.setdefault(encoding.column, []).extend(encoding.categories)
        for feature, categories in self._native_categories().items():
            source = self.sources[feature]
            if source.encoded or source.n_bins:
                continue
            if source.scaled:
                raise UnsupportedModelError(
                    f"Expected the model's categorical feature {feature} unscaled, got it behind a scaler."
                )
            if self.ensemble is not None and feature in self.ensemble.codes:
                seen = pd.Series([]) if training is None else pd.DataFrame(training).iloc[:, source.column]
                # These models do not store the codes that no split names. All such behave alike, so the neighbours
                # of the stored ones stand for them, whatever the bounds. They come last, and so win no tie.
                others = {code + step for code in [-1, *categories] for step in (-1, 1) if code + step >= 0}
                categories = [*sorted({*categories, *seen[seen >= 0]}), *sorted(others | {max(others) + 1})]
            known.setdefault(source.column, []).extend(categories)
        for column, categories, refuses_others in self._encodings:
            if refuses_others:
                taken = set(categories)
                known[column] = [value for value in known[column] if value in taken]
        return {column: list(dict.fromkeys(categories)) for column, categories in known.items()}

    def _native_categories(self) -> dict[int, list[Any]]:
        return {} if self.ensemble is None else self.ensemble.categories | self.ensemble.codes

    def numbers_and_categories(self) -> list[int]:
        """The columns that reach the model both as a category and as a number that can take any value."""
        native = self._native_categories()
        numeric = {one.column for feature, one in enumerate(self.sources) if not one.encoded and feature not in native}
        closed = {encoding.column for encoding in self._encodings if encoding.refuses_others}
        return sorted(numeric & set(self.columns.categories) - closed)

    def model_input(self, rows: Floats) -> Any:
        """What the model itself gets, for encoded rows."""
        X = transform(self.transformers, self.columns.model_input(rows))
        # A defence may have been fitted with names that it does not pass on.
        return X if self.transformers or is_catboost(self.model) else as_fitted(X, self.model)

    def own_scores(self, X: Any) -> Floats:
        """The model's scores for its input, in the form of the ensemble's."""
        assert self._reader is not None
        scores = np.asarray(self._reader.scores(self.model, X), dtype=np.float64)
        return scores if scores.ndim == 2 else np.column_stack([np.zeros(len(scores)), scores])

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

    def outcomes(self, rows: Floats) -> NDArray[Any]:
        """What the estimator's own `predict` gives for encoded rows: a number, or a position in `classes`."""
        return self.as_outcomes(self.columns.predict(rows))

    def as_outcomes(self, predictions: NDArray[Any]) -> NDArray[Any]:
        return predictions if self.is_regressor else (predictions[:, None] == self.classes).argmax(axis=1)

    def misread(self, difference: str) -> UnsupportedModelError:
        names = " in ".join(type(layer).__name__ for layer in reversed(self.parts.layers))
        return UnsupportedModelError(
            f"Expected our reading of this {names} to agree with it, got {difference}, so nothing can be proven. "
            "A step may not treat each column alone and monotonically, or this release of its library may store "
            "models differently. Try BlackBoxAttack."
        )


def as_fitted(X: Any, estimator: Any) -> Any:
    """`X` in its own types, with column names only if the estimator was fitted with some."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None:
        return pd.DataFrame(X).set_axis(names, axis=1)
    return X.to_numpy() if isinstance(X, pd.DataFrame) else X
