"""A model in memory, without torch."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from hf_firo._files import apply_umask, scratch_folder
from hf_firo.engine.denoiser import Engine, Scorer
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.priors import Priors, priors_of
from hf_firo.engine.settings import Settings
from hf_firo.model import folder as files
from hf_firo.model.architecture import is_default_kind
from hf_firo.model.compiled_network import compiled_scorer
from hf_firo.model.locating import Source
from hf_firo.model.training_report import REPORT, write_report


@lru_cache(maxsize=4)
def _personalised(lexicon: Lexicon, entries: tuple[str, ...]) -> Lexicon:
    return lexicon.with_own_words(entries)


def with_own_words(lexicon: Lexicon, *lists: Iterable[str]) -> Lexicon:
    entries = sum(map(tuple, lists), ())
    return _personalised(lexicon, entries) if entries else lexicon


def _rescored(score: Scorer, rescore: Callable[..., np.ndarray], weights: Any, analysis: Analysis) -> np.ndarray:
    return rescore(analysis, score(analysis), weights)


@dataclass(eq=False, repr=False)
class LoadedModel:
    """The content of a folder, in the current format. Read-only, so threads may share it."""

    config: dict[str, Any]
    weights: dict[str, np.ndarray]
    tokenizer_config: dict[str, Any]
    lexicon: Lexicon
    score: Scorer
    report: dict[str, Any] = field(default_factory=dict)  # training.json
    folder: Path | None = None
    priors: Priors = field(init=False)
    _last_engine: Engine | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.priors = priors_of(self.tokenizer_config["priors"])
        if len(self.lexicon.vocabulary) != self.config["vocab_size"]:
            raise ValueError(
                f"Expected a tokenizer with the model's {self.config['vocab_size']} words, got "
                f"{len(self.lexicon.vocabulary)}. Use the tokenizer that was saved with the model."
            )

    def engine(self, settings: Settings) -> Engine:
        # Most calls have the settings of the one before.
        if (engine := self._last_engine) is None or engine.settings is not settings:
            engine = self._last_engine = self._new_engine(settings)
        return engine

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last_engine": None}

    def _new_engine(self, settings: Settings) -> Engine:
        config, score, rescorer = self.config, self.score, settings.rescorer
        lexicon = with_own_words(self.lexicon, self.tokenizer_config["user_words"], settings.vocabulary)
        if rescorer is not None:
            score = partial(_rescored, score, rescorer.rescore, config["rescorer_weights"])
        return Engine(lexicon, self.priors, score, settings, config["token_encoder"] == "letters")

    def save(self, folder: str | os.PathLike[str], rescorer: Any = None) -> None:
        """Other files of the folder stay. No file is replaced until all are written."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        with scratch_folder(Path(folder)) as draft:
            # A model from the Hub names a file of its repository in `auto_map`, which this folder will not have.
            config = {key: value for key, value in self.config.items() if key != "auto_map"}
            config |= {"architectures": ["FiroForTextDenoising"], "dtype": "float32"}
            config["checksums"] = files.write_weights(self.weights, draft / files.WEIGHTS)
            of_tokenizer = self.tokenizer_config | {"tokenizer_class": "FiroTokenizer"}
            of_tokenizer["checksums"] = files.write_lexicon(
                self.lexicon, *map(draft.joinpath, files.FILE_NAMES.values())
            )
            for file, settings in ((files.CONFIG, config), (files.TOKENIZER_CONFIG, of_tokenizer)):
                (draft / file).write_text(json.dumps(settings, indent=2, sort_keys=True) + "\n", encoding="utf-8")
            if self.report:
                write_report(draft, self.report)
            if rescorer is not None:
                rescorer.save_pretrained(Path(folder, files.RESCORER))
                apply_umask(*Path(folder, files.RESCORER).glob("*.safetensors"))
            # The figures of a model that was here before are not this one's.
            Path(folder, REPORT).unlink(missing_ok=True)
            for path in draft.iterdir():
                path.replace(Path(folder, path.name))


def load_model(name: str | os.PathLike[str], device: Any = None, **hub: Any) -> LoadedModel:
    """From a folder or a Hub id. Only the paper's variants, and a `device` other than the CPU, need torch."""
    source = Source(name, files.CONFIG, **hub)
    network = files.read_network(source)
    saved = files.read_settings(source.file(files.TOKENIZER_CONFIG))
    files.check_states_version(saved, source.folder)
    vocab_file, tables_file = map(source.file, files.FILE_NAMES.values())
    lexicon, tokenizer_config = files.read_lexicon(vocab_file, tables_file, saved)
    if is_default_kind(network.config) and is_cpu(device):
        score = compiled_scorer(network.config, network.weights)
    else:
        from hf_firo.model.network import FiroForTextDenoising
        from hf_firo.model.scoring import candidate_logits

        module = FiroForTextDenoising.from_parts(network, source.folder / files.WEIGHTS)
        score = partial(candidate_logits, module if is_cpu(device) else module.to(device))
    report = files.fetch_extras(source)
    return LoadedModel(network.config, network.weights, tokenizer_config, lexicon, score, report, source.folder)


def is_cpu(device: Any) -> bool:
    return str(device).partition(":")[0] in ("None", "cpu", "-1")
