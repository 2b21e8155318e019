"""Fine-tune a backbone on labelled rows."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from transformers.trainer_pt_utils import get_length_grouped_indices

from hf_firo.experiments.backbones import Backbone
from hf_firo.experiments.settings import Settings
from hf_firo.guarding.classifiers import Texts
from hf_firo.hardening import loop


def fine_tune(
    backbone: Backbone, inputs: Sequence[Texts], labels: Sequence[Any], settings: Settings, checkpoint: Path
) -> None:
    lengths, size = [sum(map(len, texts)) for texts in inputs], settings.batch_size
    generator, random, batches = torch.Generator().manual_seed(settings.seed), Random(settings.seed), []
    for _ in range(settings.epochs):
        order = get_length_grouped_indices(lengths, size, generator=generator)
        epoch = [order[start : start + size] for start in range(0, len(order), size)]
        batches += random.sample(epoch, len(epoch))

    def loss(rows: list[int]) -> torch.Tensor:
        return backbone.loss([inputs[row] for row in rows], [labels[row] for row in rows])

    plan = loop.Plan(
        settings.learning_rate, len(batches), seed=settings.seed, dropout=settings.dropout, precision=backbone.precision
    )
    loop.fine_tune(backbone.model, loss, lambda step: batches[step:], plan, checkpoint)
    backbone.forget()
