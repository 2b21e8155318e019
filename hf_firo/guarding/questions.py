"""Put a denoiser in front of the question-answering pipeline of transformers 4."""

from collections.abc import Iterator, Mapping
from itertools import tee
from typing import Any, NamedTuple

from hf_firo.guarding.base import answer
from hf_firo.guarding.gate import Repair
from hf_firo.guarding.offsets import OffsetMap
from hf_firo.guarding.pipelines import GuardedPipeline, with_marks
from hf_firo.pipeline.inputs import items

_INPUT_NAMES = ("question", "context", "X", "data")


class _Example(NamedTuple):
    """The denoised texts, and the repair of the question and, unless it is left alone, that of the context."""

    question: str
    context: str
    repairs: list[Repair]

    def restored(self, output: Any) -> Any:
        """One answer or several, as they stand in the user's context."""
        output = with_marks(output, self.repairs)
        if len(self.repairs) == 1:
            return output
        context, result = self.repairs[1]
        offsets = OffsetMap(context, result)

        def moved(found: dict[str, Any]) -> dict[str, Any]:
            start, end = offsets.span(found["start"], found["end"])
            # With a slow tokenizer the answer is not that slice of the context.
            is_slice = found["answer"] == self.context[found["start"] : found["end"]]
            return found | {"start": start, "end": end, "answer": context[start:end] if is_slice else found["answer"]}

        return list(map(moved, output)) if isinstance(output, list) else moved(output)


def _texts(example: Any) -> tuple[str, str]:
    is_record = isinstance(example, Mapping)
    texts = (example["question"], example["context"]) if is_record else (example.question_text, example.context_text)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"Expected the question and the context to be texts, got {texts!r:.80}.")
    return texts


class GuardedQuestionAnswering(GuardedPipeline):
    has_queries = True

    def _reads_no_text(self, method: str) -> bool:
        return method == "span_to_answer" or super()._reads_no_text(method)

    def _examples(self, given: list[Any]) -> list[_Example]:
        pairs, count = list(map(_texts, given)), 1 if self.queries_only else 2
        results = self.gate.results(text for pair in pairs for text in pair[:count])
        return [
            _Example(
                results[question]["denoised_text"],
                context if self.queries_only else results[context]["denoised_text"],
                [(text, results[text]) for text in (question, context)[:count]],
            )
            for question, context in pairs
        ]

    def _answers(self, given: Any, kwargs: dict[str, Any], return_corrections: bool) -> Iterator[Any]:
        ahead, behind = tee(self._examples([one])[0] for one in items(given))
        outputs = self.unguarded(({"question": one.question, "context": one.context} for one in ahead), **kwargs)
        for output, example in zip(outputs, behind, strict=True):
            yield answer(example.restored(output), example.repairs, return_corrections)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], return_corrections: bool) -> Any:
        # The pipeline takes its inputs in many forms, which its own parser knows.
        given = self.unguarded._args_parser(*args, **kwargs)
        kwargs = {name: value for name, value in kwargs.items() if name not in _INPUT_NAMES}
        if not isinstance(given, list):
            return self._answers(given, kwargs, return_corrections)
        examples = self._examples(given)
        questions, contexts = [one.question for one in examples], [one.context for one in examples]
        outputs = self.unguarded(question=questions, context=contexts, **kwargs)
        if len(examples) == 1:
            outputs = examples[0].restored(outputs)
        else:
            outputs = [example.restored(output) for example, output in zip(examples, outputs, strict=True)]
        return answer(outputs, (repair for one in examples for repair in one.repairs), return_corrections)
