"""How many of a clean text's tokens a denoiser's outputs have (FiRo's equation 5)."""

import evaluate

from hf_firo.evaluation import fidelity
from hf_firo.evaluation.modules import EveryRowChecked, copies_metric_info


class Fidelity(EveryRowChecked, evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return copies_metric_info(__doc__, "fidelity: up to 1 (all outputs are the clean text).")

    def _compute(self, predictions: list[list[str]], references: list[str]) -> dict[str, float]:
        return {"fidelity": fidelity(predictions, references)}
