"""The transformers in front of a model: which of the user's columns each of the model's features comes from.

Only that is read from them. Values always come from their own `transform`, so they round as they do in `predict`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)

from .._defended import DefendedClassifier
from .._tables.columns import category_key
from .._validation import Floats, UnsupportedModelError


class Source(NamedTuple):
    """Where one feature comes from."""

    column: int
    # How fast the feature rises with a numeric column; NaN if that is not constant.
    slope: float = 1.0
    scaled: bool = False
    imputed: bool = False
    # What the encoder on the way knows, if there is one.
    categories: Sequence[Any] | None = None


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """Look inside pipelines, searches and defences: the transformers on the way, and the model that predicts."""
    if isinstance(estimator, DefendedClassifier):
        return unwrap(estimator.estimator_)
    if hasattr(estimator, "best_estimator_"):
        return unwrap(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return [], estimator
    transformers, model = unwrap(estimator.steps[-1][1])
    return _transformers(estimator.steps[:-1]) + transformers, model


def _transformers(steps: Sequence[tuple[str, Any]]) -> list[Any]:
    # Samplers act during fit only.
    return [step for _, step in steps if hasattr(step, "transform")]


def transform(transformers: Sequence[Any], X: Any) -> Any:
    for transformer in transformers:
        X = transformer.transform(X)
    return X


def dense(features: Any) -> Any:
    return features.toarray() if sparse.issparse(features) else features


def trace(transformers: Sequence[Any], sources: list[Source]) -> list[Source]:
    """The source of each output of a chain of transformers, given that of each input."""
    for step in transformers:
        sources = _outputs(step, sources)
    return sources


def _outputs(step: Any, inputs: list[Source]) -> list[Source]:
    # A subclass may transform in any way, so types must match exactly.
    kind = type(step)
    if isinstance(step, Pipeline):
        return trace(_transformers(step.steps), inputs)
    if kind is ColumnTransformer:
        return _joined(step, inputs)
    if step == "passthrough" or (kind is FunctionTransformer and step.func in (None, sparse.csr_matrix)):
        return inputs
    if kind in (StandardScaler, RobustScaler, MaxAbsScaler, MinMaxScaler):
        slopes = np.broadcast_to(_slopes(step), len(inputs))
        return [one._replace(slope=one.slope * slope, scaled=True) for one, slope in zip(inputs, slopes, strict=True)]
    if kind is SimpleImputer:
        return _imputed(step, inputs)
    if kind in (OneHotEncoder, OrdinalEncoder):
        return _encoded(step, inputs)
    raise UnsupportedModelError(
        "Expected transformers that treat each column alone (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, "
        f"SimpleImputer, OneHotEncoder, OrdinalEncoder), got {kind.__name__}. "
        "Attack pipeline[-1] with the rows pipeline[:-1].transform(X), or try BlackBoxAttack."
    )


def _slopes(scaler: Any) -> Floats | float:
    if getattr(scaler, "clip", False):
        return np.nan
    if isinstance(scaler, MinMaxScaler):
        return scaler.scale_
    return 1.0 if scaler.scale_ is None else 1 / scaler.scale_


def _joined(step: ColumnTransformer, inputs: list[Source]) -> list[Source]:
    outputs = []
    for name, part, _ in step.transformers_:
        if step.output_indices_[name].stop > step.output_indices_[name].start:
            # Columns may be chosen by name, mask, slice or function, and only this attribute has them resolved.
            sources = _outputs(part, [inputs[index] for index in step._transformer_to_input_indices[name]])
            if (weight := (step.transformer_weights or {}).get(name)) is not None:
                if weight < 0:
                    raise UnsupportedModelError(f"Expected transformer_weights >= 0, got {weight} for {name!r}.")
                sources = [source._replace(slope=source.slope * weight, scaled=True) for source in sources]
            outputs += sources
    return outputs


def _imputed(imputer: SimpleImputer, inputs: list[Source]) -> list[Source]:
    marker = imputer.missing_values
    if isinstance(marker, int | float | np.number) and category_key(marker) is not np.nan:
        raise UnsupportedModelError(
            f"Expected a SimpleImputer of NaN, got missing_values={marker}. Replace that value by NaN, and refit."
        )
    # It drops the columns that were empty in fit.
    kept = [imputer.keep_empty_features or category_key(value) is not np.nan for value in imputer.statistics_]
    flagged = imputer.indicator_.features_ if imputer.add_indicator else []
    outputs = [source for source, keep in zip(inputs, kept, strict=True) if keep]
    outputs += [inputs[index]._replace(slope=0.0, scaled=True) for index in flagged]
    return [source._replace(imputed=True) for source in outputs]


def _encoded(encoder: Any, inputs: list[Source]) -> list[Source]:
    if any(source.scaled and source.categories is None for source in inputs):
        raise UnsupportedModelError(
            f"Expected {type(encoder).__name__} to see unscaled values, got it behind a scaler."
        )
    # Dropped and infrequent categories change the number of outputs, which only this attribute holds.
    widths = encoder._n_features_outs if isinstance(encoder, OneHotEncoder) else [1] * len(inputs)
    outputs = []
    for source, categories, width in zip(inputs, encoder.categories_, widths, strict=True):
        outputs += [source._replace(categories=categories.tolist()) if source.categories is None else source] * width
    return outputs
