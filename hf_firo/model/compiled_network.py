"""The default kind of network, compiled for the CPU. layers.py has the same formulas in torch."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hf_firo._jit import hot_helper, int64, kernel, prefetch
from hf_firo.engine.features.columns import CANDIDATE, ESTIMATE_SCALE
from hf_firo.engine.features.windows import window_places
from hf_firo.model.products import PANEL, TILE_ROWS, multiply, packed

if TYPE_CHECKING:
    from hf_firo.engine.features.analysis import Analysis

# The logit is these shares of the quick estimate and of the lead in fit, and the scorer's correction.
ESTIMATE_SHARE, LEAD_SHARE = 0.7 * ESTIMATE_SCALE, 0.4
FIT_SCALE = 0.25
# So many doubts, and candidates, go through a layer at a time. They stay in the first cache.
_BLOCK = 8 * TILE_ROWS
_RELU, _LINEAR = 0.0, -np.inf
_LANES = 16


class Network(NamedTuple):
    rows: np.ndarray  # of each word in `vectors`
    vectors: np.ndarray
    shapes: np.ndarray
    trigrams: np.ndarray
    # Packed layers.
    context_hidden: np.ndarray
    context_output: np.ndarray
    word: np.ndarray
    word_output: np.ndarray
    candidate: np.ndarray
    hidden: np.ndarray
    output: np.ndarray  # the sum of the output layer's rows, and last that of its biases


@hot_helper
def _copy(features: np.ndarray, row: int, columns: int, inputs: np.ndarray, place: int) -> None:
    """Columns are only ever appended, so a model reads the first ones."""
    for column in range(min(columns, features.shape[1])):
        inputs[place, column] = features[row, column]


@hot_helper
def _dot(left: np.ndarray, right: np.ndarray, size: int) -> np.float32:
    """In four sums, since each addition must wait for the one before it."""
    a = b = c = d = np.float32(0)
    for at in range(0, size - 3, 4):
        a, b = a + left[at] * right[at], b + left[at + 1] * right[at + 1]
        c, d = c + left[at + 2] * right[at + 2], d + left[at + 3] * right[at + 3]
    for at in range(size - size % 4, size):
        a += left[at] * right[at]
    return (a + b) + (c + d)


@hot_helper
def _prefetch_vector(net: Network, word: int) -> None:
    for at in range(0, net.vectors.shape[1], _LANES):
        prefetch(net.vectors[net.rows[word]], at)


@kernel
def _logits(
    net: Network,
    input_ids: np.ndarray,
    token_shapes: np.ndarray,
    windows: np.ndarray,
    word_features: np.ndarray,
    letter_trigrams: np.ndarray,
    ids: np.ndarray,
    places: np.ndarray,
    features: np.ndarray,
    bias: np.ndarray,
) -> np.ndarray:
    width, letters = net.vectors.shape[1], net.trigrams.shape[1]
    word_columns, columns = net.word.shape[1] - 1 - letters - width, net.candidate.shape[1] - 3
    # Whole tiles are multiplied, so the rows that are not in use must hold plain numbers.
    size = min(_BLOCK, len(windows) + TILE_ROWS)
    neighbours = np.zeros((size, windows.shape[1] * width), np.float32)
    of_word = np.zeros((size, net.word.shape[1] - 1), np.float32)
    of_candidate = np.zeros((_BLOCK, columns + 2), np.float32)
    context = np.empty((size, len(net.context_output) * PANEL), np.float32)
    word = np.empty((size, len(net.word) * PANEL), np.float32)
    inner = np.empty((_BLOCK, max(len(net.context_hidden), len(net.word)) * PANEL), np.float32)
    first = np.empty((_BLOCK, len(net.word) * PANEL), np.float32)
    second = np.empty((_BLOCK, len(net.hidden) * PANEL), np.float32)
    logits, row, end, kept_fit = np.empty(len(ids), np.float32), int64(0), int64(0), np.float32(0)

    for start in range(0, len(windows), _BLOCK):
        doubts = min(_BLOCK, len(windows) - start)
        for place in range(doubts):
            for token in windows[start + place]:
                _prefetch_vector(net, input_ids[token])
        for place in range(doubts):
            for side in range(windows.shape[1]):
                token = windows[start + place, side]
                vector, shape = net.vectors[net.rows[input_ids[token]]], net.shapes[token_shapes[token]]
                part = neighbours[place, side * width :]
                for at in range(width):
                    part[at] = vector[at] + shape[at]
        while end < len(ids) and places[end, 0] < start + doubts:
            _prefetch_vector(net, ids[end, 0])
            end += 1
        multiply(neighbours, doubts, net.context_hidden, _RELU, inner)
        multiply(inner, doubts, net.context_output, _LINEAR, context)

        for place in range(doubts):
            _copy(word_features, start + place, word_columns, of_word, place)
            bag, rest = of_word[place, word_columns:], of_word[place, word_columns + letters :]
            for at in range(letters):
                bag[at] = 0
            for trigram in letter_trigrams[start + place]:
                for at in range(letters):
                    bag[at] += net.trigrams[trigram, at]
            for at in range(width):
                rest[at] = context[place, at]
        multiply(of_word, doubts, net.word, _RELU, inner)
        multiply(inner, doubts, net.word_output, _LINEAR, word)

        while row < end:
            count = min(_BLOCK, end - row)
            for place in range(count):
                own = row + place
                around = context[places[own, 0] - start]
                fit = _dot(net.vectors[net.rows[ids[own, 0]]], around, width)
                if ids[own, 1] != ids[own, 0]:
                    fit = (fit + _dot(net.vectors[net.rows[ids[own, 1]]], around, width)) * np.float32(0.5)
                if places[own, 1] == 0:
                    kept_fit = fit
                _copy(features, own, columns, of_candidate, place)
                of_candidate[place, columns] = FIT_SCALE * fit
                of_candidate[place, columns + 1] = FIT_SCALE * (fit - kept_fit)
                logits[own] = ESTIMATE_SHARE * features[own, CANDIDATE.estimate] + LEAD_SHARE * (fit - kept_fit)
            multiply(of_candidate, count, net.candidate, _LINEAR, first)
            for place in range(count):
                doubt = places[row + place, 0] - start
                for at in range(first.shape[1]):
                    first[place, at] = max(first[place, at] + word[doubt, at], np.float32(0))
            multiply(first, count, net.hidden, _RELU, second)
            for place in range(count):
                correction = _dot(second[place], net.output, len(net.output) - 1) + net.output[-1]
                logits[row + place] += correction + bias[row + place]
            row += count
    return logits


def _score(net: Network, window: int, analysis: "Analysis") -> np.ndarray:
    inputs = analysis.inputs
    return _logits(
        net,
        inputs["input_ids"],
        inputs["token_shapes"],
        window_places(inputs["input_ids"], inputs["spans"], window),
        inputs["word_features"],
        inputs["letter_trigrams"],
        inputs["candidate_ids"],
        inputs["candidate_places"],
        inputs["candidate_features"],
        inputs["candidate_bias"],
    )


def compiled_scorer(config: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> Callable[["Analysis"], np.ndarray]:
    """From weights that have been checked."""
    tables = ["word_embeddings", "encoder", "scorer.trigrams"]
    layers = ["aggregator.hidden", "aggregator.output"]
    layers += [f"scorer.{name}" for name in ("word", "word_output", "candidate", "hidden")]
    net = Network._make(
        [
            weights["embedding_rows"].astype(np.int32),
            *(np.ascontiguousarray(weights[f"{name}.weight"]) for name in tables),
            *(packed(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in layers),
            np.append(weights["scorer.output.weight"].sum(0), weights["scorer.output.bias"].sum()),
        ]
    )
    return partial(_score, net, config["context_window"])
