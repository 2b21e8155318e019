"""All that determines a benchmark's figures. docs/benchmark.md explains each setting."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from typing import Any

from hf_firo.baselines.budget import Budget
from hf_firo.training.validation import Count, PositiveAmount, PositiveCount, check_fields, reject_unknown

GLUE_TASKS = ("sst2", "mrpc", "rte", "qnli", "qqp", "mnli")
NER_TASK, OWN = "conll2003", "own"
EXPERIMENTS = ("baselines", "typos", "stability", *GLUE_TASKS, NER_TASK)


@dataclass(frozen=True)
class Settings(Budget):
    backbone: str = "google-bert/bert-base-uncased"
    epochs: PositiveCount = 3
    learning_rate: PositiveAmount = 2e-5
    batch_size: PositiveCount = 8
    dropout: bool = True
    mixed_precision: bool = False
    # For a number of rows, 0 stands for all of them.
    training_rows: Count = 0

    examples: Count = 0
    tagged_examples: Count = 0
    clean_examples: Count = 0
    stability_texts: Count = 0
    max_words: PositiveCount = 7
    beam_width: PositiveCount = 5
    noise: str = "attack"
    noise_rate: float | None = None
    seed: Count = 0

    adversarial_rows: PositiveCount = 10_000
    adversarial_held_out: PositiveCount = 500
    adversarial_beam_width: PositiveCount = 5

    certified_tasks: tuple[str, ...] = GLUE_TASKS
    certified_words: Count = 1
    certified_budget: PositiveCount = 20_000

    def __post_init__(self) -> None:
        check_fields(self)

    def changed(self, **given: Any) -> "Settings":
        reject_unknown(given, {setting.name for setting in fields(self)})
        return replace(self, **given)


PRESETS = {
    "paper": Settings(),
    "small": Settings(
        backbone="sentence-transformers/all-MiniLM-L6-v2",
        epochs=2,
        learning_rate=1e-4,
        batch_size=16,
        dropout=False,
        mixed_precision=True,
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
