"""Reads scikit-learn's trees, forests and gradient boosting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from .._validation import UnsupportedModelError
from .ensemble import Ensemble, Nodes, Tree, averaged, boosted, float64_cuts, set_bits, without_sentinels


def read_forest(trees: Sequence[Any], *, takes_nan: bool) -> Ensemble:
    """`trees` have the arrays of scikit-learn's `tree_`."""
    return averaged([_tree(tree) for tree in trees], takes_nan=takes_nan)


def _tree(tree: Any, first_class: int = 0, weight: float = 1.0) -> Tree:
    size = len(tree.feature)
    structure = tree.children_left, tree.children_right, tree.feature, float64_cuts(tree.threshold)
    missing_left = np.asarray(getattr(tree, "missing_go_to_left", np.zeros(size)), dtype=bool)
    return Tree(Nodes(*structure, missing_left, weight * tree.value[:, 0], np.full(size, first_class)))


def read_gradient_boosting(model: Any) -> Ensemble:
    prior = model.init_
    if not isinstance(prior, str) and (type(prior) is not DummyClassifier or prior.strategy == "stratified"):
        raise UnsupportedModelError(
            f"Expected a GradientBoostingClassifier whose init is None or 'zero', got init={prior!r}, whose scores "
            "vary from row to row. Try BlackBoxAttack."
        )
    # No public attribute holds the intercepts.
    intercepts = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    trees = [_tree(tree.tree_, column, model.learning_rate) for (_, column), tree in np.ndenumerate(model.estimators_)]
    return boosted(trees, intercepts, rounds_to_float32=True)


def read_histogram_boosting(model: Any) -> Ensemble:
    """Its trees are private throughout."""
    features, categories = np.arange(model.n_features_in_), {}
    if model.is_categorical_ is not None:
        # It encodes the categorical features, and moves them to the front.
        features = np.argsort(~model.is_categorical_, kind="stable")
        seen = model._preprocessor.named_transformers_["encoder"].categories_
        categories = {
            int(feature): values[~pd.isna(values)].tolist() for feature, values in zip(features, seen, strict=False)
        }
    trees = [
        _histogram_tree(predictor, features, column)
        for predictors in model._predictors
        for column, predictor in enumerate(predictors)
    ]
    intercepts = model._baseline_prediction.ravel()
    return boosted(trees, intercepts, rounds_to_float32=False, takes_nan=True, categories=categories)


def _histogram_tree(predictor: Any, features: Any, first_class: int) -> Tree:
    table = predictor.nodes
    leaf = table["is_leaf"].astype(bool)
    nodes = Nodes(
        left=np.where(leaf, -1, table["left"].astype(np.int64)),
        right=table["right"].astype(np.int64),
        feature=features[table["feature_idx"]],
        cut=without_sentinels(table["num_threshold"]),
        missing_left=table["missing_go_to_left"].astype(bool),
        values=table["value"][:, None],
        first_class=np.full(len(table), first_class),
    )
    categorical = np.flatnonzero(table["is_categorical"].astype(bool) & ~leaf).tolist()
    return Tree(
        nodes, {node: set_bits(predictor.raw_left_cat_bitsets[table["bitset_idx"][node]]) for node in categorical}
    )
