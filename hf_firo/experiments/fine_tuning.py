"""Fine-tune a backbone. transformers' `Trainer` would pickle its checkpoints."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from time import monotonic
from typing import Any

import torch
from tqdm.auto import tqdm

from hf_firo.experiments.backbones import Backbone
from hf_firo.experiments.settings import Settings
from hf_firo.guarding.classifiers import Texts
from hf_firo.training.checkpoints import load_checkpoint, save_checkpoint

_WARM_UP_SHARE = 0.1
_BATCHES_SORTED_TOGETHER = 30
_CHECKPOINT_SECONDS = 120


def _batches(inputs: Sequence[Texts], size: int, random: Random) -> list[list[int]]:
    """One epoch, with texts of like length together so that little is padding."""
    order, pool = random.sample(range(len(inputs)), len(inputs)), size * _BATCHES_SORTED_TOGETHER
    for start in range(0, len(order), pool):
        order[start : start + pool] = sorted(order[start : start + pool], key=lambda row: sum(map(len, inputs[row])))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return random.sample(batches, len(batches))


def fine_tune(
    backbone: Backbone, inputs: Sequence[Texts], labels: Sequence[Any], settings: Settings, checkpoint: Path
) -> None:
    """AdamW, with a rate that warms up and then falls to 0. It goes on from `checkpoint` if that exists."""
    model, random = backbone.model, Random(settings.seed)
    batches = [batch for _ in range(settings.epochs) for batch in _batches(inputs, settings.batch_size, random)]
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    start, saved_at = load_checkpoint(checkpoint, model, optimizer), monotonic()
    model.train(settings.dropout)
    for step in tqdm(range(start, len(batches)), "fine-tuning", leave=False, disable=None):
        share = (step + 0.5) / len(batches)
        factor = min(share / _WARM_UP_SHARE, (1 - share) / (1 - _WARM_UP_SHARE))
        optimizer.param_groups[0]["lr"] = settings.learning_rate * factor
        # Dropout then depends on the step alone, so a resumed run equals an unbroken one.
        torch.manual_seed(settings.seed + step)
        backbone.loss([inputs[row] for row in batches[step]], [labels[row] for row in batches[step]]).backward()
        if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise ValueError(
                f"Fine-tuning diverged at step {step + 1}. Try a learning_rate below {settings.learning_rate:g}."
            )
        optimizer.step()
        optimizer.zero_grad()
        if monotonic() - saved_at > _CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, step + 1, model, optimizer)
            saved_at = monotonic()
    model.eval()
    backbone.forget()
