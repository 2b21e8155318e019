"""How alike a denoiser's outputs are for noisy copies of one text (FiRo's equation 4)."""

import evaluate

from hf_firo.evaluation import robustness
from hf_firo.evaluation.modules import EveryRowChecked, copies_metric_info


class Robustness(EveryRowChecked, evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return copies_metric_info(
            __doc__, "robustness: from 1 / |Z| (all outputs differ) to 1 (all are the clean text)."
        )

    def _compute(self, predictions: list[list[str]], references: list[str]) -> dict[str, float]:
        return {"robustness": robustness(predictions, references)}
