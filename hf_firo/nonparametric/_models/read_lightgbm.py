"""Reads a LightGBM model from its text form, without importing LightGBM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._validation import UnsupportedModelError, classes_of
from .ensemble import Ensemble, Link, Nodes, Tree, boosted, set_bits, without_sentinels

CLASSIFIERS = ("binary", "cross_entropy", "multiclass", "multiclassova")
_LOG = ("poisson", "gamma", "tweedie")
_REGRESSORS = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", *_LOG, *CLASSIFIERS[:2])
# LightGBM reads any value up to this size as 0.
_ZERO = float(np.float32(1e-35))
# The bits of a node's decision type. The next two say what counts as missing.
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_IS_MISSING, _ZERO_IS_MISSING = 0, 1


def scores(model: Any, X: Any) -> Any:
    return model.predict(X, raw_score=True)


def read(model: Any, inputs: Sequence[Any]) -> Ensemble:
    # Like `predict`, this stops at the best iteration.
    text = model.booster_.model_to_string().split("\nend of trees")[0]
    header, *saved = (dict(line.partition("=")[::2] for line in part.split("\n")) for part in text.split("\nTree="))
    objective, *options = header.get("objective", "custom").split()
    if objective not in (known := CLASSIFIERS if len(classes_of(model)) else _REGRESSORS) or "sqrt" in options:
        raise UnsupportedModelError(
            f"Expected a LightGBM objective among {known}, without reg_sqrt, got {' '.join([objective, *options])!r}."
        )
    if any(tree.get("is_linear") == "1" for tree in saved):
        raise UnsupportedModelError("Expected LightGBM with constant leaves, got linear_tree=True. Try BlackBoxAttack.")
    if model.get_params().get("pred_early_stop"):
        raise UnsupportedModelError("Expected LightGBM to use all its trees, got pred_early_stop=True. Turn it off.")
    n_scores = int(header["num_tree_per_iteration"])
    scale = next((float(option.split(":")[1]) for option in options if option.startswith("sigmoid:")), 1.0)
    scale *= n_scores / len(saved) if "average_output" in header else 1
    kind = "logistic" if objective in CLASSIFIERS else "log" if objective in _LOG else "identity"
    types = np.array(" ".join(tree["decision_type"] for tree in saved).split(), dtype=np.int64)
    ensemble = boosted(
        [_tree(tree, index % n_scores) for index, tree in enumerate(saved)],
        np.zeros(n_scores),
        None if objective == "multiclassova" else Link(kind, scale),
        # Far more than its sums need, as probabilities near 1 tie sooner than their scores.
        1e-12,
        rounds_to_float32=False,
        takes_nan=True,
        missing_range=(-_ZERO, _ZERO) if np.any(types >> 2 == _ZERO_IS_MISSING) else None,
    )
    sample = inputs[-1] if inputs else None
    _add_categories(ensemble, header["feature_infos"].split(), model.booster_.pandas_categorical, sample)
    return ensemble


def _tree(saved: dict[str, str], first_class: int) -> Tree:
    """The inner nodes come first, then the leaves, which LightGBM numbers -1, -2 and so on."""

    def numbers(name: str, dtype: type = np.int64) -> Any:
        return np.array(saved[name].split(), dtype=dtype)

    leaves, types, thresholds = numbers("leaf_value", float), numbers("decision_type"), numbers("threshold", float)
    left, right = (
        np.where(child < 0, len(types) + ~child, child) for child in map(numbers, ("left_child", "right_child"))
    )
    cuts = without_sentinels(thresholds)
    cuts = np.where(np.abs(cuts) <= _ZERO, np.where(cuts < 0, np.nextafter(-_ZERO, -1), _ZERO), cuts)
    categorical = types & _CATEGORICAL > 0
    missing_left = np.where(types >> 2 == _NOTHING_IS_MISSING, cuts >= 0, types & _DEFAULT_LEFT > 0) & ~categorical
    left_codes = {}
    if categorical.any():
        sets = np.split(numbers("cat_threshold"), numbers("cat_boundaries")[1:])
        left_codes = {int(node): set_bits(sets[int(thresholds[node])]) for node in np.flatnonzero(categorical)}
    inner = left, right, numbers("split_feature"), cuts, missing_left
    left, right, features, cuts, missing_left = (np.append(part, np.full(len(leaves), -1)) for part in inner)
    values, classes = np.append(np.zeros(len(types)), leaves)[:, None], np.full(len(left), first_class)
    return Tree(Nodes(left, right, features, cuts, missing_left > 0, values, classes), left_codes)


def _add_categories(ensemble: Ensemble, infos: list[str], stored: list[Any] | None, sample: Any) -> None:
    """LightGBM keeps the categories of pandas' columns, but not which columns those were."""
    if stored and sample is not None:
        dtypes = sample.dtypes if isinstance(sample, pd.DataFrame) else []
        features = [feature for feature, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)]
        if len(features) != len(stored):
            raise ValueError(f"Expected {len(stored)} columns of the dtype 'category', as in fit, got {len(features)}.")
        ensemble.categories = dict(zip(features, stored, strict=True))
    for feature, info in enumerate(infos):
        # A numeric feature has its range in brackets.
        if info != "none" and not info.startswith("[") and feature not in ensemble.categories:
            ensemble.codes[feature] = sorted(code for code in map(int, info.split(":")) if code >= 0)
