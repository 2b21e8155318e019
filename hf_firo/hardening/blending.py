"""Move a briefly trained model back towards the original.

The first steps of hardening spoil clean answers, and only later ones mend them. A lower rate does not avoid that.
"""

import torch
from torch import nn

_LEAST_BLEND, _ENOUGH_STEPS = 0.5, 500


def usual_blend(steps: int) -> float:
    return round(_LEAST_BLEND + (1 - _LEAST_BLEND) * min(steps / _ENOUGH_STEPS, 1), 2)


@torch.no_grad()
def blend(model: nn.Module, original: nn.Module, share: float) -> None:
    """Keep this share of each weight's change."""
    for trained, first in zip(model.parameters(), original.parameters(), strict=True):
        trained.lerp_(first.to(trained.dtype), 1 - share)
