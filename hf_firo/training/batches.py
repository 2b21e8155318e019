"""Training batches. Each depends only on the seed and its number, so runs resume and spread over processes exactly."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from torch.utils.data import Dataset

from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.features.analysis import Analysis, analyse
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.settings import noise_channel
from hf_firo.engine.text.words import BOUNDARY, LOWER, SYMBOL
from hf_firo.model.configuration import FiroConfig
from hf_firo.model.network import IGNORED
from hf_firo.noise.corruption import Corrupter, Slip
from hf_firo.training.counting import TokenStream
from hf_firo.training.recipe import Recipe
from hf_firo.training.styles import EXCERPT_WORDS, LineSampler

# Each word of a context batch is told from the others of its group.
GROUP = 256
_MIN_BATCHES_PER_EPOCH = 100
_LOWER_CASED_SHARE = 0.12
_ATTACK_BATCH_SHARE = 0.3


def labels_of(analysis: Analysis, slips: Sequence[Slip]) -> np.ndarray:
    """The slot of each doubt's right candidate. It is 0, to keep, if the word is right or no candidate is."""
    ids, (starts, words, _) = analysis.lexicon.vocabulary.ids, analysis.candidates
    # A last row past the end of the text spares the search below a special case.
    gold = np.full((len(slips) + 1, 4), len(analysis.text) + 1, dtype=np.int64)
    for row, (start, end, right) in zip(gold, slips, strict=False):
        first, _, second = right.partition(" ")
        row[:] = start, end, ids.get(first, BOUNDARY), ids.get(second, BOUNDARY) if second else NONE
    begins, ends = analysis.tokens.starts[analysis.spans[:, 0]], analysis.tokens.ends[analysis.spans[:, 1]]
    nearest = gold[gold[:, 1].searchsorted(begins, side="right")]
    exact = (nearest[:, 0] == begins) & (nearest[:, 1] == ends)
    # What the pieces of a split word should be on their own has no answer.
    is_piece = ~exact & (nearest[:, 0] < ends) & (analysis.spans[:, 0] == analysis.spans[:, 1])
    labels = np.where(is_piece, IGNORED, 0).astype(np.int64)
    doubts = np.repeat(np.arange(len(labels)), np.diff(starts))
    right_ones = np.flatnonzero(exact[doubts] & (words == nearest[doubts, 2:]).all(1))
    labels[doubts[right_ones]] = right_ones - starts[doubts[right_ones]]
    return labels


class Batches(Dataset):
    """First `context_batches` that teach which words fit where, then those that teach to denoise."""

    def __init__(
        self,
        folds: Sequence[tuple[Sequence[str], Lexicon, TokenStream]],
        corrupter: Corrupter,
        sampler: LineSampler,
        config: FiroConfig,
        recipe: Recipe,
    ) -> None:
        self._folds, self._corrupter, self._sampler, self._config, self._recipe = (
            folds,
            corrupter,
            sampler,
            config,
            recipe,
        )
        corpus_words = sum(int((stream.cases != SYMBOL).sum()) for _, _, stream in folds)
        self.words = max(min(recipe.batch_words, corpus_words // _MIN_BATCHES_PER_EPOCH), GROUP)
        self._context_words = max(self.words // (4 * GROUP), 1) * GROUP
        # Only the window context leaves out the word itself, and so can learn to predict it.
        learns_context = config.context == "window" and config.token_encoder == "words"
        self.context_batches = round(recipe.context_epochs * corpus_words / self._context_words) * learns_context
        self.noisy_batches = math.ceil(recipe.epochs * corpus_words / self.words)
        self._line_starts = [np.flatnonzero(stream.ids == BOUNDARY) + 1 for _, _, stream in folds]
        self._line_bounds = [np.cumsum(np.minimum(np.diff(starts) - 1, EXCERPT_WORDS)) for starts in self._line_starts]

    def __getitem__(self, number: int) -> dict[str, np.ndarray]:
        random, fold = Random(f"{self._recipe.seed} {number}"), number % len(self._folds)
        return self._context_batch(fold, random) if number < self.context_batches else self._noisy_batch(fold, random)

    def _context_batch(self, fold: int, random: Random) -> dict[str, np.ndarray]:
        stream, starts, bounds = self._folds[fold][2], self._line_starts[fold], self._line_bounds[fold]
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

    def _noisy_batch(self, fold: int, random: Random) -> dict[str, np.ndarray]:
        lines, lexicon, _ = self._folds[fold]
        if self._recipe.noise == "paper":
            clean, _ = self._sampler.sample(lines, self.words // 2, random)
            text, slips = self._corrupter.corrupt_as_in_paper(clean, random)
            channel = noise_channel(0.3)
        else:
            lines, clean = self._sampler.sample(lines, self.words, random)
            attacked = random.random() < _ATTACK_BATCH_SHARE
            rate, attack = (
                (random.uniform(0.1, 0.4), random.uniform(0.3, 0.95)) if attacked else (random.uniform(0.06, 0.2), 0.0)
            )
            text, slips = self._corrupter.corrupt(lines, rate, attack, random)
            channel = noise_channel(rate, attack)
        analysis = analyse(
            lexicon, [*text.split("\n"), *clean], channel, letters=self._config.token_encoder == "letters"
        )
        return analysis.inputs | {"labels": labels_of(analysis, slips)}
