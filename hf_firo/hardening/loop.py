"""The loop that fine-tunes other people's models, for `harden` and the benchmark.

transformers' `Trainer` would pickle its checkpoints, and cannot fit its schedule to a time limit.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import torch
from accelerate.utils import reduce
from torch import Tensor, nn
from tqdm.auto import tqdm
from transformers import get_linear_schedule_with_warmup

from hf_firo._files import read_json, write_json
from hf_firo.hardening.hardware import computing_in
from hf_firo.training.checkpoints import load_checkpoint, save_checkpoint

_WARM_UP_SHARE = 0.1
_CHECKPOINT_SECONDS = 120
# The schedule runs over this many ticks, whether steps or seconds end the run.
_TICKS = 1_000_000


class DivergedError(ValueError):
    pass


@dataclass(frozen=True)
class Plan:
    """A run ends after `steps` or `seconds`, whichever comes first. If `shared`, all processes take part."""

    learning_rate: float
    steps: int
    seconds: float = math.inf
    seed: int = 0
    dropout: bool = True
    precision: torch.dtype = torch.float32
    shared: bool = False


class Spent(NamedTuple):
    steps: int
    seconds: float


class _Objective(nn.Module):
    """One forward pass for each step, as DistributedDataParallel expects, however often `loss` calls the model."""

    def __init__(self, model: nn.Module, loss: Callable[[Any], Tensor]) -> None:
        super().__init__()
        self.model, self.forward = model, loss


@contextmanager
def _sparse_lookups(model: nn.Module, is_wanted: bool) -> Iterator[None]:
    """Each call of the model would fill a gradient of a whole vocabulary, which is a sixth of a step on a CPU."""
    tables = [part for part in model.modules() if is_wanted and type(part) is nn.Embedding and not part.sparse]
    for table in tables:
        table.sparse = True
    try:
        yield
    finally:
        for table in tables:
            table.sparse = False
            if table.weight.grad is not None:
                table.weight.grad = table.weight.grad.to_dense()


def fine_tune(
    model: nn.Module,
    loss: Callable[[Any], Tensor],
    batches_from: Callable[[int], Iterable[Any]],
    plan: Plan,
    checkpoint: Path,
    progress: bool | None = None,
) -> Spent:
    """AdamW, at a rate that warms up and then falls to 0. It goes on from `checkpoint` if that exists.

    `batches_from(step)` gives this process's batches from that step on. By default, `progress` shows on a terminal.
    """
    began, device, clock = monotonic(), next(model.parameters()).device, checkpoint.with_suffix(".json")
    optimizer = torch.optim.AdamW(model.parameters(), plan.learning_rate, fused=True)
    [factor] = get_linear_schedule_with_warmup(optimizer, int(_WARM_UP_SHARE * _TICKS), _TICKS).lr_lambdas
    step = load_checkpoint(checkpoint, model, optimizer)
    seconds = saved_at = read_json(clock) if step and clock.exists() else 0.0
    began -= seconds
    objective: nn.Module = _Objective(model.train(plan.dropout), loss)
    if plan.shared:
        objective = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
    is_first = not plan.shared or torch.distributed.get_rank() == 0
    scaler = torch.amp.GradScaler(device.type, enabled=plan.precision == torch.float16)
    batches, step_seconds = iter(batches_from(step)), 0.0
    form, quiet = (
        "{l_bar}{bar}| {elapsed}<{remaining}{postfix}",
        (None if progress is None else not progress) if is_first else True,
    )
    with tqdm(desc="fine-tuning", total=1.0, bar_format=form, mininterval=1, leave=False, disable=quiet) as bar:
        while step < plan.steps and (not step or seconds + step_seconds < plan.seconds):
            share = min(max((step + 0.5) / plan.steps, seconds / plan.seconds if step else 0), 1)
            optimizer.param_groups[0]["lr"] = plan.learning_rate * factor(share * _TICKS)
            # Dropout then depends on the step alone, so a resumed run equals an unbroken one.
            torch.manual_seed(plan.seed + step)
            with _sparse_lookups(model, device.type == "cpu" and not plan.shared):
                with computing_in(plan.precision, device):
                    value = objective(next(batches))
                scaler.scale(value).backward()
            scaler.unscale_(optimizer)
            norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            step, now = step + 1, torch.tensor([monotonic() - began, value.item()], device=device)
            # All processes see one clock and one loss, so that they stop together.
            later, mean_loss = (reduce(now, "mean") if plan.shared else now).tolist()
            # In float16 the scaler overflows on purpose, and skips that step.
            if not math.isfinite(mean_loss) or not (scaler.is_enabled() or norm.isfinite()):
                raise DivergedError(
                    f"Fine-tuning diverged at step {step}. Try a learning_rate below {plan.learning_rate:g}."
                )
            step_seconds, seconds = later - seconds, later
            bar.set_postfix(step=step, loss=f"{mean_loss:.3f}", refresh=False)
            bar.update(share - bar.n)
            if is_first and seconds - saved_at > _CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, step, model, optimizer)
                write_json(clock, saved_at := seconds)
    model.eval()
    return Spent(step, seconds)
