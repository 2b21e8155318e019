"""Checks of parameters and data that pruning and the attacks share."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

Floats = NDArray[np.float64]
Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]
Bounds = tuple[Floats, Floats]

_ORDERS = {"l1": 1.0, "l2": 2.0, "linf": np.inf}


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Expected {name} to be one of {', '.join(map(repr, choices))}, got {value!r}.")


def check_norm(norm: str) -> float:
    """Return the p of the named Lp norm."""
    check_choice("norm", norm, _ORDERS)
    return _ORDERS[norm]


def check_size(name: str, value: Any, *, allow_zero: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value))
    if not is_number or value < 0 or (value == 0 and not allow_zero):
        raise ValueError(f"Expected {name} to be a finite number {'>=' if allow_zero else '>'} 0, got {value!r}.")
    return float(value)


def check_count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"Expected {name} to be an integer >= 1, got {value!r}.")
    return int(value)


def check_time_limit(time_limit: float | None) -> float:
    return np.inf if time_limit is None else check_size("time_limit (seconds, or None)", time_limit)


def check_finite(rows: Floats) -> None:
    bad = np.argwhere(~np.isfinite(rows))
    if len(bad):
        row, feature = bad[0]
        raise ValueError(
            f"Expected finite values, got {'NaN' if np.isnan(rows[row, feature]) else 'infinity'} in row {row}, "
            f"feature {feature} of X. Such a row has no distance to others: impute the value or drop the row."
        )


def check_rows(X: Any, estimator: Any) -> Floats:
    """Return `X` as a finite float64 matrix with the columns that `estimator` was fitted on."""
    rows = check_array(X, dtype=np.float64, order="C", ensure_all_finite=False, ensure_min_samples=0, input_name="X")
    check_finite(rows)
    n_features = getattr(estimator, "n_features_in_", rows.shape[1])
    if rows.shape[1] != n_features:
        raise ValueError(f"Expected the {n_features} features that the estimator was fitted on, got {rows.shape[1]}.")
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None and hasattr(X, "columns") and list(X.columns) != list(names):
        raise ValueError(
            f"Expected the columns {list(names)}, got {list(X.columns)}. Try X[estimator.feature_names_in_]."
        )
    return rows


def check_bounds(bounds: Any, n_features: int) -> Bounds:
    """Return a lowest and a highest value for each feature, infinite where there is none."""
    try:
        low, high = (None, None) if bounds is None else bounds
        low, high = (
            np.broadcast_to(np.asarray(default if side is None else side, dtype=np.float64), n_features).copy()
            for side, default in ((low, -np.inf), (high, np.inf))
        )
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Expected bounds to be (low, high), each None, a number or {n_features} numbers, got {bounds!r}."
        ) from error
    if not np.all(low <= high):
        raise ValueError(f"Expected low <= high and no NaN in bounds, got {bounds!r}.")
    return low, high


def check_inside(rows: Floats, bounds: Bounds) -> None:
    low, high = bounds
    outside = np.argwhere((rows < low) | (rows > high))
    if len(outside):
        row, feature = outside[0]
        raise ValueError(
            f"Expected the attacked rows to lie within bounds, got {rows[row, feature]} in row {row}, feature "
            f"{feature}, outside [{low[feature]}, {high[feature]}]. Clip X or widen the bounds."
        )
