"""Fit a model's priors to lessons and real typos that it has not been trained on."""

from collections.abc import Mapping, Sequence
from random import Random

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

_MIN_SENTENCES, _LESSON_WORDS = 100, 40_000
# The variance of a normal prior around 0, which settles the kinds of change that the text hardly has.
_VARIANCE = 1.0
# The noises of people's writing. Lessons hold far more real-word errors than people make, so they cannot fit these.
_PEOPLES = ("human", "query", "auto")
# For those, where there are too few real typos: what real typos gave an English model.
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


def _fit(model: FiroForTextDenoising, fold: Fold, noise: Noise, parts: Sequence[Noisy]) -> dict[str, float]:
    """The priors that make the right candidates likeliest, with right lines added until the noise has its rate."""
    missing = sum(len(slips) / noise.rate - len(text.split()) for text, slips in parts)
    enough = int(np.cumsum([len(line.split()) for line in fold.lines]).searchsorted(missing))
    text, slips = joined([*parts, ("\n".join(fold.lines[:enough]), [])])
    analysis = analyse(fold.lexicon, [text], noise, letters=model.reads_letters)
    if not len(analysis.spans):
        return {}
    bits = add_priors(analysis, np.zeros(len(KINDS), np.float32))
    kinds = torch.from_numpy(bits[:, None] >> np.arange(len(KINDS)) & 1).float()
    logits, labels = torch.from_numpy(candidate_logits(model, analysis)), torch.from_numpy(labels_of(analysis, slips))
    doubts, slots = torch.from_numpy(analysis.inputs["candidate_places"]).unbind(1)
    priors = torch.zeros(len(KINDS), requires_grad=True)
    optimizer = torch.optim.LBFGS([priors], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        table = torch.full((len(labels), int(slots.max()) + 1), -torch.inf)
        table = table.index_put((doubts, slots), logits + kinds @ priors)
        total = torch.nn.functional.cross_entropy(table, labels, reduction="sum") + priors @ priors / (2 * _VARIANCE)
        total.backward()
        return total

    optimizer.step(loss)
    return dict(zip(KINDS, priors.tolist(), strict=True))


def fitted_priors(
    model: FiroForTextDenoising,
    teacher: Teacher,
    held_out: Fold,
    typos: Sequence[Sentence],
    added: Mapping[str, Mapping[str, float]],
    seed: int,
) -> dict[str, dict[str, float]]:
    """For each noise and kind of change. `added` is the recipe's own table."""
    real, table = [(one.noisy, one.slips()) for one in typos if one.is_held_out], {}
    words = min(_LESSON_WORDS, sum(len(line.split()) for line in held_out.lines))
    for name in NOISES:
        noise, priors = noise_for(name, None, held_out.lexicon.without_readers), _WITHOUT_REAL_TYPOS
        if not model.config.use_features:
            priors = {}
        elif name not in _PEOPLES:
            priors = _fit(model, held_out, noise, [teacher.lesson_in(name, held_out, words, Random(seed))[:2]])
        elif len(real) >= _MIN_SENTENCES:
            priors = _fit(model, held_out, noise, real)
        sums = {kind: round(priors.get(kind, 0) + added.get(name, {}).get(kind, 0), 2) for kind in KINDS}
        table[name] = {kind: prior for kind, prior in sums.items() if prior}
    return table
