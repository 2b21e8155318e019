"""The state of a run in one safetensors file, which a kill leaves whole."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file


def save_checkpoint(path: Path, step: int, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    tensors = {"step": torch.tensor(step)} | {f"model/{name}": value for name, value in model.state_dict().items()}
    for parameter, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{parameter}/{name}": value for name, value in state.items()}
    save_file(tensors, path.with_suffix(".new"))
    path.with_suffix(".new").replace(path)


def load_checkpoint(path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Restore both, and return the number of steps done: 0 if there is no checkpoint."""
    if not path.exists():
        return 0
    tensors = load_file(path)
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
