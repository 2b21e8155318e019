"""The goal of the NER attack, and its measure.

An entity is a label and a span of the words between white space. No edit changes how many of those there are, so
entities compare between the clean text and any attacked one.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from typing import Any

from textattack.attack_results import AttackResult
from textattack.goal_function_results import NamedEntityRecognitionGoalFunctionResult
from textattack.goal_functions import GoalFunction
from textattack.loggers import AttackLogManager
from textattack.metrics import Metric
from textattack.shared import AttackedText

from hf_firo.evaluation.entities import Entity, tagged_entities

F1_TITLE = "Entity F1:"


def predicted_entities(text: str, found: Sequence[dict[str, Any]]) -> dict[Entity, float]:
    """A pipeline's entities, each with its score."""
    words = list(re.finditer(r"\S+", text))
    starts, ends = [word.start() for word in words], [word.end() for word in words]
    return {
        Entity(bisect_right(ends, one["start"]), bisect_left(starts, one["end"]) - 1, one["entity_group"]): float(
            one["score"]
        )
        for one in found
    }


class EntityMismatch(GoalFunction):
    """Scores the entities that are only in the truth or only in the prediction. More than on clean text succeeds.

    The ground truth is one string with a BIO tag for each word.
    """

    def init_attack_example(self, attacked_text: AttackedText, ground_truth_output: str) -> Any:
        words = len(attacked_text.text.split())
        if not isinstance(ground_truth_output, str) or len(ground_truth_output.split()) != words:
            raise ValueError(
                f"Expected a string of {words} BIO tags, one for each word of {attacked_text.text!r:.80}, "
                f'got {ground_truth_output!r:.80}. For "Ada lives here", write "B-PER O O".'
            )
        self._truth = tagged_entities(ground_truth_output)
        self._clean_mismatch = len(self._truth ^ self._call_model([attacked_text])[0].keys())
        return super().init_attack_example(attacked_text, ground_truth_output)

    def _process_model_outputs(self, inputs: Sequence[AttackedText], outputs: Any) -> list[dict[Entity, float]]:
        return [predicted_entities(text.text, found) for text, found in zip(inputs, outputs, strict=True)]

    def _is_goal_complete(self, model_output: dict[Entity, float], attacked_text: AttackedText) -> bool:
        return len(self._truth ^ model_output.keys()) > self._clean_mismatch

    def _get_score(self, model_output: dict[Entity, float], attacked_text: AttackedText) -> float:
        # Most texts of a level tie on the count. Doubt about the right entities, always under 1, steers among them.
        doubt = sum(1 - score for entity, score in model_output.items() if entity in self._truth)
        return len(self._truth ^ model_output.keys()) + doubt / (len(self._truth) + 1)

    def _goal_function_result_type(self) -> type:
        return _EntityResult


class _EntityResult(NamedEntityRecognitionGoalFunctionResult):
    def get_colored_output(self, color_method: str | None = None) -> str:
        words = self.attacked_text.text.split()
        shown = [f"{' '.join(words[first : last + 1])} ({label})" for first, last, label in sorted(self.raw_output)]
        return ", ".join(shown) or "no entities"


class EntityF1(Metric):
    """Entity F1 in per cent, on clean text and under the NER attack. For `AttackArgs(metrics=...)`."""

    def __init__(self) -> None:
        pass

    def calculate(self, results: Sequence[AttackResult]) -> dict[str, float]:
        figures = {}
        for name, side in (("clean", "original_result"), ("attacked", "perturbed_result")):
            right = total = 0
            for result in (getattr(one, side) for one in results):
                truth = tagged_entities(result.ground_truth_output)
                right += len(truth & result.raw_output.keys())
                total += len(truth) + len(result.raw_output)
            figures[name] = round(200 * right / total, 2) if total else 100.0
        return figures


@cache
def add_f1_to_summaries() -> None:
    """TextAttack's own command takes no metric, and gives a recipe no way to add one."""
    log_summary = AttackLogManager.log_summary

    def with_f1(manager: AttackLogManager) -> None:
        if any(isinstance(result.original_result, _EntityResult) for result in manager.results):
            manager.metrics = manager.metrics | {F1_TITLE: EntityF1()}
        log_summary(manager)

    AttackLogManager.log_summary = with_f1
