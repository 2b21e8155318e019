"""The classes that a model detects, such as abuse, and the pieces of text in which it finds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from time import monotonic
from typing import Any, Self

import numpy as np
import torch

from hf_firo.auditing.offers import with_disguises
from hf_firo.guarding.classifiers import Texts
from hf_firo.guarding.masking import masked_examples
from hf_firo.hardening.lessons import Lessons
from hf_firo.hardening.pieces import Piece
from hf_firo.noise.disguises import KINDS

# A class is rare below this part of an even share.
_RARE = 0.5
_WORDS_AT_ONCE, _MOST_PIECES, _TRIAL_PIECES = 4000, 20_000, 300


@dataclass(frozen=True)
class Alarms:
    """Each of several labels, or else the classes that the model seldom answers."""

    classes: Sequence[int]
    multi_label: bool

    @classmethod
    @torch.no_grad()
    def of(cls, model: Any, lessons: Lessons, multi_label: bool) -> Self:
        count = model.config.num_labels
        if multi_label:
            return cls(list(range(count)), True)
        pieces = [texts for _, texts in lessons.pieces.draw(_WORDS_AT_ONCE, Random(lessons.seed))]
        answers = lessons.encoder.logits(model, lessons.encoder(pieces)).argmax(1).bincount(minlength=count).tolist()
        return cls([number for number in range(count) if answers[number] < _RARE * len(pieces) / count], False)

    def margins(self, logits: np.ndarray) -> np.ndarray:
        """Above zero for each row that raises an alarm."""
        others = 0 if self.multi_label else np.delete(logits, self.classes, 1).max(1)
        return logits[:, self.classes].max(1) - others

    @torch.no_grad()
    def _raised(self, model: Any, lessons: Lessons, examples: Sequence[Texts]) -> np.ndarray:
        return self.margins(lessons.encoder.logits(model, lessons.encoder(examples)).cpu().numpy()) > 0

    def pieces(self, model: Any, lessons: Lessons, seconds: float) -> list[Piece]:
        """As many as there is time to find. Of pieces drawn by chance, too few would raise an alarm."""
        found: dict[Piece, None] = {}
        deadline, random = monotonic() + seconds, Random(lessons.seed)
        for _ in range(0, lessons.pieces.words if self.classes else 0, _WORDS_AT_ONCE):
            drawn = lessons.pieces.draw(_WORDS_AT_ONCE, random)
            raised = self._raised(model, lessons, [texts for _, texts in drawn])
            found |= {piece: None for piece, is_raised in zip(drawn, raised, strict=True) if is_raised}
            if monotonic() > deadline or len(found) >= _MOST_PIECES:
                break
        return list(found)

    def are_hidden_by_mask(self, model: Any, lessons: Lessons, pieces: Sequence[Piece]) -> bool:
        """Whether disguises silence more of the `pieces` with the mask than without. An unsure guess is often right."""
        if not pieces:
            return bool(self.classes)
        noisy = [with_disguises(texts, KINDS, lessons.seed)[0] for _, texts in pieces[:_TRIAL_PIECES]]
        plain, masked = (masked_examples(lessons.denoiser, noisy, mask) for mask in (None, lessons.mask))
        return sum(self._raised(model, lessons, masked)) <= sum(self._raised(model, lessons, plain))
