"""The state of a run in one safetensors file, which a kill leaves whole."""

import zlib
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from hf_firo._files import staged


def _checksum(tensors: dict[str, torch.Tensor]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(name.encode(), checksum)
        checksum = zlib.crc32(tensors[name].cpu().flatten().view(torch.uint8).numpy().data, checksum)
    return checksum


def save_checkpoint(path: Path, step: int, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    tensors = {"step": torch.tensor(step)} | {f"model/{name}": value for name, value in model.state_dict().items()}
    for parameter, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{parameter}/{name}": value for name, value in state.items()}
    with staged(path) as draft:
        save_file(tensors | {"checksum": torch.tensor(_checksum(tensors))}, draft)


def _restore(tensors: dict[str, torch.Tensor], model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
    if int(tensors.pop("checksum")) != _checksum(tensors):
        raise ValueError("its checksum does not match")
    step = int(tensors.pop("step"))
    weights: dict[str, torch.Tensor] = {}
    states: dict[int, dict[str, torch.Tensor]] = {}
    for key, value in tensors.items():
        kind, *names = key.split("/")
        if kind == "model":
            weights[names[0]] = value
        else:
            states.setdefault(int(names[0]), {})[names[1]] = value.clone()
    model.load_state_dict(weights)
    optimizer.load_state_dict({"state": states, "param_groups": optimizer.state_dict()["param_groups"]})
    return step


def load_checkpoint(path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Restore both, and return the number of steps done: 0 if there is no checkpoint."""
    if not path.exists():
        return 0
    try:
        return _restore(load_file(path), model, optimizer)
    except (SafetensorError, LookupError, RuntimeError, ValueError) as error:
        raise ValueError(f"The checkpoint {path} is damaged ({error}). Delete it to train from the start.") from error
