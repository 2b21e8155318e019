"""Put a denoiser in front of another pipeline."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any, NamedTuple

import transformers
from transformers import Pipeline, TokenClassificationPipeline, ZeroShotClassificationPipeline

from hf_firo.guarding.offsets import with_original_offsets
from hf_firo.pipeline.denoisers import Denoiser, checked_denoiser, run_denoiser
from hf_firo.pipeline.denoising import TASK
from hf_firo.pipeline.inputs import is_stream, items
from hf_firo.pipeline.registration import DEFAULT_MODEL

_PAIR_KEYS = ("text", "text_pair")


class _Input(NamedTuple):
    """What the pipeline gets for one input; and, unless that is a pair, the user's text and the denoiser's result."""

    denoised: Any
    text: str
    result: Mapping[str, Any]


def _texts(given: Any, position: int, delimiter: str | None) -> list[str]:
    """The texts of one input. A `delimiter` says that it is a list of words."""
    if isinstance(given, str):
        return [given]
    if isinstance(given, Mapping) and "text" in given:
        texts = [given[key] for key in _PAIR_KEYS if key == "text" or given.get(key) is not None]
    else:
        texts = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(
            f'Expected a text or a pair {{"text": ..., "text_pair": ...}} at position {position}, got {given!r:.60}. '
            "Drop missing values, or replace them with ''."
        )
    return [" ".join(texts)] if delimiter == " " else texts


def _rebuilt(given: Any, texts: list[str], results: list[Mapping[str, Any]], delimiter: str | None) -> _Input:
    """`given` in its own form, with its texts denoised."""
    denoised = [result["denoised_text"] for result in results]
    if isinstance(given, str):
        return _Input(denoised[0], given, results[0])
    if isinstance(given, Mapping):
        return _Input({**given, **dict(zip(_PAIR_KEYS, denoised, strict=False))}, "", {})
    if delimiter == " ":
        return _Input(list(given) if denoised == texts else denoised[0].split(" "), texts[0], results[0])
    if delimiter is not None:
        return _Input(denoised, delimiter.join(texts), {"denoised_text": delimiter.join(denoised)})
    return _Input(denoised, "", {})


class GuardedPipeline:
    """What `guard` returns. It is called as its `pipeline` is, and has that pipeline's attributes."""

    def __init__(self, pipeline: Pipeline, denoiser: Denoiser) -> None:
        self.pipeline, self.denoiser = pipeline, denoiser

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "pipeline":
            raise AttributeError(name)
        return getattr(self.pipeline, name)

    def _denoise(self, inputs: list[Any], delimiter: str | None, first_position: int = 0) -> list[_Input]:
        texts = [_texts(given, position, delimiter) for position, given in enumerate(inputs, first_position)]
        results = iter(run_denoiser(self.denoiser, [text for own in texts for text in own]))
        return [
            _rebuilt(given, own, [next(results) for _ in own], delimiter)
            for given, own in zip(inputs, texts, strict=True)
        ]

    def _restored(self, output: Any, given: _Input) -> Any:
        if isinstance(self.pipeline, TokenClassificationPipeline):
            return with_original_offsets(output, given.text, given.result)
        if isinstance(self.pipeline, ZeroShotClassificationPipeline) and given.result:
            return output | {"sequence": given.text}
        return output

    def _stream(self, inputs: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
        ahead, behind = tee(self._denoise([given], None, position)[0] for position, given in enumerate(items(inputs)))
        outputs = self.pipeline((given.denoised for given in ahead), *args, **kwargs)
        for output, given in zip(outputs, behind, strict=True):
            yield self._restored(output, given)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        names = [name for name in ("inputs", "sequences", "text_inputs") if name in kwargs]
        if not args and not names:
            raise TypeError("Expected the text or texts as the first argument.")
        inputs, args = (args[0], args[1:]) if args else (kwargs.pop(names[0]), ())
        if kwargs.get("offset_mapping"):
            raise ValueError("An offset_mapping cannot fit the denoised text. Leave it out, and use a fast tokenizer.")
        if isinstance(inputs, str) or (isinstance(inputs, Mapping) and "text" in inputs):
            [given] = self._denoise([inputs], None)
            return self._restored(self.pipeline(given.denoised, *args, **kwargs), given)
        delimiter = None
        if kwargs.get("is_split_into_words"):
            delimiter = " " if kwargs.get("delimiter") is None else kwargs["delimiter"]
        elif is_stream(inputs):
            return self._stream(inputs, args, kwargs)
        return self._call_on_list(inputs, delimiter, args, kwargs)

    def _call_on_list(
        self, inputs: Iterable[Any], delimiter: str | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> list[Any]:
        if not (listed := [*iter(inputs)]):
            return []
        if delimiter is not None and isinstance(listed[0], str):
            listed = [listed]
        denoised = self._denoise(listed, delimiter)
        outputs = self.pipeline([given.denoised for given in denoised], *args, **kwargs)
        return [self._restored(output, given) for output, given in zip(outputs, denoised, strict=True)]

    def transform(self, inputs: Any) -> Any:
        """scikit-learn's name for a call. The pipeline's own method would go round the denoiser."""
        return self(inputs)

    predict = transform


def guard(pipeline: Pipeline, denoiser: Denoiser | None = None, **options: Any) -> GuardedPipeline:
    """Wrap `pipeline` so that it reads denoised text, while the offsets in its results index the original.

    Args:
        pipeline: A pipeline that reads text, such as text or token classification, zero-shot or feature extraction.
            It is left unchanged.
        denoiser: A `text-denoising` pipeline, or a function from a list of texts to a list of texts.
        options: Without a `denoiser`, these make one: `model`, `noise_rate`, `vocabulary` and so on.
    """
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"Expected a transformers pipeline, got {type(pipeline).__name__}. Write guard(pipeline(...)).")
    other_readers = (getattr(pipeline, name, None) for name in ("image_processor", "feature_extractor", "processor"))
    if pipeline.tokenizer is None or any(other_readers) or "QuestionAnswering" in type(pipeline).__name__:
        raise TypeError(
            f"Expected a pipeline whose input is a text or a pair of texts, got {type(pipeline).__name__}. "
            f'Repair its text yourself with pipeline("{TASK}").'
        )
    if denoiser is None:
        denoiser = transformers.pipeline(TASK, **{"model": DEFAULT_MODEL, **options})  # type: ignore[call-overload]
    elif options:
        raise TypeError(f"Expected a denoiser or options, got both. Give {sorted(options)} to the denoiser itself.")
    return GuardedPipeline(pipeline, checked_denoiser(denoiser))
