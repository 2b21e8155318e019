"""The folder in which an unfinished run keeps its state."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch

from hf_firo._files import staged, write_text

_MARK = "firo-harden-run"


def weights_digest(model: torch.nn.Module) -> str:
    total = hashlib.sha256()
    for _, value in sorted(model.state_dict().items()):
        total.update(value.float().cpu().numpy().tobytes())
    return total.hexdigest()[:16]


def workspace_of(output: Path) -> Path:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise FileExistsError(f"Expected a new or empty output folder, but {output} is in use. Name another.")
    work = output.with_name(f"{output.name}.partial")
    # It is deleted in the end, so one that no run made is refused.
    if work.is_symlink() or (work.exists() and not (work / _MARK).is_file()):
        raise FileExistsError(
            f"The run would keep its state in {work}, which exists and is not from `firo harden`. "
            "Move it, or name another output folder."
        )
    return work


def claim(work: Path, *identity: Any) -> None:
    """Make the folder, unless a run of the same `identity` has."""
    digest = hashlib.sha256(json.dumps(identity, default=repr).encode()).hexdigest()
    if not work.exists():
        with staged(work) as draft:
            write_text(draft / _MARK, digest)
    if (work / _MARK).read_text(encoding="utf-8") != digest:
        raise ValueError(
            f"{work} holds an unfinished run with another classifier, other texts or other settings. Repeat that "
            "run's command to finish it, or delete the folder."
        )
