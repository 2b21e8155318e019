"""Repair a column in the batches of `datasets`, pandas, Arrow and Ray Data."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hf_firo.data.tables.arrow import check_text_type, pyarrow, with_cells
from hf_firo.data.tables.base import is_missing
from hf_firo.pipeline.portable import PortableDenoiser


class _TypedList(list):
    """Tells Arrow its type. Arrow would otherwise guess from the first batch, which may hold only `None` or `[]`."""

    arrow_type: Any

    def __arrow_array__(self, type: Any = None) -> Any:
        return pyarrow().array(list(self), type or self.arrow_type())


def _typed(values: list[Any], arrow_type: Any) -> list[Any]:
    typed = _TypedList(values)
    typed.arrow_type = arrow_type
    return typed


def _text_type() -> Any:
    return pyarrow().string()


def _callers() -> list[str]:
    """The packages that the calls up to here came through, the nearest first, without our own.

    `datasets` and Ray hand over the same kinds of batch, but need different answers.
    """
    packages, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        packages.append(str(frame.f_globals.get("__name__")).partition(".")[0])
    return [package for package in packages if package != "hf_firo"]


class ColumnDenoiser:
    """A function from a batch of a table to that batch with one column repaired. Missing values pass through.

    Args:
        column: The column of texts.
        output_column: A new column for the repaired texts. Without it they replace the originals.
        corrections_column: A new column for the corrections, whose Arrow type is the same in every batch.
        model: A folder or a Hub id. It is loaded once in each process, on first use.
        options: Those of the pipeline, such as `noise` and `vocabulary`.
    """

    def __init__(
        self,
        column: str,
        *,
        output_column: str | None = None,
        corrections_column: str | None = None,
        model: str | os.PathLike | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(column, str):
            raise TypeError(f"Expected the name of a column, got {column!r:.60}. Use a ColumnDenoiser for each.")
        self.column, self.output_column, self.corrections_column = column, output_column or column, corrections_column
        if corrections_column in (column, self.output_column):
            raise ValueError(f"Expected a name of its own as corrections_column, got {corrections_column!r}.")
        self._denoiser = PortableDenoiser(model, **options)

    def _corrections_type(self) -> Any:
        pa = pyarrow()
        reading = [("replacement", pa.string()), ("score", pa.float64())]
        fields = [
            ("start", pa.int64()),
            ("end", pa.int64()),
            ("original", pa.string()),
            *reading,
            ("kind", pa.string()),
        ]
        if self._denoiser.options.get("top_k"):
            fields.append(("alternatives", pa.list_(pa.struct(reading))))
        return pa.list_(pa.struct(fields))

    def _check_names(self, names: Iterable[str]) -> None:
        if (names := list(names)).count(self.column) != 1:
            raise ValueError(f"Expected one column {self.column!r}, got {names}. Name one of those.")
        for name in {self.output_column, self.corrections_column}.intersection(names) - {self.column}:
            raise ValueError(f"Expected a new name for the column, but the table has {name!r}. Choose another.")

    def _repair(self, values: list[Any]) -> tuple[list[Any], list[Any]]:
        """The new values, and their corrections."""
        places = [place for place, value in enumerate(values) if isinstance(value, str) or not is_missing(value)]
        for value in (values[place] for place in places if not isinstance(values[place], str)):
            raise TypeError(f"Expected texts in the column {self.column!r}, got {value!r:.60}. Cast it to string.")
        texts = list(values)
        corrections: list[Any] = [[] for _ in values] if self.corrections_column else []
        for place, result in zip(places, self._denoiser([values[place] for place in places]), strict=True):
            texts[place] = result["denoised_text"]
            if self.corrections_column:
                corrections[place] = result["corrections"]
        return texts, corrections

    def _repair_texts(self, texts: list[str]) -> list[str]:
        return self._repair(texts)[0]

    def _on_mapping(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        self._check_names(batch)
        values = batch[self.column]
        if isinstance(values, str) or is_missing(values):
            raise TypeError("Expected a batch of rows, got one row. Write map(..., batched=True), or map_batches.")
        texts, corrections = self._repair(list(values))
        callers = _callers()
        # Ray takes a column's type from its values alone.
        is_numpy = isinstance(values, np.ndarray) and "datasets" not in callers
        new: dict[str, Any] = {self.output_column: np.array(texts, object) if is_numpy else _typed(texts, _text_type)}
        if self.corrections_column:
            typed = _typed(corrections, self._corrections_type)
            new[self.corrections_column] = list(pyarrow().array(typed)) if is_numpy else typed
        # Ray keeps only what is returned. `datasets` keeps the rest, and more exactly than its formatted batch has it.
        return batch | new if isinstance(batch, dict) and callers[:1] != ["datasets"] else new

    def _on_arrow(self, batch: Any) -> Any:
        self._check_names(batch.column_names)
        check_text_type(self.column, batch.schema.field(self.column).type)
        texts, corrections = self._repair(batch[self.column].to_pylist())
        batch = with_cells(batch, self.column, self.output_column, texts, self._repair_texts)
        if self.corrections_column:
            return batch.append_column(self.corrections_column, pyarrow().array(corrections, self._corrections_type()))
        return batch

    def _on_frame(self, frame: Any) -> Any:
        import pandas

        self._check_names(frame.columns)
        column = frame[self.column]
        texts, corrections = self._repair(column.tolist())
        frame = frame.copy(deep=False)
        kind = column.dtype
        if kind == "category":
            kind = pandas.CategoricalDtype(list(dict.fromkeys(self._repair_texts(list(kind.categories)))), kind.ordered)
        frame[self.output_column] = pandas.Series(texts, column.index, kind)
        if self.corrections_column:
            # `datasets` takes the type from the first batch. But pandas cannot read back its Parquet of such a type.
            kind = pandas.ArrowDtype(self._corrections_type()) if "datasets" in _callers() else object
            frame[self.corrections_column] = pandas.Series(corrections, column.index, kind)
        return frame

    def __call__(self, batch: Any) -> Any:
        if isinstance(batch, Mapping):
            return self._on_mapping(batch)
        library = type(batch).__module__.partition(".")[0]
        if library == "pyarrow" and hasattr(batch, "column_names"):
            return self._on_arrow(batch)
        if hasattr(batch, "iloc") and hasattr(batch, "columns"):
            return self._on_frame(batch)
        raise TypeError(
            f"Expected a DataFrame, an Arrow table or a dict of columns, got {type(batch).__name__}. "
            "Write frame.pipe(denoiser), or dataset.map(denoiser, batched=True)."
        )
