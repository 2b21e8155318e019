"""The settings that suit a device."""

import os
from dataclasses import replace
from time import perf_counter
from typing import Any

import torch

from hf_firo.hardening.settings import Settings

_CPU = {"learning_rate": 3e-5, "batch_words": 300, "tries": 16, "crowded": 0.0, "repeats": 1}
_ACCELERATOR = {"learning_rate": 6e-5, "batch_words": 1920, "crowded": 0.375, "repeats": 3}
_MOST_WORKERS = 16


def _product_seconds(dtype: torch.dtype) -> float:
    square, times = torch.ones(384, 384, dtype=dtype), []
    for _ in range(5):
        start = perf_counter()
        torch.nn.functional.linear(square, square)
        times.append(perf_counter() - start)
    return min(times)


def quickest_precision(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # Some CPUs are three times as fast in bfloat16. Others emulate it, slowly.
    is_quicker = device.type == "cpu" and 1.5 * _product_seconds(torch.bfloat16) < _product_seconds(torch.float32)
    return torch.bfloat16 if is_quicker else torch.float32


def computing_in(precision: torch.dtype, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, precision, enabled=precision != torch.float32)


def for_device(settings: Settings, device: torch.device, processes: int, denoiser: Any) -> Any:
    """`settings`, with what they leave open filled in. A GPU classifies faster than one core can denoise."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    is_shared = device.type == "cuda" and (denoiser is None or denoiser.workers(2) == 2)
    workers = min(max(cores // processes - 1, 0), _MOST_WORKERS) if is_shared else 0
    usual: dict[str, Any] = (_ACCELERATOR if device.type == "cuda" else _CPU) | {"workers": workers}
    return replace(settings, **{name: value for name, value in usual.items() if getattr(settings, name) is None})
