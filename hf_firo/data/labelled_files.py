"""A user's labelled texts, from CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hf_firo._files import open_text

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
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 10
Rows = list[tuple[int, dict[str, Any]]]


class Example(NamedTuple):
    texts: tuple[str, ...]
    label: Any  # a class's number, or a tag for each word between white space


def _key(name: str) -> str:
    return name.strip().casefold()


def json_rows(path: Path, encoding: str = "utf-8-sig") -> Rows:
    """Each object with its line number, and its keys in lower case."""
    rows = []
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    rows.append((number, {_key(name): value for name, value in json.loads(line).items()}))
            except (ValueError, AttributeError) as error:
                raise ValueError(
                    f"Expected a JSON object on line {number} of {path}, got {line!r:.60}. Put one on each line."
                ) from error
    return rows


def _records(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as error:
        raise ValueError(
            f"Expected CSV on line {reader.line_num} of {path}, got: {error}. "
            'Put a field that holds " between two ", and write each " inside it twice.'
        ) from error


def _csv_rows(path: Path, encoding: str, choices: Sequence[Sequence[str]]) -> Rows:
    """The header is the first row that, with one of the separators, has all the columns of one of `choices`."""
    with open_text(path, encoding, newline="") as file:
        lines = file.readlines()
    filled = [number for number, line in enumerate(lines) if line.strip(_SEPARATORS + " \r\n")]
    for start in filled[:_HEADER_WITHIN_ROWS]:
        for separator in _SEPARATORS:
            header = list(
                map(_key, next(csv.reader([lines[start][:10_000]], delimiter=separator, skipinitialspace=True)))
            )
            if not (columns := next((choice for choice in choices if set(choice) <= set(header)), None)):
                continue
            if twice := [name for name in columns if header.count(name) > 1]:
                raise ValueError(f"Expected one column {twice[0]!r} in {path}, got several. Rename the others.")
            records = list(_records("\n" * (start + 1) + "".join(lines[start + 1 :]), separator, path))
            for number, cells in records:
                if "".join(cells[len(header) :]).strip():
                    raise ValueError(
                        f"Expected {len(header)} fields on line {number} of {path}, got {len(cells)}. "
                        f'Put a text that holds {separator!r} between two ".'
                    )
            return [(number, dict(zip(header, cells, strict=False))) for number, cells in records]
    raise _no_columns(path, choices, f"{lines[filled[0]].strip()!r:.100}" if filled else "an empty file")


def _no_columns(path: Path, choices: Sequence[Sequence[str]], got: str) -> ValueError:
    return ValueError(
        f"Expected the columns {list(choices[-1])} in {path}, got {got}. "
        "Name them with --text-column and --label-column."
    )


def _class_numbers(labels: Sequence[tuple[int, Any]], classes: Mapping[int, str], path: Path) -> list[int]:
    """Names come first, because a class may be named by a number that is not its own."""
    by_name = {_key(name): number for number, name in classes.items()}
    by_number = {form: number for number in classes for form in (str(number), f"{number}.0")}
    keys = [_key(str(label)) for _, label in labels]
    known = by_name if by_name.keys() & by_number.keys() else by_name | by_number
    for (line, label), key in zip(labels, keys, strict=True):
        if key not in known:
            raise ValueError(
                f"Expected a label of the classifier, {dict(classes)}, on line {line} of {path}, got {label!r}. "
                "Write the labels as the classifier names them."
            )
    return [known[key] for key in keys]


def read_labelled(
    path: Path,
    classes: Mapping[int, str],
    text_columns: Sequence[str] | None = None,
    label_column: str = "label",
    encoding: str = "utf-8-sig",
) -> list[Example]:
    """`classes` is the classifier's `id2label`. A label may be a name or a number."""
    if text_columns and len(text_columns) > 2:
        raise ValueError(f"Expected one text column, or two for a pair, got {list(text_columns)}.")
    choices = [[*map(_key, names), _key(label_column)] for names in ([text_columns] if text_columns else TEXT_COLUMNS)]
    is_json = bool({".jsonl", ".json", ".ndjson"} & set(map(str.lower, path.suffixes)))
    rows = json_rows(path, encoding) if is_json else _csv_rows(path, encoding, choices)
    if not rows:
        raise ValueError(f"Expected labelled texts in {path}, got none. Add some rows.")
    present = {name for _, row in rows for name in row}
    if not (columns := next((choice for choice in choices if present.issuperset(choice)), None)):
        raise _no_columns(path, choices, str(sorted(present)))
    *names, label = columns
    for number, row in rows:
        for name in names:
            if not isinstance(row.get(name), str) or not row[name].strip():
                raise ValueError(
                    f"Expected a text for {name!r} on line {number} of {path}, got {row.get(name)!r}. "
                    "Fill it in, or remove the row."
                )
    numbers = _class_numbers([(number, row.get(label)) for number, row in rows], classes, path)
    return [Example(tuple(row[name] for name in names), number) for (_, row), number in zip(rows, numbers, strict=True)]
