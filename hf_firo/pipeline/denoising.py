"""The `text-denoising` pipeline."""

import copy
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from huggingface_hub import CommitInfo
from transformers import Pipeline

from hf_firo.engine.corrections import Denoised
from hf_firo.engine.denoiser import Engine
from hf_firo.engine.features.analysis import Analysis
from hf_firo.engine.settings import Settings
from hf_firo.model.hub_access import hub_access, note_hub_access
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.rescoring import Rescorer, load_rescorer
from hf_firo.model.scoring import candidate_logits
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.model.training_report import read_report, write_report
from hf_firo.pipeline.inputs import batched, checked_texts, is_stream
from hf_firo.pipeline.options import Options, checked_options, whole_number
from hf_firo.pipeline.workers import map_in_workers

TASK = "text-denoising"


class TextDenoisingPipeline(Pipeline):
    """Repairs typos and leaves every other character as it is. docs/pipeline.md describes the options.

    The engine does the work, a whole batch at a time, because the stock loop alone takes longer for a text than we do.
    """

    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_tokenizer = True  # type: ignore[assignment]
    model: FiroForTextDenoising
    tokenizer: FiroTokenizer
    # Set by `import hf_firo`, because hf_firo.hub builds on this class.
    uploader: ClassVar[Callable[..., CommitInfo]]

    def __init__(self, model: FiroForTextDenoising, tokenizer: FiroTokenizer | None = None, **kwargs: Any) -> None:
        if not isinstance(model, FiroForTextDenoising) or not isinstance(tokenizer, FiroTokenizer):
            raise ValueError(
                f"Expected a FiRo model and its tokenizer, got {type(model).__name__} and {type(tokenizer).__name__}. "
                "Give model= a folder saved by `firo train` or by save_pretrained."
            )
        if tokenizer.vocab_size != model.config.vocab_size:
            raise ValueError(
                f"Expected a tokenizer with the model's {model.config.vocab_size} words, got {tokenizer.vocab_size}. "
                "Use the tokenizer that was saved with the model."
            )
        if model.config.format_version < tokenizer.lexicon().format_version:
            raise ValueError("Expected a tokenizer of the model's format, got a later one. Use the one saved with it.")
        # Most of the work is on the CPU anyway, and a process that has used CUDA cannot fork.
        if kwargs.get("device") is None and not getattr(model, "hf_device_map", None):
            kwargs["device"] = model.device
        super().__init__(model.eval(), tokenizer, **{"task": TASK, **kwargs})

    def _sanitize_parameters(self, **given: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        note_hub_access(self.model, given)
        return self._checked(given), {}, {}

    def _checked(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("rescorer") is not None:
            given = given | {"rescorer": load_rescorer(given["rescorer"], self.device, **hub_access(self.model))}
        return checked_options(given)

    def options(self, **given: Any) -> Options:
        """The options of this pipeline, with those of a call over them."""
        return Options(**self._preprocess_params | self._checked(given) if given else self._preprocess_params)

    def engine(self, **given: Any) -> Engine:
        """The engine that a call with these options runs."""
        return self._engine(self.options(**given))

    def _engine(self, options: Options) -> Engine:
        *fields, rescorer = options
        settings, model = Settings(*fields), self.model
        lexicon = self.tokenizer.lexicon(settings.vocabulary)
        score = partial(candidate_logits, model) if rescorer is None else partial(self._rescored, rescorer)
        window = model.window if model.has_finite_context and rescorer is None else None
        return Engine(lexicon, self.tokenizer.shifts, score, settings, window, model.reads_letters)

    def _rescored(self, rescorer: Rescorer, analysis: Analysis) -> np.ndarray:
        logits = candidate_logits(self.model, analysis)
        return rescorer.rescore(analysis, logits, self.model.config.rescorer_weights)

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, batch_size: int | None = None, num_workers: int | None = None, **given: Any
    ) -> Any:
        """A list of results for a string or a collection of strings; an iterator for a generator or a dataset."""
        engine = partial(self._engine, self.options(**given))
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size, 1)
        workers = self.workers(num_workers)
        if isinstance(inputs, str):
            return engine().correct([inputs])
        if not is_stream(inputs):
            return list(_results(engine, list(checked_texts(inputs)), batch_size, workers))
        # A generator may be waiting for a person or a socket, so it is read ahead only for batches or for workers.
        if batch_size is None and workers < 2 and not hasattr(inputs, "__len__"):
            batch_size = 1
        return _results(engine, checked_texts(inputs), batch_size, workers)

    def workers(self, num_workers: int | None = None) -> int:
        """How many processes a call with this option uses. A GPU is not shared among them."""
        count = self._num_workers if num_workers is None else num_workers
        return 1 if count is None or not whole_number("num_workers", count, 0) or self.device.type != "cpu" else count

    # The stock loop's three stages, for whoever drives it, as `run_single` does.
    def preprocess(self, text: str, **options: Any) -> tuple[str, Engine]:  # type: ignore[override]
        return text, self.engine() if options == self._preprocess_params else self.engine(**options)

    def _forward(self, job: tuple[str, Engine]) -> list[Denoised]:  # type: ignore[override]
        return job[1].correct([job[0]])

    def postprocess(self, results: list[Denoised]) -> Denoised:  # type: ignore[override]
        return results[0]

    def user_words(self) -> list[str]:
        return list(dict.fromkeys([*self.tokenizer.user_words, *self.options().vocabulary]))

    def training_report(self) -> dict[str, Any]:
        """What the trainer left in the folder that the model was loaded from."""
        return read_report(self.model.name_or_path) if self.model.name_or_path else {}

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:  # type: ignore[override]
        """Save the model and its tokenizer, with the words that were given to `pipeline()` as `vocabulary`.

        Unlike the stock method this copies no code, so loading needs `import hf_firo` and no `trust_remote_code`.
        """
        if kwargs.pop("push_to_hub", False):
            self.save_pretrained(save_directory)
            self.push_to_hub(kwargs.pop("repo_id", Path(save_directory).resolve().name), **kwargs)
            return
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        tokenizer = copy.copy(self.tokenizer)
        tokenizer.user_words = self.user_words()
        tokenizer.save_pretrained(save_directory, **kwargs)
        # A model from the Hub names a file of its repository here, which the new folder will not have.
        vars(self.model.config).pop("auto_map", None)
        self.model.save_pretrained(save_directory, **kwargs)
        if report := self.training_report():
            write_report(save_directory, report)

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:  # type: ignore[override]
        """Upload the weights, the tokenizer and a generated model card in one commit. docs/hub.md has the options."""
        return type(self).uploader(self, repo_id, **options)


def _results(engine: Callable[[], Engine], texts: Any, batch_size: int | None, workers: int) -> Iterator[Denoised]:
    for results in map_in_workers(Engine.correct, engine, batched(texts, batch_size), workers):
        yield from results
