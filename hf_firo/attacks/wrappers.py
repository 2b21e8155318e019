"""TextAttack model wrappers: one that denoises first, and one for entity taggers."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from transformers import TokenClassificationPipeline

from hf_firo.guarding.base import Guard
from hf_firo.guarding.offsets import has_offsets, with_original_offsets
from hf_firo.pipeline.denoisers import AnyDenoiser, checked_denoiser, run_denoiser

_TRIAL_TEXT = "This is a short text."


class _PaddingToLongest:
    """A tokenizer that overrules the stock wrapper, which pads every text to the model's maximum length."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer

    def __call__(self, *texts: Any, **options: Any) -> Any:
        return self.tokenizer(*texts, **options | {"padding": "longest"})

    def __getattr__(self, name: str) -> Any:
        # A copy is asked for attributes before it has its tokenizer.
        return getattr(object.__getattribute__(self, "tokenizer"), name)


def padding_to_longest(model_wrapper: ModelWrapper) -> ModelWrapper:
    """The same model. TextAttack's Hugging Face wrapper pads only to a batch's longest text, if no score changes."""
    if not isinstance(model_wrapper, ModelWrapper):
        raise TypeError(
            f"Expected a TextAttack ModelWrapper, got {type(model_wrapper).__name__}. "
            "For a classifier, write HuggingFaceModelWrapper(model, tokenizer)."
        )
    if not isinstance(model_wrapper, HuggingFaceModelWrapper) or isinstance(model_wrapper.tokenizer, _PaddingToLongest):
        return model_wrapper
    quicker = copy.copy(model_wrapper)
    quicker.tokenizer = _PaddingToLongest(model_wrapper.tokenizer)
    # FNet has no attention mask, and some models read the padding in spite of theirs.
    padded, unpadded = model_wrapper([_TRIAL_TEXT]), quicker([_TRIAL_TEXT])
    is_same = torch.allclose(padded, unpadded, atol=1e-4) if isinstance(padded, torch.Tensor) else padded == unpadded
    return quicker if is_same else model_wrapper


class DefendedModelWrapper(ModelWrapper):
    """Any TextAttack model behind any denoiser.

    Args:
        model_wrapper: The model. A Hugging Face one then pads less, where that changes no score.
        denoiser: A `text-denoising` pipeline, or a function from a list of texts to a list of texts. Of a guard, its
            denoiser and its mask apply.
    """

    def __init__(self, model_wrapper: ModelWrapper, denoiser: AnyDenoiser | Guard) -> None:
        self.bare = padding_to_longest(model_wrapper)
        self.model = model_wrapper.model
        if isinstance(denoiser, Guard):
            denoiser = denoiser.read if denoiser.mask else denoiser.denoiser
        self.denoiser = checked_denoiser(denoiser)

    def __call__(self, text_input_list: Sequence[str | tuple[str, ...]], **kwargs: Any) -> Any:
        parts = [part for given in text_input_list for part in ([given] if isinstance(given, str) else given)]
        results = dict(zip(parts, run_denoiser(self.denoiser, parts), strict=True))
        denoised = {part: result["denoised_text"] for part, result in results.items()}
        inputs = [
            denoised[given] if isinstance(given, str) else tuple(denoised[part] for part in given)
            for given in text_input_list
        ]
        # Most of an attack's texts are repaired to the same few, which the model need see only once.
        rows = {text: row for row, text in enumerate(dict.fromkeys(inputs))}
        outputs, order = self.bare(list(rows), **kwargs), [rows[text] for text in inputs]
        if isinstance(outputs, torch.Tensor | np.ndarray):
            return outputs.reshape(len(rows), -1)[order] if len(outputs) != len(rows) else outputs[order]
        outputs = [outputs] if isinstance(outputs, str) else outputs
        return [
            with_original_offsets(outputs[row], given, results[given])
            if isinstance(given, str) and has_offsets(outputs[row])
            else outputs[row]
            for given, row in zip(text_input_list, order, strict=True)
        ]

    def _tokenize(self, inputs: Sequence[str]) -> list[list[str]]:
        return self.bare._tokenize(inputs)


def bare_model(model_wrapper: ModelWrapper) -> ModelWrapper:
    """The model without any denoiser."""
    return bare_model(model_wrapper.bare) if isinstance(model_wrapper, DefendedModelWrapper) else model_wrapper


class EntityModelWrapper(ModelWrapper):
    """A token-classification pipeline as a TextAttack model. It returns each text's entities, with their offsets."""

    def __init__(self, tagger: TokenClassificationPipeline) -> None:
        if not isinstance(tagger, TokenClassificationPipeline):
            raise TypeError(f'Expected a pipeline("ner", model=...), got {type(tagger).__name__}.')
        self.tagger, self.model = tagger, tagger.model

    def __call__(self, text_input_list: Sequence[str], **kwargs: Any) -> list[list[dict[str, Any]]]:
        return self.tagger(list(text_input_list), aggregation_strategy="first", batch_size=len(text_input_list))
