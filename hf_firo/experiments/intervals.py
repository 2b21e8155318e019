"""95% confidence intervals, by the percentile bootstrap over examples."""

import numpy as np

_RESAMPLES = 2000


def resampled_sums(values: np.ndarray, seed: int = 0) -> np.ndarray:
    """Sums over the first axis: of `values` itself, then of each resample. Equal lengths and seeds resample alike."""
    random, flat = np.random.default_rng(seed), values.reshape(len(values), -1).astype(np.float64)
    draws = (
        np.bincount(random.integers(len(values), size=len(values)), minlength=len(values)) for _ in range(_RESAMPLES)
    )
    return np.array([flat.sum(0), *(times @ flat for times in draws)]).reshape(-1, *values.shape[1:])


def interval(figures: np.ndarray) -> np.ndarray:
    """The figure, its lower bound and its upper bound, from what `resampled_sums` led to."""
    return np.array([figures[0], *np.percentile(figures[1:], [2.5, 97.5], axis=0)])
