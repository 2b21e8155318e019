"""`audit`: one classifier, bare and guarded."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from hf_firo.auditing.comparing import DEFAULT_TIME_LIMIT, compare
from hf_firo.auditing.measuring import MEASURES
from hf_firo.auditing.page import Audit
from hf_firo.certification.loading import load_model
from hf_firo.certification.targets import guarded_target
from hf_firo.guarding.base import Guard


def audit(
    classifier: Any,
    texts: Iterable[Any],
    labels: Iterable[Any] | None = None,
    *,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    measures: Sequence[str] = MEASURES,
    max_words: int = 1,
    kinds: str | Iterable[str] = "all",
    seed: int = 0,
    progress: bool = True,
    name: str | None = None,
    data: str | None = None,
    denoiser: Any = None,
    **options: Any,
) -> Audit:
    """How brittle a classifier is, and whether the guard helps: a report to show, print or `save`.

    Args:
        classifier: A text-classification pipeline, a scikit-learn pipeline, a function from texts to class
            probabilities, or a guard of one. Or the folder or Hub id of a model or of a saved guard.
        texts: Strings, or pairs of them.
        labels: The classes' names or numbers. Without them, the bare classifier's clean answer counts as right.
        time_limit: Seconds for the measuring, which takes texts in a random order. None takes them all.
        measures: Some of "clean", "typos", "disguises", "exhaustive" and "certified".
        max_words: The most words that `firo-exhaustive` changes.
        kinds: The kinds of disguise.
        seed: Fixes the order of the texts, and the noise.
        progress: Whether to show a bar.
        name: What the page calls the classifier.
        data: What the page calls the texts.
        denoiser: As for `guard`.
        options: As for `guard`. Without a `denoiser` or a `noise`, the noise is "attack".
    """
    if isinstance(classifier, str | os.PathLike):
        classifier = load_model(os.fspath(classifier))
    if denoiser is None and not isinstance(classifier, Guard):
        options = {"noise": "attack"} | options
    guarded = guarded_target(classifier, denoiser, options, truncate=True)
    return compare(
        {"Bare": replace(guarded, denoiser=None, mask=None), "Guarded": guarded},
        texts,
        labels,
        measures=measures,
        time_limit=time_limit,
        max_words=max_words,
        kinds=kinds,
        seed=seed,
        progress=progress,
        name=name,
        data=data,
        subjects=("the bare classifier", "the guard"),
    )
