"""Models side by side: `firo audit` compares bare and guarded, and `firo harden` before and after."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from numbers import Real
from random import Random
from typing import Any

from hf_firo.auditing.intervals import between, paired_gain, share
from hf_firo.auditing.measuring import MEASURES, Plan, Row, measure
from hf_firo.auditing.page import Audit, page
from hf_firo.certification.certifying import MAX_TEXT_LENGTH, MAX_WORD_LENGTH, is_within_limits
from hf_firo.certification.examples import checked_answers, checked_examples
from hf_firo.certification.pipelines import PipelineScores
from hf_firo.certification.targets import Answer, Target
from hf_firo.noise.english import checked_kinds
from hf_firo.pipeline.options import whole_number

DEFAULT_TIME_LIMIT = 300


def _target(model: Any) -> Target:
    return model if isinstance(model, Target) else Target.of(model, truncate=True)


def _figures(models: Sequence[str], rows: Sequence[Row]) -> dict[str, Any]:
    if not rows:
        return {"texts": 0, "scores": {}, "gain": None}
    columns = list(zip(*(row.outcomes for row in rows), strict=True))
    sure = [[outcome == "right" for outcome in column] for column in columns]
    unbroken = [[outcome in ("right", "undecided") for outcome in column] for column in columns]
    gain = between(paired_gain(unbroken[0], sure[-1]), paired_gain(sure[0], unbroken[-1])) if len(models) > 1 else None
    scores = map(between, map(share, sure), map(share, unbroken))
    return {"texts": len(rows), "scores": dict(zip(models, scores, strict=True)), "gain": gain}


def compare(
    models: Mapping[str, Any],
    texts: Iterable[Any],
    labels: Iterable[Any] | None = None,
    *,
    reference: Any = None,
    measures: Sequence[str] = MEASURES,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    max_words: int = 1,
    kinds: str | Iterable[str] = "all",
    seed: int = 0,
    progress: bool = True,
    name: str | None = None,
    data: str | None = None,
    subjects: tuple[str, str] | None = None,
) -> Audit:
    """The arguments are those of `audit`. Gains are those of the last of `models` over the first.

    Without labels, the right answer is that of `reference`, or else of the first model, on the clean text. The verdict
    calls those two models by `subjects`.
    """
    if isinstance(measures, str) or not measures or not set(measures) <= set(MEASURES):
        raise ValueError(f"Expected measures to be a list with some of {', '.join(MEASURES)}; got {measures!r}.")
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit > 0):
        raise ValueError(f"Expected time_limit to be seconds above zero, or None for all texts, got {time_limit!r}.")
    plan = Plan(measures, whole_number("max_words", max_words, 1), checked_kinds(kinds), whole_number("seed", seed, 0))
    targets, given = list(map(_target, models.values())), checked_examples(texts)
    order = [number for number, parts in enumerate(given) if all(map(is_within_limits, parts))]
    if not order:
        raise ValueError(
            f"Expected texts of at most {MAX_TEXT_LENGTH} characters, and {MAX_WORD_LENGTH} in a word, got only "
            "longer ones. Cut them as the classifier would get them."
        )
    Random(seed).shuffle(order)
    examples, first = [given[number] for number in order], targets[0]
    judge = first if reference is None else _target(reference)
    if not first.names:
        first = replace(first, names=[str(number) for number in range(first.scores(examples[:1]).shape[1])])
    answers = None if labels is None else checked_answers(labels, len(given), first)

    @cache
    def truth(number: int) -> Answer:
        if answers is not None:
            return answers[order[number]]
        return judge.answer(judge.scores(judge.reaching([examples[number]]))[0])

    rows = measure(targets, examples, truth, plan, time_limit or math.inf, progress)
    measured = max(map(len, rows.values()))
    pipeline = first.classify if isinstance(first.classify, PipelineScores) else None
    figures = {
        "classifier": name or (pipeline.name if pipeline else None),
        "data": data,
        "texts": measured,
        "of": len(given),
        "left_out": len(given) - len(order),
        "truncated": sum(map(pipeline.is_too_long, examples[:measured])) if pipeline else 0,
        "labelled": labels is not None,
        "models": list(models),
        "denoisers": {model: target.defence() for model, target in zip(models, targets, strict=True)},
        "max_words": plan.max_words,
        "kinds": plan.kinds,
        "seed": plan.seed,
        "measures": {key: _figures(list(models), own) for key, own in rows.items()},
    }
    return page(figures, rows, first, subjects or (f"“{next(iter(models))}”", f"“{[*models][-1]}”"))
