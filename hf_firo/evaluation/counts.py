"""Figures from sums of counts.

The last axis holds the right, found and true items; for `damage` also the harmed words and all correct words.
"""

import numpy as np


def precision(counts: np.ndarray) -> np.ndarray:
    """In per cent, as are the next two."""
    return 100 * counts[..., 0] / np.maximum(counts[..., 1], 1)


def recall(counts: np.ndarray) -> np.ndarray:
    return 100 * counts[..., 0] / np.maximum(counts[..., 2], 1)


def f1(counts: np.ndarray) -> np.ndarray:
    """For a classifier it is the accuracy."""
    return 200 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)


def damage(counts: np.ndarray) -> np.ndarray:
    """Harmed words per 1,000 correct words."""
    return 1000 * counts[..., 3] / np.maximum(counts[..., 4], 1)
