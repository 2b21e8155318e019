"""The optimisation loop, on accelerate."""

import math
from contextlib import nullcontext
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from tqdm.auto import tqdm

from hf_firo.model.network import IGNORED, FiroForTextDenoising
from hf_firo.training.batches import GROUP, Batches
from hf_firo.training.checkpoints import load_checkpoint, save_checkpoint
from hf_firo.training.recipe import Recipe

_WARM_UP_STEPS = 50
_WEIGHT_DECAY = 0.01
# Of the typos in a lesson: those that were in the corpus already.
_UNLABELLED_TYPOS = 0.02
# Twice the loss of a blind guess in the widest choice that a batch offers.
_DIVERGED_LOSS = 2 * math.log(GROUP)


class DivergedError(ValueError):
    def __init__(self, symptom: str, recipe: Recipe) -> None:
        super().__init__(
            f"The run diverged: {symptom}. No model was saved. Try a learning_rate below {recipe.learning_rate:g}."
        )


def _forgiving_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """A corpus has typos of its own, which are labelled "keep". Plain cross-entropy would cap the confidence."""
    log_chances = logits.float().log_softmax(1)
    log_keep = (log_chances[:, :1].exp() * (1 - _UNLABELLED_TYPOS) + _UNLABELLED_TYPOS).log()
    losses = functional.nll_loss(torch.cat([log_keep, log_chances[:, 1:]], 1), labels, reduction="sum")
    return losses / (labels != IGNORED).sum().clamp(min=1)


class _Objective(nn.Module):
    """The loss of either kind of batch, in one module so that accelerate can wrap it."""

    def __init__(self, model: FiroForTextDenoising) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        if "labels" in batch:
            if self.model.scorer is None:
                return self.model(**batch).loss
            return _forgiving_loss(self.model(**batch | {"labels": None}).logits, batch["labels"])
        # Telling a word from random others teaches its mutual information with the context, free of its frequency.
        contexts, targets = (vectors.unflatten(0, (-1, GROUP)) for vectors in self.model.aggregate(**batch))
        logits = (contexts @ targets.mT).flatten(0, 1)
        return functional.cross_entropy(logits, torch.arange(len(logits), device=logits.device) % GROUP)


def _learning_rate_factor(step: int, context_steps: int, steps: int) -> float:
    """Each phase warms up and then decays."""
    done, length = (step, context_steps) if step < context_steps else (step - context_steps, steps - context_steps)
    return min((done + 1) / _WARM_UP_STEPS, 1.0, 1.5 * (1 - done / length))


def fit(
    model: FiroForTextDenoising, batches: Batches, recipe: Recipe, accelerator: Accelerator, checkpoint: Path
) -> None:
    """Train `model`, going on from `checkpoint` if it exists."""
    processes = accelerator.num_processes
    own_batches = math.ceil(recipe.batches_per_step / processes)
    per_step = own_batches * processes
    context_steps = batches.context_batches // per_step
    steps = math.ceil((batches.context_batches + batches.noisy_batches) / per_step)

    model.to(accelerator.device).train()
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)
    start = load_checkpoint(checkpoint, model, optimizer)
    objective, optimizer = accelerator.prepare(_Objective(model), optimizer)
    numbers = range(start * per_step + accelerator.process_index, steps * per_step, processes)
    on_gpu = accelerator.device.type == "cuda"
    loader = iter(DataLoader(batches, None, sampler=numbers, num_workers=recipe.loader_workers, pin_memory=on_gpu))

    running_loss = 0.0
    quiet = not accelerator.is_main_process
    with tqdm(desc="training", initial=start, total=steps, disable=quiet, mininterval=1, smoothing=0.05) as progress:
        for step in range(start, steps):
            for group in optimizer.param_groups:
                group["lr"] = recipe.learning_rate * _learning_rate_factor(step, context_steps, steps)
            for remaining in reversed(range(own_batches)):
                with accelerator.no_sync(objective) if remaining else nullcontext():
                    loss = objective(send_to_device(next(loader), accelerator.device, non_blocking=on_gpu))
                    accelerator.backward(loss / own_batches)
            optimizer.step()
            optimizer.zero_grad()
            # All processes see one loss, so that they stop together.
            mean_loss = accelerator.reduce(loss.detach(), "mean").item()
            running_loss += (mean_loss - running_loss) / min(step - start + 1, 50)
            if not math.isfinite(running_loss) or (step + 1 == steps and running_loss > _DIVERGED_LOSS):
                raise DivergedError(f"its loss is {running_loss:.3g} at step {step + 1}", recipe)
            progress.set_postfix(loss=f"{running_loss:.4f}", refresh=False)
            progress.update()
            if accelerator.is_main_process and ((step + 1) % recipe.checkpoint_steps == 0 or step + 1 == steps):
                save_checkpoint(checkpoint, step + 1, model, optimizer)
    model.eval()
    saved_type = torch.float16 if recipe.half_precision_weights else torch.float32
    if not all(weight.to(saved_type).isfinite().all() for weight in model.parameters()):
        raise DivergedError(f"some weights are not finite as {saved_type}", recipe)
