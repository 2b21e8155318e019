"""Start a network from a trained one that has another vocabulary, a narrower window or fewer features."""

from collections.abc import Sequence

import torch

from hf_firo.engine.text.words import UNKNOWN
from hf_firo.model.network import FiroForTextDenoising
from hf_firo.model.tokenizer import FiroTokenizer

_SHARED_SETTINGS = ("embedding_size", "hidden_size", "scorer_size", "token_encoder", "context", "use_features")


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

    margin = (model.window - old.window) * config.embedding_size
    weights["aggregator.hidden.weight"] = torch.nn.functional.pad(weights["aggregator.hidden.weight"], (margin, margin))
    for name in ("word", "candidate"):
        had, has = (len(getattr(one, f"{name}_features")) for one in (old.config, config))
        columns = weights[f"scorer.{name}.weight"]
        weights[f"scorer.{name}.weight"] = torch.cat(
            [torch.nn.functional.pad(columns[:, :had], (0, has - had)), columns[:, had:]], 1
        )
    model.load_state_dict(weights)
