"""The folder in which an unfinished run keeps its state."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch

from hf_firo._files import check_unused, staged, working_folder, write_text

_MARK = "firo-harden-run"


def weights_digest(model: torch.nn.Module) -> str:
    total = hashlib.sha256()
    for _, value in sorted(model.state_dict().items()):
        total.update(value.float().cpu().numpy().tobytes())
    return total.hexdigest()[:16]


def workspace_of(output: Path) -> Path:
    check_unused(output)
    return working_folder(output, "firo harden", _MARK)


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
