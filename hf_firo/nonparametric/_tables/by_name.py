"""Settings that are given for each feature, by position or by column name."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from .._validation import Bounds, Floats, Indices, stored_name
from .columns import Columns


def positions(setting: str, keys: Any, columns: Columns) -> Indices:
    """Where the features that `keys` name or number are."""
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise ValueError(f"Expected {setting} to be a list of column names or positions, got {keys!r}.")
    return np.array([_position(setting, key, columns) for key in keys], dtype=np.intp)


def _position(setting: str, key: Any, columns: Columns) -> int:
    names = columns.names or []
    # A mask of booleans would otherwise pass for the positions 0 and 1.
    if not isinstance(key, bool | np.bool_):
        if key in names:
            return names.index(key)
        if isinstance(key, str) and stored_name(key) in names:
            return names.index(stored_name(key))
        if isinstance(key, Integral) and 0 <= int(key) < columns.count:
            return int(key)
    known = f"or one of the columns {names}" if names else "(for names, call fit with a DataFrame)"
    raise ValueError(f"Expected {setting} to hold a position from 0 to {columns.count - 1} {known}, got {key!r}.")


def per_feature(setting: str, values: Any, default: float, columns: Columns) -> Floats:
    """One number for each feature, from None, a number, a sequence, or a dict or Series of some features."""
    if isinstance(values, pd.Series) and columns.names is None and len(values) == columns.count:
        # Without column names to match, only positions mean anything.
        values = values if set(values.index) == set(range(columns.count)) else values.to_numpy()
    numbers = np.full(columns.count, default)
    chosen: Indices = np.arange(columns.count)
    if isinstance(values, Mapping | pd.Series):
        chosen, values = _distinct(setting, values.keys(), columns), [value for _, value in values.items()]
    try:
        if isinstance(values, pd.DataFrame):
            raise TypeError
        numbers[chosen] = default if values is None else values
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Expected {setting} to be a number, {columns.count} numbers, or numbers by column name, got {values!r}."
        ) from error
    return numbers


def _distinct(setting: str, keys: Any, columns: Columns) -> Indices:
    chosen = positions(setting, keys, columns)
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"Expected {setting} to name each feature once, got {list(keys)}.")
    return chosen


def check_bounds(bounds: Any, columns: Columns, X: Any = None) -> Bounds:
    """A lowest and a highest value for each feature, infinite where there is none. With `X`, also for each row."""
    pair = (None, None) if bounds is None else bounds
    if isinstance(pair, Mapping | pd.DataFrame | str) or not isinstance(pair, Iterable) or len(pair := [*pair]) != 2:
        raise ValueError(f"Expected bounds to be (low, high), such as ({{'age': 18}}, None), got {bounds!r}.")
    low, high = (_side(side, default, columns, X) for side, default in zip(pair, (-np.inf, np.inf), strict=True))
    if not np.all(low <= high):
        raise ValueError(f"Expected low <= high and no NaN in bounds, got {bounds!r}.")
    return low, high


def _side(side: Any, default: float, columns: Columns, X: Any) -> Floats:
    if isinstance(side, pd.DataFrame) or np.asarray(side, dtype=object).ndim == 2:
        numbers = _per_row(side, default, columns, X)
    else:
        numbers = per_feature("each side of bounds", side, default, columns)
    for column in columns.textual:
        if np.isscalar(side):
            numbers[column] = default
        elif np.isfinite(numbers[..., column]).any():
            raise ValueError(
                f"Expected bounds on numbers only, got some for {columns.label(column)}, which holds categories. "
                "Leave it out, or list it in immutable."
            )
    return numbers


def _per_row(side: Any, default: float, columns: Columns, X: Any) -> Floats:
    if X is None:
        raise ValueError("Expected bounds for each feature, got some for each row. Pass those to attack(X, bounds=).")
    numbers = np.full((len(X), columns.count), default)
    chosen: Indices = np.arange(columns.count)
    if isinstance(side, pd.DataFrame):
        chosen = _distinct("bounds", side.columns, columns)
        if isinstance(X, pd.DataFrame) and not side.index.equals(X.index):
            if not side.index.is_unique or not X.index.isin(side.index).all():
                raise ValueError("Expected bounds with each label of X's index once. Try bounds.set_axis(X.index).")
            side = side.loc[X.index]
    if np.shape(side) != (len(X), len(chosen)):
        raise ValueError(f"Expected bounds of the shape {(len(X), len(chosen))} for these rows, got {np.shape(side)}.")
    try:
        numbers[:, chosen] = side
    except (TypeError, ValueError) as error:
        raise ValueError(f"Expected bounds to hold numbers, got: {error}") from error
    # Bounds computed from a missing value are missing too, and do not matter, as it stays missing.
    return np.where(
        np.isnan(numbers) & np.asarray(pd.isna(X if hasattr(X, "shape") else np.array(X))), default, numbers
    )
