"""Empirical robustness, defscore and astuteness."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing, check_consistent_length, column_or_1d

from ._attack import Attack, check_classifier
from ._models.boosters import as_estimator
from ._models.layers import around, inner, unwrap
from ._models.preprocessing import dense, transform
from ._models.subject import NEIGHBORS, is_xgboost
from ._region_attack import RegionBasedAttack
from ._tables.by_name import check_bounds
from ._tables.columns import Columns
from ._validation import Floats, Mask, UnsupportedModelError, check_choice, check_norm, check_size, check_time_limit


def empirical_robustness(attack: Attack, X: Any, y: Any) -> float:
    """The mean distance that a fitted `attack` needs, over the rows of `X` that its estimator gets right.

    A row on which the attack fails is charged the distance to the nearest row given to `attack.fit` that is
    predicted differently and that the constraints allow. If there is none, the mean is NaN, with a warning.
    It is infinite if some prediction provably cannot change.
    """
    if not isinstance(attack, Attack):
        raise TypeError(f"Expected a fitted attack, such as RegionBasedAttack(model).fit(X, y), got {attack!r}.")
    _check_predicts_labels(as_estimator(attack.estimator), getattr(attack, "threshold", None))
    attack = attack._for(X)
    constraints = attack._constraints
    rows = constraints.columns.encode(X)
    correct = _is_correct(constraints.columns, rows, y)
    if not correct.any():
        raise ValueError("Expected some rows that the estimator gets right, got none. Check the labels in y.")
    rows, labels = rows[correct], column_or_1d(y)[correct]
    result = attack.attack(_chosen(X, correct))
    distances = np.where(np.isinf(result.lower_bounds), np.inf, result.distances)
    for index in np.flatnonzero(np.isnan(distances)):
        others = attack._rows[attack._predictions != labels[index]]
        if len(others := others[constraints.admits(others, rows[index], constraints.bounds)]):
            distances[index] = constraints.distances(others, rows[index]).min()
    if n_unknown := np.isnan(distances).sum():
        warnings.warn(
            f"The attack failed on {n_unknown} rows, and no row given to its fit is predicted differently, "
            "so the empirical robustness is NaN. Fit the attack on the training rows, or try a stronger one.",
            UserWarning,
            stacklevel=2,
        )
    return float(distances.mean())


def defscore(defended: Attack, undefended: Attack, X: Any, y: Any) -> float:
    """The empirical robustness under the attack on a defended model, over that on an undefended one.

    Above 1 the defence helps. Read it beside the accuracy: a constant model scores infinity.
    """
    if isinstance(defended, Attack) and isinstance(undefended, Attack) and _norms_differ(defended, undefended):
        raise ValueError(f"Expected two attacks in the same norm, got {defended.norm!r} and {undefended.norm!r}.")
    return float(np.divide(empirical_robustness(defended, X, y), empirical_robustness(undefended, X, y)))


def astuteness(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    radius: float,
    norm: str | float = "linf",
    units: str = "model",
    bounds: Any = None,
    time_limit: float | None = 10.0,
    n_jobs: int | None = None,
    **constraints: Any,
) -> float:
    """The share of rows that `estimator` gets right and provably keeps right within `radius`.

    It takes the estimators and parameters of `RegionBasedAttack`, with `immutable`, `integer`, `one_hot`, `costs`,
    `threshold` and `monotone` as `constraints`. In a `Pipeline` of any transformers, they and the radius apply to the
    features as the last step sees them; with `units="input"` they apply to the columns of `X`. Rows that `time_limit`
    leaves undecided count as not robust, with a warning.
    """
    _check_settings(radius, norm, units, time_limit, constraints)
    _check_predicts_labels(estimator := as_estimator(estimator), constraints.get("threshold"))
    if units == "model":
        estimator, X = _last_step(estimator, X)
    attack = RegionBasedAttack(estimator, norm=norm, time_limit=time_limit, n_jobs=n_jobs, **constraints)
    # The attack needs the names and categories of X. A bare k-NN has better rows of its own to start from.
    is_bare = isinstance((parts := unwrap(estimator)).model, NEIGHBORS) and not parts.transformers and not constraints
    attack = attack.fit(None if is_bare else X)._for(X)
    columns = attack._constraints.columns
    rows = columns.encode(X)
    if not len(rows):
        raise ValueError("Expected at least one row in X, got none.")
    correct = _is_correct(columns, rows, y)
    limits = [np.broadcast_to(side, rows.shape)[correct] for side in check_bounds(bounds, columns, X)]
    if radius == 0 or not correct.any():
        return float(correct.mean())
    result = attack.check(_chosen(X, correct), radius, bounds=limits)
    if n_undecided := result.undecided.sum():
        warnings.warn(
            f"{n_undecided} of {len(rows)} rows were neither broken nor proven robust, and count as not robust. "
            "A larger time_limit may decide them.",
            UserWarning,
            stacklevel=2,
        )
    return float(result.proven.sum() / len(rows))


def astuteness_scorer(
    radius: float,
    *,
    norm: str | float = "linf",
    units: str = "model",
    bounds: Any = None,
    time_limit: float | None = 10.0,
    **constraints: Any,
) -> Callable[[Any, Any, Any], float]:
    """`astuteness` as the `scoring` of `GridSearchCV`, `cross_val_score` and their like.

    A model that cannot be attacked exactly is proven robust nowhere, so it scores 0, with a warning that says why.
    """
    # A search would turn these errors into a NaN score for every fold.
    _check_settings(radius, norm, units, time_limit, constraints)
    return partial(_score, radius=radius, norm=norm, units=units, bounds=bounds, time_limit=time_limit, **constraints)


def _score(estimator: Any, X: Any, y: Any, **settings: Any) -> float:
    try:
        return astuteness(estimator, X, y, **settings)
    except UnsupportedModelError as error:
        warnings.warn(f"No row can be proven robust, so the astuteness scores 0. {error}", UserWarning, stacklevel=2)
        return 0.0


def _check_settings(radius: float, norm: Any, units: str, time_limit: float | None, constraints: Iterable[str]) -> None:
    check_size("radius", radius, allow_zero=True)
    check_norm(norm)
    check_choice("units", units, ("model", "input"))
    check_time_limit(time_limit)
    for name in constraints:
        check_choice(
            "each further parameter", name, ("immutable", "integer", "one_hot", "costs", "threshold", "monotone")
        )


def _check_predicts_labels(estimator: Any, threshold: Any) -> None:
    check_classifier(estimator)
    if threshold is not None and len(estimator.classes_) > 2:
        raise ValueError("Expected a threshold with two classes only, as among more it predicts no label. Try audit.")


def _last_step(estimator: Any, X: Any) -> tuple[Any, Any]:
    """The model behind the transformers, if there are any, and the features that it sees."""
    parts = unwrap(estimator)
    if not parts.transformers:
        return estimator, X
    if parts.overriding is not None:
        raise UnsupportedModelError(
            f"Expected an estimator that predicts as its last step does, got a {type(parts.overriding).__name__} that "
            "overrides how its library predicts."
        )
    # The outermost layer without transformers is kept whole, and the heads above it go around it again.
    model = next(layer for layer in parts.layers if not unwrap(layer).transformers)
    heads = [head for head in parts.heads if unwrap(head).transformers]
    if heads and hasattr(inner(heads[-1]), "decision_function") != hasattr(model, "decision_function"):
        raise UnsupportedModelError(f"Expected no defence within {type(heads[-1]).__name__}. Try units='input'.")
    features = transform(parts.transformers, X)
    if sparse.issparse(features) and is_xgboost(parts.model):
        # XGBoost takes the zeros of a sparse matrix for missing, so it must go on getting one.
        model = make_pipeline(FunctionTransformer(sparse.csr_matrix).fit(features), model)
    return around(heads, model), dense(features)


def _norms_differ(first: Attack, second: Attack) -> bool:
    return check_norm(first.norm) != check_norm(second.norm)


def _chosen(X: Any, chosen: Mask) -> Any:
    return _safe_indexing(X, np.flatnonzero(chosen))


def _is_correct(columns: Columns, rows: Floats, y: Any) -> Mask:
    check_consistent_length(rows, y)
    return columns.predict(rows) == column_or_1d(y)
