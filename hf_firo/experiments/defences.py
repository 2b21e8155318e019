"""The denoisers that are compared."""

import logging
from dataclasses import fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from hf_firo.baselines import RobEn, ScRNN
from hf_firo.baselines.budget import Budget
from hf_firo.baselines.training import PAPER_MODELS, train_baselines
from hf_firo.experiments.fingerprints import ENGINE, folder_digest, source_digest
from hf_firo.experiments.settings import Settings, digest
from hf_firo.experiments.tasks import baseline_corpus
from hf_firo.model.training_report import read_report
from hf_firo.pipeline.denoiser import Denoiser
from hf_firo.pipeline.denoisers import AnyDenoiser

OURS = ("firo", "firo_human")
ABLATIONS = ("no_context", "local_attention", "global_attention")
_logger = logging.getLogger(__name__)


class Defences:
    """Loads each when it is first needed, and trains the baselines if the cache lacks them."""

    def __init__(self, model: str, settings: Settings, data: Path | None, cache: Path, device: torch.device) -> None:
        self._model, self._settings, self._data, self._cache, self._device = model, settings, data, cache, device
        self._options: dict[str, Any] = {"firo": {"noise": settings.noise, "noise_rate": settings.noise_rate}}
        self._options["firo_human"] = {"noise": "human", "noise_rate": None}
        self.denoiser = lru_cache(maxsize=2)(self._load)

    @cached_property
    def ours(self) -> Any:
        return Denoiser(self._model, **self._options["firo"])

    @cached_property
    def _fingerprint(self) -> str:
        return folder_digest(Path(self.ours.model.folder))

    def basis(self, name: str) -> dict[str, Any] | None:
        """What a defence's results depend on, beside the settings that all share."""
        engine = {"engine": source_digest(ENGINE)}
        if name in OURS:
            return {"denoiser": self._fingerprint} | engine | self._options[name]
        return engine if name in PAPER_MODELS else None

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

    def _load(self, name: str) -> AnyDenoiser | None:
        if name in OURS:
            return self.ours.with_options(**self._options[name])
        if name in PAPER_MODELS:
            # The paper's model takes its best guess everywhere.
            return Denoiser(self._baselines / name, threshold=0, protect=False)
        if name.startswith("scrnn"):
            scrnn = ScRNN.from_pretrained(self._baselines / "scrnn", backoff="pass" if name == "scrnn_p" else "unknown")
            scrnn.network.to(self._device)
            return scrnn
        return RobEn.from_pretrained(self._baselines / "roben") if name == "roben" else None
