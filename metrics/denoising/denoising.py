"""Word-level precision, recall and F1 of a denoiser's edits, and its damage to correct text."""

import datasets
import evaluate

from hf_firo.evaluation import denoising_scores
from hf_firo.evaluation.modules import EveryRowChecked

_INPUTS = """
Args:
    sources: the texts that the denoiser was given.
    predictions: what it made of them.
    references: the correct texts.
Returns:
    precision, recall, f1: from 0 to 1.
    damage: words harmed per 1,000, in the sources that were already correct; None if there are none.
"""


class Denoising(EveryRowChecked, evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        columns = {name: datasets.Value("string") for name in ("sources", "predictions", "references")}
        return evaluate.MetricInfo(
            description=__doc__, citation="", inputs_description=_INPUTS, features=datasets.Features(columns)
        )

    def _compute(self, sources: list[str], predictions: list[str], references: list[str]) -> dict[str, float | None]:
        return denoising_scores(sources, predictions, references)
