"""The scores of a scikit-learn classifier, or of any function from texts to class probabilities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hf_firo.guarding.classifiers import Texts


def _inputs(examples: Sequence[Texts]) -> list[Any]:
    return [texts if len(texts) > 1 else texts[0] for texts in examples]


def function_scores(function: Callable[[list[Any]], Any], examples: Sequence[Texts]) -> np.ndarray:
    output = function(_inputs(examples))
    try:
        scores = np.array(output.tolist() if hasattr(output, "tolist") else output, dtype=np.float64)
    except (TypeError, ValueError):
        scores = np.empty(0)
    if scores.ndim != 2 or len(scores) != len(examples) or scores.shape[1] < 2:
        raise ValueError(
            f"Expected a row of two or more class probabilities for each of {len(examples)} texts, got "
            f"{output!r:.80}. For the probability p of one class, return [1 - p, p]."
        )
    return scores


def estimator_scores(estimator: Any, examples: Sequence[Texts]) -> np.ndarray:
    """`predict` gives the answer, since a cut-off may overrule the highest probability. Scores only steer a search."""
    inputs = _inputs(examples)
    predicted, classes = np.asarray(estimator.predict(inputs)), np.asarray(estimator.classes_)
    if predicted.ndim != 1:
        raise ValueError(
            f"Expected the estimator to predict one class for each text, got the shape {predicted.shape}. "
            "Give a function of one label's two probabilities."
        )
    is_predicted = predicted[:, None] == classes
    scores = np.zeros(is_predicted.shape)
    if hasattr(estimator, "predict_proba"):
        scores += estimator.predict_proba(inputs)
    elif hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(inputs)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        scores += margins if margins.shape == scores.shape else 0
    return np.where(is_predicted & (scores.argmax(1) != is_predicted.argmax(1))[:, None], scores.max() + 1, scores)
