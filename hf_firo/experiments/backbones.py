"""The attacked models: a classifier and a tagger, with their answers cached by what they read."""

import hashlib
import logging
import sqlite3
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from hf_firo.classifiers import can_batch, token_limit
from hf_firo.corrections import Correction
from hf_firo.denoisers import Denoiser, run_denoiser
from hf_firo.evaluation.entities import tagged_entities
from hf_firo.experiments.settings import digest
from hf_firo.modeling_firo import IGNORED

Texts = tuple[str, ...]
# Of one answer: how many of its parts are right, how many it has, and how many the truth has.
Counts = tuple[int, int, int]
_BATCH_CHARACTERS = {"cpu": 4000}
_logger = logging.getLogger(__name__)


def weights_digest(model: torch.nn.Module) -> str:
    total = hashlib.sha256()
    for _, value in sorted(model.state_dict().items()):
        total.update(value.float().cpu().numpy().tobytes())
    return digest(total.hexdigest())


class Backbone(ABC):
    auto_class: ClassVar[Any]

    def __init__(self, model: Any, tokenizer: Any, cache: Path | None = None) -> None:
        """Without a `cache` file, answers are remembered until `forget`."""
        self.model, self.tokenizer = model.eval(), tokenizer
        self._limit = token_limit(model, tokenizer)
        self._has_warned = False
        if cache:
            cache.parent.mkdir(parents=True, exist_ok=True)
        self._cache = sqlite3.connect(cache or ":memory:", timeout=600)
        self._cache.execute("CREATE TABLE IF NOT EXISTS logits (input TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID")

    @staticmethod
    @abstractmethod
    def inputs(examples: Sequence[Texts], denoiser: Denoiser | None) -> list[Texts]:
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
        room = _BATCH_CHARACTERS.get(self.model.device.type, 100_000)
        can_pad = can_batch(self.model, self.tokenizer)
        while new:
            batch = [new.pop() for _ in range(min(can_pad * room // (sum(map(len, new[-1])) + 10) + 1, len(new)))]
            with torch.inference_mode():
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
    def inputs(examples: Sequence[Texts], denoiser: Denoiser | None) -> list[Texts]:
        if denoiser is None:
            return list(examples)
        distinct = list(dict.fromkeys(text for texts in examples for text in texts))
        results = dict(zip(distinct, run_denoiser(denoiser, distinct), strict=True))
        return [tuple(results[text]["denoised_text"] for text in texts) for texts in examples]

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


def _corrected_words(text: str, corrections: Sequence[Correction]) -> Texts:
    """What became of each word between single spaces. One that was joined to the word before is empty."""
    words = text.split(" ")
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    for fix in reversed(corrections):
        first, last = (bisect_right(starts, place) - 1 for place in (fix["start"], fix["end"] - 1))
        whole = (
            words[first][: fix["start"] - starts[first]] + fix["replacement"] + words[last][fix["end"] - starts[last] :]
        )
        words[first : last + 1] = [whole] + [""] * (last - first)
    return tuple(words)


class Tagger(Backbone):
    """Tags each word of the text as written, by the first piece of what the denoiser made of it."""

    auto_class = AutoModelForTokenClassification

    @staticmethod
    def inputs(examples: Sequence[Texts], denoiser: Denoiser | None) -> list[Texts]:
        texts = [text for (text,) in examples]
        fixes = [result["corrections"] for result in run_denoiser(denoiser, texts)] if denoiser else [[]] * len(texts)
        return list(map(_corrected_words, texts, fixes))

    def _encode(self, inputs: Sequence[Texts]) -> Any:
        """The model's inputs, and for each text the first piece of each word that has any."""
        batch = self._tokenize(list(map(list, inputs)), is_split_into_words=True)
        pieces = (reversed(list(enumerate(batch.word_ids(row)))) for row in range(len(inputs)))
        return batch, [{word: piece for piece, word in row if word is not None} for row in pieces]

    def _logits(self, inputs: Sequence[Texts]) -> Sequence[np.ndarray]:
        batch, firsts = self._encode(inputs)
        config, answers = self.model.config, []
        inside = [config.label2id.get(f"I{config.id2label[tag][1:]}", tag) for tag in range(config.num_labels)]
        for words, pieces, logits in zip(inputs, firsts, self.model(**batch).logits.float().cpu().numpy(), strict=True):
            answer = logits[[pieces.get(word, 0) for word in range(len(words))]]
            for word in islice(range(len(words)), 1, None):
                if word not in pieces:
                    # It goes on with the entity of the word that it was joined to.
                    answer[word] = answer[word - 1].max() * (
                        np.arange(len(inside)) == inside[answer[word - 1].argmax()]
                    )
            answers.append(answer)
        return answers

    def loss(self, inputs: Sequence[Texts], labels: Sequence[Texts]) -> torch.Tensor:
        batch, firsts = self._encode(inputs)
        targets = torch.full(batch["input_ids"].shape, IGNORED)
        for row, pieces, tags in zip(targets, firsts, labels, strict=True):
            row[list(pieces.values())] = torch.tensor(
                [self.model.config.label2id[tags[word]] for word in pieces]
            ).long()
        return self.model(**batch, labels=targets.to(self.model.device)).loss

    def counts(self, logits: np.ndarray, label: Texts) -> Counts:
        found = tagged_entities(" ".join(map(self.model.config.id2label.get, logits.argmax(1).tolist())))
        true = tagged_entities(" ".join(label))
        return len(found & true), len(found), len(true)

    def harm(self, logits: np.ndarray, label: Texts) -> float:
        """The entities that are missed or made up. Doubt about the right tags, always under 1, breaks ties."""
        chances = np.exp(logits - logits.max(1, keepdims=True))
        trust = chances[range(len(label)), [self.model.config.label2id[tag] for tag in label]] / chances.sum(1)
        return mistakes(self.counts(logits, label)) + float((1 - trust).sum()) / (len(label) + 1)


def mistakes(counts: Counts) -> int:
    right, found, true = counts
    return found + true - 2 * right
