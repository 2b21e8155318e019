"""A classifier, bare or guarded, as proofs and attacks see it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from transformers import PreTrainedModel, TextClassificationPipeline

from hf_firo import DEFAULT_MODEL
from hf_firo.certification.functions import estimator_scores, function_scores
from hf_firo.certification.pipelines import PipelineScores
from hf_firo.guarding.base import Guard
from hf_firo.guarding.classifiers import Texts
from hf_firo.guarding.guards import guard
from hf_firo.guarding.masking import masked_examples
from hf_firo.pipeline.denoiser import light_denoiser

# The numbers of the classes that a classifier gives a text: one, unless it has several labels.
Answer = frozenset[int]


def _summary(entries: Sequence[Any]) -> dict[str, Any] | None:
    """Lists can be long, and can hold names that are not for a log."""
    return {"entries": len(entries), "sha256": hashlib.sha256(ascii(entries).encode()).hexdigest()} if entries else None


@dataclass(frozen=True)
class Target:
    """`classify` gives a row of scores for each text or pair. With several labels, those above zero are the answer."""

    classify: Callable[[Sequence[Texts]], np.ndarray]
    names: Sequence[str]  # empty if the classes have only their numbers
    denoiser: Any = None
    mask: str | None = None
    multi_label: bool = False

    @classmethod
    def of(cls, model: Any, truncate: bool = False) -> Self:
        """With `truncate`, a text that is too long for a pipeline is cut, where otherwise it is refused."""
        if isinstance(model, Guard):
            return cls.of(model.unguarded, truncate).behind(model)
        if isinstance(model, TextClassificationPipeline):
            scores = PipelineScores(model, truncate)
            return cls(scores, scores.names, multi_label=scores.multi_label)
        # A guard holds a method of a scikit-learn estimator, not the estimator.
        estimator = getattr(model, "__self__", model)
        names = list(map(str, getattr(estimator, "classes_", ())))
        if names and (estimator is model or model.__name__ == "predict"):
            return cls(partial(estimator_scores, estimator), names)
        if not callable(model) or isinstance(model, PreTrainedModel) or hasattr(model, "save_pretrained"):
            raise TypeError(
                "Expected a text classifier: a pipeline, a fitted scikit-learn pipeline, or a function from texts to "
                f"class probabilities; got {model!r:.60}. Write pipeline('text-classification', model=...)."
            )
        return cls(partial(function_scores, model), names)

    def behind(self, guarded: Guard) -> Self:
        return replace(self, denoiser=guarded.denoiser, mask=getattr(guarded, "mask", None))

    def reaching(self, examples: Sequence[Texts]) -> list[Texts]:
        """What the classifier reads of each."""
        return masked_examples(self.denoiser, examples, self.mask)

    def scores(self, examples: Sequence[Texts]) -> np.ndarray:
        """Of texts as the classifier reads them."""
        scores = self.classify(examples)
        if not np.isfinite(scores).all():
            texts = examples[np.isfinite(scores).all(1).argmin()]
            raise ValueError(f"Expected finite scores from the classifier, got others for {texts[0]!r:.60}.")
        return scores

    def answer(self, row: np.ndarray) -> Answer:
        return frozenset(np.flatnonzero(row > 0).tolist() if self.multi_label else [int(row.argmax())])

    def harm(self, scores: np.ndarray, answer: Answer) -> np.ndarray:
        """For each row, how far it is past giving another answer than this."""
        is_given = np.isin(np.arange(scores.shape[1]), list(answer))
        if self.multi_label:
            return np.where(is_given, -scores, scores).max(1)
        return scores[:, ~is_given].max(1) - scores[:, is_given][:, 0]

    def label(self, answer: Answer) -> str | tuple[str, ...]:
        names = tuple(self.names[number] if self.names else str(number) for number in sorted(answer))
        return names if self.multi_label else names[0]

    def defence(self) -> dict[str, Any] | None:
        """The denoiser's settings, in JSON's types."""
        if self.denoiser is None:
            return None
        if (denoiser := light_denoiser(self.denoiser)) is None:
            return {"function": getattr(self.denoiser, "__name__", type(self.denoiser).__name__)}
        options, folder = denoiser.options(), denoiser.model.folder
        return (
            {"model": folder and ("built-in" if Path(folder) == Path(DEFAULT_MODEL) else str(folder))}
            | {name: value for name, value in options._asdict().items() if name not in ("top_k", "inspect")}
            | {
                "vocabulary": _summary(sorted(denoiser.user_words())),
                "reviewed": _summary(options.reviewed),
                "ignore": [pattern.pattern for pattern in options.ignore],
                "rescorer": options.rescorer is not None,
                "mask": self.mask,
            }
        )


def guarded_target(classifier: Any, denoiser: Any, options: dict[str, Any], truncate: bool = False) -> Target:
    """A guard as it is, or a bare classifier behind the guard that `denoiser` or `options` describe."""
    target = Target.of(classifier, truncate)
    if not isinstance(classifier, Guard):
        return target.behind(guard(classifier if callable(classifier) else classifier.predict, denoiser, **options))
    if denoiser is not None or options:
        raise TypeError("Expected a guard or a denoiser's options, got both. Give the options to the guard.")
    return target
