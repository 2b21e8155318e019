"""Fit a model's calibration to real typos that it has not been trained on."""

from collections.abc import Sequence

import numpy as np
import torch

from hf_firo.engine.calibration import FORMAT_1_SHIFTS, HUMAN_SHIFTS, SHIFTS, shift_terms
from hf_firo.engine.features.analysis import analyse
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.settings import DEFAULT_NOISE_RATE, noise_channel
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.scoring import candidate_logits
from hf_firo.training.labels import labels_of
from hf_firo.training.lessons import joined
from hf_firo.training.real_typos import Sentence

_MIN_SENTENCES = 100
# The variance of a normal prior around 0, which settles the kinds of change that the sentences hardly have.
_PRIOR_VARIANCE = 1.0


def fitted_shifts(
    model: FiroForTextDenoising, lexicon: Lexicon, typos: Sequence[Sentence], clean: Sequence[str]
) -> dict[str, float]:
    """The shifts of people's noise that make the right candidates likeliest.

    Clean lines are added until the share of wrong words is the default `noise_rate`. With too few real typos, the
    shifts are those that suit English.
    """
    parts = [(one.noisy, one.slips()) for one in typos if one.is_held_out]
    if len(parts) < _MIN_SENTENCES:
        return dict(FORMAT_1_SHIFTS)
    missing = sum(len(slips) / DEFAULT_NOISE_RATE - len(text.split()) for text, slips in parts)
    enough = int(np.cumsum([len(line.split()) for line in clean]).searchsorted(missing))
    text, slips = joined([*parts, ("\n".join(clean[:enough]), [])])
    analysis = analyse(lexicon, [text], noise_channel(DEFAULT_NOISE_RATE), letters=model.reads_letters)
    logits, places = torch.from_numpy(candidate_logits(model, analysis)), analysis.inputs["candidate_places"]
    terms = torch.from_numpy(shift_terms(analysis)[:, : len(HUMAN_SHIFTS)]).float()
    labels, (doubts, slots) = torch.from_numpy(labels_of(analysis, slips)), torch.from_numpy(places).unbind(1)
    shifts = torch.zeros(len(HUMAN_SHIFTS), requires_grad=True)
    optimizer = torch.optim.LBFGS([shifts], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        table = torch.full((len(labels), int(slots.max()) + 1), -torch.inf).index_put(
            (doubts, slots), logits + terms @ shifts
        )
        total = torch.nn.functional.cross_entropy(table, labels, reduction="sum") + shifts @ shifts / (
            2 * _PRIOR_VARIANCE
        )
        total.backward()
        return total

    optimizer.step(loss)
    return dict(zip(HUMAN_SHIFTS, shifts.tolist(), strict=True))


def with_priors(shifts: dict[str, float], priors: dict[str, float]) -> dict[str, float]:
    return {name: round(shifts.get(name, 0) + priors.get(name, 0), 2) for name in SHIFTS}
