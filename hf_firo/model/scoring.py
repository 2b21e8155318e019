"""The torch network as the engine's scorer: NumPy arrays in, logits out."""

import os

import numpy as np
import torch

from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.windows import window_places
from hf_firo.model.network import FiroForTextDenoising

_IMPORTING_PROCESS = os.getpid()
# Bounds the memory that text of nothing but doubts takes.
_DOUBTS_AT_ONCE = 2048


def survive_fork() -> None:
    """OpenMP's threads do not survive a fork, and waiting for them would hang. DataLoader does the same."""
    if os.getpid() != _IMPORTING_PROCESS:
        torch.set_num_threads(1)


def candidate_logits(model: FiroForTextDenoising, analysis: Analysis) -> np.ndarray:
    survive_fork()
    doubts = len(analysis.spans)
    if doubts > _DOUBTS_AT_ONCE:
        parts = np.arange(doubts) // _DOUBTS_AT_ONCE
        return np.concatenate([candidate_logits(model, analysis.only(parts == part)) for part in range(parts[-1] + 1)])
    arrays, device = analysis.inputs, model.embedding_rows.device
    arrays = arrays | {"windows": window_places(arrays["input_ids"], arrays["spans"], model.window)}
    with torch.inference_mode():
        inputs = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if device.type != "cpu":
            inputs = {name: tensor.to(device) for name, tensor in inputs.items()}
        return model.score_candidates(**inputs).to("cpu", torch.float32).numpy()
