"""Bring the parts of a model folder to the current format. No other module knows an older one.

Format 2 added feature columns, words in disguise and the tables of rules. Format 3 has a prior for each noise and kind
of change, where format 2 had one list of shifts, and its tables say which readers a model lacks. Format 4 says which
unknown words are names.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hf_firo.engine.clusters.edit_costs import NO_RULE
from hf_firo.engine.clusters.spelling import letter_codes
from hf_firo.engine.features.columns import CANDIDATE_FEATURES, WORD_FEATURES
from hf_firo.engine.features.context import GUESSED
from hf_firo.engine.features.lexicon import named_arrays
from hf_firo.engine.priors import CHANGES, KINDS
from hf_firo.engine.readers import TRAINED_READERS
from hf_firo.engine.spans.rules import NO_RULES, Rules
from hf_firo.engine.text.words import CASES

FORMAT_VERSION = 4
# What tokenizer_config.json holds beside the settings of transformers.
TOKENIZER_KEYS = ("format_version", "user_words", "options", "priors")

# For a model that has none of its own, as in format 1. They were fitted to an English model, with DistilBERT.
RESCORER_WEIGHTS = {
    "language": 0.4,
    "prior": 0.2,
    "piece": 1.0,
    "unknown_language": 0.1,
    "keep_known": 0.9,
    "keep_unknown": 1.8,
}

_FORMAT_1_COLUMNS = {"word": WORD_FEATURES[:48], "candidate": CANDIDATE_FEATURES[:32]}
_FORMAT_1_DIGITS = [*zip("013457189", "oieastlbg", (1, 1.5, 1, 1, 1, 1, 2, 2, 2), strict=True)]
# Format 1 stored none. Its one English model was fitted to these.
_FORMAT_1_SHIFTS = {
    **dict(zip(KINDS[:5], (-2.5, -3.5, -1.0, 1.0, 0.5), strict=True)),
    **dict(zip(KINDS[6:11], (0.5, -1.5, 1.5, 1.5, 0.0), strict=True)),
    "attacked_one_edit": 2.0,
}
# Format 2's shifts that were a single kind's prior: under people's noises, and under attack.
_PEOPLES_SHIFTS = {kind: kind for kind in KINDS if kind.startswith(("known", "unknown", "several"))}
_PEOPLES_SHIFTS["one_edit_evident"] = "unknown_evident"
_ATTACKERS_SHIFTS = {
    "one_edit": "attacked_one_edit",
    "one_edit_mixed_case": "attacked_mixed_case",
    "one_edit_in_code": "attack_hidden",
    "abuse": "attack_abuse",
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
    if parts.config and parts.config["format_version"] < FORMAT_VERSION:
        parts = _network_from_format_1(parts) if parts.config["format_version"] == 1 else parts
        weights = RESCORER_WEIGHTS | (parts.config.get("rescorer_weights") or {})
        parts = replace(parts, config=parts.config | {"format_version": FORMAT_VERSION, "rescorer_weights": weights})
    if parts.words:
        # A tokenizer that is made of bare files states no version.
        config: dict[str, Any] = {"format_version": FORMAT_VERSION, "priors": {}} | parts.tokenizer_config
        if (version := config["format_version"]) < 3:
            parts = _tables_from_format_1(parts) if version == 1 else parts
            if parts.table_settings["clusters"] != "typos":
                parts = replace(parts, table_settings=parts.table_settings | {"without_readers": [*TRAINED_READERS]})
            config["priors"] = _priors(config.pop("calibration", _FORMAT_1_SHIFTS))
        if version < 4:
            no_names = np.pad(parts.tables["evidence.rarities"], ((0, 0), (0, 1)))
            parts = replace(parts, tables=parts.tables | {"evidence.rarities": no_names})
        parts = replace(parts, tokenizer_config=config | {"format_version": FORMAT_VERSION})
    return parts


def _network_from_format_1(parts: Parts) -> Parts:
    """The columns that came later get weights of zero, and a word in disguise is to it a guessed word."""
    config, weights = dict(parts.config), dict(parts.weights)
    for name, columns in (("word", WORD_FEATURES), ("candidate", CANDIDATE_FEATURES)):
        had, key = len(config.get(f"{name}_features") or _FORMAT_1_COLUMNS[name]), f"scorer.{name}.weight"
        config[f"{name}_features"] = list(columns)
        if key in weights:
            weights[key] = np.insert(weights[key], [had] * (len(columns) - had), 0, axis=1)
    if (shapes := weights.get("encoder.weight")) is not None:
        weights["encoder.weight"] = np.concatenate([shapes, shapes[GUESSED * CASES : (GUESSED + 1) * CASES]])
    return replace(parts, config=config, weights=weights)


def _tables_from_format_1(parts: Parts) -> Parts:
    """It knew no tricks, read digits by a fixed list, and scored the unlikely candidates too."""
    settings, details = parts.table_settings, parts.tables["clusters.details"]
    digits = [rule for rule in _FORMAT_1_DIGITS if rule[1] in settings["alphabet"]]
    tables = named_arrays(disguises=Rules.of(digits, letter_codes(settings["alphabet"])), shapes=NO_RULES)
    tables["clusters.details"] = np.insert(details, [details.shape[1]] * 2, [NO_RULE, 0], axis=1)
    added = {"vowels": "", "keyboard": {}, "thorough": True, "without_readers": ["signs", "run_together", "stars"]}
    return replace(parts, tables=parts.tables | tables, table_settings=settings | added)


def _priors(shifts: dict[str, float]) -> dict[str, dict[str, float]]:
    def row(names: dict[str, str], known: str = "", unknown: str = "") -> dict[str, float]:
        """`known` and `unknown` name the shifts of every change to such a word."""
        priors = {kind: shifts.get(names.get(kind, ""), 0) for kind in KINDS}
        for change in CHANGES:
            priors[f"known_{change}"] += shifts.get(known, 0)
            priors[f"unknown_{change}"] += shifts.get(unknown, 0)
        return {kind: round(prior, 4) for kind, prior in priors.items() if prior}

    def disguises(shift: str) -> dict[str, str]:
        return {"known_disguise": shift, "unknown_disguise": shift}

    return {
        "human": row(_PEOPLES_SHIFTS),
        # It does what an attacker's `noise_rate` did, with the disguises too.
        "attack": row(_ATTACKERS_SHIFTS | disguises("attack_disguise"), "high_rate_known", "high_rate_unknown"),
        "ocr": row({}, "scan", "scan"),
        "query": row(_PEOPLES_SHIFTS | {"split": "query_spacing"}, "query_known", "query_unknown"),
        "auto": row(_PEOPLES_SHIFTS | disguises("auto_disguise")),
    }
