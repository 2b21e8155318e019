"""The user's columns, and the float64 matrix that stands for them, in which a category is its code."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from .._validation import Floats, Mask, check_finite, check_names, check_rows, check_width


def category_key(value: Any) -> Any:
    """NaN does not equal itself, but a dict finds the one object `np.nan`."""
    return np.nan if isinstance(value, float | np.floating) and np.isnan(value) else value


class Columns:
    """Turns tables into rows of floats and back.

    Args:
        samples: Tables that it must be able to read.
        known: The categories that the model knows, for each column that it treats as categorical.
        optional: The columns in which a value may be missing.
        unused: The columns that the model never sees, which may hold anything.
        keeps_types: Whether the model tells a category that is an integer from the same as a float.
    """

    def __init__(
        self,
        estimator: Any,
        samples: Sequence[Any],
        known: Mapping[int, Sequence[Any]] | None = None,
        optional: Collection[int] = (),
        unused: Collection[int] = (),
        keeps_types: bool = False,
    ) -> None:
        self.estimator, self._keeps_types = estimator, keeps_types
        if not hasattr(estimator, "n_features_in_") and not samples:
            raise ValueError("Expected the training rows, as the estimator has no n_features_in_. Call fit(X_train).")
        self.count = int(getattr(estimator, "n_features_in_", None) or np.shape(samples[0])[1])
        frames = [sample for sample in samples if isinstance(sample, pd.DataFrame)]
        names = frames[-1].columns if frames else getattr(estimator, "feature_names_in_", None)
        self.names = None if names is None else names.tolist()
        self._optional = np.isin(np.arange(self.count), [*optional, *unused])
        self._unused = list(unused)

        known = dict(known or {})
        tables = [self._table(sample) for sample in samples] if known or unused else []
        known |= {column: [] for table in tables for column in self._opaque(table) if column not in known}
        self._dtypes = {column: tables[-1].dtypes.iloc[column] for column in known} if tables else {}
        # Values that the model does not know get codes too, after its own, so that a row can keep them.
        self._codes: dict[int, dict[Any, int]] = {}
        for column, categories in known.items():
            values = [*categories, *(value for table in tables for value in table.iloc[:, column].unique())]
            self._codes[column] = {value: code for code, value in enumerate(dict.fromkeys(map(category_key, values)))}
        self.categories = {column: pd.Series(list(codes), dtype=object) for column, codes in self._codes.items()}
        self._missing = {column: values.isna().to_numpy() for column, values in self.categories.items()}
        self._enterable = {
            column: ~missing & (np.arange(len(missing)) < len(known[column]))
            for column, missing in self._missing.items()
        }
        self._numbers = {
            column: np.array([value if isinstance(value, Real) else np.nan for value in values], dtype=np.float64)
            for column, values in self.categories.items()
        }
        self.textual = [column for column, numbers in self._numbers.items() if np.isnan(numbers).all()]

    def _table(self, X: Any) -> pd.DataFrame:
        if np.ndim(X) != 2:
            raise ValueError(f"Expected X to be a dense table of rows and columns, got {np.ndim(X)} dimensions.")
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).infer_objects()
        check_width(table.shape[1], self.count)
        check_names(X, self.estimator)
        return table

    def _opaque(self, table: pd.DataFrame) -> list[int]:
        return [column for column in self._unused if not is_numeric_dtype(table.dtypes.iloc[column])]

    def describes(self, X: Any) -> bool:
        """Whether `X` brings no names, types or categories that are new."""
        if isinstance(X, pd.DataFrame) and X.columns.tolist() != self.names:
            return False
        if not self._codes and not self._unused:
            return True
        table = self._table(X)
        return set(self._opaque(table)) <= set(self._codes) and all(
            column in self._dtypes
            and self._dtypes[column] == table.dtypes.iloc[column]
            and all(category_key(value) in codes for value in table.iloc[:, column].unique())
            for column, codes in self._codes.items()
        )

    def label(self, column: int) -> str:
        return f"feature {column}" if self.names is None else f"column {self.names[column]!r}"

    def encode(self, X: Any) -> Floats:
        if not self._codes:
            return check_rows(X, self.estimator, optional=self._optional)
        table = self._table(X)
        rows = np.empty(table.shape)
        for column, (_, values) in enumerate(table.items()):
            if column in self._codes:
                rows[:, column] = [self._codes[column][category_key(value)] for value in values]
                continue
            try:
                rows[:, column] = values.to_numpy(dtype=np.float64, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise ValueError(f"Expected numbers in {self.label(column)}, got: {error}") from error
        check_finite(rows, self._optional)
        return rows

    def frame(self, rows: Floats) -> pd.DataFrame:
        """The rows as a table with the user's own categories, and with positions for column names."""
        table = pd.DataFrame(rows, copy=True)
        for column, categories in self.categories.items():
            values = categories.iloc[rows[:, column].astype(int)].reset_index(drop=True)
            dtype = self._dtypes.get(column)
            if isinstance(dtype, pd.CategoricalDtype):
                lacking = [value for value in categories.dropna() if value not in dtype.categories]
                values = values.astype(pd.CategoricalDtype([*dtype.categories, *lacking], dtype.ordered))
            elif dtype != np.dtype(object):
                values = values.infer_objects()
            table[column] = values
        return table

    def array(self, rows: Floats) -> NDArray[Any]:
        return self.frame(rows).to_numpy(dtype=object) if self.textual else self.numbers(rows)

    def model_input(self, rows: Floats) -> Any:
        """The rows as the estimator takes them: with column names if it was fitted with some."""
        names = getattr(self.estimator, "feature_names_in_", None)
        if names is None and self._keeps_types and self.categories:
            return self.frame(rows).astype(object).to_numpy()
        return self.array(rows) if names is None else self.frame(rows).set_axis(names, axis=1)

    def predict(self, rows: Floats) -> NDArray[Any]:
        if not len(rows):
            return np.asarray(self.estimator.classes_)[:0]
        return np.asarray(self.estimator.predict(self.model_input(rows)))

    def numbers(self, rows: Floats) -> Floats:
        """With each category's value in place of its code, or NaN if that is no number."""
        return _looked_up(rows.copy(), rows, self._numbers)

    def missing(self, rows: Floats) -> Mask:
        return _looked_up(np.isnan(rows), rows, self._missing)

    def enterable(self, rows: Floats) -> Mask:
        """Whether an attack may put each value in place of another: it is neither missing nor an unknown category."""
        return _looked_up(~np.isnan(rows), rows, self._enterable)


def _looked_up(result: NDArray[Any], rows: Floats, tables: Mapping[int, NDArray[Any]]) -> NDArray[Any]:
    for column, table in tables.items():
        result[..., column] = table[rows[..., column].astype(int)]
    return result
