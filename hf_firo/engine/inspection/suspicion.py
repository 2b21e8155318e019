"""From signs to a suspicion. benchmarks/fit_suspicion.py fits the weights.

A small network gives each sign a strength, which is never negative. A text is as suspect as its worst window of signs.
A long text has more chances to hold a few odd words together, and is allowed for that. Overt signs, which nobody makes
by mistake, get no such allowance, so padding does not dilute them:

    suspicion = sigmoid(bias + max(worst sum of overt signs, worst sum of all signs - log(length / 200, if over 1)))
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from hf_firo.engine.inspection.features import LENGTH, NATIVES, SOURCES, WINDOW

WEIGHTS_FILE = Path(__file__).with_name("suspicion.safetensors")
_SHORT_TEXT = 200


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: weights.astype(np.float64) for name, weights in load_file(WEIGHTS_FILE).items()}


def strengths(features: np.ndarray) -> np.ndarray:
    weights = _weights()
    hidden = np.maximum(features @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    return np.asarray(np.logaddexp(0, hidden @ weights["strength.weight"][0] + weights["strength.bias"]))


def are_overt(features: np.ndarray) -> np.ndarray:
    """Hidden text, and disguises that use more than the alphabet."""
    is_disguise = (features[:, SOURCES.index("disguise")] > 0) & (features[:, NATIVES] < features[:, LENGTH])
    return np.asarray(is_disguise | features[:, SOURCES.index("payload") : len(SOURCES)].any(axis=1))


def allowances(lengths: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(np.maximum(lengths / _SHORT_TEXT, 1)))


def window_ends(starts: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each sign, the first that is not in its window. `owners` holds the number of each one's text."""
    places = starts + WINDOW * owners
    return places.searchsorted(places + WINDOW)


def suspicions(
    strength: np.ndarray, is_overt: np.ndarray, starts: np.ndarray, owners: np.ndarray, lengths: np.ndarray
) -> list[float]:
    """One for each text, of which `lengths` are."""
    ends, worst = window_ends(starts, owners), np.zeros(len(lengths))
    for counted, allowance in ((strength * is_overt, 0), (strength, allowances(lengths)[owners])):
        totals = np.append(0, counted.cumsum())
        np.maximum.at(worst, owners, totals[ends] - totals[:-1] - allowance)
    return list((1 / (1 + np.exp(-_weights()["bias"] - worst))).round(3).tolist())
