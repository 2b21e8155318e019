"""Train a copy of a classifier on lessons."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from accelerate import PartialState
from torch.nn.attention import SDPBackend, sdpa_kernel

from hf_firo._files import read_json, write_json
from hf_firo.certification.targets import Answer, Target
from hf_firo.guarding.classifiers import Texts
from hf_firo.guarding.masking import mask_token_of
from hf_firo.hardening.alarms import Alarms
from hf_firo.hardening.blending import blend, usual_blend
from hf_firo.hardening.encoding import Encoder, fitted_tokenizer
from hf_firo.hardening.feeding import feed
from hf_firo.hardening.hard_edits import HardEdits
from hf_firo.hardening.hardware import computing_in, for_device, quickest_precision
from hf_firo.hardening.lessons import Batch, Lessons
from hf_firo.hardening.loop import Plan, fine_tune
from hf_firo.hardening.objective import Objective
from hf_firo.hardening.pieces import Pieces
from hf_firo.hardening.settings import Settings

_TRIAL_SHARE_OF_TIME, _TRIAL_BATCHES, _TRIAL_WORDS = 0.1, 10, 100


def _mask_helps(model: Any, lessons: Lessons, multi_label: bool, seconds: float) -> bool:
    """Whether the worst of the same edits does less harm to the model as it is, with the mask than without."""
    deadline, gain = monotonic() + seconds, 0.0
    for number in range(_TRIAL_BATCHES):
        for mask, sign in ((None, 1), (lessons.mask, -1)):
            trial = replace(lessons, mask=mask, batch_words=_TRIAL_WORDS)
            gain += sign * sum(Objective(model, model, trial, multi_label, None).worst_losses(trial[number]))
        if monotonic() > deadline:
            break
    return gain > 0


def _prepare(model: Any, lessons: Lessons, multi_label: bool, settings: Settings) -> dict[str, Any]:
    seconds, alarms = _TRIAL_SHARE_OF_TIME * settings.time_limit, Alarms.of(model, lessons, multi_label)
    alarming = alarms.pieces(model, lessons, seconds)
    is_masked = settings.mask is True or (
        lessons.mask
        and not alarms.are_hidden_by_mask(model, lessons, alarming)
        and _mask_helps(model, lessons, multi_label, seconds)
    )
    return {"mask": lessons.mask if is_masked else None, "alarms": alarms.classes, "alarming": alarming}


# Not cuDNN's attention, which makes a plan for each shape, and few batches share one.
@sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
def teach(
    classifier: Any,
    denoiser: Any,
    examples: Sequence[Texts],
    labels: Sequence[Answer] | None,
    settings: Settings,
    work: Path,
    began: float,
    progress: bool,
) -> tuple[Any, dict[str, Any]]:
    """A trained copy of the pipeline `classifier`, on its device, and facts of the run, such as the `mask`.

    The time limit counts from `began`. The run goes on from the state in `work`, if there is any.
    """
    state, original, tokenizer, device = PartialState(), classifier.model, classifier.tokenizer, classifier.model.device
    own, multi_label = for_device(settings, device, state.num_processes, denoiser), Target.of(classifier).multi_label
    precision = quickest_precision(device) if own.mixed_precision else torch.float32
    has_token = denoiser is not None and (tokenizer.mask_token or tokenizer.unk_token)
    mask = mask_token_of(tokenizer) if own.mask is True or (own.mask and has_token) else None
    hard_edits, encoder = HardEdits(denoiser, own.alphabet, work / "edits.sqlite"), Encoder(original, tokenizer)
    lessons = Lessons(
        Pieces(examples),
        labels,
        denoiser,
        mask,
        hard_edits,
        encoder,
        own.attacks,
        own.batch_words,
        own.seed,
        own.crowded,
    )
    if state.is_main_process and not (work / "prepared.json").exists():
        with computing_in(precision, device):
            found = _prepare(original, lessons, multi_label, own)
        write_json(work / "prepared.json", found | {"seconds": monotonic() - began})
    state.wait_for_everyone()
    prepared, processes = read_json(work / "prepared.json"), state.num_processes
    alarming = [(number, tuple(texts)) for number, texts in prepared["alarming"]]
    lessons = replace(lessons, mask=prepared["mask"], pieces=Pieces(examples, alarming))
    steps = math.ceil(own.epochs * lessons.pieces.words / own.batch_words / processes)

    def batches_from(step: int) -> Iterable[Batch]:
        numbers = range(step // own.repeats * processes + state.process_index, steps * processes, processes)
        return feed(lessons, numbers, own.repeats, own.workers)

    hardened = copy.copy(classifier)
    hardened.tokenizer = fitted_tokenizer(tokenizer, original)
    hardened.model = model = copy.deepcopy(original).float().requires_grad_()
    plan = Plan(
        own.learning_rate, steps, own.time_limit - prepared["seconds"], own.seed, False, precision, processes > 1
    )
    objective = Objective(model, original, lessons, multi_label, own.tries, prepared["alarms"])
    spent = fine_tune(model, objective, batches_from, plan, work / "checkpoint.safetensors", progress)
    own = replace(own, blend=own.blend or usual_blend(spent.steps))
    blend(model, original, own.blend)
    return hardened, asdict(own) | {
        "time_limit": own.time_limit if math.isfinite(own.time_limit) else None,
        "mask": lessons.mask,
        "alarms": prepared["alarms"],
        "texts": len(examples),
        "labelled": labels is not None,
        "steps": spent.steps,
        "epochs": round(spent.steps * processes * own.batch_words / lessons.pieces.words, 2),
        "seconds": round(prepared["seconds"] + spent.seconds),
        "device": device.type,
        "processes": processes,
        "precision": str(precision).removeprefix("torch."),
    }
