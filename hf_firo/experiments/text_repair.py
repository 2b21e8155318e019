"""The experiments without a backbone: typo correction, and robustness and fidelity."""

from collections.abc import Sequence

import numpy as np

from hf_firo.data.typo_sets import TextSet
from hf_firo.evaluation.denoising import edit_counts
from hf_firo.evaluation.stability import fidelity, noisy_copies, robustness, with_means
from hf_firo.experiments.intervals import interval, resampled_sums
from hf_firo.experiments.outcomes import f1, precision, recall
from hf_firo.experiments.results import Row
from hf_firo.pipeline.denoisers import Denoiser, run_denoiser


def _denoised(denoiser: Denoiser | None, texts: list[str]) -> list[str]:
    return [result["denoised_text"] for result in run_denoiser(denoiser, texts)] if denoiser else texts


def _intervals(figures: dict[str, np.ndarray], digits: int) -> Row:
    return {name: interval(values).round(digits).tolist() for name, values in figures.items()}


def typo_correction(denoiser: Denoiser | None, sets: Sequence[TextSet]) -> Row:
    """For each set and for their mean: precision, recall and F1, or damage, each with its interval."""
    figures: dict[str, dict[str, np.ndarray]] = {}
    for seed, (name, sources, references) in enumerate(sets):
        lines = zip(sources, _denoised(denoiser, sources), references, strict=True)
        sums = resampled_sums(np.array([edit_counts(*line) for line in lines]), seed)
        if sets[seed].is_clean:
            figures[name] = {"damage": 1000 * sums[:, 3] / sums[:, 4]}
        else:
            figures[name] = {measure.__name__: measure(sums) for measure in (precision, recall, f1)}
    measures = dict.fromkeys(measure for own in figures.values() for measure in own)
    mean = {measure: np.mean([own[measure] for own in figures.values() if measure in own], 0) for measure in measures}
    return {name: _intervals(own, 2) for name, own in ({"mean": mean} | figures).items()}


def stability(denoiser: Denoiser | None, texts: Sequence[str], seed: int) -> Row:
    copies = [noisy_copies(text, seed=seed) for text in texts]
    outputs = iter(_denoised(denoiser, [copy for own in copies for copy in own]))
    groups = [([[next(outputs) for _ in own]], [text]) for text, own in zip(texts, copies, strict=True)]
    values = np.array([(robustness(*group), fidelity(*group)) for group in groups])
    return _intervals(with_means(*resampled_sums(values).T / len(values)), 4)
