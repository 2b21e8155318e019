"""What we need to know of other people's transformers models."""

from typing import Any

# What a classifier reads: one text, or the two of a pair.
Texts = tuple[str, ...]


def token_limit(model: Any, tokenizer: Any) -> int:
    # A model with relative positions has no such setting, or has -1 for it.
    positions = getattr(model.config, "max_position_embeddings", 0)
    return min(tokenizer.model_max_length, positions if positions > 0 else 1 << 20)


def can_batch(model: Any, tokenizer: Any) -> bool:
    """Whether a text gets the same answer when padded. Padding on the left may move it to other positions."""
    has_padding = None not in (tokenizer.pad_token_id, getattr(model.config, "pad_token_id", None))
    # A model without an attention mask, such as FNet, reads the padding.
    return has_padding and tokenizer.padding_side == "right" and "attention_mask" in tokenizer.model_input_names
