"""The ways to cut a word in two."""

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.clusters.spelling import MAX_LETTERS
from hf_firo.engine.text.hashing import MISSING, SEED, extend, look_up


@kernel
def find_parts(points: np.ndarray, lengths: np.ndarray, table: np.ndarray) -> np.ndarray:
    """[words, MAX_LETTERS, 2]: the ids in `table` of what is left and right of each cut, or MISSING."""
    parts = np.empty((len(points), MAX_LETTERS, 2), dtype=np.int32)
    for word in range(len(points)):
        left = SEED
        for cut in range(MAX_LETTERS):
            parts[word, cut, 0] = parts[word, cut, 1] = MISSING
            if 0 < cut < lengths[word]:
                left, right = extend(left, points[word, cut - 1]), SEED
                for i in range(cut, lengths[word]):
                    right = extend(right, points[word, i])
                parts[word, cut, 0], parts[word, cut, 1] = look_up(table, left), look_up(table, right)
    return parts
