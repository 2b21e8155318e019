"""The loss: how far the answers to a clean text and to its worst edit are from the original model's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hf_firo.hardening.encoding import Encoded
from hf_firo.hardening.lessons import Batch, Lesson, Lessons
from hf_firo.hardening.sway import Sway, keys_of
from hf_firo.noise.edited_texts import Edit, edited

# Soft targets keep the original's doubts, so no effort goes into answers that it was unsure of.
_TEMPERATURE = 4.0
_WORST_SHARE = 0.7
# At that temperature, about what a fine-tuned classifier gives an answer that it is sure of.
_LABEL_CHANCE = 0.8


class Objective:
    """Of each lesson, `tries` reads are classified to find the worst. None stands for all.

    `alarms` are the classes that the model detects, such as abuse. It is never taught to overlook one.
    """

    def __init__(
        self,
        model: Any,
        original: Any,
        lessons: Lessons,
        multi_label: bool,
        tries: int | None,
        alarms: Sequence[int] = (),
    ) -> None:
        self._alarms = list(alarms)
        self._model, self._original, self._lessons, self._multi_label = model, original, lessons, multi_label
        self._tries, self._logits, self._sway = tries, lessons.encoder.logits, Sway(lessons.seed)

    def _log_chances(self, logits: Tensor) -> Tensor:
        """[texts, choices, options]: one choice among the classes, or a no or yes for each of several labels."""
        soft = logits / _TEMPERATURE
        return (
            functional.logsigmoid(torch.stack([-soft, soft], 2)) if self._multi_label else soft[:, None].log_softmax(2)
        )

    def _losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return functional.kl_div(self._log_chances(logits), targets, reduction="none").sum((1, 2))

    def _harms(self, logits: Tensor, targets: Tensor) -> Tensor:
        """What the search goes by. If a text has some of several labels, only their loss is a harm."""
        if not (self._multi_label and self._alarms):
            return self._losses(logits, targets)
        chances, is_given = self._log_chances(logits), targets[:, :, 1] > 0.5
        losses = functional.kl_div(chances, targets, reduction="none").sum(2)
        lost = losses * (is_given & (chances[:, :, 1].exp() < targets[:, :, 1]))
        return torch.where(is_given.any(1), lost.sum(1), losses.sum(1))

    def _original_chances(self, texts: Encoded, rows: Sequence[int] | None = None) -> Tensor:
        return self._log_chances(self._logits(self._original, texts, rows)).exp()

    def _targets(self, batch: Batch, given: Tensor) -> Tensor:
        """The chances `given` by the original, moved towards the label where it is wrong or unsure."""
        targets = given.to("cpu", copy=True)
        for target, lesson in zip(targets, batch.lessons, strict=True):
            if lesson.label is not None:
                labels = [int(one in lesson.label) for one in range(len(target))] if self._multi_label else lesson.label
                for chances, label in zip(target, labels, strict=True):
                    if (chance := float(chances[label])) < _LABEL_CHANCE:
                        chances.mul_((1 - _LABEL_CHANCE) / (1 - chance))[label] = _LABEL_CHANCE
        return targets.to(self._model.device)

    @torch.no_grad()
    def _edited_targets(self, reads: Encoded, given: Tensor, targets: Tensor) -> Tensor:
        """An edit can make an insult of a harmless word. The original's alarm at that stays, if no label denies it."""
        if not self._alarms:
            return targets
        own = self._original_chances(reads, range(len(targets), 2 * len(targets)))
        if self._multi_label:
            is_denied = (given[:, :, 1:] > 0.5) & (targets[:, :, 1:] < 0.5)
            is_raised = (own[:, :, 1:] > targets[:, :, 1:].clamp(min=0.5)) & ~is_denied
        else:
            edited_class, clean_class, right_class = (one.argmax(2, keepdim=True) for one in (own, given, targets))
            is_alarm = torch.isin(edited_class, torch.tensor(self._alarms, device=own.device))
            is_raised = is_alarm & (edited_class != clean_class) & (edited_class != right_class)
        return torch.where(is_raised, own, targets)

    def _search(self, batch: Batch, targets: Tensor) -> list[dict[int, float]]:
        """For each lesson, the loss of its clean read and of the others that were tried, by their places."""
        tried, keys = [[*range(len(lesson.reads))] for lesson in batch.lessons], []
        if self._tries is not None:
            answers = targets[:, 0].argmax(1).tolist()
            keys = [keys_of(lesson.reads, answer) for lesson, answer in zip(batch.lessons, answers, strict=True)]
            tried = [[0, *(place + 1 for place in self._sway.likeliest(own, self._tries))] for own in keys]
        starts = np.cumsum([0, *(len(lesson.reads) for lesson in batch.lessons)]).tolist()
        rows = [starts[number] + place for number, places in enumerate(tried) for place in places]
        owners = [number for number, places in enumerate(tried) for _ in places]
        losses = iter(self._harms(self._logits(self._model, batch.reads, rows), targets[owners]).tolist())
        found = [{place: next(losses) for place in places} for places in tried]
        for own_keys, own in zip(keys, found, strict=False):
            for place in filter(None, own):
                self._sway.note(own_keys[place - 1], max(own[place] - own[0], 0) ** 0.5)
        return found

    @torch.no_grad()
    def worst_losses(self, batch: Batch) -> list[float]:
        targets = self._targets(batch, self._original_chances(batch.originals))
        return [max(own.values()) for own in self._search(batch, targets)]

    def __call__(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            given = self._original_chances(batch.originals)
            targets = self._targets(batch, given)
            found = self._search(batch, targets)
        # Or the weights that were cast just now, without gradients, would be used again.
        torch.clear_autocast_cache()
        worst = [edited(one.texts, _worst_edits(one, own)) for one, own in zip(batch.lessons, found, strict=True)]
        reads = self._lessons.encoder([lesson.reads[0] for lesson in batch.lessons] + self._lessons.read(worst))
        both = torch.cat([targets, self._edited_targets(reads, given, targets)])
        clean, attacked = _TEMPERATURE**2 * self._losses(self._logits(self._model, reads), both).view(2, -1).mean(1)
        return (1 - _WORST_SHARE) * clean + _WORST_SHARE * attacked


def _worst_edits(lesson: Lesson, losses: dict[int, float]) -> list[Edit]:
    """The worst edit of each of the words that hurt most."""
    edits: dict[tuple[int, int], Edit] = {}
    for place in sorted(filter(None, losses), key=losses.__getitem__, reverse=True):
        edit = lesson.edits[place - 1]
        edits.setdefault((edit.word.part, edit.word.start), edit)
    return list(edits.values())[: lesson.edited_words]
