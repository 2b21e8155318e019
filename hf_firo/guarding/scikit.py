"""The denoiser as a step of a scikit-learn pipeline."""

import copy
import importlib
import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from hf_firo._extras import import_extra
from hf_firo.guarding.gate import Gate
from hf_firo.pipeline.portable import PortableDenoiser

import_extra("sklearn", "scikit")
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402

_OUTPUTS = ("default", "pandas", "polars")


# The stock `set_output` would turn texts into a table, of which a vectorizer reads only the column's name.
class DenoisingTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Repairs a list, array, Series or DataFrame of texts, and keeps its form. Missing values pass through.

    It learns nothing, and holds no weights when pickled. The parameters are the options of the pipeline.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike | None = None,
        noise: str | None = None,
        noise_rate: float | None = None,
        threshold: float | None = None,
        vocabulary: Iterable[str] | None = None,
        ignore: Any = None,
        protect: bool | None = None,
        reviewed: Any = None,
        rescorer: str | None = None,
        num_workers: int | None = None,
    ) -> None:
        self.model, self.noise, self.noise_rate, self.threshold = model, noise, noise_rate, threshold
        self.vocabulary, self.ignore, self.protect = vocabulary, ignore, protect
        self.reviewed, self.rescorer, self.num_workers = reviewed, rescorer, num_workers

    def _denoiser(self) -> PortableDenoiser:
        """A parameter of None leaves the option as it was saved with the model."""
        return PortableDenoiser(**{name: value for name, value in self.get_params().items() if value is not None})

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A fitted pipeline that a user pickled before a parameter existed.
        super().__setstate__({"reviewed": None} | state)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Checks the parameters, and notes the names of a table's columns."""
        self._denoiser()
        self._width = X.shape[1] if len(getattr(X, "shape", ())) == 2 else 1
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def transform(self, X: Any) -> Any:
        if isinstance(X, str):
            raise ValueError("Expected a collection of texts, got one string. Write [text].")
        gate = Gate(self._denoiser())
        if hasattr(X, "with_columns"):
            texts = [column for column in X.iter_columns() if column.dtype.to_python() is str]
            return self._as_output(
                X.with_columns(type(one)(one.name, gate.repaired(one)[0], one.dtype) for one in texts)
            )
        if hasattr(X, "columns"):
            return self._as_output(X.apply(lambda column: gate.repaired(column)[0]))
        repaired = gate.repaired(list(X) if isinstance(X, Iterator) else X)[0]
        return self._as_output(copy.copy(X) if repaired is X else repaired)

    def set_output(self, *, transform: str | None = None) -> Self:
        """A table becomes that library's DataFrame. A row of texts becomes its Series, which a vectorizer can read."""
        if transform is not None:
            if transform not in _OUTPUTS:
                raise ValueError(f"Expected transform to be one of {list(_OUTPUTS)}, got {transform!r}.")
            # Under this name, `clone` keeps it.
            self._sklearn_output_config = {"transform": transform}
        return self

    def _as_output(self, texts: Any) -> Any:
        name = getattr(self, "_sklearn_output_config", {}).get("transform") or get_config()["transform_output"]
        if name == "default" or type(texts).__module__.partition(".")[0] == name:
            return texts
        library, cells = importlib.import_module(name), np.asarray(texts, dtype=object)
        if cells.ndim == 1:
            return library.Series(cells.tolist())
        names = getattr(texts, "columns", [f"x{place}" for place in range(cells.shape[1])])
        return library.DataFrame(dict(zip(map(str, names), cells.T.tolist(), strict=True)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        unnamed = [f"x{place}" for place in range(getattr(self, "_width", 1))]
        names = getattr(self, "feature_names_in_", unnamed) if input_features is None else input_features
        return np.asarray(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        # As scikit-learn's own vectorizers do, which keeps its checks from sending numbers.
        tags.input_tags.string, tags.input_tags.two_d_array, tags.input_tags.allow_nan = True, False, True
        return tags
