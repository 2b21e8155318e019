"""An attacked model, with its answers cached by what it reads."""

import logging
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from hf_firo.experiments.settings import digest
from hf_firo.guarding.classifiers import Texts, can_batch, token_limit
from hf_firo.guarding.masking import masked_examples
from hf_firo.hardening.hardware import computing_in
from hf_firo.pipeline.denoisers import AnyDenoiser

# Of one answer: how many of its parts are right, how many it has, and how many the truth has.
Counts = tuple[int, int, int]
_CPU_BATCH_CHARACTERS, _GPU_BATCH_CHARACTERS = 4000, 100_000
_logger = logging.getLogger(__name__)


class Backbone(ABC):
    auto_class: ClassVar[Any]

    def __init__(
        self, model: Any, tokenizer: Any, cache: Path | None = None, precision: torch.dtype = torch.float32
    ) -> None:
        """Without a `cache` file, answers are remembered until `forget`."""
        self.model, self.tokenizer, self.precision = model.eval(), tokenizer, precision
        self._limit = token_limit(model, tokenizer)
        self._has_warned = False
        if cache:
            cache.parent.mkdir(parents=True, exist_ok=True)
        self._cache = sqlite3.connect(cache or ":memory:", timeout=600)
        self._cache.execute("CREATE TABLE IF NOT EXISTS logits (input TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID")

    @staticmethod
    @abstractmethod
    def inputs(examples: Sequence[Texts], denoiser: AnyDenoiser | None) -> list[Texts]:
        """What the model reads for each example, behind `denoiser`."""

    @abstractmethod
    def _encode(self, inputs: Sequence[Texts]) -> Any: ...

    @abstractmethod
    def _logits(self, inputs: Sequence[Texts]) -> Sequence[np.ndarray]: ...

    @abstractmethod
    def loss(self, inputs: Sequence[Texts], labels: Sequence[Any]) -> torch.Tensor: ...

    @abstractmethod
    def counts(self, logits: np.ndarray, label: Any) -> Counts: ...

    @abstractmethod
    def harm(self, logits: np.ndarray, label: Any) -> float:
        """What an attacker maximises."""

    def _tokenize(self, *columns: list[Any], **options: Any) -> Any:
        batch = self.tokenizer(
            *columns,
            padding=len(columns[0]) > 1,
            truncation=True,
            max_length=self._limit,
            return_tensors="pt",
            **options,
        )
        if batch["input_ids"].shape[1] == self._limit and not self._has_warned:
            self._has_warned = True
            _logger.warning("Some texts fill the model's %d tokens. It does not see what comes after.", self._limit)
        return batch.to(self.model.device)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def forget(self) -> None:
        with self._cache:
            self._cache.execute("DELETE FROM logits")

    def _stored(self, key: str) -> bytes | None:
        row = self._cache.execute("SELECT value FROM logits WHERE input = ?", [key]).fetchone()
        return row and row[0]

    def logits(self, inputs: Sequence[Texts]) -> list[np.ndarray]:
        """For each input: [answers, classes], where a classifier has one answer and a tagger one for each word."""
        keys = {texts: digest(texts) for texts in dict.fromkeys(inputs)}
        found = {texts: self._stored(key) for texts, key in keys.items()}
        new = sorted((texts for texts, value in found.items() if value is None), key=lambda texts: sum(map(len, texts)))
        room = _CPU_BATCH_CHARACTERS if self.model.device.type == "cpu" else _GPU_BATCH_CHARACTERS
        while new:
            size = room // (sum(map(len, new[-1])) + 10) + 1 if can_batch(self.model, self.tokenizer) else 1
            batch = [new.pop() for _ in range(min(size, len(new)))]
            with torch.inference_mode(), computing_in(self.precision, self.model.device):
                values = [logits.tobytes() for logits in self._logits(batch)]
            found.update(zip(batch, values, strict=True))
            self._cache.executemany(
                "INSERT OR IGNORE INTO logits VALUES (?, ?)", [(keys[one], found[one]) for one in batch]
            )
        self._cache.commit()
        return [
            np.frombuffer(found[texts] or b"", np.float32).reshape(-1, self.model.config.num_labels) for texts in inputs
        ]


class Classifier(Backbone):
    auto_class = AutoModelForSequenceClassification

    @staticmethod
    def inputs(examples: Sequence[Texts], denoiser: AnyDenoiser | None) -> list[Texts]:
        return masked_examples(denoiser, examples, None)

    def _encode(self, inputs: Sequence[Texts]) -> Any:
        return self._tokenize(*map(list, zip(*inputs, strict=True)))

    def _logits(self, inputs: Sequence[Texts]) -> Sequence[np.ndarray]:
        return self.model(**self._encode(inputs)).logits.float().cpu().numpy()

    def loss(self, inputs: Sequence[Texts], labels: Sequence[int]) -> torch.Tensor:
        return self.model(**self._encode(inputs), labels=torch.tensor(labels, device=self.model.device)).loss

    def counts(self, logits: np.ndarray, label: int) -> Counts:
        return int(logits.argmax() == label), 1, 1

    def harm(self, logits: np.ndarray, label: int) -> float:
        scores = logits[0].tolist()
        right = scores.pop(label)
        return max(scores) - right


def mistakes(counts: Counts) -> int:
    right, found, true = counts
    return found + true - 2 * right
