"""Fit the suspicion of `inspect=True` to the built-in model, and write its weights into the package.

The data folder is that of training: corpus*/, names/ and misspellings/. It takes a few minutes of one core.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from tampering import Writer

import hf_firo
from hf_firo.engine.inspection.features import FEATURES
from hf_firo.engine.inspection.signs import described_signs
from hf_firo.engine.inspection.suspicion import WEIGHTS_FILE, allowances, are_overt, window_ends

_NOISES = ("attack", "attack", "attack", "attack", "attack", "attack", "auto", "human")
_BATCH, _HIDDEN, _STEPS, _DOCUMENT_LINES = 500, 48, 800, 25
# Hidden text is quick to learn, and the worst to miss.
_HIDING_WEIGHT = 10
# The share of held-out innocent texts that reach 0.5. It sets the bias, as a prior on tampering would.
_FALSE_ALARMS = 0.01


class Examples(NamedTuple):
    features: torch.Tensor
    owners: torch.Tensor
    window_ends: torch.Tensor
    allowances: torch.Tensor
    groups: np.ndarray


def examples(writer: Writer, denoiser: hf_firo.Denoiser, count: int, noises: tuple[str, ...]) -> Examples:
    makers = {
        "innocent": (writer.innocent, 0.6),
        "disguised": (writer.disguised, 0.3),
        "hiding": (writer.hiding, 0.03),
        "one word": (writer.one_word, 0.06),
    }
    makers["documents"] = lambda: writer.document(_DOCUMENT_LINES), 0.01
    features, owners, ends, allowed, groups = [], [], [], [], []
    for batch in range(count // _BATCH):
        made = [(name, make()) for name, (make, share) in makers.items() for _ in range(round(share * _BATCH))]
        texts = [text for _, text in made]
        results = denoiser(texts, noise=noises[batch % len(noises)])
        described = described_signs(texts, [result["corrections"] for result in results], denoiser.model.lexicon, ())
        ends.append(window_ends(described.starts, described.owners) + sum(map(len, features)))
        allowed.append(allowances(np.array([len(text) for text in texts]))[described.owners])
        features.append(described.features)
        owners.append(described.owners + len(groups))
        groups += [name for name, _ in made]
    return Examples(
        *(torch.from_numpy(np.concatenate(part)) for part in (features, owners, ends, allowed)), np.array(groups)
    )


class Suspicion(torch.nn.Module):
    """What engine/inspection/suspicion.py computes, before the sigmoid."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.strength = torch.nn.Linear(FEATURES, _HIDDEN), torch.nn.Linear(_HIDDEN, 1)
        self.bias = torch.nn.Parameter(torch.tensor([-4.0]))

    def forward(self, given: Examples) -> torch.Tensor:
        strengths = torch.nn.functional.softplus(self.strength(self.hidden(given.features).relu()))[:, 0]
        counted = torch.stack([strengths * torch.from_numpy(are_overt(given.features.numpy())), strengths])
        totals = torch.nn.functional.pad(counted.double().cumsum(1), (1, 0))
        overt, every = totals[:, given.window_ends] - totals[:, :-1]
        windows = torch.maximum(overt, every - given.allowances).float()
        return self.bias + torch.zeros(len(given.groups)).scatter_reduce(0, given.owners, windows, "amax")


def fit(given: Examples) -> Suspicion:
    torch.manual_seed(0)
    model = Suspicion()
    optimiser = torch.optim.AdamW([{"params": [model.hidden.weight, model.strength.weight]}], 0.03, weight_decay=0.05)
    optimiser.add_param_group({"params": [model.bias, model.hidden.bias, model.strength.bias], "weight_decay": 0})
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.04, total_steps=_STEPS)
    labels = torch.from_numpy(~np.isin(given.groups, ("innocent", "documents"))).float()
    weights = torch.from_numpy(np.where(given.groups == "hiding", _HIDING_WEIGHT, 1))
    for _ in range(_STEPS):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(model(given), labels, weights).backward()
        optimiser.step()
        schedule.step()
    return model.requires_grad_(False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=80_000)
    options, denoiser = parser.parse_args(), hf_firo.Denoiser()
    fitted = fit(examples(Writer(options.data, 0, seed=0), denoiser, options.texts, _NOISES))
    held_out = examples(Writer(options.data, 1, seed=1), denoiser, options.texts // 5, _NOISES[:1])
    fitted.bias -= np.quantile(fitted(held_out).numpy()[held_out.groups == "innocent"], 1 - _FALSE_ALARMS)
    save_file(fitted.state_dict(), WEIGHTS_FILE)
    for group in np.unique(held_out.groups):
        print(f"{group:10} {100 * (fitted(held_out).numpy()[held_out.groups == group] >= 0).mean():5.1f}% flagged")
