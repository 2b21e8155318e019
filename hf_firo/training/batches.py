"""Training batches. Each depends only on the seed and its number, so runs resume and spread over processes exactly."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from torch.utils.data import Dataset

from hf_firo.engine.features.analysis import analyse
from hf_firo.engine.features.windows import window_places
from hf_firo.engine.text.words import BOUNDARY, LOWER, SYMBOL
from hf_firo.model.configuration import FiroConfig
from hf_firo.training.counting import TokenStream
from hf_firo.training.labels import labels_of
from hf_firo.training.lessons import Fold, Teacher
from hf_firo.training.recipe import Recipe
from hf_firo.training.styles import EXCERPT_WORDS

Inputs = dict[str, np.ndarray]

# Each word of a context batch is told from the others of its group.
GROUP = 256
_MIN_BATCHES_PER_EPOCH = 100
_LOWER_CASED_SHARE = 0.2
# A larger batch holds several lessons, so that a step sees several kinds of noise.
_LESSON_WORDS = 2500
# Of the lessons. The others show the unlikely candidates too, which a rescorer asks about.
_QUICK_SHARE = 0.85


def _concatenated(parts: Sequence[Inputs]) -> Inputs:
    tokens = doubts = lines = 0
    for part in parts:
        part["spans"] += tokens
        part["line_ids"] += lines
        part["candidate_places"][:, 0] += doubts
        tokens, doubts, lines = tokens + len(part["input_ids"]), doubts + len(part["spans"]), part["line_ids"][-1]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Batches(Dataset):
    """First `context_batches` that teach which words fit where, then those that teach to denoise."""

    def __init__(
        self, folds: Sequence[tuple[Fold, TokenStream]], teacher: Teacher, config: FiroConfig, recipe: Recipe
    ) -> None:
        self._folds, self._teacher, self._config, self._recipe = folds, teacher, config, recipe
        corpus_words = sum(int((stream.cases != SYMBOL).sum()) for _, stream in folds)
        self.words = max(min(recipe.batch_words, corpus_words // _MIN_BATCHES_PER_EPOCH), GROUP)
        self._context_words = (
            max(min(recipe.context_batch_words, corpus_words // (4 * _MIN_BATCHES_PER_EPOCH)) // GROUP, 1) * GROUP
        )
        # Only the window context leaves out the word itself, and so can learn to predict it.
        learns_context = config.context == "window" and config.token_encoder == "words"
        self.context_batches = round(recipe.context_epochs * corpus_words / self._context_words) * learns_context
        self.noisy_batches = math.ceil(recipe.epochs * corpus_words / self.words)
        self._line_starts = [np.flatnonzero(stream.ids == BOUNDARY) + 1 for _, stream in folds]
        self._line_bounds = [np.cumsum(np.minimum(np.diff(starts) - 1, EXCERPT_WORDS)) for starts in self._line_starts]

    def __getitem__(self, number: int) -> Inputs:
        random, fold = Random(f"{self._recipe.seed} {number}"), number % len(self._folds)
        batch = self._context_batch(fold, random) if number < self.context_batches else self._noisy_batch(fold, random)
        return batch | {"windows": window_places(batch["input_ids"], batch["spans"], self._config.context_window)}

    def _context_batch(self, fold: int, random: Random) -> Inputs:
        stream, starts, bounds = self._folds[fold][1], self._line_starts[fold], self._line_bounds[fold]
        generator, window, size = (
            np.random.default_rng(random.getrandbits(64)),
            self._config.context_window,
            self._context_words,
        )
        lines = bounds.searchsorted(generator.integers(bounds[-1], size=2 * size), side="right")
        centres = generator.integers(starts[lines], starts[lines + 1] - 1)
        centres = centres[np.argsort(stream.cases[centres] == SYMBOL, kind="stable")[:size]]
        places = np.clip(centres[:, None] + np.arange(-window, window + 1), 0, len(stream.ids) - 1)
        ids, cases = stream.ids[places].astype(np.int64), stream.cases[places].astype(np.int64)
        cases = np.where(generator.random((size, 1)) < _LOWER_CASED_SHARE, np.minimum(cases, LOWER), cases)
        input_ids = np.append(BOUNDARY, ids)
        return {
            "input_ids": input_ids,
            "token_shapes": np.append(SYMBOL, cases),
            "line_ids": np.cumsum(input_ids == BOUNDARY),
            "spans": np.repeat(1 + window + ids.shape[1] * np.arange(size), 2).reshape(size, 2),
            "target_ids": ids[:, window].copy(),
        }

    def _noisy_batch(self, number: int, random: Random) -> Inputs:
        fold, letters, parts = self._folds[number][0], self._config.token_encoder == "letters", []
        count = max(self.words // _LESSON_WORDS, 1)
        for _ in range(count):
            text, slips, noise = self._teacher.lesson(fold, self.words // count, random)
            analysis = analyse(fold.lexicon, [text], noise, letters=letters, quick=random.random() < _QUICK_SHARE)
            parts.append(analysis.inputs | {"labels": labels_of(analysis, slips)})
        return _concatenated(parts)
