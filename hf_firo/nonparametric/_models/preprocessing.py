"""The transformers in front of a model: which of the user's columns each of the model's features comes from.

Only that is read from them. Values always come from their own `transform`, so they round as they do in `predict`.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder, PowerTransformer, TargetEncoder

from .._tables.columns import category_key
from .._validation import Floats, UnsupportedModelError
from .layers import overrides, transformers_of

_LINEAR = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_RISING = (PowerTransformer, preprocessing.QuantileTransformer, preprocessing.Binarizer)
_ENCODERS = (OneHotEncoder, preprocessing.OrdinalEncoder, TargetEncoder)
_RISING_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.exp, np.expm1, np.arcsinh, np.tanh)
# A step's output counts as defined up to this size, which leaves the later steps room.
_LARGEST = 1e100


@dataclass(frozen=True)
class Stage:
    """What one step does to one of its inputs. NaN stands for a value at which it is not defined."""

    step: Any
    position: int
    width: int

    def __call__(self, values: Floats) -> Floats:
        defined = values > 0 if getattr(self.step, "method", None) == "box-cox" else ~np.isnan(values)
        inputs = np.ones((len(values), self.width))
        inputs[defined, self.position] = values[defined]
        names = getattr(self.step, "feature_names_in_", None)
        with np.errstate(all="ignore"):
            outputs = np.asarray(self.step.transform(inputs if names is None else pd.DataFrame(inputs, columns=names)))
        if outputs.shape != inputs.shape:
            raise UnsupportedModelError(
                f"Expected {self.step!r} to give one column for each of its {self.width}, got {outputs.shape[1:]}."
            )
        outputs = outputs[:, self.position].astype(np.float64)
        return np.where(defined & (np.abs(outputs) <= _LARGEST), outputs, np.nan)


class Source(NamedTuple):
    """Where one feature comes from."""

    column: int
    # How fast the feature rises with a numeric column; NaN if that is not constant.
    slope: float = 1.0
    # What changes the column's numbers on the way, up to the step that sorts them into bins, if there is one.
    stages: tuple[Callable[[Floats], Floats], ...] = ()
    n_bins: int = 0
    imputed: bool = False
    encoded: bool = False

    @property
    def scaled(self) -> bool:
        return bool(self.stages)

    def through(self, stage: Callable[[Floats], Floats], slope: float) -> "Source":
        stages = self.stages if self.n_bins else (*self.stages, stage)
        return self._replace(slope=self.slope * slope, stages=stages)

    def values(self, values: Floats) -> Floats:
        for stage in self.stages:
            values = stage(values)
        return values


class Encoding(NamedTuple):
    column: int
    categories: list[Any]
    refuses_others: bool


def transform(transformers: Sequence[Any], X: Any) -> Any:
    for transformer in transformers:
        X = transformer.transform(X)
    return X


def dense(features: Any) -> Any:
    return features.toarray() if sparse.issparse(features) else features


class Trace:
    """Follows `count` columns through a chain of transformers. `monotone` is that of `RegionBasedAttack`."""

    def __init__(self, transformers: Sequence[Any], count: int, monotone: Any) -> None:
        if not isinstance(monotone, bool | list | tuple | set):
            raise ValueError(f"Expected monotone to be True, False or a list of functions, got {monotone!r}.")
        self._monotone = monotone
        # Both lists hold what a later selector drops too, as those steps still have to take the column's values.
        self.encodings: list[Encoding] = []
        # The outputs of the steps that may be undefined somewhere, or fall.
        self.curves: list[Source] = []
        self.sources = self._chain(transformers, [Source(column) for column in range(count)])

    def _chain(self, transformers: Sequence[Any], sources: list[Source]) -> list[Source]:
        for step in transformers:
            sources = self._outputs(step, sources)
        return sources

    def _outputs(self, step: Any, inputs: list[Source]) -> list[Source]:
        # A subclass may transform in any way, so types must match exactly.
        kind = type(step)
        if step == "passthrough" or (kind is FunctionTransformer and step.func in (None, sparse.csr_matrix)):
            return inputs
        if kind is FrozenEstimator:
            return self._outputs(step.estimator, inputs)
        if isinstance(step, Pipeline) and not overrides(step):
            return self._chain(transformers_of(step.steps), inputs)
        if isinstance(step, SelectorMixin) and not overrides(step):
            return [inputs[index] for index in step.get_support(indices=True)]
        if kind is ColumnTransformer:
            return self._joined(step, inputs)
        if kind in _LINEAR or kind in _RISING or kind is FunctionTransformer:
            return self._mapped(step, inputs)
        if kind is KBinsDiscretizer:
            return _binned(step, inputs)
        if kind is SimpleImputer:
            return _imputed(step, inputs)
        if kind in _ENCODERS:
            return self._encoded(step, inputs)
        known = (*_LINEAR, *_RISING, KBinsDiscretizer, SimpleImputer, *_ENCODERS, FunctionTransformer)
        raise UnsupportedModelError(
            f"Expected transformers that treat each column alone ({', '.join(one.__name__ for one in known)}, or a "
            f"selector of features), got {kind.__name__}. "
            "Attack pipeline[-1] with the rows pipeline[:-1].transform(X), or try BlackBoxAttack."
        )

    def _mapped(self, step: Any, inputs: list[Source]) -> list[Source]:
        if isinstance(step, FunctionTransformer) and not self._is_monotone(step):
            raise UnsupportedModelError(
                f"Expected a FunctionTransformer that is known to be monotone, got one of {step.func!r}. If it maps "
                "each column alone, and only rises or only falls, pass monotone=[function]. Or try BlackBoxAttack."
            )
        slopes = np.broadcast_to(_slopes(step), len(inputs))
        outputs = [one.through(Stage(step, index, len(inputs)), slopes[index]) for index, one in enumerate(inputs)]
        if isinstance(step, FunctionTransformer | PowerTransformer):
            self.curves += [source for source in outputs if not source.encoded]
        return outputs

    def _is_monotone(self, step: FunctionTransformer) -> bool:
        if isinstance(self._monotone, bool):
            return self._monotone or step.func in _RISING_FUNCTIONS
        # A ColumnTransformer holds clones of the steps that it was given, so only the functions can be matched.
        return step.func in (*_RISING_FUNCTIONS, *(getattr(given, "func", None) for given in self._monotone)) or (
            step.func in self._monotone
        )

    def _joined(self, step: ColumnTransformer, inputs: list[Source]) -> list[Source]:
        outputs = []
        for name, part, _ in step.transformers_:
            if step.output_indices_[name].stop > step.output_indices_[name].start:
                # Columns may be chosen by name, mask, slice or function, and only this attribute has them resolved.
                sources = self._outputs(part, [inputs[index] for index in step._transformer_to_input_indices[name]])
                if (weight := (step.transformer_weights or {}).get(name)) is not None:
                    if weight < 0:
                        raise UnsupportedModelError(f"Expected transformer_weights >= 0, got {weight} for {name!r}.")
                    sources = [source.through(partial(np.multiply, weight), weight) for source in sources]
                outputs += sources
        return outputs

    def _encoded(self, encoder: Any, inputs: list[Source]) -> list[Source]:
        # Dropped and infrequent categories change the number of outputs, which only this attribute holds.
        widths = encoder._n_features_outs if isinstance(encoder, OneHotEncoder) else [1] * len(inputs)
        if isinstance(encoder, TargetEncoder) and encoder.target_type_ == "multiclass":
            widths = [len(encoder.classes_)] * len(inputs)
        outputs = []
        for source, categories, width in zip(inputs, encoder.categories_, widths, strict=True):
            if not source.encoded and not source.n_bins:
                if source.scaled:
                    raise UnsupportedModelError(
                        f"Expected {type(encoder).__name__} to see unscaled values, got it behind a scaler."
                    )
                refuses_others = getattr(encoder, "handle_unknown", None) == "error"
                self.encodings.append(
                    Encoding(source.column, [*map(category_key, categories.tolist())], refuses_others)
                )
                source = source._replace(encoded=True)
            outputs += [source] * width
        return outputs


def _slopes(step: Any) -> Floats | float:
    if not isinstance(step, _LINEAR) or getattr(step, "clip", False):
        return np.nan
    if isinstance(step, preprocessing.MinMaxScaler):
        return step.scale_
    return 1.0 if step.scale_ is None else 1 / step.scale_


def _binned(step: KBinsDiscretizer, inputs: list[Source]) -> list[Source]:
    ordinal = copy.copy(step).set_params(encode="ordinal")
    outputs = []
    for index, (source, count) in enumerate(zip(inputs, step.n_bins_.tolist(), strict=True)):
        source = source.through(Stage(ordinal, index, len(inputs)), np.nan)
        outputs += [source._replace(n_bins=source.n_bins or count)] * (1 if step.encode == "ordinal" else count)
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
    outputs += [inputs[index].through(np.zeros_like, 0.0)._replace(slope=0.0) for index in flagged]
    return [source._replace(imputed=True) for source in outputs]
