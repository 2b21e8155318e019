"""Labelled examples from a file, as a TextAttack data set."""

import os
from pathlib import Path
from typing import Any

from textattack.datasets import Dataset

from hf_firo.data.labelled_files import TEXT_COLUMNS, json_rows


def _strings(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _example(row: dict[str, Any]) -> tuple[tuple[str, ...], Any, int | str]:
    """The row's text columns, its text or texts, and its label."""
    if _strings(tokens := row.get("tokens")) and _strings(tags := row.get("ner_tags")):
        return ("text",), " ".join(tokens or []), " ".join(tags or [])
    for columns in TEXT_COLUMNS:
        if _strings(texts := [row.get(column) for column in columns]) and type(row.get("label")) is int:
            if row["label"] < 0:
                raise ValueError(f"got the label {row['label']}, which stands for no label")
            return columns, tuple(texts), row["label"]
    raise ValueError(f"got {row!r:.100}")


def read_examples(path: str | os.PathLike[str]) -> Dataset:
    """Read JSON lines, plain or compressed: `text` (or GLUE's columns) with `label`, or `tokens` with `ner_tags`."""
    examples = []
    for number, row in json_rows(Path(path)):
        try:
            examples.append(_example(row))
            if examples[-1][0] != examples[0][0]:
                raise ValueError(f"got the columns {examples[-1][0]} after {examples[0][0]}")
        except ValueError as error:
            raise ValueError(
                f'Expected line {number} of {path} to be like {{"text": "A fine film.", "label": 1}} or '
                f'{{"tokens": ["Ada", "left"], "ner_tags": ["B-PER", "O"]}}: {error}.'
            ) from error
    if not examples:
        raise ValueError(f"Expected labelled examples in {path}, but it is empty.")
    return Dataset([(texts, label) for _, texts, label in examples], input_columns=examples[0][0])
