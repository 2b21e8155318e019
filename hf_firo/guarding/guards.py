"""Make the guard that fits a model, or load one that was saved."""

import os
import re
from typing import Any

import transformers
from transformers import Pipeline, PreTrainedModel

from hf_firo._extras import import_extra
from hf_firo.guarding.base import Guard
from hf_firo.guarding.functions import GuardedFunction
from hf_firo.guarding.pipeline_state import restore_state
from hf_firo.guarding.pipelines import GuardedPipeline
from hf_firo.guarding.questions import GuardedQuestionAnswering
from hf_firo.guarding.saving import DESCRIPTION, load_denoiser, read_guard
from hf_firo.guarding.sentence_models import KINDS, GuardedEmbedder, GuardedReranker, kind_of
from hf_firo.pipeline.denoisers import Denoiser, checked_denoiser
from hf_firo.pipeline.denoising import TASK
from hf_firo.pipeline.portable import HUB_OPTIONS
from hf_firo.pipeline.registration import DEFAULT_MODEL


def _pipeline_guard(pipeline: Pipeline) -> type[Guard]:
    if any(kind.__name__ == "QuestionAnsweringPipeline" for kind in type(pipeline).__mro__):
        return GuardedQuestionAnswering
    other_readers = (getattr(pipeline, name, None) for name in ("image_processor", "feature_extractor", "processor"))
    name = type(pipeline).__name__
    if pipeline.tokenizer is None or any(other_readers) or re.search("QuestionAnswering|Decision", name):
        raise TypeError(
            f'Expected a pipeline whose input is text, got {name}. Repair its text yourself with pipeline("{TASK}").'
        )
    return GuardedPipeline


def _guard_class(model: Any) -> type[Guard]:
    if isinstance(model, Pipeline):
        return _pipeline_guard(model)
    if kind := kind_of(model):
        return GuardedReranker if kind == "CrossEncoder" else GuardedEmbedder
    if isinstance(model, Guard):
        raise TypeError("Expected a bare model, got a guard. To change its denoiser, write guard(guarded.unguarded).")
    if not callable(model) or isinstance(model, PreTrainedModel):
        raise TypeError(
            "Expected a transformers pipeline, a model of sentence-transformers or a function of texts, got "
            f"{type(model).__name__}. Write guard(pipeline(...)), or guard(model.predict)."
        )
    return GuardedFunction


def guard(pipeline: Any, denoiser: Denoiser | None = None, *, queries_only: bool = False, **options: Any) -> Any:
    """Wrap a model so that it reads denoised text, while the offsets in its results index the original.

    Args:
        pipeline: A pipeline that reads text, a `SentenceTransformer`, a `CrossEncoder` or a function of texts.
            It is left unchanged, and the guard has its interface.
        denoiser: A `text-denoising` pipeline, or a function from a list of texts to a list of texts.
        queries_only: Leave the documents of an embedder or reranker alone, and the contexts of questions.
        options: Without a `denoiser`, these make one: `model`, `noise`, `vocabulary` and so on.
    """
    kind = _guard_class(pipeline)
    if queries_only and kind in (GuardedPipeline, GuardedFunction):
        raise TypeError(
            f"Expected an embedder, a reranker or question answering with queries_only, got {type(pipeline).__name__}."
        )
    if denoiser is None:
        denoiser = transformers.pipeline(TASK, **{"model": DEFAULT_MODEL, **options})  # type: ignore[call-overload]
    elif options:
        raise TypeError(f"Expected a denoiser or options, got both. Give {sorted(options)} to the denoiser itself.")
    return kind(pipeline, checked_denoiser(denoiser), bool(queries_only))


def load_guarded(folder_or_id: str | os.PathLike, **options: Any) -> Any:
    """Load what a guard's `save_pretrained` or `push_to_hub` wrote.

    `revision`, `token`, `cache_dir` and `local_files_only` are for the Hub. Other options, such as `device`, go to
    `pipeline()` or to the class of sentence-transformers that loads the model.
    """
    folder, saved = read_guard(folder_or_id, **{name: options.pop(name) for name in HUB_OPTIONS if name in options})
    try:
        kind, queries_only, denoiser = saved["kind"], saved["queries_only"], load_denoiser(folder, saved["denoiser"])
        task, state = (None, {}) if kind in KINDS else (saved["task"], dict(saved["pipeline_state"]))
    except (KeyError, TypeError, AttributeError, re.error) as error:
        raise ValueError(f"{folder / DESCRIPTION} is damaged ({error!r}). Save the guard again.") from error
    if kind in KINDS:
        model = getattr(import_extra("sentence_transformers", "embeddings"), kind)(str(folder), **options)
    else:
        model = transformers.pipeline(task, model=str(folder), **options)
        restore_state(model, state)
    return guard(model, denoiser, queries_only=queries_only)
