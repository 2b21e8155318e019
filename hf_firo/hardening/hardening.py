"""`harden`: from a classifier and texts to a saved guard, with its figures."""

import copy
import os
import shutil
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import Annotated, Any

import torch
import transformers
from accelerate import PartialState
from msgspec import Meta

from hf_firo._files import read_json, staged, write_json
from hf_firo.certification.loading import load_model
from hf_firo.certification.targets import Target
from hf_firo.guarding.base import Guard
from hf_firo.guarding.guards import guard, load_guarded
from hf_firo.hardening.alarms import Alarms
from hf_firo.hardening.card import summary, write_card
from hf_firo.hardening.comparison import before_and_after
from hf_firo.hardening.loop import DivergedError
from hf_firo.hardening.settings import Settings
from hf_firo.hardening.splitting import split
from hf_firo.hardening.teaching import teach
from hf_firo.hardening.workspace import claim, weights_digest, workspace_of
from hf_firo.pipeline.denoiser import light_denoiser
from hf_firo.training.validation import checked

# The other processes wait while the first one measures.
_WAIT_LIMIT = timedelta(hours=12)


def training_device(device: Any) -> Any:
    """Join the other processes, if `accelerate launch` started any. Each then has its own device."""
    is_launched = int(os.environ.get("WORLD_SIZE", 1)) > 1
    return PartialState(cpu=str(device) == "cpu", timeout=_WAIT_LIMIT).device if is_launched else device


def _pipeline(classifier: Any, device: Any) -> Any:
    """The user's own if it is ready to answer on `device`, and else a copy that is."""
    if isinstance(classifier, transformers.PreTrainedModel):
        name, model = classifier.name_or_path, copy.deepcopy(classifier)
        if not name or not type(model).__name__.endswith("ForSequenceClassification"):
            raise TypeError(
                f"Expected a sequence classifier whose tokenizer can be found by its name, got {type(model).__name__} "
                f"named {name!r}. Write pipeline('text-classification', model=model, tokenizer=tokenizer)."
            )
        classifier = transformers.pipeline("text-classification", model=model, tokenizer=name, device=device)
    if not isinstance(classifier, transformers.TextClassificationPipeline):
        raise TypeError(
            f"Expected a text-classification model or pipeline, a guard of one, or its name; got {classifier!r:.60}."
        )
    model = classifier.model
    if not isinstance(model, transformers.PreTrainedModel) or getattr(model, "is_quantized", False):
        raise TypeError(
            f"Expected a transformers model that can be fine-tuned, got a wrapped or quantised {type(model).__name__}. "
            "Load it in full precision, and merge any adapter into it."
        )
    place = model.device if device is None else torch.empty(0, device=device).device
    if model.training or place != model.device:
        classifier = copy.copy(classifier)
        classifier.model, classifier.device = copy.deepcopy(model).to(place).eval(), place
    return classifier


def _guarded(classifier: Any, denoiser: Any, options: dict[str, Any], device: Any) -> Any:
    if isinstance(classifier, str | os.PathLike):
        classifier = load_model(os.fspath(classifier), device)
    if not isinstance(classifier, Guard):
        usual: dict[str, Any] = {"noise": "attack"} if denoiser is None else {}
        guarded = guard(_pipeline(classifier, device), denoiser, **usual | options)
    elif denoiser is None and not options:
        guarded = type(classifier)(_pipeline(classifier.unguarded, device), classifier.gate)
    else:
        raise TypeError(f"Expected no options of the denoiser with a guard, which has its own; got {[*options]}.")
    if light_denoiser(guarded.denoiser) is None:
        raise TypeError(
            f"Expected a denoiser of ours, which can be saved with the model, got {guarded.denoiser!r:.60}. To train "
            "behind another, give it to NoiseCollator."
        )
    return guarded


def _page(report: str | os.PathLike[str] | None, output: Path) -> Path | None:
    """A place that cannot be written to is found out before the training."""
    if report is None:
        return None
    if (page := Path(report).resolve()).suffix.lower() not in (".html", ".htm") or page.is_relative_to(output):
        raise ValueError(
            f"Expected report to name an HTML file outside the model's folder, as it quotes your texts; got {report}."
        )
    page.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=page.parent).close()
    return page


def harden(
    classifier: Any,
    texts: Iterable[Any],
    output: str | os.PathLike[str],
    *,
    labels: Iterable[Any] | None = None,
    held_out: Iterable[Any] | None = None,
    held_out_labels: Iterable[Any] | None = None,
    report: str | os.PathLike[str] | None = None,
    report_limit: float = 240,
    device: Any = None,
    progress: bool = True,
    denoiser: Any = None,
    **options: Any,
) -> Any:
    """Fine-tune a copy of a classifier on the worst texts that get past the denoiser. Save it guarded, and return that.

    Until it ends, the run keeps its state in `output` + ".partial", and the same call goes on from there.

    Args:
        classifier: A text-classification model or pipeline, a guard of one, or its folder or Hub id. It is not changed.
        texts: Strings, or pairs of them.
        output: A new or empty folder.
        labels: As for `audit`. Without them, the classifier's own answer on the clean text is the target.
        held_out: The texts to measure on. By default a tenth of `texts`, and at most 1,000.
        held_out_labels: Their labels.
        report: An HTML file for the figures and for examples that were flipped.
        report_limit: Seconds for the measuring, on top of `time_limit`.
        device: Where to train. By default, where the pipeline is.
        progress: Whether to show bars, and the figures at the end.
        denoiser: As for `guard`.
        options: `time_limit` in seconds, `attacks` and the other settings of docs/harden.md. The rest go to `guard`,
            where the noise is "attack" by default.
    """
    began, output, device = monotonic(), Path(output).expanduser().resolve(), training_device(device)
    settings = Settings(**{one.name: options.pop(one.name) for one in fields(Settings) if one.name in options})
    report_limit = checked("report_limit", report_limit, Annotated[float, Meta(gt=0)])
    work, page, state = workspace_of(output), _page(report, output), PartialState()
    before = _guarded(classifier, denoiser, options, device)
    original, target, saved = before.unguarded, Target.of(before), work / "model"
    training, testing = split(target, texts, labels, held_out, held_out_labels, settings.seed)
    # More time or other workers may finish a run.
    decisive = asdict(settings) | {"time_limit": None, "workers": None, "processes": state.num_processes}
    with state.main_process_first():
        claim(work, weights_digest(original.model), target.defence(), training, decisive)
    state.wait_for_everyone()

    if not saved.exists():
        try:
            hardened, facts = teach(
                original, light_denoiser(before.denoiser), *training, settings, work, began, progress
            )
        except DivergedError:
            # Resuming would diverge again, and the folder would stand in the way of a run with other settings.
            if state.is_main_process:
                shutil.rmtree(work)
            raise
        if state.is_main_process:
            write_json(work / "facts.json", facts)
            with staged(saved) as draft:
                type(before)(hardened, replace(before.gate, mask=facts["mask"])).save_pretrained(draft)
    if state.is_main_process:
        source, facts = original.model.name_or_path, read_json(work / "facts.json")
        audit, of_alarms = before_and_after(
            before,
            load_guarded(saved, device=original.device),
            testing,
            Alarms(facts["alarms"], target.multi_label),
            report_limit,
            Path(source).name or None,
            seed=settings.seed,
            progress=progress,
        )
        write_card(saved, source, facts, audit, of_alarms)
        if page:
            audit.save(page)
        if output.exists():
            output.rmdir()
        saved.rename(output)
        shutil.rmtree(work)
        if progress:
            print(summary(output))
    state.wait_for_everyone()
    return load_guarded(output, device=original.device)
