"""The `text-denoising` pipeline: a `Denoiser` in the form of transformers."""

import copy
import logging
import os
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

from huggingface_hub import CommitInfo
from torch import Tensor
from transformers import Pipeline

from hf_firo import TASK
from hf_firo.engine.corrections import Denoised, Suggestion
from hf_firo.engine.denoiser import Engine
from hf_firo.engine.settings import Settings
from hf_firo.model.architecture import check_weights, is_default_kind
from hf_firo.model.compiled_network import compiled_scorer
from hf_firo.model.hub_access import hub_access, note_hub_access
from hf_firo.model.loaded import LoadedModel
from hf_firo.model.network import FiroForTextDenoising, as_arrays
from hf_firo.model.scoring import candidate_logits
from hf_firo.model.tokenizer import FiroTokenizer
from hf_firo.pipeline.denoiser import Denoiser
from hf_firo.pipeline.options import checked_options


def _hides_device(record: logging.LogRecord) -> bool:
    """transformers 4 announces the device as a warning."""
    return not str(record.msg).startswith("Device set to use")


class _Stamp:
    """Shows whether a model and a tokenizer have changed, in a few microseconds."""

    def __init__(self, model: FiroForTextDenoising, tokenizer: FiroTokenizer) -> None:
        tables = [table for part in model.modules() for table in (part._modules, part._parameters, part._buffers)]
        self._members = [table.values() for table in tables if table]
        self._tensors = [*model.parameters(), *model.buffers()]
        # Torch counts the changes to each tensor, but for those that were made in inference mode.
        self._counted = [tensor for tensor in self._tensors if not tensor.is_inference()]
        # Holding the members keeps their ids from being used again.
        self._held = model, tokenizer, model.training_report, list(chain(*self._members))
        self._marks, self._settings = self._marks_of(model, tokenizer), copy.deepcopy(_settings_of(model, tokenizer))

    def _marks_of(self, model: FiroForTextDenoising, tokenizer: FiroTokenizer) -> list[int]:
        identities = map(id, chain((model, tokenizer, model.training_report), *self._members))
        return [*identities, *map(Tensor.data_ptr, self._tensors), *map(attrgetter("_version"), self._counted)]

    def holds(self, model: FiroForTextDenoising, tokenizer: FiroTokenizer) -> bool:
        return self._marks == self._marks_of(model, tokenizer) and self._settings == _settings_of(model, tokenizer)


def _settings_of(model: FiroForTextDenoising, tokenizer: FiroTokenizer) -> tuple[Any, ...]:
    return vars(model.config), tokenizer.user_words


class TextDenoisingPipeline(Pipeline):
    """Repairs typos and leaves every other character as it is. docs/pipeline.md describes the options.

    Its `Denoiser` works on a whole batch at a time, because the stock loop alone takes longer for a text than we do.
    """

    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_tokenizer = True  # type: ignore[assignment]
    model: FiroForTextDenoising
    tokenizer: FiroTokenizer
    _light: tuple[_Stamp, Denoiser] | None = None

    def __init__(self, model: FiroForTextDenoising, tokenizer: FiroTokenizer | None = None, **kwargs: Any) -> None:
        if not isinstance(model, FiroForTextDenoising) or not isinstance(tokenizer, FiroTokenizer):
            raise ValueError(
                f"Expected a FiRo model and its tokenizer, got {type(model).__name__} and {type(tokenizer).__name__}. "
                "Give model= a folder saved by `firo train` or by save_pretrained."
            )
        # Most of the work is on the CPU anyway, and a process that has used CUDA cannot fork.
        if kwargs.get("device") is None and not getattr(model, "hf_device_map", None):
            kwargs["device"] = model.device
        logger = logging.getLogger(Pipeline.__module__)
        logger.addFilter(_hides_device)
        try:
            super().__init__(model.eval(), tokenizer, **{"task": TASK, **kwargs})
        finally:
            logger.removeFilter(_hides_device)
        # This loads a rescorer, and a pickle then holds it.
        self._preprocess_params = self.options()._asdict()

    def _sanitize_parameters(self, **given: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        note_hub_access(self.model, given)
        return checked_options(given), {}, {}

    @property
    def light(self) -> Denoiser:
        """The `Denoiser` of this pipeline. It is made anew if the model has changed, as by training."""
        model, tokenizer = self.model, self.tokenizer
        if (light := self._light) is None or not light[0].holds(model, tokenizer):
            sizes: dict[str, Any] = {"batch_size": self._batch_size, "num_workers": self._num_workers}
            options = sizes | hub_access(model) | self._preprocess_params
            light = self._light = _Stamp(model, tokenizer), Denoiser(self._loaded(), device=model.device, **options)
        return light[1]

    def _loaded(self) -> LoadedModel:
        model, tokenizer = self.model, self.tokenizer
        config, weights = model.config.to_diff_dict(), as_arrays(model.state_dict())
        score: Any = partial(candidate_logits, model)
        if is_default_kind(config) and model.device.type == "cpu":
            check_weights("the pipeline's model", weights, config)
            score = compiled_scorer(config, weights)
        of_tokenizer = tokenizer.own_config(), tokenizer.plain_lexicon
        return LoadedModel(config, weights, *of_tokenizer, score, model.training_report, tokenizer.folder)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_light": None}

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """A list of results for a string or a collection of strings; an iterator for a generator or a dataset."""
        return self.light(inputs, **options)

    def suggest(self, text: str, count: int = 3, **options: Any) -> list[Suggestion]:
        return self.light.suggest(text, count, **options)

    # The stock loop's three stages, for whoever drives it, as `run_single` does.
    def preprocess(self, text: str, **options: Any) -> tuple[str, Engine]:  # type: ignore[override]
        return text, self.engine(**options)

    def _forward(self, job: tuple[str, Engine]) -> list[Denoised]:  # type: ignore[override]
        return job[1].correct([job[0]])

    def postprocess(self, results: list[Denoised]) -> Denoised:  # type: ignore[override]
        return results[0]

    def options(self, **given: Any) -> Settings:
        return self.light.options(**given)

    def engine(self, **given: Any) -> Engine:
        return self.light.engine(**given)

    def workers(self, num_workers: int | None = None) -> int:
        return self.light.workers(num_workers)

    def user_words(self) -> list[str]:
        return self.light.user_words()

    def training_report(self) -> dict[str, Any]:
        return self.light.training_report()

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:  # type: ignore[override]
        """Unlike the stock method this copies no code, so loading needs `import hf_firo` and no `trust_remote_code`."""
        self._light = None  # A change through a tensor's `data` leaves no stamp.
        self.light.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:  # type: ignore[override]
        self._light = None
        return self.light.push_to_hub(repo_id, **options)
