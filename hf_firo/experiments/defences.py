"""The denoisers that are compared."""

import logging
from dataclasses import fields
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from transformers import pipeline

from hf_firo.baselines import RobEn, ScRNN
from hf_firo.baselines.budget import Budget
from hf_firo.baselines.training import PAPER_MODELS, train_baselines
from hf_firo.engine.settings import DEFAULT_NOISE_RATE
from hf_firo.experiments.backbones import weights_digest
from hf_firo.experiments.settings import Settings, digest
from hf_firo.experiments.tasks import baseline_corpus
from hf_firo.model.training_report import read_report
from hf_firo.noise.edits import all_edits
from hf_firo.pipeline.denoisers import Denoiser
from hf_firo.pipeline.denoising import TASK

OURS = ("firo", "firo_human")
ABLATIONS = ("no_context", "local_attention", "global_attention")
_logger = logging.getLogger(__name__)


class Defences:
    """Loads each when it is first needed, and trains the baselines if the cache lacks them."""

    def __init__(self, model: str, settings: Settings, data: Path | None, cache: Path, device: torch.device) -> None:
        self._model, self._settings, self._data, self._cache, self._device = model, settings, data, cache, device
        self._options = {"noise": settings.noise, "noise_rate": settings.noise_rate}
        self.denoiser = lru_cache(maxsize=2)(self._load)

    @cached_property
    def ours(self) -> Any:
        return pipeline(TASK, model=self._model, device=self._device, **self._options)  # type: ignore[call-overload]

    @cached_property
    def _fingerprint(self) -> str:
        """Changes with our model's weights and vocabulary, and with the code's way of using them."""
        words = list(self.ours.tokenizer.get_vocab())
        forms = [form for word in words[:3000:40] for form in (word, word.title(), word.upper())]
        probes = [f"{words[-1]} {edit}" for form in forms for edit in all_edits(form, "substitute", "aenT")]
        repairs = [[result["denoised_text"] for result in self.denoiser(name)(probes)] for name in OURS]  # type: ignore[misc]
        return digest(weights_digest(self.ours.model), words, self.ours.tokenizer.user_words, repairs)

    def basis(self, name: str) -> dict[str, Any] | None:
        """What a defence's results depend on, beside the settings that all share."""
        return {"denoiser": self._fingerprint} | self._options if name in OURS else None

    @cached_property
    def _baselines(self) -> Path:
        corpus, seed = baseline_corpus(self._data), self._settings.seed
        budget = [getattr(self._settings, setting.name) for setting in fields(Budget)]
        folder = (
            self._cache / "baselines" / digest(budget, seed, [digest(lines) for group in corpus for lines in group])
        )
        folder.mkdir(parents=True, exist_ok=True)
        _logger.info("The baselines are in %s", folder)
        with FileLock(folder / "lock"):
            train_baselines(corpus, self._settings, folder, self._device, seed)
        return folder

    def training_report(self) -> dict[str, Any]:
        return read_report(self._baselines)

    def _load(self, name: str) -> Denoiser | None:
        if name in OURS:
            return self.ours if name == "firo" else partial(self.ours, noise="human", noise_rate=DEFAULT_NOISE_RATE)
        if name in PAPER_MODELS:
            # The paper's model takes its best guess everywhere.
            options = {"threshold": 0, "protect": False, "device": self._device}
            return pipeline(TASK, model=str(self._baselines / name), **options)  # type: ignore[call-overload]
        if name.startswith("scrnn"):
            scrnn = ScRNN.from_pretrained(self._baselines / "scrnn", backoff="pass" if name == "scrnn_p" else "unknown")
            scrnn.network.to(self._device)
            return scrnn
        return RobEn.from_pretrained(self._baselines / "roben") if name == "roben" else None
