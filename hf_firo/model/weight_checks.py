"""Check the weights of a network that has just been loaded."""

from collections.abc import Mapping

import torch
from torch import Tensor

from hf_firo.model.damage import checksum, damaged

# Half precision ends here. Trained weights are far smaller, and larger ones make logits overflow.
_MAX_WEIGHT = 65_536


def weight_checksums(weights: Mapping[str, Tensor]) -> dict[str, str]:
    """The same for weights stored in half precision as for the float32 that they load as."""
    return {name: checksum(value.detach().to("cpu", torch.float32).numpy()) for name, value in weights.items()}


def check_weights(file: str, weights: Mapping[str, Tensor], num_embeddings: int) -> None:
    for name, value in weights.items():
        is_rows = name == "embedding_rows"
        if not (value.dtype in (torch.int32, torch.int64) if is_rows else value.is_floating_point()):
            raise damaged(file, f"{name} to hold {'integers' if is_rows else 'real numbers'}", value.dtype)
        least, limit = (0, num_embeddings) if is_rows else (-_MAX_WEIGHT, _MAX_WEIGHT)
        low, high = value.min().item(), value.max().item()
        if not least <= low <= high < limit:
            raise damaged(file, f"{name} to be from {least} to below {limit}", f"{low} to {high}")
