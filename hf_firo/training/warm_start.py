"""Start a network from a trained one that has another vocabulary, a narrower window or fewer features."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hf_firo.engine.features.context import DISGUISED, GUESSED
from hf_firo.engine.text.words import CASES, UNKNOWN
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer

_SHARED_SETTINGS = ("embedding_size", "hidden_size", "scorer_size", "token_encoder", "context", "use_features")


def _widened(weight: Tensor, width: int, at: int) -> Tensor:
    """With columns of zeros put in at `at`, so that the layer computes what it did."""
    return torch.cat([weight[:, :at], weight.new_zeros(len(weight), width - weight.shape[1]), weight[:, at:]], dim=1)


@torch.no_grad()
def warm_start(model: FiroForTextDenoising, words: Sequence[str], folder: str) -> None:
    """Each word vector starts as the mean of the old vectors of the words that share it."""
    old, ids = FiroForTextDenoising.from_pretrained(folder), FiroTokenizer.from_pretrained(folder).get_vocab()
    config, own = model.config, model.state_dict()
    differing = [name for name in _SHARED_SETTINGS if getattr(old.config, name) != getattr(config, name)]
    is_default_kind = (config.token_encoder, config.context, config.use_features) == ("words", "window", True)
    if differing or not is_default_kind or old.window > model.window:
        raise ValueError(
            f"Expected start_from to be a model of the default kind, with the recipe's sizes and no wider a window; "
            f"got {folder}, which differs in {differing or 'those'}. Change the recipe's model table to match."
        )
    weights = old.state_dict()
    old_rows = old.embedding_rows[torch.tensor([ids.get(word, UNKNOWN) for word in words])]
    rows, vectors = model.embedding_rows.long(), weights["word_embeddings.weight"][old_rows]
    table = torch.zeros_like(own["word_embeddings.weight"]).index_add_(0, rows, vectors)
    weights["word_embeddings.weight"] = table / torch.bincount(rows, minlength=len(table)).clamp(min=1)[:, None]
    weights["embedding_rows"] = model.embedding_rows

    shapes = weights["encoder.weight"]
    if len(shapes) == DISGUISED * CASES:
        weights["encoder.weight"] = torch.cat([shapes, shapes[GUESSED * CASES : (GUESSED + 1) * CASES]])
    margin = (model.window - old.window) * config.embedding_size
    weights["aggregator.hidden.weight"] = torch.nn.functional.pad(weights["aggregator.hidden.weight"], (margin, margin))
    for name, columns in (("word", old.config.word_features), ("candidate", old.config.candidate_features)):
        key = f"scorer.{name}.weight"
        weights[key] = _widened(weights[key], own[key].shape[1], len(columns))
    model.load_state_dict(weights)
