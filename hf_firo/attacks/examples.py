"""Labelled examples from a file, as a TextAttack data set."""

import os
from collections.abc import Mapping
from pathlib import Path

from textattack.datasets import Dataset

from hf_firo.data.labelled_files import TAGGED_COLUMNS, LabelledRows, class_columns


def as_dataset(rows: LabelledRows, classes: Mapping[int, str] | None) -> Dataset:
    examples = rows.examples(classes)
    if rows.is_tagged:
        return Dataset([(text, " ".join(tags)) for (text,), tags in examples])
    return Dataset(examples, input_columns=tuple(rows.text_columns))


def read_examples(path: str | os.PathLike[str], classes: Mapping[int, str] | None = None) -> Dataset:
    """Read CSV, TSV or JSON Lines: `text` (or GLUE's columns) with `label`, or `tokens` with `ner_tags`.

    With `classes`, a classifier's `id2label`, labels may be names, and are checked against it.
    """
    return as_dataset(LabelledRows.read(Path(path), [TAGGED_COLUMNS, *class_columns()], allow_empty=True), classes)
