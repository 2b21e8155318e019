"""The texts to train on, and those to measure on."""

from random import Random
from typing import Any, NamedTuple

from hf_firo.certification.certifying import is_within_limits
from hf_firo.certification.examples import checked_answers, checked_examples
from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts

_LEAST_TEXTS, _HELD_OUT_ONE_IN, _MOST_HELD_OUT = 20, 10, 1000


class Labelled(NamedTuple):
    examples: list[Texts]
    answers: list[Answer] | None

    def labels(self, target: Target) -> list[Any] | None:
        return self.answers and [
            set(label) if isinstance(label := target.label(answer), tuple) else label for answer in self.answers
        ]


def _distinct(target: Target, texts: Any, labels: Any) -> dict[Texts, tuple[Texts, Any]]:
    """By a form that copies of a text share, so that none is both trained and measured on. Blank texts are left out."""
    examples = checked_examples(texts)
    answers = [None] * len(examples) if labels is None else checked_answers(labels, len(examples), target)
    rows = (row for row in zip(examples, answers, strict=True) if "".join(row[0]).strip())
    return {tuple(" ".join(text.lower().split()) for text in row[0]): row for row in rows}


def _labelled(rows: list[tuple[Texts, Any]]) -> Labelled:
    return Labelled([texts for texts, _ in rows], None if rows[0][1] is None else [answer for _, answer in rows])


def split(
    target: Target, texts: Any, labels: Any, held_out: Any, held_out_labels: Any, seed: int
) -> tuple[Labelled, Labelled]:
    rows = _distinct(target, texts, labels)
    if held_out is not None:
        others = _distinct(target, held_out, held_out_labels)
    elif held_out_labels is not None:
        raise ValueError("Expected held_out to go with held_out_labels, got none. Give both, or neither.")
    else:
        keys = Random(seed).sample(list(rows), min(len(rows) // _HELD_OUT_ONE_IN, _MOST_HELD_OUT))
        others = {key: rows[key] for key in keys}
    training = [row for key, row in rows.items() if key not in others]
    if len(rows) < _LEAST_TEXTS or not training:
        raise ValueError(
            f"Expected at least {_LEAST_TEXTS} different texts, not all held out, got {len(rows)}. Thousands are "
            "better, and they need no labels."
        )
    if len({len(texts) for texts, _ in (*training, *others.values())}) > 1:
        raise ValueError("Expected only single texts or only pairs, got both. Give every text its second, or none.")
    if not any(all(map(is_within_limits, texts)) for texts, _ in others.values()):
        raise ValueError("Expected held-out texts that are short enough to certify, got none. Give some as held_out.")
    return _labelled(training), _labelled(list(others.values()))
