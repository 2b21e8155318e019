"""Measure a new model on lines that it has never seen, with made-up noise."""

from collections.abc import Sequence
from random import Random

import numpy as np

from hf_firo.engine.text.characters import fold
from hf_firo.evaluation.counts import f1, precision, recall
from hf_firo.noise.corruption import Corrupter, Slip
from hf_firo.pipeline.denoising import TextDenoisingPipeline

# The share of wrong words, and the share of those that an attacker made.
_CONDITIONS = {"human": (0.05, 0.0), "attack": (0.3, 1.0)}


def evaluate(denoise: TextDenoisingPipeline, corrupter: Corrupter, lines: Sequence[str], seed: int) -> dict[str, float]:
    """Precision, recall and F1 in per cent under each condition, and the changes per 1,000 words of clean text."""
    figures: dict[str, float] = {}
    for name, (rate, attack) in _CONDITIONS.items():
        text, slips = corrupter.corrupt(lines, rate, attack, Random(seed))
        [result] = denoise(text, noise=name, noise_rate=rate)
        made = {Slip(fix["start"], fix["end"], fold(fix["replacement"])) for fix in result["corrections"]}
        counts = np.array([len(made.intersection(slips)), len(made), len(slips)])
        figures |= {f"{name}_{figure.__name__}": float(figure(counts)) for figure in (precision, recall, f1)}
    changes = sum(len(result["corrections"]) for result in denoise(list(lines)))
    figures["clean_damage"] = 1000 * changes / sum(len(line.split()) for line in lines)
    return {name: round(value, 2) for name, value in figures.items()}
