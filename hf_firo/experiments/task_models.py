"""The fine-tuned backbones of one task. Each is made once, in a folder named for all that went into it."""

import logging
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from hf_firo._files import staged
from hf_firo.experiments.adversarial_training import train_adversarially
from hf_firo.experiments.backbones import Backbone, Classifier
from hf_firo.experiments.fine_tuning import fine_tune
from hf_firo.experiments.settings import NER_TASK, Settings, digest
from hf_firo.experiments.tagger import Tagger
from hf_firo.experiments.tasks import Task, sample
from hf_firo.hardening.hardware import quickest_precision
from hf_firo.pipeline.denoisers import AnyDenoiser

_FINE_TUNING = ("backbone", "epochs", "learning_rate", "batch_size", "dropout", "mixed_precision", "seed")
_ADVERSARIAL = ("adversarial_rows", "adversarial_beam_width", "max_words")
_logger = logging.getLogger(__name__)


class TaskModels:
    def __init__(self, task: Task, settings: Settings, folder: Path, device: torch.device) -> None:
        self._settings, self._folder, self._device = settings, folder, device
        self._precision = quickest_precision(device) if settings.mixed_precision else torch.float32
        self._kind: type[Backbone] = Tagger if task.name == NER_TASK else Classifier
        rows = sample(task.training, 0, settings.seed)
        cut = min(settings.adversarial_held_out, len(rows) // 2)
        self._held_out, self._training = rows[:cut], rows[cut:][: settings.training_rows or None]
        labels = [row.label for row in task.training + task.evaluation]
        self._classes = sorted(set().union(*labels)) if self._kind is Tagger else [*map(str, range(max(labels) + 1))]

    def _pretrained(self, name: str | Path, **options: Any) -> Any:
        # transformers 5 keeps the saved type, and in half precision most of AdamW's steps are rounded away.
        return self._kind.auto_class.from_pretrained(name, dtype=torch.float32, **options).to(self._device)

    def _load(self, folder: Path, cached: bool = False) -> Backbone:
        cache = folder / "answers.sqlite" if cached else None
        return self._kind(self._pretrained(folder), AutoTokenizer.from_pretrained(folder), cache, self._precision)

    def _values(self, names: tuple[str, ...]) -> list[object]:
        return [getattr(self._settings, name) for name in names]

    def fine_tuned(self, denoiser: AnyDenoiser | None = None) -> Backbone:
        """On the training text as `denoiser` leaves it."""
        inputs = self._kind.inputs([row.texts for row in self._training], denoiser)
        labels, name = [row.label for row in self._training], self._settings.backbone
        folder = self._folder / digest(self._values(_FINE_TUNING), self._classes, inputs, labels)
        if not folder.exists():
            _logger.info("Fine-tuning %s on %d rows", name, len(inputs))
            torch.manual_seed(self._settings.seed)
            numbers = {label: number for number, label in enumerate(self._classes)}
            model = self._pretrained(
                name, id2label=dict(enumerate(self._classes)), label2id=numbers, ignore_mismatched_sizes=True
            )
            tokenizer = AutoTokenizer.from_pretrained(
                name, **({"add_prefix_space": True} if self._kind is Tagger else {})
            )
            backbone = self._kind(model, tokenizer, precision=self._precision)
            checkpoint = folder.with_suffix(".safetensors")
            fine_tune(backbone, inputs, labels, self._settings, checkpoint)
            with staged(folder) as draft:
                backbone.save(draft)
            checkpoint.unlink(missing_ok=True)
        return self._load(folder, cached=True)

    def adversarially_trained(self) -> Backbone:
        start = self.fine_tuned()
        folder = self._folder / digest(Path(start.model.name_or_path).name, self._values(_ADVERSARIAL), self._held_out)
        if not folder.exists():
            train_adversarially(start, self._load, self._training, self._held_out, self._settings, folder)
        return self._load(folder, cached=True)
