"""What a config may say, and the weights that it calls for. `FiroConfig` describes its entries."""

from collections.abc import Mapping
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np

from hf_firo.engine.features import columns
from hf_firo.engine.features.context import SHAPES
from hf_firo.engine.features.unknown_words import TRIGRAM_BUCKETS
from hf_firo.model.conversion import FORMAT_VERSION
from hf_firo.model.damage import damaged

MODEL_TYPE = "firo"
TOKEN_ENCODERS = ("words", "letters")
CONTEXTS = ("window", "weighted", "none", "local_attention", "global_attention")
MAX_CONTEXT_WINDOW = 8
TRIGRAM_SIZE = 16
# More than one, because torch rounds a product with a single column differently from row to row.
OUTPUTS = 8
ROWS = "embedding_rows"
_MAX_SIZE = 1 << 21
# Half precision ends here. Trained weights are far smaller, and larger ones make logits overflow.
_MAX_WEIGHT = 65_536


def check_format_version(version: object) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"Expected a FiRo model of format version 1 to {FORMAT_VERSION}, got version {version!r}. "
            "If a newer hf-firo saved it, upgrade hf-firo."
        )


def check_config(config: Mapping[str, Any]) -> None:
    for name, allowed in (
        ("token_encoder", TOKEN_ENCODERS),
        ("context", CONTEXTS),
        ("context_window", tuple(range(1, MAX_CONTEXT_WINDOW + 1))),
        ("use_features", (True, False)),
    ):
        if config.get(name) not in allowed:
            raise ValueError(f"Expected {name} to be one of {allowed}, got {config.get(name)!r}.")
    for name in ("vocab_size", "num_embeddings", "embedding_size", "hidden_size", "scorer_size"):
        if not isinstance(size := config.get(name), Integral) or not 0 < int(size) <= _MAX_SIZE:
            raise ValueError(f"Expected {name} to be a whole number from 1 to {_MAX_SIZE}, got {size!r}.")
    weights = config.get("rescorer_weights")
    if not isinstance(weights, Mapping) or not all(isinstance(x, Real) and isfinite(x) for x in weights.values()):
        raise ValueError(f"Expected rescorer_weights to map names to numbers, got {weights!r}.")
    for name, known in (("word_features", columns.WORD_FEATURES), ("candidate_features", columns.CANDIDATE_FEATURES)):
        given = config.get(name)
        if not isinstance(given, list | tuple) or not given or tuple(given) != known[: len(given)]:
            raise ValueError(
                f"Expected {name} to be the first names of {list(known)}, got {given!r}. "
                "If a newer hf-firo saved the model, upgrade hf-firo."
            )


def is_default_kind(config: Mapping[str, Any]) -> bool:
    """As opposed to the paper's variants."""
    return (config["token_encoder"], config["context"], config["use_features"]) == ("words", "window", True)


def default_kind_shapes(config: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    width, hidden, scorer = config["embedding_size"], config["hidden_size"], config["scorer_size"]
    layers = {
        "aggregator.hidden": (hidden, 2 * config["context_window"] * width),
        "aggregator.output": (width, hidden),
        "scorer.word": (scorer, len(config["word_features"]) + TRIGRAM_SIZE + width),
        "scorer.word_output": (scorer, scorer),
        "scorer.candidate": (scorer, len(config["candidate_features"]) + 2),
        "scorer.hidden": (scorer // 2, scorer),
        "scorer.output": (OUTPUTS, scorer // 2),
    }
    return {
        ROWS: (config["vocab_size"],),
        "word_embeddings.weight": (config["num_embeddings"], width),
        "encoder.weight": (SHAPES, width),
        "scorer.trigrams.weight": (TRIGRAM_BUCKETS, TRIGRAM_SIZE),
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
    }


def check_weights(file: object, weights: Mapping[str, np.ndarray], config: Mapping[str, Any]) -> None:
    """Compiled code relies on the shapes of the default kind. torch checks those of the others."""
    if is_default_kind(config):
        expected, found = default_kind_shapes(config), {name: array.shape for name, array in weights.items()}
        if others := sorted(name for name in expected | found if expected.get(name) != found.get(name)):
            raise damaged(file, "the weights that config.json describes", f"other ones: {others[:3]}")
    for name, array in weights.items():
        if array.dtype.kind != ("i" if name == ROWS else "f"):
            raise damaged(file, f"{name} to hold {'integers' if name == ROWS else 'real numbers'}", array.dtype)
        least, limit = (0, config["num_embeddings"]) if name == ROWS else (-_MAX_WEIGHT, _MAX_WEIGHT)
        low, high = array.min(initial=0).item(), array.max(initial=0).item()
        if not least <= low <= high < limit:
            raise damaged(file, f"{name} to be from {least} to below {limit}", f"{low} to {high}")
