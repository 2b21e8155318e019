"""Texts and their optional labels, from Python or from a file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_firo._files import open_text
from hf_firo.certification.targets import Answer, Target
from hf_firo.data.labelled_files import LabelledRows, class_columns, classes_by_label
from hf_firo.data.rows import key, no_columns, read_rows
from hf_firo.guarding.classifiers import Texts

_FLAGS = {"0": False, "1": True, "false": False, "true": True}


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or hasattr(values, "columns") or not isinstance(values, Iterable):
        raise TypeError(f"Expected {name} to be a list or one column, got {values!r:.60}.")
    return list(values.tolist() if hasattr(values, "tolist") else values)


def checked_examples(texts: Any) -> list[Texts]:
    examples = []
    for position, given in enumerate(_listed("texts", texts)):
        if isinstance(given, Mapping):
            given = [given.get("text"), *([] if given.get("text_pair") is None else [given["text_pair"]])]
        parts = tuple(given) if isinstance(given, list | tuple) else (given,)
        if len(parts) not in (1, 2) or not all(isinstance(part, str) for part in parts):
            raise TypeError(
                f"Expected a text or a pair of texts at position {position}, got {given!r:.60}. Drop missing values."
            )
        examples.append(parts)
    if not examples:
        raise ValueError("Expected one or more texts, got none.")
    return examples


def _key(label: Any) -> str:
    """The same for 1, "1" and 1.0, and for a name in any letter case."""
    return key(str(label)).removesuffix(".0")


def checked_answers(labels: Any, count: int, target: Target) -> list[Answer]:
    """A label is a class's name or number. With several labels, it is a collection of those, or a 0 or 1 for each."""
    labels, names = _listed("labels", labels), target.names
    if len(labels) != count:
        raise ValueError(f"Expected a label for each of {count} texts, got {len(labels)}.")
    known = classes_by_label(dict(enumerate(map(_key, names))))
    exact = {name: number for number, name in enumerate(names)}
    rows = [
        label if target.multi_label and isinstance(label, Collection) and not isinstance(label, str) else [label]
        for label in labels
    ]
    if target.multi_label and all(
        not isinstance(row, set | frozenset) and len(row) == len(names) and set(map(_key, row)) <= _FLAGS.keys()
        for row in rows
    ):
        return [frozenset(number for number, flag in enumerate(row) if _FLAGS[_key(flag)]) for row in rows]
    for position, row in enumerate(rows):
        if any(label is None or _key(label) not in known for label in row):
            raise ValueError(
                f"Expected a label of the classifier, {dict(enumerate(names))}, at position {position}, got "
                f"{labels[position]!r:.60}. Write the labels as the classifier names them."
            )
    return [frozenset(exact.get(str(label), known[_key(label)]) for label in row) for row in rows]


def read_examples(
    path: Path, target: Target, text_columns: Sequence[str] | None, label_column: str | None, encoding: str
) -> tuple[list[Texts], list[Any] | None]:
    """A table's texts and labels, or the lines of a `.txt` file. Unless `label_column` is given, labels may be missing.

    Several labels are a list in JSON, names between commas, or a column of 0 and 1 for each class.
    """
    if ".txt" in map(str.lower, path.suffixes[-2:]) and not (text_columns or label_column):
        with open_text(path, encoding) as file:
            return checked_examples([line.rstrip("\n") for line in file if line.strip()]), None
    labelled = class_columns(text_columns, label_column or "label")
    choices = labelled if label_column else [choice[:-1] for choice in labelled]
    rows, column = read_rows(path, choices, encoding), labelled[0][-1]
    present, flags = {name for _, row in rows for name in row}, list(map(key, target.names))
    if rows and not any(map(present.issuperset, choices)):
        raise no_columns(path, choices, str(sorted(present)))
    if column in present and not target.multi_label:
        examples = LabelledRows(rows, path, labelled).examples(dict(enumerate(target.names)))
        return [texts for texts, _ in examples], [target.names[number] for _, number in examples]
    # The first text stands in for the label, which is not read.
    texts = LabelledRows(rows, path, [[*choice[:-1], choice[0]] for choice in labelled], allow_empty=True).texts
    if column in present:
        cells = [row.get(column) for _, row in rows]
        return texts, [[*filter(str.strip, cell.split(","))] if isinstance(cell, str) else cell for cell in cells]
    has_flags = target.multi_label and present.issuperset(flags)
    return texts, [[row.get(name) for name in flags] for _, row in rows] if has_flags else None
