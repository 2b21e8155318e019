"""Reads a `CatBoostClassifier` or `CatBoostRegressor` from its JSON form."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from .._validation import UnsupportedModelError, classes_of
from .ensemble import Ensemble, Link, Nodes, Tree, boosted, float64_cuts
from .preprocessing import dense

_CLASSIFIERS = ("Logloss", "CrossEntropy", "MultiClass", "MultiClassOneVsAll")
# CatBoost approximates the exponential function.
_LINK_EPSILON = 1e-7


def scores(model: Any, X: Any) -> Any:
    raw = model.predict(X, prediction_type="RawFormulaVal")
    return raw - _border(model) if raw.ndim == 1 else raw


def _border(model: Any) -> float:
    """The score above which a model of two classes predicts the second."""
    return float(logit(model.get_probability_threshold())) if len(classes_of(model)) == 2 else 0.0


def read(model: Any, inputs: Sequence[Any]) -> Ensemble:
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise UnsupportedModelError(
            "Expected CatBoost's features to be numbers and categories, got text or embeddings."
        )
    categories = {feature: _given_values(inputs, feature) for feature in model.get_cat_feature_indices() if inputs}
    saved = _as_json(model, categories)
    features = saved["features_info"]
    if features.get("ctrs"):
        raise UnsupportedModelError(
            "Expected CatBoost to encode its categories one-hot, got target statistics (CTRs). Set one_hot_max_size "
            "to the largest number of categories and refit, or try BlackBoxAttack."
        )
    scale, bias = saved["scale_and_bias"]
    loss, n_classes = model.get_all_params().get("loss_function", "").split(":")[0], len(classes_of(model))
    if (n_classes and loss not in _CLASSIFIERS) or (len(bias) > 1 and len(bias) != n_classes):
        raise UnsupportedModelError(
            f"Expected CatBoost with one score, or one for each class, got {loss!r} with {len(bias)}."
        )
    codes = _codes(features, categories, inputs)
    nested = saved.get("trees") or [_unfolded(tree, len(bias)) for tree in saved["oblivious_trees"]]
    border = _border(model) if len(bias) == 1 else 0.0
    if n_classes:
        link = None if loss == "MultiClassOneVsAll" else Link("logistic", epsilon=_LINK_EPSILON, shift=border)
    else:
        is_log = model._get_default_prediction_type() == "Exponent"
        link = Link("log", epsilon=_LINK_EPSILON) if is_log else Link("identity")
    trees = [_tree(tree, features, codes, scale) for tree in nested]
    traits: dict[str, Any] = {"rounds_to_float32": True, "takes_nan": True, "categories": categories}
    ensemble = boosted(trees, np.array(bias, dtype=np.float64) - border, link, **traits)
    # A border at the largest float32 parts the missing values from all others.
    borders = ensemble.nodes.cut
    cuts = np.where(np.abs(borders) > 3e38, np.copysign(np.inf, borders), float64_cuts(borders))
    ensemble.nodes = ensemble.nodes._replace(cut=cuts)
    return ensemble


def _columns(inputs: Sequence[Any], feature: int) -> list[pd.Series]:
    return [pd.DataFrame(dense(table)).iloc[:, feature] for table in inputs]


def _given_values(inputs: Sequence[Any], feature: int) -> list[Any]:
    if all(column.dtype == bool for column in _columns(inputs, feature)):
        return [False, True]
    listed = (
        column.cat.categories if column.dtype == "category" else column.dropna().unique()
        for column in _columns(inputs, feature)
    )
    return list(dict.fromkeys(value for values in listed for value in values.tolist()))


def _as_json(model: Any, categories: dict[int, list[Any]]) -> dict[str, Any]:
    """CatBoost keeps only hashes of categories, and writes out those of the values in a pool that it is given."""
    pool = None
    if categories:
        table = np.zeros((max(map(len, categories.values())), len(model.feature_names_)), dtype=object)
        for feature, values in categories.items():
            table[:, feature] = np.resize(np.array(values, dtype=object), len(table))
        pool = sys.modules["catboost"].Pool(table, cat_features=list(categories), feature_names=model.feature_names_)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.json"
        model.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


def _codes(features: dict[str, Any], categories: dict[int, list[Any]], inputs: Sequence[Any]) -> dict[Any, list[int]]:
    """For each feature and hash that a split names, the codes that have it. Adds a category for all that none names."""
    hashes = {entry["value"]: entry["hash"] for entry in features.get("cat_features_hash", [])}
    codes = {}
    for saved in features.get("categorical_features", []) if categories else []:
        feature, named = saved["flat_feature_index"], saved.get("values", [])
        values = categories[feature]
        own = np.array([hashes[value if isinstance(value, str) else str(int(value))] for value in values])
        for value in named:
            codes[feature, value] = np.flatnonzero(own == value % 2**32).tolist()
        if n_unseen := sum(not codes[feature, value] for value in named):
            raise ValueError(
                f"Expected rows with every category of {saved['feature_id'] or feature!r} that CatBoost splits on, "
                f"got {n_unseen} too few. It stores no names of categories, so pass the training rows to fit."
            )
        is_listed = all(column.dtype in ("category", bool) for column in _columns(inputs, feature))
        if len(values) == len(named) and not is_listed:
            spare = (f"other{'_' * index}" for index in count()) if isinstance(values[0], str) else count()
            values.append(next(value for value in spare if value not in values))
    return codes


def _unfolded(tree: dict[str, Any], width: int) -> dict[str, Any]:
    """A symmetric tree has one split for each level, and each gives one bit of a leaf's position."""
    level = [{"value": values} for values in np.reshape(tree["leaf_values"], (-1, width))]
    for split in tree["splits"] or []:
        level = [{"split": split, "left": a, "right": b} for a, b in zip(level[::2], level[1::2], strict=True)]
    return level[0]


def _tree(root: dict[str, Any], features: dict[str, Any], codes: dict[Any, list[int]], scale: float) -> Tree:
    queue, lines, leaves, left_codes = [root], [], {}, {}
    for index, node in enumerate(queue):
        if (split := node.get("split")) is None:
            lines.append((-1, -1, 0, 0.0, False))
            leaves[index] = np.atleast_1d(node["value"])
            continue
        if split["split_type"] == "FloatFeature":
            saved = features["float_features"][split["float_feature_index"]]
            missing_left = saved["nan_value_treatment"] != "AsTrue"
            lines.append((len(queue), len(queue) + 1, saved["flat_feature_index"], split["border"], missing_left))
        else:
            # The named category goes right, so the children change places.
            feature = features["categorical_features"][split["cat_feature_index"]]["flat_feature_index"]
            lines.append((len(queue) + 1, len(queue), feature, 0.0, False))
            left_codes[index] = codes.get((feature, split["value"]), [])
        queue += [node["left"], node["right"]]
    values = np.zeros((len(lines), len(leaves[len(lines) - 1])))
    values[list(leaves)] = scale * np.array(list(leaves.values()))
    parts: Iterator[Any] = map(np.array, zip(*lines, strict=True))
    return Tree(Nodes._make([*parts, values, np.zeros(len(lines), dtype=np.int64)]), left_codes)
