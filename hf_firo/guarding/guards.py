"""Make the guard that fits a model, or load one that was saved. A library is imported only for its own models."""

import os
import re
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

from msgspec.structs import asdict

from hf_firo._extras import import_extra
from hf_firo.guarding.base import Guard
from hf_firo.guarding.description import damaged, read_description
from hf_firo.guarding.functions import GuardedFunction
from hf_firo.guarding.gate import Gate
from hf_firo.guarding.kinds import is_a, sentence_model_kind
from hf_firo.guarding.saving import DESCRIPTION, guard_folder, load_denoiser
from hf_firo.guarding.tokenizers import GuardedTokenizer
from hf_firo.model.locating import HUB_OPTIONS
from hf_firo.pipeline.denoiser import Denoiser
from hf_firo.pipeline.denoisers import AnyDenoiser


def _pipeline_guard(pipeline: Any) -> type[Guard]:
    from hf_firo.guarding.pipelines import GuardedPipeline
    from hf_firo.guarding.questions import GuardedQuestionAnswering

    if is_a(pipeline, "transformers", "QuestionAnsweringPipeline"):
        return GuardedQuestionAnswering
    other_readers = (getattr(pipeline, name, None) for name in ("image_processor", "feature_extractor", "processor"))
    name = type(pipeline).__name__
    if pipeline.tokenizer is None or any(other_readers) or re.search("QuestionAnswering|Decision", name):
        raise TypeError(
            f"Expected a pipeline whose input is text, got {name}. Repair its text yourself with hf_firo.Denoiser()."
        )
    return GuardedPipeline


def _guard_class(model: Any) -> type[Guard]:
    if is_a(model, "transformers", "Pipeline"):
        return _pipeline_guard(model)
    if is_a(model, "transformers", "PreTrainedTokenizerBase"):
        return GuardedTokenizer
    if kind := sentence_model_kind(model):
        from hf_firo.guarding.sentence_models import GuardedEmbedder, GuardedReranker

        return GuardedReranker if kind == "CrossEncoder" else GuardedEmbedder
    if isinstance(model, Guard):
        raise TypeError("Expected a bare model, got a guard. To change its denoiser, write guard(guarded.unguarded).")
    if not (callable(model) or isinstance(model, classmethod)) or is_a(model, "transformers", "PreTrainedModel"):
        raise TypeError(
            "Expected a transformers pipeline or tokenizer, a model of sentence-transformers or a function of texts, "
            f"got {type(model).__name__}. Write guard(pipeline(...)), or guard(model.predict)."
        )
    return GuardedFunction


def _guarded(model: Any, gate: Gate, mask: bool) -> Guard:
    kind = _guard_class(model)
    if gate.queries_only and not kind.has_queries:
        raise TypeError(
            f"Expected an embedder, a reranker or question answering with queries_only, got {type(model).__name__}."
        )
    guarded = kind(model, gate)
    if mask is not False:
        guarded.mask = mask
    return guarded


def guard(
    pipeline: Any = ...,
    denoiser: AnyDenoiser | None = None,
    *,
    queries_only: bool = False,
    text_fields: Iterable[str] = (),
    keep_fields: Iterable[str] = (),
    mask: bool = False,
    inspect: bool = False,
    max_suspicion: float | None = None,
    on_suspicion: Literal["refuse", "mark"] = "refuse",
    **options: Any,
) -> Any:
    """Wrap a model so that it reads denoised text, while the offsets in its results index the original.

    Args:
        pipeline: A pipeline that reads text, a tokenizer, a `SentenceTransformer`, a `CrossEncoder` or a function.
            It is left unchanged, and the guard has its interface. Without it, this returns a decorator.
        denoiser: A `Denoiser`, a `text-denoising` pipeline, or a function from a list of texts to a list of texts.
        queries_only: Leave the documents of an embedder or reranker alone, and the contexts of questions.
        text_fields: The names of fields and arguments to repair, whatever they hold.
        keep_fields: The names of those that pass unchanged.
        mask: Give a text classifier its mask token in place of an unsure repair or an unknown word.
        inspect: Report `findings` and `suspicion`.
        max_suspicion: The level above which a text is refused or marked, as `on_suspicion` says.
        on_suspicion: "refuse" raises `SuspiciousTextError` before the model runs. "mark" adds `suspicious`.
        options: Without a `denoiser`, these make one: `model`, `noise`, `vocabulary` and so on.
    """
    if pipeline is not ...:
        _guard_class(pipeline)
    if denoiser is None:
        denoiser = Denoiser(**options)
    elif options:
        raise TypeError(f"Expected a denoiser or options, got both. Give {sorted(options)} to the denoiser itself.")
    gate = Gate(denoiser, queries_only, text_fields, keep_fields, None, inspect, max_suspicion, on_suspicion)
    return partial(_guarded, gate=gate, mask=mask) if pipeline is ... else _guarded(pipeline, gate, mask)


def load_guarded(folder_or_id: str | os.PathLike, **options: Any) -> Any:
    """Load what a guard's `save_pretrained` or `push_to_hub` wrote.

    `revision`, `token`, `cache_dir` and `local_files_only` are for the Hub. Other options, such as `device`, go to
    whatever loads the model: `pipeline()`, `AutoTokenizer` or a class of sentence-transformers.
    """
    import transformers

    from hf_firo.guarding.pipeline_state import restore_state

    folder = guard_folder(folder_or_id, **{name: options.pop(name) for name in HUB_OPTIONS if name in options})
    saved = read_description(folder / DESCRIPTION)
    denoiser = load_denoiser(folder, saved.denoiser)
    model: Any
    if saved.kind == "Pipeline":
        model = transformers.pipeline(str(saved.task), model=str(folder), **options)  # type: ignore[call-overload]
        try:
            restore_state(model, saved.pipeline_state)
        except (KeyError, TypeError) as error:
            raise damaged(folder / DESCRIPTION, error) from error
    elif saved.kind == "Tokenizer":
        model = transformers.AutoTokenizer.from_pretrained(str(folder), **options)
    else:
        model = getattr(import_extra("sentence_transformers", "embeddings"), saved.kind)(str(folder), **options)
    return guard(model, denoiser, **asdict(saved.guard))
