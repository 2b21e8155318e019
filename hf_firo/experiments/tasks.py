"""GLUE and CoNLL-2003, from the Hub or from a folder."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

from hf_firo._extras import import_extra
from hf_firo.data.labelled_files import TAGGED_COLUMNS, Example, LabelledRows, class_columns
from hf_firo.data.rows import json_rows
from hf_firo.experiments.settings import GLUE_TASKS, NER_TASK
from hf_firo.training.recipe import Recipe
from hf_firo.training.sources import read_corpus

Item = TypeVar("Item")


class Task(NamedTuple):
    name: str
    training: list[Example]
    evaluation: list[Example]


def sample(items: Sequence[Item], count: int, seed: int) -> list[Item]:
    """`count` items at random, or all for 0. A smaller sample is the start of a larger one."""
    return Random(seed).sample(items, len(items))[: count or None]


def _hub_rows(name: str, split: str) -> list[dict[str, Any]]:
    datasets = import_extra("datasets", "benchmark")
    if name != NER_TASK:
        split = "validation_matched" if (name, split) == ("mnli", "validation") else split
        return datasets.load_dataset("nyu-mll/glue", name, split=split).to_list()
    # The main branch holds a script, which `datasets` no longer runs.
    rows = datasets.load_dataset("eriktks/conll2003", revision="refs/convert/parquet", split=split)
    names = rows.features["ner_tags"].feature.names
    return [row | {"ner_tags": [names[tag] for tag in row["ner_tags"]]} for row in rows.to_list()]


def split_file(name: str, split: str, data: Path) -> Path:
    folder = data / name if name == NER_TASK else data / "glue" / name
    if not (found := sorted(folder.glob(f"{split}.jsonl*"))):
        raise FileNotFoundError(
            f"Expected {folder / split}.jsonl, plain or compressed, found none. Check --data, or leave it out to "
            "download the data."
        )
    return found[0]


def _split(name: str, split: str, data: Path | None) -> list[Example]:
    choices = [TAGGED_COLUMNS] if name == NER_TASK else class_columns()
    source = split_file(name, split, data) if data else f"{name} on the Hub"
    rows = json_rows(source) if isinstance(source, Path) else list(enumerate(_hub_rows(name, split), 1))
    # A few rows of these sets lack one text, or all.
    found = LabelledRows(rows, source, choices, allow_empty=True).examples()
    examples = [Example(tuple(map(str.strip, texts)), label) for texts, label in found if "".join(texts).strip()]
    if not examples:
        raise ValueError(f"Expected examples in {source}, got none.")
    return examples


def evaluation_set(name: str, data: Path | None) -> list[Example]:
    return _split(name, "test" if name == NER_TASK else "validation", data)


def load_task(name: str, data: Path | None) -> Task:
    return Task(name, _split(name, "train", data), evaluation_set(name, data))


def baseline_corpus(data: Path | None) -> list[list[list[str]]]:
    """GLUE's training texts, as in the paper, and the default model's corpus if the data folder has it."""
    glue = [
        list(dict.fromkeys(" ".join(text.split()) for row in _split(name, "train", data) for text in row.texts if text))
        for name in GLUE_TASKS
    ]
    general = [read_corpus(Recipe(corpus=[str(path)])) for path in sorted(data.glob("corpus/*.txt*"))] if data else []
    return [glue, general] if general else [glue]
