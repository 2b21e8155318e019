"""Labelled texts, as every command reads them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from hf_firo.data.rows import Rows, key, no_columns, read_rows

# The names that GLUE and most other data sets give their text columns.
TEXT_COLUMNS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("text", "text_pair"),
    ("sentence",),
    ("text",),
)
TAGGED_COLUMNS = ("tokens", "ner_tags")
# Sets of columns to look for, best first: one or two of text, and then the labels'.
Choices = Sequence[Sequence[str]]


class Example(NamedTuple):
    texts: tuple[str, ...]
    label: Any  # a class's number, or a tag for each word between white space


def class_columns(text_columns: Sequence[str] | None = None, label_column: str = "label") -> Choices:
    if text_columns and len(text_columns) > 2:
        raise ValueError(f"Expected one text column, or two for a pair, got {list(text_columns)}.")
    return [[*map(key, names), key(label_column)] for names in ([text_columns] if text_columns else TEXT_COLUMNS)]


def _label_key(label: Any) -> str:
    """The same for 1, "1" and 1.0, which is how pandas saves a column that has a gap."""
    return re.sub(r"^([0-9]+)\.0+$", r"\1", key(str(label)))


def classes_by_label(names: Mapping[int, str]) -> dict[str, int]:
    """A label is a class's name or its number. Where a class is named by another's number, only names count."""
    by_name = {name: number for number, name in names.items()}
    by_number = {str(number): number for number in names}
    is_renumbered = any(by_number.get(name, number) != number for name, number in by_name.items())
    return by_name if is_renumbered else by_number | by_name


def _words(value: Any) -> list[str] | None:
    """A list of strings, or in a table one string with spaces."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = " ".join(value)
    return value.split() if isinstance(value, str) else None


class LabelledRows:
    """Rows whose texts have been checked. Their labels wait for `examples`, since the model may not be loaded yet."""

    def __init__(self, rows: Rows, source: object, choices: Choices, allow_empty: bool = False) -> None:
        if not rows:
            raise ValueError(f"Expected labelled texts in {source}, got none. Add some rows.")
        present = {name for _, row in rows for name in row}
        if not (columns := next((choice for choice in choices if present.issuperset(choice)), None)):
            raise no_columns(source, choices, str(sorted(present)))
        self._rows, self._source, self._allow_empty = rows, source, allow_empty
        self.is_tagged = tuple(columns) == TAGGED_COLUMNS
        *self.text_columns, self._label_column = columns
        self.texts = [tuple(self._text(line, name, row.get(name)) for name in self.text_columns) for line, row in rows]

    @classmethod
    def read(cls, path: Path, choices: Choices, encoding: str = "utf-8", allow_empty: bool = False) -> Self:
        return cls(read_rows(path, choices, encoding), path, choices, allow_empty)

    def _refusal(self, expected: str, line: int, got: Any, advice: str) -> ValueError:
        return ValueError(f"Expected {expected} on line {line} of {self._source}, got {got!r:.100}. {advice}")

    def _text(self, line: int, column: str, value: Any) -> str:
        if self.is_tagged and (words := _words(value)) is not None:
            value = " ".join(words)
        if not isinstance(value, str) or not (value.strip() or self._allow_empty):
            raise self._refusal(f"a text for {column!r}", line, value, "Fill it in, or remove the row.")
        return value

    def _tags(self, line: int, value: Any, text: str) -> tuple[str, ...]:
        tags, count = _words(value), len(text.split())
        if tags is None or len(tags) != count or any(map(str.isdigit, tags)):
            raise self._refusal(f"{count} tags", line, value, 'Give each word a tag by name, such as "B-PER" or "O".')
        return tuple(tags)

    def _class_numbers(self, labels: Sequence[tuple[int, Any]], classes: Mapping[int, str] | None) -> list[int]:
        keys = [_label_key(label) for _, label in labels]
        if classes is None:
            known = {name: int(name) for name in keys if name.isdecimal()}
            expected, advice = "a class's number, from 0,", "Number the classes as the model does."
        else:
            known = classes_by_label({number: _label_key(name) for number, name in classes.items()})
            expected = f"a label of the classifier, {dict(classes)},"
            advice = "Write the labels as the classifier names them."
        for (line, label), name in zip(labels, keys, strict=True):
            if name not in known or label is None:
                raise self._refusal(expected, line, label, advice)
        return [known[name] for name in keys]

    def examples(self, classes: Mapping[int, str] | None = None) -> list[Example]:
        """`classes` is the classifier's `id2label`. With it a label may be a name, and must be one of its classes."""
        labels = [(line, row.get(self._label_column)) for line, row in self._rows]
        if self.is_tagged:
            return [Example(text, self._tags(*label, *text)) for text, label in zip(self.texts, labels, strict=True)]
        return list(map(Example, self.texts, self._class_numbers(labels, classes)))
