"""The sparse graph that joins rows of different labels which lie close together."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from ._validation import Floats, Indices

# No query returns more pairs than this, even if everything conflicts.
_PAIRS_PER_QUERY = 2**23
_SAMPLED_ROWS = 200
_METRICS = {1.0: "cityblock", 2.0: "euclidean", np.inf: "chebyshev"}


class _Neighborhoods:
    """Finds the pairs whose distance, computed directly in float64, is at most `threshold`."""

    def __init__(self, rows: Floats, threshold: float, order: float) -> None:
        self._rows, self._threshold, self._order = rows, threshold, order
        self._index = NearestNeighbors(metric=_METRICS[order]).fit(rows)
        # scikit-learn may expand a squared distance into dot products, whose rounding grows with the rows' length.
        longest = np.einsum("ij,ij->i", rows, rows).max() if order == 2 else 0.0
        self._squared_error = 1e-12 * (longest + threshold**2)
        self.batch_size = max(1, _PAIRS_PER_QUERY // len(rows))

    def pairs(self, queries: Floats) -> tuple[Indices, Indices]:
        reach = np.sqrt(self._threshold**2 + self._squared_error)
        distances, neighbors = self._index.radius_neighbors(queries, reach)
        first = np.repeat(np.arange(len(queries)), [len(found) for found in neighbors])
        second = np.concatenate(neighbors)
        close = np.concatenate(distances) ** 2 < self._threshold**2 - self._squared_error
        doubtful = np.flatnonzero(~close)
        for batch in np.array_split(doubtful, 1 + len(doubtful) * queries.shape[1] // _PAIRS_PER_QUERY):
            gaps = queries[first[batch]] - self._rows[second[batch]]
            close[batch] = np.linalg.norm(gaps, self._order, axis=1) <= self._threshold
        return first[close], second[close]


def gentle_threshold(rows: Floats, labels: Indices, order: float) -> float:
    """The largest distance at which about three quarters of each class have no conflict, and so cannot be removed."""
    random, quartiles, classes = np.random.default_rng(0), [], np.unique(labels)
    for label in classes if len(classes) > 1 else []:
        sample = random.permutation(np.flatnonzero(labels == label))[: max(20, 2 * _SAMPLED_ROWS // len(classes))]
        others = rows[labels != label]
        nearest = np.array([cdist(rows[[row]], others, _METRICS[order]).min() for row in sample])
        quartiles.append(np.quantile(nearest, 0.25, method="lower"))
    return float(min(quartiles, default=0.0) * (1 - 1e-9))


def conflict_graph(rows: Floats, labels: Indices, threshold: float, order: float, limit: int) -> sparse.csr_array:
    """An n x n boolean matrix with one entry for each conflict, at (row of the higher label, row of the lower).

    Raises ValueError rather than store more than `limit` conflicts.
    """
    _refuse_if_far_too_many(rows, labels, threshold, order, limit)
    sources, targets = [np.empty(0, dtype=np.int32)], [np.empty(0, dtype=np.int32)]
    n_conflicts = 0
    for label in np.unique(labels)[1:]:
        queries, lower = (np.flatnonzero(members).astype(np.int32) for members in (labels == label, labels < label))
        neighborhoods = _Neighborhoods(rows[lower], threshold, order)
        for start in range(0, len(queries), neighborhoods.batch_size):
            batch = queries[start : start + neighborhoods.batch_size]
            first, second = neighborhoods.pairs(rows[batch])
            n_conflicts += len(first)
            if n_conflicts > limit:
                raise _too_many(f"at least {n_conflicts:,}", threshold, limit)
            sources.append(batch[first])
            targets.append(lower[second])
    entries = np.ones(n_conflicts, dtype=bool), (np.concatenate(sources), np.concatenate(targets))
    del sources, targets
    return sparse.csr_array(entries, shape=(len(rows), len(rows)))


def _refuse_if_far_too_many(rows: Floats, labels: Indices, threshold: float, order: float, limit: int) -> None:
    """Estimate the count from a few rows, so that a hopeless radius fails before the work and not after it."""
    if len(rows) * (len(rows) - 1) // 2 <= limit:
        return
    neighborhoods = _Neighborhoods(rows, threshold, order)
    sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLED_ROWS]
    degrees = []
    for row in sample:
        degrees.append(np.count_nonzero(labels[neighborhoods.pairs(rows[[row]])[1]] != labels[row]))
    mean, standard_error = np.mean(degrees), np.std(degrees) / np.sqrt(len(sample))
    if (mean - 5 * standard_error) * len(rows) / 2 > limit:
        raise _too_many(f"about {mean * len(rows) / 2:,.0f}", threshold, limit)


def _too_many(count: str, threshold: float, limit: int) -> ValueError:
    return ValueError(
        f"Expected at most max_conflicts={limit:,} pairs of differently labelled rows within 2 * radius = "
        f"{threshold:g}, got {count}. Try a smaller radius, check the scale of the features, "
        "or raise max_conflicts if you have the memory."
    )
