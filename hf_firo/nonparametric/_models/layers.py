"""Takes an estimator apart into its transformers, its model, and the heads that turn scores into decisions."""

import copy
import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from .._defended import DefendedClassifier
from .._validation import UnsupportedModelError

_LIBRARIES = ("sklearn", "imblearn", "xgboost", "lightgbm", "catboost", "hf_firo")
_DECIDING = {"predict", "predict_proba", "decision_function", "kneighbors", "transform"}


class Cutoff:
    """Predicts a class where its probability is at least a threshold. Among more than two, True stands for it."""

    def __init__(self, estimator: Any, threshold: Any) -> None:
        labels = np.asarray(estimator.classes_).tolist()
        given = threshold if isinstance(threshold, Mapping) else {labels[-1]: threshold} if len(labels) == 2 else {}
        label, value = next(iter(given.items()), (None, None))
        if len(given) != 1 or label not in labels or not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise ValueError(
                f"Expected threshold to be {{label: probability}} for one of the labels {labels}, or with two labels "
                f"the second's probability, got {threshold!r}."
            )
        if not hasattr(estimator, "predict_proba"):
            raise TypeError(f"Expected predict_proba for a threshold, got a {type(estimator).__name__} without it.")
        self.estimator_, self.threshold, self.column = estimator, value, labels.index(label)
        self.classes_ = np.asarray(estimator.classes_) if len(labels) == 2 else np.array([False, True])
        self._reached = self.column if len(labels) == 2 else 1

    def predict(self, X: Any) -> NDArray[Any]:
        reached = self.estimator_.predict_proba(X)[:, self.column] >= self.threshold
        return self.classes_[np.where(reached, self._reached, 1 - self._reached)]


CUTOFFS = (Cutoff, FixedThresholdClassifier, TunedThresholdClassifierCV)


class Parts(NamedTuple):
    transformers: list[Any]
    model: Any
    # The cut-off and the calibration, outermost first.
    heads: list[Any]
    # Every object on the way to the model, the estimator first and the model last.
    layers: list[Any]

    @property
    def overriding(self) -> Any:
        """A layer that may decide in its own way, or None."""
        return next((layer for layer in self.layers if overrides(layer)), None)


def is_instance(model: Any, library: str, name: str) -> bool:
    """Without importing the library, which is loaded already if the model is one of its own."""
    return isinstance(model, getattr(sys.modules.get(library), name, ()))


def overrides(layer: Any) -> bool:
    foreign = [kind for kind in type(layer).__mro__ if kind.__module__.partition(".")[0] not in _LIBRARIES]
    return any(_DECIDING & vars(owner).keys() for owner in (layer, *foreign))


def transformers_of(steps: list[tuple[str, Any]]) -> list[Any]:
    # Samplers act during fit only.
    return [step for _, step in steps if hasattr(step, "transform")]


def inner(layer: Any) -> Any:
    """The estimator that a wrapper asks, or None if it is no wrapper."""
    # It comes first, as it has every attribute of what it holds.
    if isinstance(layer, FrozenEstimator):
        return layer.estimator
    if isinstance(layer, Pipeline):
        return layer.steps[-1][1]
    if isinstance(layer, CalibratedClassifierCV):
        return layer.calibrated_classifiers_[0].estimator
    if isinstance(layer, (DefendedClassifier, *CUTOFFS)):
        return vars(layer).get("estimator_", vars(layer).get("estimator"))
    return getattr(layer, "best_estimator_", None)


def layers_of(estimator: Any) -> list[Any]:
    below = inner(estimator)
    return [estimator] if below is None else [estimator, *layers_of(below)]


def unwrap(estimator: Any) -> Parts:
    layers, transformers, heads = layers_of(estimator), [], []
    for layer in layers[:-1]:
        if isinstance(layer, Pipeline):
            transformers += transformers_of(layer.steps[:-1])
        elif isinstance(layer, CalibratedClassifierCV):
            if (count := len(layer.calibrated_classifiers_)) > 1:
                raise UnsupportedModelError(
                    f"Expected a CalibratedClassifierCV of one model, got the mean of {count}, each with its own "
                    "curve. Fit it with ensemble=False or around a FrozenEstimator, or try BlackBoxAttack."
                )
            heads.append(layer)
        # Only `predict` applies a cut-off, so one that lies within another head does nothing.
        elif isinstance(layer, CUTOFFS) and not heads:
            heads.append(layer)
    return Parts(transformers, layers[-1], heads, layers)


def around(heads: list[Any], model: Any) -> Any:
    """Copies of the heads, with `model` in place of what they hold."""
    for head in map(copy.copy, reversed(heads)):
        if isinstance(head, CalibratedClassifierCV):
            head.calibrated_classifiers_ = [copy.copy(head.calibrated_classifiers_[0])]
            head.calibrated_classifiers_[0].estimator = model
        else:
            head.estimator = head.estimator_ = model
        for name in "n_features_in_", "feature_names_in_":
            vars(head).pop(name, None)
        model = head
    return model
