"""The denoiser itself. It needs neither torch nor transformers."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from hf_firo import DEFAULT_MODEL
from hf_firo.data.offsets import checked_unit, recount_result
from hf_firo.engine.corrections import Denoised, Suggestion
from hf_firo.engine.denoiser import Engine
from hf_firo.engine.settings import Settings
from hf_firo.engine.streaming import LinePart
from hf_firo.engine.verdicts import merged
from hf_firo.model.folder import RESCORER
from hf_firo.model.hub_access import hub_access, note_hub_access
from hf_firo.model.loaded import LoadedModel, is_cpu, load_model
from hf_firo.model.locating import HUB_OPTIONS
from hf_firo.pipeline.inputs import batched, checked_texts, is_stream
from hf_firo.pipeline.options import as_saved, checked_options, from_saved, switch, whole_number
from hf_firo.pipeline.workers import map_in_workers, stream_in_workers

if TYPE_CHECKING:
    from huggingface_hub import CommitInfo

_MAX_SUGGESTED_LENGTH = 2000


class Denoiser:
    """Repairs typos and leaves every other character as it is. It is called as the `text-denoising` pipeline is.

    Args:
        model: A model folder or a Hub id. By default, the built-in English model.
        device: Where the network and a rescorer run. Any but the CPU needs torch.
        options: Those of docs/pipeline.md, over those that were saved with the model. `revision`, `token`,
            `cache_dir` and `local_files_only` are for the Hub.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | LoadedModel | None = None,
        *,
        device: Any = None,
        batch_size: int | None = None,
        num_workers: int | None = None,
        **options: Any,
    ) -> None:
        hub = {name: options.pop(name) for name in HUB_OPTIONS if name in options}
        options = checked_options(options)
        if not isinstance(model, LoadedModel):
            model = load_model(DEFAULT_MODEL if model is None else model, device, **hub)
        note_hub_access(model, hub)
        self.model, self.device, self._batch_size, self._num_workers = model, device, batch_size, num_workers
        saved = from_saved(model.tokenizer_config["options"])
        if saved["rescorer"]:
            saved["rescorer"] = Path(model.folder or "", RESCORER)
        self._settings = Settings(reviewed=saved.get("reviewed", ()))
        self._settings = self.options(**saved | options)

    def options(self, **given: Any) -> Settings:
        """The options of this denoiser, with those of a call over them."""
        if not given:
            return self._settings
        given = checked_options(given)
        if given.get("rescorer") is not None:
            from hf_firo.model.rescoring import load_rescorer

            given["rescorer"] = load_rescorer(given["rescorer"], self.device, **hub_access(self.model))
        if "reviewed" in given:
            given["reviewed"] = merged(self._settings.reviewed, given["reviewed"])
        return self._settings._replace(**given)

    def with_options(self, **given: Any) -> "Denoiser":
        """A denoiser with other options, which shares this one's model."""
        twin = copy.copy(self)
        twin._settings = self.options(**given)
        return twin

    def engine(self, **given: Any) -> Engine:
        """The engine that a call with these options runs."""
        return self.model.engine(self.options(**given))

    def workers(self, num_workers: int | None = None, settings: Settings | None = None) -> int:
        """How many processes a call uses. A GPU is not shared among them."""
        count = self._num_workers if num_workers is None else num_workers
        if count is None or not whole_number("num_workers", count, 0):
            return 1
        rescorer = (settings or self._settings).rescorer
        return count if is_cpu(self.device) and (rescorer is None or is_cpu(rescorer.device)) else 1

    @overload
    def __call__(self, inputs: object, *, is_split_into_words: Literal[True], **options: Any) -> Any: ...
    @overload
    def __call__(self, inputs: str | Sequence[str], **options: Any) -> list[Denoised]: ...
    @overload
    def __call__(self, inputs: Iterator[str], **options: Any) -> Iterator[Denoised]: ...
    @overload
    def __call__(self, inputs: object, **options: Any) -> Any: ...
    def __call__(
        self,
        inputs: Any,
        *,
        batch_size: int | None = None,
        num_workers: int | None = None,
        is_split_into_words: bool = False,
        offset_unit: str = "character",
        **options: Any,
    ) -> Any:
        """A list of results for a string or a collection of strings; an iterator for a generator or a dataset."""
        if switch("is_split_into_words", is_split_into_words):
            from hf_firo.pipeline.split_words import denoise_words

            if offset_unit != "character":
                raise ValueError(f"Expected offsets in characters for lists of words, got offset_unit={offset_unit!r}.")
            return denoise_words(partial(self, batch_size=batch_size, num_workers=num_workers, **options), inputs)
        settings, correct = self.options(**options), partial(_correct, checked_unit(offset_unit))
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None:
            batch_size = whole_number("batch_size", batch_size, 1)
        workers = self.workers(num_workers, settings)
        if isinstance(inputs, str):
            return correct(self.model.engine(settings), [inputs])
        is_lazy = is_stream(inputs)
        texts = checked_texts(inputs) if is_lazy else list(checked_texts(inputs))
        # A generator may be waiting for a person or a socket, so it is read ahead only for batches or for workers.
        if batch_size is None and workers < 2 and not hasattr(inputs, "__len__"):
            batch_size = 1
        engine = partial(self.model.engine, settings)
        results = _flat(map_in_workers(correct, engine, batched(texts, batch_size), workers))
        return results if is_lazy else list(results)

    def suggest(self, text: str, count: int = 3, **options: Any) -> list[Suggestion]:
        """For "did you mean": the likeliest readings of the whole text other than its `denoised_text`."""
        if not isinstance(text, str):
            raise TypeError(f"Expected one string, got {type(text).__name__}. Call suggest for each text.")
        if len(text) > _MAX_SUGGESTED_LENGTH:
            raise ValueError(
                f"Expected at most {_MAX_SUGGESTED_LENGTH:,} characters, got {len(text):,}. Give one sentence at a "
                "time, or use top_k for the alternatives of each correction."
            )
        return self.engine(**options).suggest(text, whole_number("count", count, 1))

    def stream(self, pieces: Iterable[str]) -> Iterator[list[LinePart]]:
        """The lines of one text of any size, which comes in `pieces`, as soon as each is complete."""
        return stream_in_workers(self.engine, pieces, self.workers())

    def user_words(self) -> list[str]:
        return list(dict.fromkeys([*self.model.tokenizer_config["user_words"], *self._settings.vocabulary]))

    def training_report(self) -> dict[str, Any]:
        """What the trainer left in the folder that the model was loaded from."""
        return copy.deepcopy(self.model.report)

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        *,
        push_to_hub: bool = False,
        repo_id: str | None = None,
        **hub_options: Any,
    ) -> None:
        """Save the model with its options. The folder holds no code, and its weights are one safetensors file."""
        own = {"user_words": self.user_words(), "options": as_saved(self._settings)}
        model = replace(self.model, tokenizer_config=self.model.tokenizer_config | own)
        model.save(save_directory, self._settings.rescorer)
        if push_to_hub:
            self.push_to_hub(repo_id or Path(save_directory).resolve().name, **hub_options)

    def push_to_hub(self, repo_id: str, **options: Any) -> "CommitInfo":
        """Upload what `save_pretrained` saves, and a model card, in one commit. docs/hub.md has the options."""
        from hf_firo.hub.models import push_model

        return push_model(self, repo_id, **options)


def _correct(offset_unit: str, engine: Engine, texts: list[str]) -> list[Denoised]:
    results = engine.correct(texts)
    return results if offset_unit == "character" else list(map(partial(recount_result, offset_unit), texts, results))


def _flat(batches: Iterator[list[Denoised]]) -> Iterator[Denoised]:
    """A generator, so that closing it ends the workers."""
    for results in batches:
        yield from results


def light_denoiser(denoiser: Any) -> Denoiser | None:
    """The `Denoiser` that does the work of our pipeline, or is the argument itself. None for any other denoiser."""
    light = denoiser.light if hasattr(type(denoiser), "light") else denoiser
    return light if isinstance(light, Denoiser) else None
