"""Words as 64-bit hashes, and a table from hashes to ids that compiled code can read."""

import numpy as np

from hf_firo._jit import helper, hot_helper, int64, kernel, prefetch

# FNV-1a: a hash can be continued, so two tokens can be looked up as one word.
SEED = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x100000001B3)
MISSING = -1


@helper
def extend(state: np.uint64, value: int) -> np.uint64:
    return (state ^ np.uint64(value)) * _PRIME


@helper
def scramble(state: np.uint64) -> np.uint64:
    """Spread a hash over all its bits, with the finaliser of SplitMix64."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@hot_helper
def _slot(table: np.ndarray, key: np.uint64) -> int:
    last = len(table) - 1
    slot = int64(scramble(key) >> np.uint64(1)) & last
    while table[slot, 1] != MISSING and table[slot, 0] != int64(key):
        slot = (slot + 1) & last
    return slot


@hot_helper
def prefetch_key(table: np.ndarray, key: np.uint64) -> None:
    prefetch(table, int64(scramble(key) >> np.uint64(1)) & len(table) - 1)


@hot_helper
def look_up(table: np.ndarray, key: np.uint64) -> int:
    return table[_slot(table, key), 1]


@kernel
def _insert(table: np.ndarray, keys: np.ndarray, ids: np.ndarray) -> None:
    for i in range(len(keys)):
        slot = _slot(table, keys[i])
        table[slot, 0], table[slot, 1] = int64(keys[i]), ids[i]


def hash_table(keys: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Open addressing, at most two thirds full. Each row holds a key and its id."""
    table = np.full((1 << (3 * len(keys) // 2 + 1).bit_length(), 2), MISSING, dtype=np.int64)
    _insert(table, keys, ids)
    return table
