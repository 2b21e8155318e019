"""Put a denoiser in front of another pipeline."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any, NamedTuple

from transformers import (
    FeatureExtractionPipeline,
    TextClassificationPipeline,
    TokenClassificationPipeline,
    ZeroShotClassificationPipeline,
)
from transformers.pipelines import PIPELINE_REGISTRY

from hf_firo.guarding.arguments import first_argument
from hf_firo.guarding.base import Guard, answer
from hf_firo.guarding.gate import Repair
from hf_firo.guarding.masking import mask_token_of
from hf_firo.guarding.offsets import with_original_offsets
from hf_firo.guarding.pipeline_state import pipeline_state
from hf_firo.guarding.texts import Walker, is_chat
from hf_firo.pipeline.inputs import is_stream, items

_TEXTLESS_METHODS = {"check_model_type", "device_placement", "ensure_tensor_on_device", "get_inference_context"}
_TEXTLESS_METHODS |= {"forward", "postprocess", "group_entities", "group_sub_entities", "get_tag", "get_target_ids"}


class _Input(NamedTuple):
    """What the pipeline gets for one input, and its repairs. `whole` is the one that the output's offsets index."""

    denoised: Any
    repairs: list[Repair]
    whole: Repair | None = None


def _checked(given: Any, position: int) -> Any:
    if is_chat(given):
        if not all(isinstance(turn, Mapping) and "role" in turn for turn in given):
            raise TypeError(f'Expected each turn of a chat to be {{"role": ..., "content": ...}}, got {given!r:.80}.')
        return list(given)
    texts = [given.get("text")] if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(
            f'Expected a text, a chat or a pair {{"text": ..., "text_pair": ...}} at position {position}, got '
            f"{given!r:.60}. Drop missing values, or replace them with ''."
        )
    return list(given) if isinstance(given, tuple) else given


def _input(given: Any, read: Any, repairs: list[Repair], delimiter: str | None) -> _Input:
    """A `delimiter` says that `given` is a list of words. With a blank, they were repaired as one text."""
    if isinstance(given, str):
        return _Input(read, repairs, repairs[0])
    if delimiter == " ":
        return _Input(given if read == repairs[0][0] else read.split(" "), repairs, repairs[0])
    if delimiter is not None:
        return _Input(read, repairs, (delimiter.join(given), {"denoised_text": delimiter.join(read)}))
    return _Input(read, repairs)


def with_marks(output: Any, repairs: list[Repair]) -> Any:
    """The output for one input. If its texts were inspected, each of its dicts says what was found."""
    results = [result for _, result in repairs]
    if not results or "suspicion" not in results[0]:
        return output
    marks = {name: max(one[name] for one in results) for name in ("suspicion", "suspicious") if name in results[0]}
    marks["findings"] = [
        finding | {"part": part} if len(results) > 1 else finding
        for part, result in enumerate(results)
        for finding in result.get("findings", ())
    ]

    def marked(found: Any) -> Any:
        if isinstance(found, list) and found and isinstance(found[0], list | dict):
            return list(map(marked, found))
        return found | marks if isinstance(found, dict) else found

    return marked(output)


class _Options(NamedTuple):
    """The rest of a call, with the repairs of the texts in it, such as `text_pair` and `documents`."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    repairs: list[Repair]


class GuardedPipeline(Guard):
    """It is called as its pipeline is."""

    def _mask_token(self) -> str:
        is_classifier = isinstance(self.unguarded, TextClassificationPipeline)
        return mask_token_of(self.unguarded.tokenizer) if is_classifier else super()._mask_token()

    def _reads_no_text(self, method: str) -> bool:
        return method in _TEXTLESS_METHODS

    def _description(self) -> dict[str, Any]:
        # A pipeline that was made from its class has no task.
        tasks = (
            task for task, spec in PIPELINE_REGISTRY.supported_tasks.items() if spec["impl"] is type(self.unguarded)
        )
        if not (task := self.unguarded.task or next(tasks, None)):
            raise TypeError(f"Expected a pipeline of a registered task, got {type(self.unguarded).__name__}.")
        return {"kind": "Pipeline", "task": task, "pipeline_state": pipeline_state(self.unguarded)}

    def _denoise(self, inputs: list[Any], delimiter: str | None, first_position: int = 0) -> list[_Input]:
        inputs = [_checked(given, position) for position, given in enumerate(inputs, first_position)]
        repaired = self.gate.each_repaired([" ".join(words) for words in inputs] if delimiter == " " else inputs)
        return [_input(given, *own, delimiter) for given, own in zip(inputs, repaired, strict=True)]

    def _restored(self, output: Any, given: _Input, options: _Options) -> Any:
        if given.whole and isinstance(self.unguarded, TokenClassificationPipeline):
            output = with_original_offsets(output, *given.whole)
        elif given.whole and isinstance(self.unguarded, ZeroShotClassificationPipeline):
            output = output | {"sequence": given.whole[0]}
        return with_marks(output, given.repairs + options.repairs)

    def _run(self, inputs: Any, options: _Options) -> Any:
        return self.unguarded(inputs, *options.args, **options.kwargs)

    def __call__(self, *args: Any, return_corrections: bool = False, inspect: bool | None = None, **kwargs: Any) -> Any:
        guarded = self
        if inspect is not None:
            guarded = copy.copy(self)
            guarded.inspect = inspect
        if isinstance(self.unguarded, FeatureExtractionPipeline):
            self.gate.check_mark_shows(return_corrections)
        return guarded._call(args, kwargs, return_corrections)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], return_corrections: bool) -> Any:
        inputs, args = first_argument(args, kwargs, ("inputs", "sequences", "text_inputs"))
        if kwargs.get("offset_mapping"):
            raise ValueError("An offset_mapping cannot fit the denoised text. Leave it out, and use a fast tokenizer.")
        options = _Options(args, *self.gate.repaired(kwargs, Walker.options))
        if isinstance(inputs, str) or is_chat(inputs) or (isinstance(inputs, Mapping) and "text" in inputs):
            [given] = self._denoise([inputs], None)
            output = self._restored(self._run(given.denoised, options), given, options)
            return answer(output, given.repairs + options.repairs, return_corrections)
        delimiter = None
        if kwargs.get("is_split_into_words"):
            delimiter = " " if kwargs.get("delimiter") is None else kwargs["delimiter"]
        elif is_stream(inputs):
            return (answer(*pair, return_corrections) for pair in self._stream(inputs, options))
        return answer(*self._call_on_list(inputs, delimiter, options), return_corrections)

    def _stream(self, inputs: Any, options: _Options) -> Iterator[tuple[Any, list[Repair]]]:
        ahead, behind = tee(self._denoise([given], None, position)[0] for position, given in enumerate(items(inputs)))
        for output, given in zip(self._run((given.denoised for given in ahead), options), behind, strict=True):
            yield self._restored(output, given, options), given.repairs + options.repairs

    def _call_on_list(
        self, inputs: Iterable[Any], delimiter: str | None, options: _Options
    ) -> tuple[list[Any], list[Repair]]:
        if not (listed := [*iter(inputs)]):
            return [], []
        if delimiter is not None and isinstance(listed[0], str):
            listed = [listed]
        denoised = self._denoise(listed, delimiter)
        outputs = self._run([given.denoised for given in denoised], options)
        if len(outputs) == len(denoised):
            outputs = [self._restored(output, given, options) for output, given in zip(outputs, denoised, strict=True)]
        else:
            # fill-mask unwraps a list of one.
            outputs = with_marks(outputs, [repair for given in denoised for repair in given.repairs])
        return outputs, [repair for given in denoised for repair in given.repairs] + options.repairs

    def transform(self, inputs: Any) -> Any:
        """scikit-learn's name for a call."""
        return self(inputs)

    predict = transform
