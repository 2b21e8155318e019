"""The writable words as a tree of their beginnings."""

from typing import NamedTuple

import numpy as np

from hf_firo._jit import helper, int64, kernel
from hf_firo.engine.clusters.members import NONE
from hf_firo.engine.clusters.spelling import WIDTH, Spellings

ROOT = 0


class Trie(NamedTuple):
    """The children of node i are the nodes children[i] to children[i + 1]."""

    children: np.ndarray
    codes: np.ndarray  # of the letter that leads to a node
    words: np.ndarray  # that end at a node, or NONE
    best_priors: np.ndarray  # the highest log prior at or below a node


@kernel
def _grow(codes: np.ndarray, lengths: np.ndarray, ids: np.ndarray, log_priors: np.ndarray) -> Trie:
    """From words in sorted order, breadth first. Each node stands for a range of them."""
    size = 1
    for word in range(len(ids)):
        shared = 0
        while word and shared < lengths[word] and codes[word, shared + 1] == codes[word - 1, shared + 1]:
            shared += 1
        size += lengths[word] - shared
    trie = Trie(
        np.empty(size + 1, np.int32), np.zeros(size, np.uint8), np.empty(size, np.int32), np.empty(size, np.float32)
    )
    ranges, count = np.zeros((size, 3), np.int32), 1
    ranges[ROOT, 1] = len(ids)
    for node in range(size):
        depth, word, best = ranges[node, 2], int64(NONE), -np.inf
        trie.children[node] = count
        for at in range(ranges[node, 0], ranges[node, 1]):
            best = max(best, log_priors[at])
            if lengths[at] == depth:
                word = ids[at]
                continue
            if count == trie.children[node] or trie.codes[count - 1] != codes[at, depth + 1]:
                trie.codes[count], ranges[count, 0], ranges[count, 2] = codes[at, depth + 1], at, depth + 1
                count += 1
            ranges[count - 1, 1] = at + 1
        trie.words[node], trie.best_priors[node] = word, best
    trie.children[size] = count
    return trie


def build_trie(spellings: Spellings, ids: np.ndarray, log_priors: np.ndarray) -> Trie:
    ids = ids[np.argsort(spellings.codes[ids].view(f"S{WIDTH}")[:, 0], kind="stable")]
    return _grow(spellings.codes[ids], spellings.lengths[ids], ids, log_priors[ids])


@helper
def child(trie: Trie, node: int, code: int) -> int:
    for at in range(trie.children[node], trie.children[node + 1]):
        if trie.codes[at] == code:
            return int64(at)
    return int64(NONE)
