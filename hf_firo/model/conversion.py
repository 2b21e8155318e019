"""Bring the parts of a model folder to the current format. No other module needs to know an older one."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hf_firo.engine.calibration import FORMAT_1_SHIFTS
from hf_firo.engine.features import columns
from hf_firo.engine.features.lexicon import format_version_of

FORMAT_VERSION = 2
# What tokenizer_config.json holds beside the settings of transformers.
TOKENIZER_KEYS = ("format_version", "user_words", "options", "calibration")

# Format 1 stored none. These were fitted to its one English model, with DistilBERT.
FORMAT_1_RESCORER_WEIGHTS = {
    "language": 0.4,
    "prior": 0.2,
    "piece": 1.0,
    "unknown_language": 0.1,
    "keep_known": 0.9,
    "keep_unknown": 1.8,
}


@dataclass(frozen=True)
class Parts:
    """What a folder holds. transformers loads the config, the network and the tokenizer apart: the rest is then empty.

    So the config may come alone or with the weights, and the last four come together.
    """

    config: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # float32, but for embedding_rows
    tokenizer_config: dict[str, Any] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    tables: dict[str, np.ndarray] = field(default_factory=dict)
    table_settings: dict[str, Any] = field(default_factory=dict)


def converted(parts: Parts) -> Parts:
    """Changes none of its input, and leaves current parts as they are. Its result is checked, but its input is not."""
    if parts.config:
        parts = replace(parts, config=_config(parts.config))
    if parts.words:
        # A tokenizer that is made of bare files has the format of its tables.
        defaults = {"format_version": format_version_of(parts.table_settings), "calibration": FORMAT_1_SHIFTS}
        parts = replace(parts, tokenizer_config=defaults | parts.tokenizer_config)
    return parts


def _config(config: dict[str, Any]) -> dict[str, Any]:
    words, candidates = columns.COUNTS[config["format_version"]]
    return config | {
        "word_features": config.get("word_features") or list(columns.WORD_FEATURES[:words]),
        "candidate_features": config.get("candidate_features") or list(columns.CANDIDATE_FEATURES[:candidates]),
        "rescorer_weights": FORMAT_1_RESCORER_WEIGHTS | (config.get("rescorer_weights") or {}),
    }
