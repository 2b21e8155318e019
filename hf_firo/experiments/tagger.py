"""The attacked model of CoNLL-2003."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from hf_firo.engine.corrections import Correction
from hf_firo.evaluation.entities import tagged_entities
from hf_firo.experiments.backbones import Backbone, Counts, mistakes
from hf_firo.guarding.classifiers import Texts
from hf_firo.model.network import IGNORED
from hf_firo.pipeline.denoisers import AnyDenoiser, run_denoiser


def _corrected_words(text: str, corrections: Sequence[Correction]) -> Texts:
    """What became of each word between single spaces. One that was joined to the word before is empty."""
    words = text.split(" ")
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    for fix in reversed(corrections):
        first, last = (bisect_right(starts, place) - 1 for place in (fix["start"], fix["end"] - 1))
        before, after = words[first][: fix["start"] - starts[first]], words[last][fix["end"] - starts[last] :]
        words[first : last + 1] = [before + fix["replacement"] + after] + [""] * (last - first)
    return tuple(words)


class Tagger(Backbone):
    """Tags each word of the text as written, by the first piece of what the denoiser made of it."""

    auto_class = AutoModelForTokenClassification

    @staticmethod
    def inputs(examples: Sequence[Texts], denoiser: AnyDenoiser | None) -> list[Texts]:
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
            for word in range(1, len(words)):
                if word not in pieces:
                    # It goes on with the entity of the word that it was joined to.
                    answer[word] = 0
                    answer[word, inside[answer[word - 1].argmax()]] = np.abs(answer[word - 1].max())
            answers.append(answer)
        return answers

    def loss(self, inputs: Sequence[Texts], labels: Sequence[Texts]) -> torch.Tensor:
        batch, firsts = self._encode(inputs)
        targets = torch.full(batch["input_ids"].shape, IGNORED)
        for row, pieces, tags in zip(targets, firsts, labels, strict=True):
            numbers = [self.model.config.label2id[tags[word]] for word in pieces]
            row[list(pieces.values())] = torch.tensor(numbers, dtype=torch.long)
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
