"""Fit a model's priors to lessons and real typos that it has not been trained on."""

from bisect import bisect_left
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch

from hf_firo.engine.features.analysis import analyse
from hf_firo.engine.noises import NOISES, Noise, noise_for
from hf_firo.engine.priors import KINDS, add_priors
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.scoring import candidate_logits
from hf_firo.training.labels import labels_of
from hf_firo.training.lessons import Fold, Noisy, Teacher, joined
from hf_firo.training.real_typos import Sentence
from hf_firo.training.recipe import Recipe

_MIN_SENTENCES, _LESSONS, _LESSON_WORDS = 100, 16, 2500
# The variance of a normal prior around 0, which settles the kinds of change that the text hardly has.
_VARIANCE = 1.0
# The noises of people's prose, which real typos tell of.
_PROSE = ("human", "auto")
# For those and for queries, where there are too few real typos: what real typos gave an English model.
_WITHOUT_REAL_TYPOS = {
    "known_respelling": -2.5,
    "known_of_capitalised": -3.5,
    "known_known_misspelling": -1.0,
    "known_apostrophe": 1.0,
    "known_spacing": 0.5,
    "unknown_respelling": 0.5,
    "unknown_of_capitalised": -1.5,
    "unknown_known_misspelling": 1.5,
    "unknown_apostrophe": 1.5,
}
# A tax on other changes would lose many repairs, and spare few right words.
_IS_TAXED = torch.tensor([float(kind == "risky") for kind in KINDS])
_TAXES = [step / 20 for step in range(80)]


class _Scored(NamedTuple):
    logits: torch.Tensor
    kinds: torch.Tensor
    places: torch.Tensor
    labels: torch.Tensor

    def table(self, priors: torch.Tensor) -> torch.Tensor:
        """[doubts, slots]: the logits with these priors."""
        table = torch.full((len(self.labels), int(self.places[:, 1].max()) + 1), -torch.inf)
        return table.index_put(tuple(self.places.T), self.logits + self.kinds @ priors)


def _scored(model: FiroForTextDenoising, fold: Fold, noise: Noise, parts: Sequence[Noisy]) -> _Scored | None:
    text, slips = joined(parts)
    analysis = analyse(fold.lexicon, [text], noise, letters=model.reads_letters, quick=True)
    if not len(analysis.spans):
        return None
    kinds = add_priors(analysis, np.zeros(len(KINDS), np.float32))[:, None] >> np.arange(len(KINDS)) & 1
    logits, places = candidate_logits(model, analysis), analysis.inputs["candidate_places"]
    return _Scored(*map(torch.from_numpy, (logits, kinds.astype(np.float32), places, labels_of(analysis, slips))))


def _likeliest(scored: _Scored | None) -> torch.Tensor:
    priors = torch.zeros(len(KINDS), requires_grad=True)
    optimizer = torch.optim.LBFGS([priors], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        assert scored
        optimizer.zero_grad()
        total = torch.nn.functional.cross_entropy(scored.table(priors), scored.labels, reduction="sum")
        total = total + priors @ priors / (2 * _VARIANCE)
        total.backward()
        return total

    if scored:
        optimizer.step(loss)
    return priors.detach()


def _tax(right: _Scored | None, priors: torch.Tensor, threshold: float, allowed: int) -> float:
    """The least with which right text gets at most so many changes, or the highest if untaxed changes exceed that."""
    if not right:
        return 0.0

    def suffices(tax: float) -> bool:
        chances, slots = right.table(priors - tax * _IS_TAXED).softmax(1).max(1)
        return int(((slots > 0) & (chances >= threshold)).sum()) <= allowed

    return _TAXES[bisect_left(_TAXES, True, hi=len(_TAXES) - 1, key=suffices)]


def fitted_priors(
    model: FiroForTextDenoising, teacher: Teacher, held_out: Fold, typos: Sequence[Sentence], recipe: Recipe
) -> dict[str, dict[str, float]]:
    """For each noise: the priors that make the right candidates likeliest, and the recipe's, less a tax for `damage`.

    The lines of `held_out` are edited ones, so that few of the changes to them are right.
    """
    real, table = [(one.noisy, one.slips()) for one in typos if one.is_held_out], {}
    words = sum(len(line.split()) for line in held_out.lines)
    for name in NOISES if model.config.use_features and words else ():
        noise, random = noise_for(name, None, held_out.lexicon.without_readers), Random(recipe.seed)
        if name in (*_PROSE, "query") and len(real) < _MIN_SENTENCES:
            priors = torch.tensor([_WITHOUT_REAL_TYPOS.get(kind, 0) for kind in KINDS])
        else:
            size = min(_LESSON_WORDS, words // _LESSONS + 1)
            parts = [teacher.lesson_in(name, held_out, size, random)[:2] for _ in range(_LESSONS)]
            priors = _likeliest(_scored(model, held_out, noise, parts + real * (name in _PROSE)))
        priors += torch.tensor([recipe.priors.get(name, {}).get(kind, 0) for kind in KINDS])
        if name in recipe.damage:
            right = teacher.right_text(name, held_out, words, random)
            allowed = round(recipe.damage[name] * len(right.split()) / 1000)
            priors -= _tax(_scored(model, held_out, noise, [(right, [])]), priors, noise.threshold, allowed) * _IS_TAXED
        table[name] = {
            kind: round(prior, 2) for kind, prior in zip(KINDS, priors.tolist(), strict=True) if round(prior, 2)
        }
    return table
