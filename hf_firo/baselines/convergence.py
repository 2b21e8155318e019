"""Train a network until its held-out loss stops falling."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from hf_firo._files import read_json, write_json
from hf_firo.training.checkpoints import load_checkpoint, save_checkpoint

# Two checks in a row that gain less than this share of the loss cut the learning rate. The third cut ends the run.
_LEAST_GAIN, _CUT, _CUTS = 0.005, 0.3, 3


class Learner:
    """One network with Adam. It goes on from the checkpoint in `folder`, if there is one."""

    def __init__(self, network: nn.Module, loss: Callable[[Any], Tensor], learning_rate: float, folder: Path) -> None:
        self._network, self._loss, self._final_rate = network, loss, learning_rate * _CUT ** (_CUTS - 0.5)
        self._checkpoint, self._losses_file = folder / "checkpoint.safetensors", folder / "losses.json"
        self._optimizer = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
        rounds = load_checkpoint(self._checkpoint, network, self._optimizer)
        self._schedule = ReduceLROnPlateau(self._optimizer, factor=_CUT, patience=1, threshold=_LEAST_GAIN)
        self.losses: list[float] = read_json(self._losses_file)[:rounds] if rounds else []
        for earlier in self.losses:
            self._schedule.step(earlier)

    @property
    def rounds(self) -> int:
        return len(self.losses)

    @property
    def converged(self) -> bool:
        return bool(self._optimizer.param_groups[0]["lr"] < self._final_rate)

    def learn(self, batch: Any) -> None:
        self._loss(batch).backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()

    def end_round(self, held_out: Sequence[Any]) -> None:
        with torch.no_grad():
            self.losses.append(round(sum(self._loss(batch).item() for batch in held_out) / len(held_out), 5))
        if not math.isfinite(self.losses[-1]):
            raise ValueError(f"The run in {self._checkpoint.parent} diverged. Try a lower learning rate.")
        self._schedule.step(self.losses[-1])
        write_json(self._losses_file, self.losses)
        save_checkpoint(self._checkpoint, self.rounds, self._network, self._optimizer)
