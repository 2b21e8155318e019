"""The one way into and out of a model folder: read, verify the checksums, convert, and check.

The files may be damaged, so no compiled code sees them before they are checked.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from hf_firo._files import apply_umask, read_json
from hf_firo.engine.clusters.index import MAX_WORDS
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.text.hashing import MISSING
from hf_firo.engine.text.words import SPECIAL_TOKENS
from hf_firo.model.architecture import MODEL_TYPE, check_config, check_format_version, check_weights
from hf_firo.model.conversion import Parts, converted
from hf_firo.model.damage import checksum, damaged, verify_checksums
from hf_firo.model.locating import Source
from hf_firo.model.structures import cached_structures
from hf_firo.model.table_layout import check_order, check_tables
from hf_firo.model.tensor_files import read_tensors
from hf_firo.model.training_report import REPORT, read_report

CONFIG, WEIGHTS, TOKENIZER_CONFIG = "config.json", "model.safetensors", "tokenizer_config.json"
FILE_NAMES = {"vocab_file": "vocab.txt", "tables_file": "tables.safetensors"}
RESCORER = "rescorer"
_SHARDS = f"{WEIGHTS}.index.json"


def _converted(parts: Parts, file: object) -> Parts:
    try:
        return converted(parts)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise damaged(file, "what its format calls for", f"an error: {error!r}") from error


def read_settings(file: Path) -> dict[str, Any]:
    if not isinstance(settings := read_json(file), dict):
        raise damaged(file, "settings by name", settings)
    return settings


def check_is_firo(config: Mapping[str, Any], file: object) -> None:
    if config.get("model_type") != MODEL_TYPE:
        raise ValueError(
            f"Expected a FiRo model in {file}, got the type {config.get('model_type')!r}. "
            "Give a folder saved by `firo train` or by save_pretrained."
        )
    check_format_version(config.get("format_version"))


def current_config(saved: dict[str, Any]) -> dict[str, Any]:
    check_is_firo(saved, CONFIG)
    return _converted(Parts(saved), CONFIG).config


def _read_weights(file: Path) -> dict[str, np.ndarray]:
    try:
        arrays, _ = read_tensors(file)
    except ValueError as error:
        raise damaged(file, "FiRo's weights", f"an error: {error}") from error
    return {name: array.astype(np.float32) if array.dtype.kind == "f" else array for name, array in arrays.items()}


def _weight_files(source: Source) -> list[Path]:
    if source.optional_file(WEIGHTS) or not (index := source.optional_file(_SHARDS)):
        return [source.file(WEIGHTS)]
    shards = read_settings(index).get("weight_map")
    if not isinstance(shards, dict):
        raise damaged(index, "a weight_map", shards)
    return [source.file(name) for name in sorted({Path(str(name)).name for name in shards.values()})]


def weight_checksums(weights: Mapping[str, np.ndarray]) -> dict[str, str]:
    """The same for weights stored in half precision as for the float32 that they load as."""
    return {name: checksum(array.astype(np.float32, copy=False)) for name, array in weights.items()}


def read_network(source: Source) -> Parts:
    """The config and the weights."""
    config, file = read_settings(source.file(CONFIG)), source.folder / WEIGHTS
    check_is_firo(config, source.folder / CONFIG)
    weights = {name: array for shard in _weight_files(source) for name, array in _read_weights(shard).items()}
    verify_checksums(file, weight_checksums(weights), config.get("checksums"), CONFIG)
    parts = _converted(Parts(config, weights), f"{file} and {CONFIG}")
    check_config(parts.config)
    check_weights(file, parts.weights, parts.config)
    return parts


def _read_words(file: Path) -> list[str]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise damaged(file, "UTF-8", error) from error
    words = text.rstrip("\n").split("\n")
    if tuple(words[: len(SPECIAL_TOKENS)]) != SPECIAL_TOKENS:
        raise damaged(file, f"{list(SPECIAL_TOKENS)} first", words[: len(SPECIAL_TOKENS)])
    if len(words) > MAX_WORDS:
        raise damaged(file, f"at most {MAX_WORDS} words", len(words))
    if "\0" in text or "" in words or max(map(len, words)) > MAX_LETTERS:
        line = next(word for word in words if "\0" in word or not 0 < len(word) <= MAX_LETTERS)
        raise damaged(file, f"a word of 1 to {MAX_LETTERS} letters on each line", ascii(line))
    return words


def _read_tables(file: Path) -> tuple[dict[str, np.ndarray], Any]:
    try:
        arrays, metadata = read_tensors(file)
        return arrays, json.loads(metadata["settings"])
    except (KeyError, ValueError) as error:
        raise damaged(file, "FiRo's tables", f"an error: {error}") from error


def table_checksums(words: Sequence[str], tables: Mapping[str, np.ndarray], settings: Any) -> dict[str, str]:
    return {
        "words": checksum("\n".join(words).encode()),
        **{name: checksum(array) for name, array in tables.items()},
        "settings": checksum(json.dumps(settings, sort_keys=True).encode()),
    }


def read_lexicon(vocab_file: Path, tables_file: Path, config: Mapping[str, Any]) -> tuple[Lexicon, dict[str, Any]]:
    """The lexicon, and the tokenizer's `config` in the current format."""
    if "format_version" in config:
        check_format_version(config["format_version"])
    words, (tables, settings), saved = _read_words(vocab_file), _read_tables(tables_file), config.get("checksums")
    if "flags" in tables and tables["flags"].size != len(words):
        raise damaged(vocab_file, f"{tables['flags'].size} words, as in {tables_file.name},", len(words))
    found = table_checksums(words, tables, settings)
    verify_checksums(vocab_file, {"words": found["words"]}, saved, TOKENIZER_CONFIG)
    verify_checksums(tables_file, found, saved, TOKENIZER_CONFIG)

    parts = Parts(tokenizer_config=dict(config), words=words, tables=tables, table_settings=settings)
    parts = _converted(parts, f"{tables_file} and {TOKENIZER_CONFIG}")
    check_tables(tables_file, parts.tables, parts.table_settings, len(parts.words))
    config = {"user_words": [], "options": {}} | parts.tokenizer_config
    if not isinstance(config["user_words"], list) or not all(isinstance(word, str) for word in config["user_words"]):
        raise damaged(TOKENIZER_CONFIG, "user_words to be a list of strings", repr(config["user_words"]))

    derived = cached_structures(found, parts.tables, parts.table_settings)
    lexicon = Lexicon(parts.words, parts.tables, parts.table_settings, derived)
    if repeats := len(parts.words) - len(SPECIAL_TOKENS) - np.count_nonzero(lexicon.table[:, 1] != MISSING):
        raise damaged(vocab_file, "each word once", f"{repeats} repeats")
    if saved is None:
        check_order(vocab_file, lexicon)
    return lexicon, config


def load_lexicon(vocab_file: Path, tables_file: Path) -> Lexicon:
    """From the two files alone, as training leaves them."""
    return read_lexicon(vocab_file, tables_file, {})[0]


def fetch_extras(source: Source) -> dict[str, Any]:
    """Fetch a saved rescorer, if there is one. Returns the trainer's report."""
    file = source.optional_file(TOKENIZER_CONFIG)
    options = file and read_settings(file).get("options")
    if isinstance(options, dict) and options.get(RESCORER):
        source.fetch_subfolder(RESCORER)
    source.optional_file(REPORT)
    return read_report(source.folder)


def check_states_version(config: Mapping[str, Any], folder: object) -> None:
    if "format_version" not in config:
        raise damaged(f"{folder}/{TOKENIZER_CONFIG}", "a format_version", "none, or no such file")


def write_lexicon(lexicon: Lexicon, vocab_file: Path, tables_file: Path) -> dict[str, str]:
    """Returns the checksums to save with it."""
    lexicon.save(vocab_file, tables_file)
    apply_umask(vocab_file, tables_file)
    return table_checksums(lexicon.vocabulary.words, lexicon.arrays, lexicon.settings)


def write_weights(weights: Mapping[str, np.ndarray], file: Path) -> dict[str, str]:
    """Returns the checksums to save with them."""
    save_file({name: np.ascontiguousarray(array) for name, array in weights.items()}, file, {"format": "pt"})
    apply_umask(file)
    return weight_checksums(weights)
