"""Tokenise many short texts once, and classify any of them in batches of like length."""

import copy
import inspect
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch

from hf_firo.guarding.classifiers import Texts, can_batch, token_limit

_MOST_TOKENS = 256
_CPU_TOKENS, _ACCELERATOR_TOKENS = 1024, 32768
# On a CPU, another call costs less than this much padding.
_CPU_PADDING = 0.25


class Encoded(NamedTuple):
    inputs: Mapping[str, np.ndarray]  # padded on the right
    lengths: np.ndarray


def fitted_tokenizer(tokenizer: Any, model: Any) -> Any:
    """One that is saved without token types if the model reads none. transformers 5 ignores those, but 4 refuses."""
    if any("token_type_ids" in inspect.signature(part.forward).parameters for part in (model, model.base_model)):
        return tokenizer
    fitted, names = copy.copy(tokenizer), [name for name in tokenizer.model_input_names if name != "token_type_ids"]
    fitted.model_input_names, fitted.init_kwargs = names, tokenizer.init_kwargs | {"model_input_names": names}
    return fitted


class Encoder:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._tokenizer, self._can_pad = tokenizer, can_batch(model, tokenizer)
        self._limit = min(token_limit(model, tokenizer), _MOST_TOKENS)
        self._padding = {"input_ids": getattr(model.config, "pad_token_id", None)}

    def __call__(self, examples: Sequence[Texts]) -> Encoded:
        columns = self._tokenizer(*map(list, zip(*examples, strict=True)), truncation=True, max_length=self._limit)
        lengths = np.array(list(map(len, columns["input_ids"])))
        # A tokenizer that adds no token of its own gives none for an empty text, and a model needs one.
        is_token, inputs = np.arange(max(lengths.max(), 1)) < lengths[:, None], {}
        for name, rows in columns.items():
            inputs[name] = np.full(is_token.shape, self._padding.get(name) or 0, np.int32)
            inputs[name][is_token] = np.fromiter(chain.from_iterable(rows), np.int32)
        return Encoded(inputs, lengths.clip(1))

    def _batches(self, lengths: np.ndarray, is_on_cpu: bool) -> list[slice]:
        """Of ascending `lengths`, from the longest down."""
        batches, end = [], len(lengths)
        while end:
            longest = lengths[end - 1]
            shortest = longest * ((1 - _CPU_PADDING) * is_on_cpu if self._can_pad else 1)
            # A decoder without a padding token refuses every batch.
            tokens = (_CPU_TOKENS if is_on_cpu else _ACCELERATOR_TOKENS) * (self._padding["input_ids"] is not None)
            start = max(np.searchsorted(lengths, shortest), end - 1 - tokens // longest)
            batches.append(slice(start, end))
            end = start
        return batches

    def logits(self, model: Any, encoded: Encoded, rows: Sequence[int] | None = None) -> torch.Tensor:
        chosen = np.arange(len(encoded.lengths)) if rows is None else np.array(rows)
        order = np.argsort(encoded.lengths[chosen], kind="stable")
        lengths, parts = encoded.lengths[chosen[order]], []
        for batch in self._batches(lengths, model.device.type == "cpu"):
            cut = chosen[order[batch]], slice(lengths[batch][-1])
            inputs = {name: torch.from_numpy(ids[cut]).to(model.device).long() for name, ids in encoded.inputs.items()}
            parts.append(model(**inputs).logits.float())
        return torch.cat(parts[::-1])[torch.from_numpy(order.argsort())]
