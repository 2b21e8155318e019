"""The type, shape, range and order of each table. Compiled code checks no bounds, so it relies on all of them."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hf_firo.engine.clusters.members import DETAILS, DISTANCE, MARKS, NONE, OTHER_INITIAL
from hf_firo.engine.clusters.space import MAX_CLUSTER_SIZE
from hf_firo.engine.clusters.spelling import MAX_ALPHABET, letter_codes
from hf_firo.engine.clusters.vocabulary import LEARNED, OWN
from hf_firo.engine.features.counts import BUCKET_SLOTS, CAPITALISED
from hf_firo.engine.features.lexicon import Lexicon
from hf_firo.engine.spans.rules import MAX_MEANT, MAX_WRITTEN
from hf_firo.engine.text.words import SPECIAL_TOKENS
from hf_firo.model.damage import damaged


class Values(NamedTuple):
    """From `least` to below `limit`, in one column or in all."""

    least: float
    limit: float | str
    column: int | None = None


class Table(NamedTuple):
    """A name in a shape or as a limit stands for a size, which the first table that has it sets for the others."""

    dtype: str
    shape: tuple[int | str, ...]
    values: tuple[Values, ...] = ()
    is_sorted: bool = False
    may_be_empty: bool = True
    # The rows of another table at which each group starts: that table's size, and the largest group.
    starts_of: tuple[str, int] | None = None


# Beyond this, the exponential of a logarithm is not a finite float32.
_LOGARITHMS = Values(-80, 80)
_ONE_OR_TWO_WORDS = (Values(len(SPECIAL_TOKENS), "words", 0), Values(NONE, "words", 1))

TABLES = {
    "flags": Table("uint8", ("words",), (Values(0, 2 * LEARNED),)),
    "counts.words": Table("float16", ("words", 4), (_LOGARITHMS, Values(0, 1.001, CAPITALISED))),
    "counts.ngrams": Table("uint16", ("buckets", BUCKET_SLOTS), may_be_empty=False),
    "counts.log_total": Table("float64", (), (_LOGARITHMS,)),
    "edits.pieces": Table("int16", ("pieces", "letter codes"), (Values(0, "pieces"),), may_be_empty=False),
    "edits.costs": Table("int8", ("pieces", "pieces"), (Values(0, 128),)),
    "evidence.fingerprints": Table("uint32", ("fingerprints",), is_sorted=True),
    "evidence.rarities": Table("int8", ("fingerprints", 3)),
    "evidence.letter_model": Table("float32", ("letter classes",) * 3, (_LOGARITHMS,), may_be_empty=False),
    "misspellings.hashes": Table("uint64", ("misspellings",), is_sorted=True),
    "misspellings.proposals": Table("int32", ("misspellings", 3), (*_ONE_OR_TWO_WORDS, Values(-128, 128, 2))),
    "clusters.words": Table("int32", ("members", 2), _ONE_OR_TWO_WORDS),
    "clusters.details": Table("int8", ("members", DETAILS), (Values(0, 128, DISTANCE), Values(0, 128, MARKS))),
    "clusters.starts": Table("int32", ("words + 1",), is_sorted=True, starts_of=("members", MAX_CLUSTER_SIZE)),
}
for _rules in ("disguises", "shapes"):
    TABLES |= {
        f"{_rules}.written": Table("int32", (_rules, MAX_WRITTEN), (Values(NONE, sys.maxunicode + 1),)),
        f"{_rules}.meant": Table("uint8", (_rules, MAX_MEANT), (Values(0, "letter codes"),)),
        f"{_rules}.costs": Table("float32", (_rules,), (Values(0, 80),)),
    }


def _is_letter(value: Any) -> bool:
    return isinstance(value, str) and len(value) == 1 and not value.isspace() and value != "\0"


def _are_strings(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


_SETTINGS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "alphabet": (
        f"1 to {MAX_ALPHABET} different letters",
        lambda value: isinstance(value, str) and 0 < len(set(value)) == len(value) <= MAX_ALPHABET,
    ),
    "lookalikes": (
        "a map from letter to letter",
        lambda value: isinstance(value, dict) and all(map(_is_letter, (*value, *value.values()))),
    ),
    "sounds": (
        "a list of pairs of strings",
        lambda value: isinstance(value, list) and all(_are_strings(rule) and len(rule) == 2 for rule in value),
    ),
    "prefixes": ("a list of strings", _are_strings),
    "suffixes": ("a list of strings", _are_strings),
    "clusters": ("a name", lambda value: isinstance(value, str)),
    "vowels": ("a string", lambda value: isinstance(value, str)),
    "keyboard": (
        "a map from a letter to letters",
        lambda value: isinstance(value, dict) and all(map(_is_letter, value)) and _are_strings([*value.values()]),
    ),
}


def _check_shape(file: object, name: str, array: np.ndarray, table: Table, sizes: dict[str, int]) -> None:
    for size, actual in zip(table.shape, array.shape, strict=False):
        if isinstance(size, str):
            sizes.setdefault(size, actual)
    shape = tuple(sizes.get(size, size) if isinstance(size, str) else size for size in table.shape)
    if (array.dtype.name, array.shape) != (table.dtype, shape):
        raise damaged(file, f"{name} to be {table.dtype} of shape {shape}", f"{array.dtype} of shape {array.shape}")
    if not (array.size or table.may_be_empty):
        raise damaged(file, f"some rows of {name}", "none")


def _check_values(file: object, name: str, array: np.ndarray, table: Table, sizes: Mapping[str, int]) -> None:
    if array.dtype == np.float16:
        array = array.astype(np.float32)  # NumPy is slow to compare halves.
    for least, limit, column in table.values if array.size else ():
        values, bound = array if column is None else array[:, column], sizes[limit] if isinstance(limit, str) else limit
        low, high = values.min().item(), values.max().item()
        if not least <= low <= high < bound:
            place = name if column is None else f"column {column} of {name}"
            raise damaged(file, f"{place} to be from {least} to below {bound}", f"{low} to {high}")
    if table.is_sorted and (array[1:] < array[:-1]).any():
        raise damaged(file, f"{name} in ascending order", "another order")
    if table.starts_of:
        rows, largest = sizes[table.starts_of[0]], table.starts_of[1]
        if array[0] != 0 or array[-1] != rows or np.diff(array).max(initial=0) > largest:
            raise damaged(file, f"{name} to rise from 0 to {rows} in steps of at most {largest}", array)


def check_tables(file: object, arrays: Mapping[str, np.ndarray], settings: Any, words: int) -> None:
    for name, (expected, is_valid) in _SETTINGS.items():
        value = settings.get(name) if isinstance(settings, dict) else None
        if not is_valid(value):
            raise damaged(file, f"the setting {name} to be {expected}", ascii(value))
    for name in ("spellings", "without_readers"):
        if not _are_strings(settings.get(name, [])):
            raise damaged(file, f"the setting {name} to be a list of strings", ascii(settings[name]))
    if not isinstance(settings.get("space_keys", ""), str):
        raise damaged(file, "the setting space_keys to be a string", ascii(settings["space_keys"]))
    if missing := sorted(TABLES.keys() - arrays.keys()):
        raise damaged(file, f"the tables {missing}", "none of them")
    sizes = {"words": words, "words + 1": words + 1, "letter codes": int(letter_codes(settings["alphabet"]).max()) + 1}
    for name, table in TABLES.items():
        _check_shape(file, name, arrays[name], table, sizes)
    for name, table in TABLES.items():
        _check_values(file, name, arrays[name], table, sizes)
    if (arrays["flags"] & OWN).any():
        raise damaged(file, "no word of flags to be marked as a user's", "one")


def check_order(file: object, lexicon: Lexicon) -> None:
    """The stored clusters say how each word differs from its rivals, which is false of words that have moved."""
    clusters, spellings = lexicon.known_clusters, lexicon.vocabulary.spellings
    rivals, details, sizes = clusters.words[:, 0], clusters.details, np.diff(clusters.starts)
    lengths, initials = spellings.lengths, spellings.codes[:, 1].copy()
    is_far = np.abs(lengths.repeat(sizes) - lengths[rivals]) > details[:, DISTANCE]
    is_mismarked = (initials.repeat(sizes) != initials[rivals]) != (details[:, MARKS] & OTHER_INITIAL != 0)
    if len(wrong := np.flatnonzero((is_far | is_mismarked) & (clusters.words[:, 1] == NONE))):
        lines = f"{clusters.starts.searchsorted(wrong[0], 'right')} or {rivals[wrong[0]] + 1}"
        raise damaged(file, "the words of the tables, in their order", f"another word on line {lines}")
