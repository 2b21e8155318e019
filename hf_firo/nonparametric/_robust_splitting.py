"""A forest whose splits are scored after an adversary has moved the rows (Chen et al. 2019)."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hf_firo._jit import kernel

from ._validation import Floats, Indices, check_count, check_size


class _Tree(NamedTuple):
    """The arrays of scikit-learn's `tree_`."""

    children_left: Indices
    children_right: Indices
    feature: Indices
    threshold: Floats
    value: Floats


class RobustForestClassifier(ClassifierMixin, BaseEstimator):
    """A random forest with robust splitting (RS), which `RegionBasedAttack` accepts.

    A split is scored by its information gain after an adversary has moved each row within `radius` of the
    threshold to whichever side lowers the gain. Equal scores are decided by the ordinary gain.

    Args:
        radius: How far the adversary may move a row, in the L-infinity norm.
        n_estimators: The number of trees.
        max_depth: The depth of each tree, or None for no limit.
        max_features: How many features each split chooses from: "sqrt", a number, or None for all.
        bootstrap: Whether each tree sees a resample. A single robust tree is
            `n_estimators=1, max_features=None, bootstrap=False`.
        random_state: Seeds the resamples and the choice of features.
    """

    def __init__(
        self,
        *,
        radius: float = 0.1,
        n_estimators: int = 100,
        max_depth: int | None = 5,
        max_features: int | str | None = "sqrt",
        bootstrap: bool = True,
        random_state: Any = None,
    ) -> None:
        self.radius = radius
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_size("radius", self.radius, allow_zero=True)
        # Rounded like the input of scikit-learn's trees, so that one attack serves both.
        rows, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        self._trees = []
        for _ in range(check_count("n_estimators", self.n_estimators)):
            sample = random.randint(len(rows), size=len(rows)) if self.bootstrap else np.arange(len(rows))
            self._trees.append(self._grow(rows[sample].astype(np.float64), labels[sample], random))
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float32)
        rows, total = np.array(rows, dtype=np.float64, order="C"), np.zeros((len(rows), len(self.classes_)))
        for tree in self._trees:
            _add_leaf_values(tree, rows, total)
        return total / len(self._trees)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _features_per_split(self) -> int:
        if self.max_features == "sqrt":
            return int(np.sqrt(self.n_features_in_))
        if self.max_features is None:
            return self.n_features_in_
        return check_count("max_features (or 'sqrt', or None)", self.max_features)

    def _grow(self, rows: Floats, labels: Indices, random: np.random.RandomState) -> _Tree:
        max_depth = np.inf if self.max_depth is None else check_count("max_depth", self.max_depth)
        n_features = self._features_per_split()
        nodes, shares = [], []
        queue = [(np.arange(len(rows)), 0)]
        for members, depth in queue:
            counts = np.bincount(labels[members], minlength=len(self.classes_))
            shares.append(counts / len(members))
            varying = np.flatnonzero(np.ptp(rows[members], axis=0))
            if depth == max_depth or counts.max() == len(members) or not len(varying):
                nodes.append((-1, -1, -2, -2.0))
                continue
            *_, threshold, feature = max(
                (*best_threshold(rows[members, feature], labels[members], counts, float(self.radius)), feature)
                for feature in random.permutation(varying)[:n_features]
            )
            nodes.append((len(queue), len(queue) + 1, feature, threshold))
            goes_left = rows[members, feature] <= threshold
            queue += [(members[goes_left], depth + 1), (members[~goes_left], depth + 1)]
        left, right, features, thresholds = map(np.array, zip(*nodes, strict=True))
        return _Tree(left, right, features, thresholds, np.array(shares)[:, None])


@kernel
def _add_leaf_values(tree: _Tree, rows: Floats, total: Floats) -> None:
    for index, row in enumerate(rows):
        node = 0
        while tree.children_left[node] >= 0:
            goes_left = row[tree.feature[node]] <= tree.threshold[node]
            node = tree.children_left[node] if goes_left else tree.children_right[node]
        for label in range(total.shape[1]):
            total[index, label] += tree.value[node, 0, label]


@kernel
def best_threshold(values: Floats, labels: Indices, counts: Indices, radius: float) -> tuple[float, float, float]:
    """The robust gain, the ordinary gain and the threshold of the best split between two distinct values."""
    by_value = np.argsort(values)
    values, labels = values[by_value], labels[by_value]
    # Per class: the rows left of the threshold, those that cannot leave the left, and those that can get there.
    left, stuck, within_reach = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(counts))
    n_stuck = n_within_reach = 0
    best = (-1.0, -1.0, 0.0)
    for position in range(len(values) - 1):
        left[labels[position]] += 1
        if values[position] == values[position + 1]:
            continue
        threshold = (values[position] + values[position + 1]) / 2
        while values[n_stuck] + radius <= threshold:
            stuck[labels[n_stuck]] += 1
            n_stuck += 1
        while n_within_reach < len(values) and values[n_within_reach] - radius <= threshold:
            within_reach[labels[n_within_reach]] += 1
            n_within_reach += 1
        gains = worst_gain(stuck, within_reach, counts), _information_gain(left, counts)
        if gains > best[:2]:
            best = (gains[0], gains[1], threshold)
    return best


@kernel
def worst_gain(fewest_left: Floats, most_left: Floats, counts: Indices) -> float:
    """The lowest gain when the adversary picks how many rows of each class go left, fractions allowed.

    The gain is convex in those numbers, and lowest when each class's share on the left is as near as
    it can be to the share of all rows on the left.
    """
    low, high = 1.0, 0.0
    for label in range(len(counts)):
        if counts[label]:
            low, high = min(low, most_left[label] / counts[label]), max(high, fewest_left[label] / counts[label])
    if high <= low:
        return 0.0
    left, total = np.empty(len(counts)), counts.sum()
    for _ in range(30):
        share = (low + high) / 2
        for label in range(len(counts)):
            left[label] = min(max(share * counts[label], fewest_left[label]), most_left[label])
        low, high = (share, high) if left.sum() > share * total else (low, share)
    return _information_gain(left, counts)


@kernel
def _information_gain(left: Floats, counts: Indices) -> float:
    total, n_left, gain = counts.sum(), left.sum(), 0.0
    for label in range(len(counts)):
        for part, side in ((left[label], n_left), (counts[label] - left[label], total - n_left)):
            if part > 0:
                gain += part * np.log2(part * total / (side * counts[label]))
    return gain / total
