"""The logits of a text-classification pipeline, for many texts at once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedModel, TextClassificationPipeline

from hf_firo.certification.shortcuts import QuickLinear, first_token_layers
from hf_firo.guarding.classifiers import Texts, token_limit

_CPU_TOKENS, _ACCELERATOR_TOKENS = 2048, 32768


class PipelineScores:
    """Texts of one length share a batch. Nothing is padded, since some models read the padding."""

    def __init__(self, pipeline: TextClassificationPipeline, truncate: bool = False) -> None:
        self._pipeline: Any = pipeline
        model: Any = pipeline.model
        config = model.config
        self.name: str = config.name_or_path
        self.names: list[str] = [name for _, name in sorted(config.id2label.items())]
        if len(set(self.names)) != len(self.names) or config.problem_type == "regression":
            raise ValueError(
                f"Expected a classifier whose classes each have their own name, got {self.names} with the "
                f"problem_type {config.problem_type}. A regressor has no label that could change."
            )
        if getattr(model, "training", False):
            raise ValueError("Expected a model without dropout, got one in training mode. Call model.eval() first.")
        function = getattr(pipeline._postprocess_params.get("function_to_apply"), "value", None)
        self.multi_label = (
            config.problem_type == "multi_label_classification" or len(self.names) == 1 or function == "sigmoid"
        )
        self.limit = token_limit(model, pipeline.tokenizer)
        self._options = dict(pipeline._preprocess_params)
        if truncate and not self._options.get("truncation"):
            self._options |= {"truncation": True, "max_length": self.limit}
        # A subclass may do anything, and dynamic quantisation scales each text by the others in its batch.
        self._can_batch = (
            type(pipeline) is TextClassificationPipeline
            and isinstance(model, PreTrainedModel)
            and not any("quantized" in type(module).__module__ for module in model.modules())
        )
        self.is_on_cpu = pipeline.device.type == "cpu"
        self._first_only = first_token_layers(model) if self._can_batch and self.is_on_cpu else []

    def is_too_long(self, texts: Texts) -> bool:
        return len(self._pipeline.tokenizer(*texts, verbose=False)["input_ids"]) > self.limit

    def check_fits(self, texts: Texts) -> None:
        if not self._options.get("truncation") and self.is_too_long(texts):
            raise ValueError(
                f"Expected the text and its edits to fit the classifier's {self.limit} tokens, got more in "
                f"{texts[0]!r:.60}. Shorten it, or certify a pipeline that was made with truncation=True."
            )

    def _alone(self, texts: Texts) -> list[float]:
        """By the pipeline's own call."""
        self.check_fits(texts)
        given = dict(zip(("text", "text_pair"), texts, strict=False))
        [answer] = self._pipeline([given], top_k=None, function_to_apply="none", batch_size=1, **self._options)
        scores = {one["label"]: one["score"] for one in answer}
        return [scores[name] for name in self.names]

    def _encoded(self, examples: Sequence[Texts]) -> list[dict[str, list[int]]]:
        tokenizer, options = self._pipeline.tokenizer, {"verbose": False} | self._options
        # In a batch, a tokenizer pads to the longest text, and takes an empty second text for a text.
        if options.get("padding") or any(len(texts) > 1 for texts in examples):
            return [dict(tokenizer(*texts, **options)) for texts in examples]
        columns = tokenizer([text for (text,) in examples], **options)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _batch(self, rows: list[dict[str, list[int]]]) -> np.ndarray:
        pipeline = self._pipeline
        inputs = {name: torch.from_numpy(np.array([row[name] for row in rows], np.int64)) for name in rows[0]}
        with QuickLinear(self._first_only) if self.is_on_cpu else nullcontext():
            return pipeline.forward(inputs)["logits"].float().numpy()

    def _near_ties(self, logits: np.ndarray) -> np.ndarray:
        gaps = np.abs(logits).min(1) if self.multi_label else np.diff(np.sort(logits)[:, -2:])[:, 0]
        return np.flatnonzero(gaps < (0.01 if self._pipeline.model.dtype in (torch.float32, torch.float64) else 0.5))

    def __call__(self, examples: Sequence[Texts]) -> np.ndarray:
        if not self._can_batch:
            return np.array(list(map(self._alone, examples)))
        rows, by_length = self._encoded(examples), defaultdict(list)
        for number, row in enumerate(rows):
            by_length[len(row["input_ids"])].append(number)
        self.check_fits(examples[by_length[max(by_length)][0]])
        tokens = _CPU_TOKENS if self.is_on_cpu else _ACCELERATOR_TOKENS
        # A decoder without a padding token refuses every batch.
        tokens *= getattr(self._pipeline.model.config, "pad_token_id", None) is not None
        logits = np.empty((len(rows), len(self.names)))
        for length, numbers in by_length.items():
            size = tokens // (length + 1) + 1
            for start in range(0, len(numbers), size):
                logits[numbers[start : start + size]] = self._batch([rows[n] for n in numbers[start : start + size]])
        # A batch rounds differently from a text alone, which matters only near a tie.
        for number in self._near_ties(logits):
            logits[number] = self._alone(examples[number])
        return logits
