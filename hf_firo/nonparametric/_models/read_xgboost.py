"""Reads an XGBoost model from its JSON form, without importing XGBoost."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._validation import Floats, UnsupportedModelError, classes_of
from .ensemble import Ensemble, Link, Nodes, Tree, boosted, float64_cuts

_SIGMOID = ("binary:logistic", "reg:logistic")
_CLASSIFIERS = (*_SIGMOID, "binary:logitraw", "binary:hinge", "multi:softprob", "multi:softmax")
_LOG = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")
_ERRORS = ("squarederror", "squaredlogerror", "pseudohubererror", "absoluteerror", "quantileerror")
_REGRESSORS = (*_SIGMOID, *_LOG, "binary:logitraw", *(f"reg:{error}" for error in _ERRORS))
_EPSILON = float(np.finfo(np.float32).eps)


def scores(model: Any, X: Any) -> Any:
    return model.predict(X, output_margin=True).astype(np.float64) - _border(model)


def _border(model: Any) -> float:
    """`predict` compares the output with 0.5, even where that is no probability."""
    return 0.5 if len(classes_of(model)) and getattr(model, "objective", None) == "binary:logitraw" else 0.0


def read(model: Any, inputs: Sequence[Any]) -> Ensemble:
    learner, sample = json.loads(model.get_booster().save_raw("json"))["learner"], inputs[-1] if inputs else None
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        raise UnsupportedModelError("Expected an XGBoost model of trees, got booster='gblinear'. Try BlackBoxAttack.")
    intercepts, link = _intercepts_and_link(learner, model)
    saved = booster.get("gbtree", booster)["model"]
    # After early stopping the later trees are kept, but not used.
    rounds = int(learner["attributes"].get("best_iteration", -2)) + 1
    count = saved["iteration_indptr"][rounds]
    if not count:
        raise ValueError("Expected an XGBoost model with at least one tree, got none. Set n_estimators >= 1.")
    # XGBoost 3.4 moved dart's weights.
    dropped = booster.get("weight_drop") or saved.get("weight_drop")
    weights = dropped or [1.0] * count
    trees = [_tree(saved["trees"][index], saved["tree_info"][index], weights[index]) for index in range(count)]
    ensemble = boosted(
        trees,
        intercepts,
        link,
        # One addition is off by half an epsilon at most. Dart takes four steps for each tree.
        _EPSILON * (1.0 if dropped else 0.3),
        rounds_to_float32=True,
        takes_nan=True,
        missing_range=_missing_range(model.missing, sparse.issparse(sample)),
        codes_can_be_missing=True,
    )
    # All cuts at once, as this is slow for each tree alone. A value goes left if it is below the threshold.
    ensemble.nodes = ensemble.nodes._replace(cut=_below(ensemble.nodes.cut))
    _add_categories(ensemble, learner["feature_types"], saved.get("cats", {}).get("enc"), sample)
    return ensemble


def _below(thresholds: Any) -> Floats:
    return float64_cuts(np.nextafter(np.asarray(thresholds, dtype=np.float32), np.float32(-np.inf)).astype(np.float64))


def _intercepts_and_link(learner: dict[str, Any], model: Any) -> tuple[Floats, Link | None]:
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    n_scores, is_classifier = max(int(settings["num_class"]), 1), len(classes_of(model)) > 0
    if objective not in (known := _CLASSIFIERS if is_classifier else _REGRESSORS):
        raise UnsupportedModelError(f"Expected an XGBoost objective among {known}, got {objective!r}.")
    gives_columns = objective == "multi:softprob" and n_scores == 2 and hasattr(model, "objective")
    if int(settings["num_target"]) > 1 or gives_columns:
        raise ValueError(
            f"Expected a model with one output, got an {type(model).__name__} that predicts several columns. "
            "Fit one for each output, with objective='binary:logistic' for two classes."
        )
    base = np.broadcast_to(np.array(json.loads(settings["base_score"]), dtype=np.float32), n_scores)
    link = None if is_classifier else Link("identity", epsilon=_EPSILON)
    if objective in _SIGMOID:
        base, link = -np.log(1 / np.clip(base, 1e-6, 1 - 1e-6) - 1), Link("logistic", epsilon=_EPSILON)
    elif objective in _LOG:
        base, link = np.log(base), Link("log", epsilon=_EPSILON)
    return base.astype(np.float64) - _border(model), link


def _tree(saved: dict[str, Any], first_class: int, weight: float) -> Tree:
    left, right = np.array(saved["left_children"]), np.array(saved["right_children"])
    conditions = np.array(saved["split_conditions"], dtype=np.float32)
    missing_left = np.array(saved["default_left"], dtype=bool)
    values, width = conditions[:, None], int(saved["tree_param"]["size_leaf_vector"])
    if width > 1:
        # Since XGBoost 3.2 a leaf's right child is the position of its vector.
        values = np.array(saved.get("leaf_weights", saved["base_weights"]), dtype=np.float32).reshape(-1, width)
        values = values[np.where(left < 0, right, 0)] if "leaf_weights" in saved else values
    left_codes = {}
    sets = zip(saved["categories_nodes"], saved["categories_segments"], saved["categories_sizes"], strict=True)
    for node, start, size in sets:
        if left[node] >= 0:
            # The listed categories go right, so the children change places.
            left[node], right[node], missing_left[node] = right[node], left[node], not missing_left[node]
            left_codes[node] = saved["categories"][start : start + size]
    thresholds, leaves = conditions.astype(np.float64), weight * values.astype(np.float64)
    features, classes = np.array(saved["split_indices"]), np.full(len(left), first_class)
    return Tree(Nodes(left, right, features, thresholds, missing_left, leaves, classes), left_codes)


def _missing_range(missing: float | None, is_sparse: bool) -> tuple[float, float] | None:
    """A sparse matrix leaves its zeros out, and XGBoost takes what is left out for missing."""
    if missing is None or not np.isfinite(missing):
        return (0.0, 0.0) if is_sparse else None
    if is_sparse and missing != 0:
        raise UnsupportedModelError(
            f"Expected one kind of missing number, got missing={missing} and the zeros of a sparse matrix. "
            "Set sparse_threshold=0 or sparse_output=False, and refit."
        )
    value = np.array([missing], dtype=np.float32)
    return float(np.nextafter(_below(value)[0], np.inf)), float(float64_cuts(value.astype(np.float64))[0])


def _add_categories(ensemble: Ensemble, types: list[str], stored: list[Any] | None, sample: Any) -> None:
    for feature in (feature for feature, kind in enumerate(types) if kind == "c"):
        dtype = sample.dtypes.iloc[feature] if isinstance(sample, pd.DataFrame) else None
        given = dtype.categories.tolist() if isinstance(dtype, pd.CategoricalDtype) else None
        if stored and stored[feature]["values"]:
            if sample is not None and given is None:
                raise ValueError(f"Expected feature {feature} to have the dtype 'category', as in fit, got {dtype}.")
            ensemble.categories[feature] = _stored_categories(stored[feature], given)
        elif given is not None:
            ensemble.categories[feature] = given
        else:
            sets = [codes for node, codes in ensemble.left_codes.items() if ensemble.nodes.feature[node] == feature]
            ensemble.codes[feature] = sorted(set(itertools.chain(*sets)))


def _stored_categories(stored: dict[str, Any], given: list[Any] | None) -> list[Any]:
    if "offsets" not in stored:
        return stored["values"]
    text = bytes(value % 256 for value in stored["values"])
    pieces = [text[start:end] for start, end in itertools.pairwise(stored["offsets"])]
    if text.isascii() or given is None:
        return [piece.decode(errors="replace") for piece in pieces]
    # XGBoost 3.2 cuts the bytes at offsets that count characters, which garbles the names.
    if len(set(pieces)) == len(given) and "".join(given).encode().startswith(text):
        return given
    raise ValueError(
        f"Expected the very categories that XGBoost was fitted with, got {given}. It does not store names "
        "beyond ASCII faithfully: use the training dtype, or rename the categories and refit."
    )
