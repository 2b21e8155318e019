"""Repair a column in the batches of `datasets`, pandas, Arrow and Ray Data."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from inspect import currentframe
from typing import Any

import numpy as np

from hf_firo.data.offsets import checked_unit
from hf_firo.data.tables.arrow import check_text_type, holds_lists, pyarrow, read_cells, with_cells
from hf_firo.data.tables.base import Cell, as_text, is_cell, is_missing
from hf_firo.pipeline.cells import Result, cell_result
from hf_firo.pipeline.options import switch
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


def _arrow_type(key: str, are_words: bool, has_alternatives: bool) -> Any:
    """Of one key of the results."""
    pa = pyarrow()
    span = [(name, pa.int64()) for name in ["word"] * are_words + ["start", "end"]]
    reading = [("replacement", pa.string()), ("score", pa.float64())]
    alternatives = [("alternatives", pa.list_(pa.struct(reading)))] * has_alternatives
    return {
        "denoised_text": pa.list_(pa.string()) if are_words else pa.string(),
        "corrections": pa.list_(
            pa.struct([*span, ("original", pa.string()), *reading, ("kind", pa.string()), *alternatives])
        ),
        "findings": pa.list_(pa.struct([*span, ("kind", pa.string()), ("decoded", pa.string())])),
        "suspicion": pa.float64(),
    }[key]


def _objects(values: Sequence[Any]) -> np.ndarray:
    """With one dimension, even where the values are lists of one length."""
    return np.fromiter(values, object, len(values))


def _callers() -> list[str]:
    """The packages that the calls up to here came through, the nearest first, without our own.

    `datasets` and Ray hand over the same kinds of batch, but need different answers.
    """
    packages, frame = [], currentframe()
    while frame := frame and frame.f_back:
        packages.append(str(frame.f_globals.get("__name__")).partition(".")[0])
    return [package for package in packages if package != "hf_firo"]


class ColumnDenoiser:
    """A function from a batch of a table to that batch with one column repaired. Missing values pass through.

    Args:
        column: The column of texts, or of lists of words.
        output_column: A new column for the repaired texts. Without it they replace the originals.
        corrections_column: A new column for the corrections, whose Arrow type is the same in every batch.
        inspect: Whether to add the columns `findings_column` and `suspicion_column`.
        is_split_into_words: Says that the column holds lists, for a first batch that has only missing values.
        model: A folder or a Hub id. It is loaded once in each process, on first use.
        options: Those of the pipeline, such as `noise` and `vocabulary`.
    """

    def __init__(
        self,
        column: str,
        *,
        output_column: str | None = None,
        corrections_column: str | None = None,
        inspect: bool = False,
        findings_column: str = "findings",
        suspicion_column: str = "suspicion",
        is_split_into_words: bool = False,
        offset_unit: str = "character",
        model: str | os.PathLike | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(column, str):
            raise TypeError(f"Expected the name of a column, got {column!r:.60}. Use a ColumnDenoiser for each.")
        self.column, self.output_column, self.corrections_column = column, output_column or column, corrections_column
        # The new column for each other key of the results.
        self._added = {"corrections": corrections_column} if corrections_column else {}
        if switch("inspect", inspect):
            self._added |= {"findings": findings_column, "suspicion": suspicion_column}
        for key, name in self._added.items():
            if [column, self.output_column, *self._added.values()].count(name) > 1:
                raise ValueError(f"Expected a name of its own as {key}_column, got {name!r}.")
        self._are_words, self._unit = switch("is_split_into_words", is_split_into_words), checked_unit(offset_unit)
        self._denoiser = PortableDenoiser(model, inspect=inspect, **options)

    def _type(self, key: str, are_words: bool) -> Any:
        return _arrow_type(key, are_words or self._are_words, bool(self._denoiser.options.get("top_k")))

    def _check_names(self, names: Iterable[str]) -> None:
        if (names := list(names)).count(self.column) != 1:
            raise ValueError(f"Expected one column {self.column!r}, got {names}. Name one of those.")
        for name in {self.output_column, *self._added.values()}.intersection(names) - {self.column}:
            raise ValueError(f"Expected a new name for the column, but the table has {name!r}. Choose another.")

    def _cell(self, value: Any) -> Cell:
        if isinstance(value, str) and not self._are_words:
            return value
        cell = value.tolist() if isinstance(value, np.ndarray) else list(value) if isinstance(value, tuple) else value
        if is_missing(cell):
            return None
        if isinstance(cell, str) or not is_cell(cell):
            expected = "lists of words" if self._are_words else "texts, or lists of words,"
            raise TypeError(f"Expected {expected} in the column {self.column!r}, got {value!r:.60}. Convert it.")
        return cell

    def _repair(self, values: list[Any]) -> tuple[list[Any], list[Result], bool]:
        """The new values, their results, and whether they are lists of words."""
        cells = list(map(self._cell, values))
        results = list(map(partial(cell_result, offset_unit=self._unit), cells, self._denoiser([*map(as_text, cells)])))
        rows = zip(values, cells, results, strict=True)
        new = [value if cell is None else result["denoised_text"] for value, cell, result in rows]
        return new, results, list in map(type, cells)

    def _repair_texts(self, texts: list[str]) -> list[str]:
        return self._repair(texts)[0]

    def _on_mapping(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        self._check_names(batch)
        values = batch[self.column]
        if isinstance(values, str) or is_missing(values):
            raise TypeError("Expected a batch of rows, got one row. Write map(..., batched=True), or map_batches.")
        texts, results, are_words = self._repair(list(values))
        new: dict[str, Any] = {self.output_column: _typed(texts, partial(self._type, "denoised_text", are_words))}
        for key, name in self._added.items():
            new[name] = _typed([result[key] for result in results], partial(self._type, key, are_words))
        callers = _callers()
        if isinstance(values, np.ndarray) and "datasets" not in callers:
            new[self.output_column] = _objects(texts)
            for key, name in self._added.items():
                # Ray takes a column's type from its values alone.
                new[name] = np.array(new[name]) if key == "suspicion" else list(pyarrow().array(new[name]))
        # Ray keeps only what is returned. `datasets` keeps the rest, and more exactly than its formatted batch has it.
        return batch | new if isinstance(batch, dict) and callers[:1] != ["datasets"] else new

    def _on_arrow(self, batch: Any) -> Any:
        self._check_names(batch.column_names)
        check_text_type(self.column, kind := batch.schema.field(self.column).type)
        texts, results, _ = self._repair(read_cells(batch, self.column))
        batch = with_cells(batch, self.column, self.output_column, texts, self._repair_texts)
        for key, name in self._added.items():
            values = pyarrow().array([result[key] for result in results], self._type(key, holds_lists(kind)))
            batch = batch.append_column(name, values)
        return batch

    def _on_frame(self, frame: Any) -> Any:
        import pandas

        self._check_names(frame.columns)
        column = frame[self.column]
        texts, results, are_words = self._repair(column.tolist())
        frame, kind = frame.copy(deep=False), column.dtype
        if kind == "category":
            kind = pandas.CategoricalDtype(list(dict.fromkeys(self._repair_texts(list(kind.categories)))), kind.ordered)
        frame[self.output_column] = pandas.Series(texts, column.index, kind)
        for key, name in self._added.items():
            kind = float if key == "suspicion" else object
            # `datasets` takes the type from the first batch. But pandas cannot read back its Parquet of such a type.
            if kind is object and "datasets" in _callers():
                kind = pandas.ArrowDtype(self._type(key, are_words))
            frame[name] = pandas.Series([result[key] for result in results], column.index, kind)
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
