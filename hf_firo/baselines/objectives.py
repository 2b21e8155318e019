"""The losses of scRNN and of the paper's FiRo on the same noisy lines.

Frequent words are soon learnt but would take most of the time. So a training batch scores only some of their uses, and
weighs those up, which leaves the expected loss as it was.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor
from torch.nn import functional

from hf_firo.baselines.base import TOKEN
from hf_firo.baselines.noisy_text import NoisyLines
from hf_firo.baselines.scrnn import ScRNN
from hf_firo.engine.features.analysis import analyse
from hf_firo.engine.features.counts import LOG_PRIOR
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.noises import noise_for
from hf_firo.engine.text.words import UNKNOWN
from hf_firo.model.network import IGNORED, FiroForTextDenoising
from hf_firo.noise.corruption import Slip
from hf_firo.noise.edits import LETTER_RUN
from hf_firo.training.labels import labels_of

_FREQUENT, _LEAST_CHANCE, _CLASS_CHANCE = 5e-5, 0.12, 0.15


class FiroBatch(NamedTuple):
    inputs: dict[str, Tensor]
    labels: Tensor
    weights: Tensor


class Batch:
    """Noisy lines in the form that each kind of network reads. Without a `seed`, every word and class is scored."""

    def __init__(self, lines: NoisyLines, lexicon: Lexicon, seed: int | None) -> None:
        self.lines, self.lexicon, self._seed = lines, lexicon, seed

    def weights(self, right_ids: np.ndarray) -> np.ndarray:
        """Of each use of a word in the mean loss; 0 where it is not scored."""
        weights = np.ones(len(right_ids))
        if self._seed is not None:
            frequencies = np.exp(self.lexicon.counts.words[right_ids, LOG_PRIOR])
            chances = np.clip(np.sqrt(_FREQUENT / frequencies), _LEAST_CHANCE, 1)
            weights = (np.random.default_rng(self._seed).random(len(chances)) < chances) / chances
        return (weights / max(len(weights), 1)).astype(np.float32)

    def class_shares(self, labels: np.ndarray, classes: int) -> np.ndarray:
        """For a sampled softmax: how many classes each stands for. Those of `labels` stand for themselves."""
        shares = np.ones(classes, dtype=np.float32)
        if self._seed is not None:
            shares[:] = (np.random.default_rng([self._seed, 1]).random(classes) < _CLASS_CHANCE) / _CLASS_CHANCE
            shares[labels] = 1
        return shares

    @cached_property
    def for_firo(self) -> FiroBatch:
        noise = noise_for("attack", None, self.lexicon.without_readers)
        analysis = analyse(self.lexicon, self.lines.written, noise, protect=False, letters=True)
        pairs = zip(LETTER_RUN.finditer(analysis.text), LETTER_RUN.findall("\n".join(self.lines.meant)), strict=True)
        labels = labels_of(analysis, [Slip(*run.span(), right) for run, right in pairs if run[0] != right])
        right_ids = analysis.candidates.words[analysis.candidates.starts[:-1] + np.maximum(labels, 0), 0]
        # The paper's model cannot keep an unknown word, so there is nothing to learn where it should.
        weights = self.weights(right_ids) * (labels != IGNORED) * (right_ids != UNKNOWN)
        scored = weights > 0
        inputs = analysis.only(scored).inputs
        inputs["letter_ids"] = inputs["letter_ids"][:, : max(inputs["letter_ids"].any(0).sum(), 2)]
        tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
        return FiroBatch(tensors, torch.from_numpy(labels[scored]), torch.from_numpy(weights[scored]))


def firo_loss(model: FiroForTextDenoising, batch: Batch) -> Tensor:
    inputs, labels, weights = send_to_device(batch.for_firo, model.device)
    return functional.cross_entropy(model(**inputs).logits, labels, reduction="none") @ weights


def scrnn_loss(model: ScRNN, classes: Mapping[str, int], batch: Batch) -> Tensor:
    states = model.read([TOKEN.findall(line) for line in batch.lines.written])
    meant, ids = TOKEN.findall("\n".join(batch.lines.meant)), batch.lexicon.vocabulary.ids
    weights = batch.weights(np.array([ids.get(token, UNKNOWN) for token in meant]))
    scored = np.flatnonzero(weights * [token.isalpha() for token in meant])
    labels = np.array([classes.get(meant[place], len(classes)) for place in scored], dtype=np.int64)
    shares = batch.class_shares(labels, len(classes) + 1)
    output: Any = model.network["output"]
    taken = np.flatnonzero(shares)
    arrays = (taken.searchsorted(labels), np.log(shares[taken]), weights[scored])
    targets, log_shares, weighing = (torch.from_numpy(array).to(states.device) for array in arrays)
    logits = functional.linear(states[scored], output.weight[taken], output.bias[taken] + log_shares)
    return functional.cross_entropy(logits, targets, reduction="none") @ weighing
