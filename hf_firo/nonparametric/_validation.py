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


class UnsupportedModelError(TypeError, ValueError):
    """The estimator is sound, but its regions cannot be read exactly."""


def classes_of(estimator: Any) -> NDArray[Any]:
    """Empty for a regressor."""
    classes = getattr(estimator, "classes_", None)
    return np.asarray([] if classes is None else classes)


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Expected {name} to be one of {', '.join(map(repr, choices))}, got {value!r}.")


def check_norm(norm: Any) -> float:
    """Return the p of an Lp norm that is given by its name or by its p."""
    order = _ORDERS.get(norm) if isinstance(norm, str) else norm
    if not isinstance(order, Real) or isinstance(order, bool) or order not in _ORDERS.values():
        raise ValueError(f"Expected norm to be one of 'l1', 'l2', 'linf', 1, 2 and np.inf, got {norm!r}.")
    return float(order)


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


def check_finite(rows: Floats, optional: Mask | bool = False) -> None:
    """Only the `optional` features may be NaN."""
    bad = np.argwhere(~np.isfinite(rows) & ~(np.isnan(rows) & optional))
    if len(bad):
        row, feature = bad[0]
        raise ValueError(
            f"Expected finite values, got {'NaN' if np.isnan(rows[row, feature]) else 'infinity'} in row {row}, "
            f"feature {feature} of X. Such a row has no distance to others: impute the value or drop the row."
        )


def check_rows(X: Any, estimator: Any, optional: Mask | bool = False) -> Floats:
    """Return `X` as a float64 matrix with the columns that `estimator` was fitted on."""
    rows = check_array(X, dtype=np.float64, order="C", ensure_all_finite=False, ensure_min_samples=0, input_name="X")
    check_width(rows.shape[1], getattr(estimator, "n_features_in_", rows.shape[1]))
    check_finite(rows, optional)
    check_names(X, estimator)
    return rows


def check_width(width: int, n_features: int) -> None:
    if width != n_features:
        raise ValueError(f"Expected the {n_features} features that the estimator was fitted on, got {width}.")


def stored_name(name: Any) -> str:
    """A column's name as LightGBM keeps it."""
    return str(name).replace(" ", "_")


def check_names(X: Any, estimator: Any) -> None:
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None and hasattr(X, "columns") and [*map(stored_name, X.columns)] != [*map(stored_name, names)]:
        raise ValueError(
            f"Expected the columns {names.tolist()}, got {list(X.columns)}. Try X[estimator.feature_names_in_]."
        )
