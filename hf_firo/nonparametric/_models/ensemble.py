"""One form for the trees of every library, in the features that the model itself sees."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._validation import Floats, Indices, Mask

_EPSILON = float(np.finfo(np.float64).eps)
# Multiples of this add up without rounding.
EXACT_STEP = 2.0**-10


class Nodes(NamedTuple):
    """One entry for each node of a tree, or of several. Leaves have left < 0."""

    left: Indices
    right: Indices
    feature: Indices
    # A float64 value goes left exactly if it is <= cut.
    cut: Floats
    missing_left: Mask
    # A leaf adds its row of `values` to the scores of the classes from `first_class` on.
    values: Floats
    first_class: Indices


class Tree(NamedTuple):
    nodes: Nodes
    # For each node that splits on categories, the codes that go left.
    left_codes: Mapping[int, Collection[int]] = {}


@dataclass
class Ensemble:
    """Predicts the class of the highest score: its intercept plus the values of the leaves that a row reaches."""

    roots: Indices
    nodes: Nodes
    left_codes: dict[int, Collection[int]]
    intercepts: Floats
    # A bound for each leaf on what the model's own arithmetic may add to a lead, or take from it.
    slack: Floats
    rounds_to_float32: bool
    takes_nan: bool = False
    # The range of numbers that count as missing, if any, and whether it applies to category codes too.
    missing_range: tuple[float, float] | None = None
    codes_can_be_missing: bool = False
    # For each categorical feature, the values that have the codes 0, 1, and so on. Other values are missing.
    categories: dict[int, list[Any]] = field(default_factory=dict)
    # For each categorical feature that comes as codes, those that the model is known to have seen.
    codes: dict[int, list[int]] = field(default_factory=dict)


def join(trees: Sequence[Tree]) -> tuple[Indices, Nodes, dict[int, Collection[int]]]:
    """The roots, the nodes and the left codes of all trees, numbered throughout."""
    sizes = [len(tree.nodes.left) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = Nodes(*(np.concatenate(parts) for parts in zip(*(tree.nodes for tree in trees), strict=True)))
    inner = nodes.left >= 0
    left, right = (np.where(inner, child + roots.repeat(sizes), -1) for child in (nodes.left, nodes.right))
    nodes = nodes._replace(left=left, right=right, feature=np.where(inner, nodes.feature, 0))
    codes = {
        root + node: codes for root, tree in zip(roots, trees, strict=True) for node, codes in tree.left_codes.items()
    }
    return roots, nodes, codes


def averaged(trees: Sequence[Tree], *, takes_nan: bool) -> Ensemble:
    """A forest, whose leaves hold probabilities. An exact tie goes to the lower class."""
    roots, nodes, _ = join(trees)
    # Tied votes are common, so it pays to know where they cannot round.
    exact = np.all(nodes.values % EXACT_STEP == 0, axis=1)
    slack = np.where(exact, 0.0, 4 * len(trees) ** 2 * _EPSILON)
    return Ensemble(
        roots, nodes, {}, np.zeros(nodes.values.shape[1]), slack, rounds_to_float32=True, takes_nan=takes_nan
    )


def boosted(trees: Sequence[Tree], intercepts: Floats, epsilon: float = _EPSILON, **traits: Any) -> Ensemble:
    """Trees that add up in the precision `epsilon`. A lone score is the second class's lead over the first."""
    roots, nodes, left_codes = join(trees)
    if len(intercepts) == 1:
        intercepts, nodes = np.append(0.0, intercepts), nodes._replace(first_class=nodes.first_class + 1)
    peaks = np.maximum.reduceat(np.where(nodes.left < 0, np.abs(nodes.values).max(axis=1), 0.0), roots)
    largest_sum = np.abs(intercepts).max() + np.bincount(nodes.first_class[roots], peaks).max()
    # Each addition rounds, and so does the sigmoid or softmax after them.
    slack = np.full(len(nodes.left), 2 * epsilon * (largest_sum + 4))
    return Ensemble(roots, nodes, left_codes, intercepts, slack, **traits)


def float64_cuts(thresholds: Floats) -> Floats:
    """The cuts of a model that rounds a value to float32, and goes left if it is then <= the threshold."""
    with np.errstate(over="ignore"):
        rounded = thresholds.astype(np.float32)
        below = np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        middle = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        return np.where(middle.astype(np.float32) <= thresholds, middle, np.nextafter(middle, -np.inf))


def without_sentinels(thresholds: Floats) -> Floats:
    """A split of the missing values from all others may have the threshold 1e300 in place of infinity."""
    return np.where(np.abs(thresholds) >= 1e300, np.copysign(np.inf, thresholds), thresholds)


def set_bits(words: Any) -> list[int]:
    """The members of a bitset of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.asarray(words, dtype="<u4").view(np.uint8), bitorder="little")).tolist()
