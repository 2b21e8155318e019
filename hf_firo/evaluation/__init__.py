"""Measures of a denoiser, and the paths of their `evaluate` modules. See docs/metrics.md."""

from hf_firo.evaluation.denoising import denoising_scores
from hf_firo.evaluation.modules import metric_path
from hf_firo.evaluation.stability import fidelity, noisy_copies, robustness, robustness_and_fidelity

__all__ = ["denoising_scores", "fidelity", "metric_path", "noisy_copies", "robustness", "robustness_and_fidelity"]
