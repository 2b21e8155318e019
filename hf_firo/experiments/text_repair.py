"""The experiments without a backbone: typo correction, and robustness and fidelity."""

from collections.abc import Iterable, Sequence

import numpy as np

from hf_firo.data.typo_sets import TextSet
from hf_firo.evaluation.counts import damage, f1, precision, recall
from hf_firo.evaluation.denoising import edit_counts
from hf_firo.evaluation.stability import fidelity, noisy_copies, robustness, with_means
from hf_firo.experiments.intervals import interval, resampled_sums
from hf_firo.experiments.results import Row
from hf_firo.pipeline.denoisers import AnyDenoiser, run_denoiser


def _denoised(denoiser: AnyDenoiser | None, texts: list[str]) -> list[str]:
    return [result["denoised_text"] for result in run_denoiser(denoiser, texts)] if denoiser else texts


def _intervals(figures: dict[str, np.ndarray], digits: int) -> Row:
    return {name: interval(values).round(digits).tolist() for name, values in figures.items()}


def typo_scores(sets: Sequence[TextSet], predictions: Iterable[list[str]]) -> Row:
    """For each set and for their mean: precision, recall and F1, or damage, each with its interval."""
    figures: dict[str, dict[str, np.ndarray]] = {}
    for seed, (text_set, predicted) in enumerate(zip(sets, predictions, strict=True)):
        lines = zip(text_set.sources, predicted, text_set.references, strict=True)
        sums = resampled_sums(np.array([edit_counts(*line) for line in lines]), seed)
        wanted = (damage,) if text_set.is_clean else (precision, recall, f1)
        figures[text_set.name] = {measure.__name__: measure(sums) for measure in wanted}
    measures = dict.fromkeys(measure for own in figures.values() for measure in own)
    mean = {measure: np.mean([own[measure] for own in figures.values() if measure in own], 0) for measure in measures}
    return {name: _intervals(own, 2) for name, own in ({"mean": mean} | figures).items()}


def typo_correction(denoiser: AnyDenoiser | None, sets: Sequence[TextSet]) -> Row:
    return typo_scores(sets, (_denoised(denoiser, text_set.sources) for text_set in sets))


def stability(denoiser: AnyDenoiser | None, texts: Sequence[str], seed: int) -> Row:
    copies = [noisy_copies(text, seed=seed) for text in texts]
    outputs = iter(_denoised(denoiser, [copy for own in copies for copy in own]))
    groups = [([[next(outputs) for _ in own]], [text]) for text, own in zip(texts, copies, strict=True)]
    values = np.array([(robustness(*group), fidelity(*group)) for group in groups])
    return _intervals(with_means(*resampled_sums(values).T / len(values)), 4)
