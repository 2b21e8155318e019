"""Reads scikit-learn's trees, forests and gradient boosting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import get_tags

from .._tables.columns import category_key
from .._validation import UnsupportedModelError, classes_of
from .ensemble import Ensemble, Link, Nodes, Tree, averaged, boosted, float64_cuts, set_bits, without_sentinels

# A node's `split_kind`, from scikit-learn 1.10 on.
_BITSET, _HASHED = 1, 2


def _members(forest: Any) -> list[Any]:
    """Each has the arrays of scikit-learn's `tree_`."""
    return getattr(forest, "_trees", None) or [tree.tree_ for tree in getattr(forest, "estimators_", [forest])]


def forest_scores(model: Any, X: Any) -> Any:
    return len(_members(model)) * (model.predict_proba(X) if len(classes_of(model)) else model.predict(X))


def read_forest(model: Any, inputs: Sequence[Any]) -> Ensemble:
    if getattr(model, "n_outputs_", 1) > 1:
        raise ValueError("Expected a model with one output, got several. Fit one model for each output.")
    categories = {}
    if getattr(model, "is_categorical_", None) is not None:
        categories = _categories(np.flatnonzero(model.is_categorical_), model._categorical_encoder)
    trees = [_tree(tree, has_categories=bool(categories)) for tree in _members(model)]
    traits = {"rounds_to_float32": True, "takes_nan": get_tags(model).input_tags.allow_nan, "categories": categories}
    if len(classes_of(model)):
        return averaged(trees, **traits)
    return boosted(trees, np.zeros(1), Link("identity", 1 / len(trees)), **traits)


def _categories(features: Any, encoder: Any) -> dict[int, list[Any]]:
    return {
        int(feature): [value for value in values.tolist() if category_key(value) is not np.nan]
        for feature, values in zip(features, encoder.categories_, strict=False)
    }


def _tree(tree: Any, first_class: int = 0, weight: float = 1.0, *, has_categories: bool = False) -> Tree:
    size, left_codes = len(tree.feature), {}
    if has_categories:
        table, inner = tree.__getstate__()["nodes"], tree.children_left >= 0
        if np.any(inner & (table["split_kind"] == _HASHED)):
            raise UnsupportedModelError(
                "Expected splits on sets of categories, got the hashed ones of ExtraTrees or splitter='random' with "
                "categorical_features. Encode the categories in a Pipeline, or try BlackBoxAttack."
            )
        on_sets = np.flatnonzero(inner & (table["split_kind"] == _BITSET)).tolist()
        left_codes = {node: set_bits(table["left_cat_bitset"][node].copy().view(np.uint32)) for node in on_sets}
    structure = tree.children_left, tree.children_right, tree.feature, float64_cuts(tree.threshold)
    missing_left = np.asarray(getattr(tree, "missing_go_to_left", np.zeros(size)), dtype=bool)
    return Tree(Nodes(*structure, missing_left, weight * tree.value[:, 0], np.full(size, first_class)), left_codes)


def boosting_scores(model: Any, X: Any) -> Any:
    return model.decision_function(X) if len(classes_of(model)) else model.predict(X)


def _link(model: Any) -> Link | None:
    known = {"IdentityLink": Link("identity"), "LogLink": Link("log"), "LogitLink": Link("logistic")}
    return (known | {"HalfLogitLink": Link("logistic", 2.0)}).get(type(model._loss.link).__name__)


def read_gradient_boosting(model: Any, inputs: Sequence[Any]) -> Ensemble:
    prior = model.init_
    is_dummy = type(prior) in (DummyClassifier, DummyRegressor) and prior.strategy != "stratified"
    if not isinstance(prior, str) and not is_dummy:
        raise UnsupportedModelError(
            f"Expected a {type(model).__name__} whose init is None or 'zero', got init={prior!r}, whose scores "
            "vary from row to row. Try BlackBoxAttack."
        )
    # No public attribute holds the intercepts.
    intercepts = model._raw_predict_init(np.zeros((1, model.n_features_in_), dtype=np.float32))[0]
    trees = [_tree(tree.tree_, column, model.learning_rate) for (_, column), tree in np.ndenumerate(model.estimators_)]
    return boosted(trees, intercepts, _link(model), rounds_to_float32=True)


def histogram_scores(model: Any, X: Any) -> Any:
    return model.decision_function(X) if len(classes_of(model)) else model._raw_predict(X)[:, 0]


def read_histogram_boosting(model: Any, inputs: Sequence[Any]) -> Ensemble:
    """Its trees are private throughout."""
    features, categories = np.arange(model.n_features_in_), {}
    if model.is_categorical_ is not None:
        # It encodes the categorical features, and moves them to the front.
        features = np.argsort(~model.is_categorical_, kind="stable")
        categories = _categories(features, model._preprocessor.named_transformers_["encoder"])
    trees = [
        _histogram_tree(predictor, features, column)
        for predictors in model._predictors
        for column, predictor in enumerate(predictors)
    ]
    intercepts = model._baseline_prediction.ravel()
    return boosted(trees, intercepts, _link(model), rounds_to_float32=False, takes_nan=True, categories=categories)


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
