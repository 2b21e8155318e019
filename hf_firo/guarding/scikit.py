"""The denoiser as a step of a scikit-learn pipeline."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from hf_firo._extras import import_extra
from hf_firo.engine.settings import NOISES
from hf_firo.guarding.texts import repaired
from hf_firo.pipeline.portable import PortableDenoiser

import_extra("sklearn", "scikit")
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402


# `set_output` would turn texts into a table, of which a vectorizer reads only the column's name.
class DenoisingTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Repairs a list, array, Series or DataFrame of texts, and keeps its form. Missing values pass through.

    It learns nothing, and holds no weights when pickled. The parameters are the options of the pipeline.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike | None = None,
        noise: str = NOISES[0],
        noise_rate: float | None = None,
        threshold: float | None = None,
        vocabulary: Iterable[str] | None = None,
        ignore: Any = None,
        protect: bool = True,
        rescorer: str | None = None,
        num_workers: int | None = None,
    ) -> None:
        self.model, self.noise, self.noise_rate, self.threshold = model, noise, noise_rate, threshold
        self.vocabulary, self.ignore, self.protect = vocabulary, ignore, protect
        self.rescorer, self.num_workers = rescorer, num_workers

    def fit(self, X: Any, y: Any = None) -> Self:
        """Checks the parameters, and notes the names of a table's columns."""
        PortableDenoiser(**self.get_params())
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def transform(self, X: Any) -> Any:
        if isinstance(X, str):
            raise ValueError("Expected a collection of texts, got one string. Write [text].")
        denoiser = PortableDenoiser(**self.get_params())
        if hasattr(X, "columns"):
            return X.apply(lambda column: repaired(denoiser, column)[0])
        return repaired(denoiser, list(X) if isinstance(X, Iterator) else X)[0]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = getattr(self, "feature_names_in_", ["x0"]) if input_features is None else input_features
        return np.asarray(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        # As scikit-learn's own vectorizers do, which keeps its checks from sending numbers.
        tags.input_tags.string, tags.input_tags.two_d_array, tags.input_tags.allow_nan = True, False, True
        return tags
