"""Put a denoiser in front of another pipeline."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any, NamedTuple

from transformers import Pipeline, TokenClassificationPipeline, ZeroShotClassificationPipeline
from transformers.pipelines import PIPELINE_REGISTRY

from hf_firo.guarding.base import Guard, answer, first_argument
from hf_firo.guarding.offsets import with_original_offsets
from hf_firo.guarding.pipeline_state import pipeline_state
from hf_firo.guarding.texts import Repair, is_chat, map_chat, repairs_of, texts_of
from hf_firo.pipeline.inputs import is_stream, items

_PAIR_KEYS = ("text", "text_pair")
_TEXTLESS_METHODS = {"check_model_type", "device_placement", "ensure_tensor_on_device", "get_inference_context"}
_TEXTLESS_METHODS |= {"forward", "postprocess", "group_entities", "group_sub_entities", "get_tag", "get_target_ids"}


class _Input(NamedTuple):
    """What the pipeline gets for one input, and its repairs. `whole` is the one that the output's offsets index."""

    denoised: Any
    repairs: list[Repair]
    whole: Repair | None = None


def _texts(given: Any, position: int, delimiter: str | None) -> list[str]:
    """The texts of one input. A `delimiter` says that it is a list of words."""
    if isinstance(given, str):
        return [given]
    if is_chat(given):
        return texts_of(given, map_chat)
    if isinstance(given, Mapping) and "text" in given:
        texts = [given[key] for key in _PAIR_KEYS if key == "text" or given.get(key) is not None]
    else:
        texts = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(
            f'Expected a text, a chat or a pair {{"text": ..., "text_pair": ...}} at position {position}, got '
            f"{given!r:.60}. Drop missing values, or replace them with ''."
        )
    return [" ".join(texts)] if delimiter == " " else texts


def _rebuilt(given: Any, repairs: list[Repair], delimiter: str | None) -> _Input:
    """`given` in its own form, with its texts denoised."""
    texts, denoised = [text for text, _ in repairs], [result["denoised_text"] for _, result in repairs]
    if isinstance(given, str):
        return _Input(denoised[0], repairs, repairs[0])
    if is_chat(given):
        return _Input(map_chat(given, dict(zip(texts, denoised, strict=True)).__getitem__), repairs)
    if isinstance(given, Mapping):
        return _Input({**given, **dict(zip(_PAIR_KEYS, denoised, strict=False))}, repairs)
    if delimiter == " ":
        return _Input(list(given) if denoised == texts else denoised[0].split(" "), repairs, repairs[0])
    if delimiter is not None:
        return _Input(denoised, repairs, (delimiter.join(texts), {"denoised_text": delimiter.join(denoised)}))
    return _Input(denoised, repairs)


class GuardedPipeline(Guard):
    """It is called as its `pipeline` is."""

    @property
    def pipeline(self) -> Pipeline:
        return self.unguarded

    @pipeline.setter
    def pipeline(self, pipeline: Pipeline) -> None:
        self.unguarded = pipeline

    def _reads_no_text(self, method: str) -> bool:
        return method in _TEXTLESS_METHODS

    def _description(self) -> dict[str, Any]:
        # A pipeline that was made from its class has no task.
        tasks = (
            task for task, spec in PIPELINE_REGISTRY.supported_tasks.items() if spec["impl"] is type(self.pipeline)
        )
        if not (task := self.pipeline.task or next(tasks, None)):
            raise TypeError(f"Expected a pipeline of a registered task, got {type(self.pipeline).__name__}.")
        return {"kind": "Pipeline", "task": task, "pipeline_state": pipeline_state(self.pipeline)}

    def _denoise(self, inputs: list[Any], delimiter: str | None, first_position: int = 0) -> list[_Input]:
        texts = [_texts(given, position, delimiter) for position, given in enumerate(inputs, first_position)]
        results = repairs_of(self.denoiser, (text for own in texts for text in own))
        return [
            _rebuilt(given, [(text, results[text]) for text in own], delimiter)
            for given, own in zip(inputs, texts, strict=True)
        ]

    def _restored(self, output: Any, given: _Input) -> Any:
        if given.whole and isinstance(self.pipeline, TokenClassificationPipeline):
            return with_original_offsets(output, *given.whole)
        if given.whole and isinstance(self.pipeline, ZeroShotClassificationPipeline):
            return output | {"sequence": given.whole[0]}
        return output

    def __call__(self, *args: Any, return_corrections: bool = False, **kwargs: Any) -> Any:
        inputs, args = first_argument(args, kwargs, ("inputs", "sequences", "text_inputs"))
        if kwargs.get("offset_mapping"):
            raise ValueError("An offset_mapping cannot fit the denoised text. Leave it out, and use a fast tokenizer.")
        if isinstance(inputs, str) or is_chat(inputs) or (isinstance(inputs, Mapping) and "text" in inputs):
            [given] = self._denoise([inputs], None)
            output = self._restored(self.pipeline(given.denoised, *args, **kwargs), given)
            return answer(output, given.repairs, return_corrections)
        delimiter = None
        if kwargs.get("is_split_into_words"):
            delimiter = " " if kwargs.get("delimiter") is None else kwargs["delimiter"]
        elif is_stream(inputs):
            return (answer(*pair, return_corrections) for pair in self._stream(inputs, args, kwargs))
        return answer(*self._call_on_list(inputs, delimiter, args, kwargs), return_corrections)

    def _stream(self, inputs: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[tuple[Any, list[Repair]]]:
        ahead, behind = tee(self._denoise([given], None, position)[0] for position, given in enumerate(items(inputs)))
        outputs = self.pipeline((given.denoised for given in ahead), *args, **kwargs)
        for output, given in zip(outputs, behind, strict=True):
            yield self._restored(output, given), given.repairs

    def _call_on_list(
        self, inputs: Iterable[Any], delimiter: str | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[list[Any], list[Repair]]:
        if not (listed := [*iter(inputs)]):
            return [], []
        if delimiter is not None and isinstance(listed[0], str):
            listed = [listed]
        denoised = self._denoise(listed, delimiter)
        outputs = self.pipeline([given.denoised for given in denoised], *args, **kwargs)
        # Others need not give an output for each input: fill-mask unwraps a list of one.
        if isinstance(self.pipeline, TokenClassificationPipeline | ZeroShotClassificationPipeline):
            outputs = [self._restored(output, given) for output, given in zip(outputs, denoised, strict=True)]
        return outputs, [repair for given in denoised for repair in given.repairs]

    def transform(self, inputs: Any) -> Any:
        """scikit-learn's name for a call."""
        return self(inputs)

    predict = transform
