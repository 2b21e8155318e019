"""Empirical robustness, defscore and astuteness."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, column_or_1d

from ._attack import Attack, check_classifier, predict
from ._region_attack import RegionBasedAttack, unwrap
from ._validation import Floats, Mask, check_norm, check_rows, check_size, check_time_limit


def empirical_robustness(attack: Attack, X: Any, y: Any) -> float:
    """The mean distance that a fitted `attack` needs, over the rows of `X` that its estimator gets right.

    A row on which the attack fails is charged the distance to the nearest row given to `attack.fit` that is
    predicted differently. If there is none, the mean is infinite when the prediction provably cannot change,
    and otherwise NaN, with a warning.
    """
    if not isinstance(attack, Attack):
        raise TypeError(f"Expected a fitted attack, such as RegionBasedAttack(model).fit(X, y), got {attack!r}.")
    rows = attack._check_targets(X)
    correct = _is_correct(attack.estimator, rows, y)
    if not correct.any():
        raise ValueError("Expected some rows that the estimator gets right, got none. Check the labels in y.")
    rows, labels = rows[correct], column_or_1d(y)[correct]
    result = attack.attack(rows)
    distances = np.where(np.isinf(result.lower_bounds), np.inf, result.distances)
    allowed = np.all((attack._bounds[0] <= attack._rows) & (attack._rows <= attack._bounds[1]), axis=1)
    for index in np.flatnonzero(np.isnan(distances)):
        if len(others := attack._rows[allowed & (attack._predictions != labels[index])]):
            distances[index] = np.linalg.norm(others - rows[index], attack._order, axis=1).min()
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
    if isinstance(defended, Attack) and isinstance(undefended, Attack) and defended.norm != undefended.norm:
        raise ValueError(f"Expected two attacks in the same norm, got {defended.norm!r} and {undefended.norm!r}.")
    return float(np.divide(empirical_robustness(defended, X, y), empirical_robustness(undefended, X, y)))


def astuteness(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    radius: float,
    norm: str = "linf",
    bounds: Any = None,
    time_limit: float | None = 10.0,
    n_jobs: int | None = None,
) -> float:
    """The share of rows that `estimator` gets right and provably keeps right within `radius`.

    It takes the estimators and parameters of `RegionBasedAttack`, and also a `Pipeline`: the radius then
    applies to the features as the last step sees them. Rows that `time_limit` leaves undecided count as
    not robust, with a warning.
    """
    check_size("radius", radius, allow_zero=True)
    check_classifier(estimator)
    transformers, model = unwrap(estimator)
    for transformer in transformers:
        X = transformer.transform(X)
    attack = RegionBasedAttack(model, norm=norm, bounds=bounds, time_limit=time_limit, n_jobs=n_jobs).fit()
    # A wrapper may know column names that the model inside it does not.
    rows = check_rows(X, model if transformers else estimator)
    if not len(rows):
        raise ValueError("Expected at least one row in X, got none.")
    correct = _is_correct(model, rows, y)
    if radius == 0:
        return float(correct.mean())
    result = attack._decide(rows[correct], radius)
    robust = ~(result.distances <= radius) & (result.lower_bounds >= radius)
    # A point may lie a hair outside the radius only because it steps across the boundary.
    if n_undecided := np.count_nonzero(~robust & ~(result.distances <= radius * 1.001)):
        warnings.warn(
            f"{n_undecided} of {len(rows)} rows were neither broken nor proven robust, and count as not robust. "
            "A larger time_limit may decide them.",
            UserWarning,
            stacklevel=2,
        )
    return float(robust.sum() / len(rows))


def astuteness_scorer(
    radius: float, *, norm: str = "linf", bounds: Any = None, time_limit: float | None = 10.0
) -> Callable[[Any, Any, Any], float]:
    """`astuteness` as the `scoring` of `GridSearchCV`, `cross_val_score` and their like."""
    # A search would turn these errors into a NaN score for every fold.
    check_size("radius", radius, allow_zero=True)
    check_norm(norm)
    check_time_limit(time_limit)
    return partial(astuteness, radius=radius, norm=norm, bounds=bounds, time_limit=time_limit)


def _is_correct(estimator: Any, rows: Floats, y: Any) -> Mask:
    check_consistent_length(rows, y)
    return predict(estimator, rows) == column_or_1d(y)
