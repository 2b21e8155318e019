"""All that determines a benchmark's figures. docs/benchmark.md explains each setting."""

import hashlib
import json
import math
from dataclasses import dataclass, fields, replace
from typing import Any

from hf_firo.baselines.budget import Budget

GLUE_TASKS = ("sst2", "mrpc", "rte", "qnli", "qqp", "mnli")
NER_TASK, OWN = "conll2003", "own"
EXPERIMENTS = ("baselines", "typos", "stability", *GLUE_TASKS, NER_TASK)
# For a number of rows, 0 stands for all of them.
_MAY_BE_ZERO = (
    "seed",
    "training_rows",
    "examples",
    "tagged_examples",
    "clean_examples",
    "stability_texts",
    "certified_words",
)


@dataclass(frozen=True)
class Settings(Budget):
    backbone: str = "google-bert/bert-base-uncased"
    epochs: int = 3
    learning_rate: float = 2e-5
    batch_size: int = 8
    dropout: bool = True
    training_rows: int = 0

    examples: int = 0
    tagged_examples: int = 0
    clean_examples: int = 0
    stability_texts: int = 0
    max_words: int = 7
    beam_width: int = 5
    noise: str = "human"
    noise_rate: float = 0.3
    seed: int = 0

    adversarial_rows: int = 10_000
    adversarial_held_out: int = 500
    adversarial_beam_width: int = 5

    certified_tasks: tuple[str, ...] = GLUE_TASKS
    certified_words: int = 1
    certified_budget: int = 20_000

    def changed(self, **given: Any) -> "Settings":
        kinds = {setting.name: type(getattr(self, setting.name)) for setting in fields(self)}
        for name, value in given.items():
            if name not in kinds:
                raise ValueError(f"Expected a setting out of {sorted(kinds)}, got {name!r}.")
            fitting = {float: (int, float), tuple: (list, tuple)}.get(kinds[name], (kinds[name],))
            if type(value) not in fitting or (kinds[name] is tuple and set(map(type, value)) - {str}):
                raise ValueError(
                    f"Expected the setting {name} to be like {json.dumps(getattr(self, name))}, got {value!r}."
                )
            if kinds[name] in (int, float) and not (0 < value < math.inf or (value == 0 and name in _MAY_BE_ZERO)):
                raise ValueError(f"Expected the setting {name} to be positive and finite, got {value!r}.")
        return replace(self, **{name: kinds[name](value) for name, value in given.items()})


PRESETS = {
    "paper": Settings(),
    "small": Settings(
        backbone="sentence-transformers/all-MiniLM-L6-v2",
        epochs=2,
        learning_rate=1e-4,
        batch_size=16,
        dropout=False,
        training_rows=5000,
        examples=200,
        tagged_examples=600,
        clean_examples=3500,
        stability_texts=500,
        adversarial_rows=500,
        adversarial_held_out=200,
        adversarial_beam_width=1,
        certified_tasks=("sst2",),
        firo_width=96,
        firo_learning_rate=0.005,
    ),
}


def digest(*parts: Any) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
