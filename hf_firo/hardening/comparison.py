"""The original and the hardened model, on texts that neither was trained on here."""

from dataclasses import replace
from typing import Any

import numpy as np

from hf_firo.auditing.comparing import compare
from hf_firo.auditing.page import Audit
from hf_firo.certification.certifying import is_within_limits
from hf_firo.certification.targets import Target
from hf_firo.guarding.classifiers import Texts
from hf_firo.hardening.alarms import Alarms
from hf_firo.hardening.splitting import Labelled

_MOST_TEXTS_TO_SIFT = 1000


def _detector(guarded: Any, alarms: Alarms) -> Target:
    """Its answer is only whether there is an alarm, of whichever class."""
    target = Target.of(guarded, truncate=True)

    def classify(examples: Any) -> np.ndarray:
        return alarms.margins(target.scores(examples))[:, None]

    return replace(target, classify=classify, names=["alarm"], multi_label=True)


def _alarming(detector: Target, examples: list[Texts]) -> list[Texts]:
    examples = [texts for texts in examples if all(map(is_within_limits, texts))][:_MOST_TEXTS_TO_SIFT]
    return [
        texts
        for texts, [score] in zip(examples, detector.scores(detector.reaching(examples)), strict=True)
        if score > 0
    ]


def before_and_after(
    before: Any, after: Any, testing: Labelled, alarms: Alarms, seconds: float, name: str | None, **options: Any
) -> tuple[Audit, Audit | None]:
    """The audit of all texts, and that of the alarms, whose loss the many harmless texts would hide."""
    models = {"Before": before, "After": after}
    options |= {"name": name, "subjects": ("the original behind the guard", "the hardened model")}
    detectors = {title: _detector(model, alarms) for title, model in models.items()}
    alarming = _alarming(detectors["Before"], testing.examples) if alarms.classes else []
    seconds /= 2 if alarming else 1
    labels = testing.labels(Target.of(before))
    of_all = compare(models, testing.examples, labels, reference=before.unguarded, time_limit=seconds, **options)
    return of_all, compare(detectors, alarming, time_limit=seconds, **options) if alarming else None
