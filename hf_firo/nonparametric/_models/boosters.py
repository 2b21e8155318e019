"""XGBoost's and LightGBM's own `Booster`, with the part of scikit-learn's interface that the attack uses."""

import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import read_lightgbm
from .layers import is_instance

_XGBOOST_CLASSIFIERS = ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")


class Booster:
    """A classifier of the labels 0, 1, ... if its objective is one, and otherwise a regressor of its output."""

    def __init__(self, n_features: int, names: list[str] | None, n_classes: int) -> None:
        self.n_features_in_ = n_features
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        if n_classes:
            self.classes_ = np.arange(n_classes)

    def _output(self, X: Any, raw: bool) -> NDArray[Any]:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> NDArray[Any]:
        output = self._output(X, raw=False)
        return output if output.ndim == 2 else np.column_stack([1 - output, output])

    def predict(self, X: Any, **raw: bool) -> NDArray[Any]:
        """Each library has its own keyword for raw scores."""
        output = self._output(X, raw=any(raw.values()))
        if any(raw.values()) or not hasattr(self, "classes_"):
            return output
        if output.ndim == 2:
            return output.argmax(axis=1)
        return (output > 0.5 if len(self.classes_) == 2 else output).astype(int)


class XGBoostBooster(Booster):
    missing = np.nan

    def __init__(self, booster: Any) -> None:
        # Unlike an XGBClassifier, a Booster predicts with all its trees after early stopping.
        self._booster = booster.copy()
        self._booster.set_attr(best_iteration=None)
        learner = json.loads(booster.save_config())["learner"]
        is_classifier = learner["objective"]["name"] in _XGBOOST_CLASSIFIERS
        n_classes = max(int(learner["learner_model_param"]["num_class"]), 2) if is_classifier else 0
        super().__init__(booster.num_features(), booster.feature_names, n_classes)

    def get_booster(self) -> Any:
        return self._booster

    def _output(self, X: Any, raw: bool) -> NDArray[Any]:
        types = self._booster.feature_types
        matrix = sys.modules["xgboost"].DMatrix(X, feature_types=types, enable_categorical=True)
        return self._booster.predict(matrix, output_margin=raw)


class LightGBMBooster(Booster):
    def __init__(self, booster: Any) -> None:
        self.booster_, names = booster, booster.feature_name()
        objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
        n_classes = max(booster.num_model_per_iteration(), 2) if objective in read_lightgbm.CLASSIFIERS else 0
        is_unnamed = names == [f"Column_{index}" for index in range(len(names))]
        super().__init__(len(names), None if is_unnamed else names, n_classes)

    def get_params(self) -> dict[str, Any]:
        return {}

    def _output(self, X: Any, raw: bool) -> NDArray[Any]:
        return self.booster_.predict(X, raw_score=raw)


def as_estimator(model: Any) -> Any:
    if is_instance(model, "xgboost", "Booster"):
        return XGBoostBooster(model)
    return LightGBMBooster(model) if is_instance(model, "lightgbm", "Booster") else model
