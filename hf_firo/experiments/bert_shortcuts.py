"""Spare a BERT classifier the work that cannot change its answer. On a CPU that is about a third of it."""

from typing import Any

import torch
from transformers import BertForSequenceClassification


def skip_unread_tokens(model: BertForSequenceClassification) -> None:
    """After attention a layer treats each token apart, so it can leave out those that nothing reads later.

    They are the padding, and in the last layer all but the first token, which is the head's only input.
    """
    shape, real_rows = torch.Size(), torch.empty(0)

    def note_padding(_: Any, __: Any, inputs: dict[str, torch.Tensor]) -> None:
        nonlocal shape, real_rows
        mask = inputs["attention_mask"]
        shape, real_rows = mask.shape, mask.flatten().nonzero()[:, 0]

    def unpad(_: Any, states: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        return tuple(one.flatten(0, 1).index_select(0, real_rows)[None] for one in states)

    def pad(_: Any, __: Any, states: torch.Tensor) -> torch.Tensor:
        return states.new_zeros(shape.numel(), states.shape[-1]).index_copy_(0, real_rows, states[0]).view(*shape, -1)

    layers: list[Any] = list(model.bert.encoder.layer)
    model.register_forward_pre_hook(note_padding, with_kwargs=True)
    for layer in layers[:-1]:
        layer.attention.output.register_forward_pre_hook(unpad)
        layer.output.register_forward_hook(pad)
    layers[-1].attention.output.register_forward_pre_hook(lambda _, states: tuple(one[:, :1] for one in states))
