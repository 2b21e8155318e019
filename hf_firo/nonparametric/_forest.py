"""Trees and forests as flat arrays, and the boxes that their leaves stand for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hf_firo._jit import kernel

from ._validation import Bounds, Floats, Indices


class Forest(NamedTuple):
    """One entry per node of all trees. A float64 value goes left exactly if it is <= `cut`; leaves have left < 0."""

    roots: Indices
    left: Indices
    right: Indices
    feature: Indices
    cut: Floats
    proba: Floats
    # The range of the node's own feature that reaches the node.
    low: Floats
    high: Floats
    # The node's position among the distinct (feature, cut) pairs, which follow in sorted order.
    split: Indices
    split_feature: Indices
    split_cut: Floats


def flatten(trees: Sequence[Any]) -> Forest:
    """Join trees that have the arrays of scikit-learn's `tree_`, in which a child follows its parent."""
    sizes = [len(tree.feature) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> Any:
        return np.concatenate([getattr(tree, name) for tree in trees])

    inner = joined("children_left") >= 0
    left, right = (np.where(inner, joined(f"children_{side}") + roots.repeat(sizes), -1) for side in ("left", "right"))
    feature, cut = np.where(inner, joined("feature"), 0), _float64_cuts(joined("threshold"))
    splits, positions = np.unique(np.column_stack([feature, cut])[inner], axis=0, return_inverse=True)
    split = np.full(len(cut), -1)
    split[inner] = positions.ravel()
    proba = np.ascontiguousarray(joined("value")[:, 0])
    ranges = _ranges(left, right, feature, cut)
    return Forest(
        roots, left, right, feature, cut, proba, *ranges, split, splits[:, 0].astype(int), splits[:, 1].copy()
    )


def _float64_cuts(thresholds: Floats) -> Floats:
    """scikit-learn rounds a value to float32 before comparing it, which moves the cut to between two float32s."""
    # A split on "is missing" has an infinite threshold.
    thresholds = np.minimum(thresholds, np.finfo(np.float32).max / 2)
    rounded = thresholds.astype(np.float32)
    below = np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    return np.where(middle.astype(np.float32) <= thresholds, middle, np.nextafter(middle, -np.inf))


@kernel
def _ranges(left: Indices, right: Indices, feature: Indices, cut: Floats) -> Bounds:
    low, high, parent = np.full(len(cut), -np.inf), np.full(len(cut), np.inf), np.full(len(cut), -1)
    for node in np.flatnonzero(left >= 0):
        parent[left[node]] = parent[right[node]] = node
        child, ancestor = node, parent[node]
        while ancestor >= 0:
            if feature[ancestor] == feature[node]:
                if left[ancestor] == child:
                    high[node] = min(high[node], cut[ancestor])
                else:
                    low[node] = max(low[node], np.nextafter(cut[ancestor], np.inf))
            child, ancestor = ancestor, parent[ancestor]
    return low, high


@kernel
def find_leaves(forest: Forest, point: Floats) -> Indices:
    leaves = forest.roots.copy()
    for tree, node in enumerate(forest.roots):
        while forest.left[node] >= 0:
            node = forest.left[node] if point[forest.feature[node]] <= forest.cut[node] else forest.right[node]
        leaves[tree] = node
    return leaves


@kernel
def mean_proba(forest: Forest, points: Floats) -> Floats:
    """Sums in scikit-learn's order, so that ties round the same way."""
    total = np.zeros((len(points), forest.proba.shape[1]))
    for index in range(len(points)):
        for leaf in find_leaves(forest, points[index]):
            total[index] += forest.proba[leaf]
    return total / len(forest.roots)


@kernel
def region_around(forest: Forest, point: Floats, bounds: Bounds) -> Bounds:
    """The box of all points within `bounds` that reach the same leaves as `point`. Empty if low > high somewhere."""
    low, high = bounds[0].copy(), bounds[1].copy()
    for node in forest.roots:
        while forest.left[node] >= 0:
            feature, cut = forest.feature[node], forest.cut[node]
            if point[feature] <= cut:
                high[feature], node = min(high[feature], cut), forest.left[node]
            else:
                low[feature], node = max(low[feature], np.nextafter(cut, np.inf)), forest.right[node]
    return low, high


@kernel
def pull_back(forest: Forest, point: Floats, row: Floats, label: int) -> Floats:
    """Move `point` toward `row` one feature and one short step at a time, while its prediction stays off `label`."""
    trial = point.copy().reshape(1, -1)
    for share in (0.125, 0.125, 0.25, 0.25, 0.5, 1.0, 0.25, 0.06):
        for feature in np.argsort(-np.abs(trial[0] - row)):
            before = trial[0, feature]
            if before != row[feature]:
                trial[0, feature] = row[feature] + (1 - share) * (before - row[feature])
                if mean_proba(forest, trial).argmax() == label:
                    trial[0, feature] = before
    return trial[0]


def leaf_box(forest: Forest, leaf: int, bounds: Bounds) -> Bounds:
    """The box of one leaf within `bounds`."""
    low, high = bounds[0].copy(), bounds[1].copy()
    while len(parents := np.flatnonzero((forest.left == leaf) | (forest.right == leaf))):
        node = int(parents[0])
        feature, cut = forest.feature[node], forest.cut[node]
        if forest.left[node] == leaf:
            high[feature] = min(high[feature], cut)
        else:
            low[feature] = max(low[feature], np.nextafter(cut, np.inf))
        leaf = node
    return low, high
