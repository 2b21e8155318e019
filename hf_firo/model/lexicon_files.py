"""Read a lexicon from files that may be damaged. No compiled code sees them before they are checked."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from hf_firo.engine.clusters.index import MAX_WORDS
from hf_firo.engine.clusters.members import DISTANCE, MARKS, NONE, OTHER_INITIAL
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.text.words import SPECIAL_TOKENS
from hf_firo.model.damage import checksum, damaged, verify_checksums
from hf_firo.model.table_layout import check_tables

TOKENIZER_CONFIG = "tokenizer_config.json"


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
        with safe_open(file, framework="numpy") as tables:
            names = tables.keys()
            arrays = {name: np.require(tables.get_tensor(name), requirements=["O", "W"]) for name in names}
            return arrays, json.loads((tables.metadata() or {})["settings"])
    # A type that NumPy lacks is a TypeError or an AttributeError.
    except (SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise damaged(file, "FiRo's tables", f"an error: {error}") from error


def _check_order(file: Path, lexicon: Lexicon) -> None:
    """The stored clusters say how each word differs from its rivals, which is false of words that have moved."""
    clusters, spellings = lexicon.known_clusters, lexicon.vocabulary.spellings
    rivals, details, sizes = clusters.words[:, 0], clusters.details, np.diff(clusters.starts)
    lengths, initials = spellings.lengths, spellings.codes[:, 1].copy()
    is_far = np.abs(lengths.repeat(sizes) - lengths[rivals]) > details[:, DISTANCE]
    is_mismarked = (initials.repeat(sizes) != initials[rivals]) != (details[:, MARKS] & OTHER_INITIAL != 0)
    if len(wrong := np.flatnonzero((is_far | is_mismarked) & (clusters.words[:, 1] == NONE))):
        lines = f"{clusters.starts.searchsorted(wrong[0], 'right')} or {rivals[wrong[0]] + 1}"
        raise damaged(file, "the words of the tables, in their order", f"another word on line {lines}")


def read_lexicon(vocab_file: Path, tables_file: Path, saved_checksums: Any) -> tuple[Lexicon, dict[str, str]]:
    """The lexicon, and the checksums to save with it."""
    words, (arrays, settings) = _read_words(vocab_file), _read_tables(tables_file)
    if "flags" in arrays and arrays["flags"].size != len(words):
        raise damaged(vocab_file, f"{arrays['flags'].size} words, as in {tables_file.name},", len(words))
    check_tables(tables_file, arrays, settings, len(words))

    of_words = {"words": checksum("\n".join(words).encode())}
    of_tables = {name: checksum(array) for name, array in arrays.items()}
    of_tables["settings"] = checksum(json.dumps(settings, sort_keys=True).encode())
    verify_checksums(vocab_file, of_words, saved_checksums, TOKENIZER_CONFIG)
    verify_checksums(tables_file, of_tables, saved_checksums, TOKENIZER_CONFIG)

    lexicon = Lexicon(words, arrays, settings)
    if len(lexicon.vocabulary.ids) != len(words):
        raise damaged(vocab_file, "each word once", f"{len(words) - len(lexicon.vocabulary.ids)} repeats")
    if saved_checksums is None:
        _check_order(vocab_file, lexicon)
    return lexicon, of_words | of_tables
