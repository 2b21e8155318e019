"""One form for the trees of every library, in the features that the model itself sees."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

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


class Link(NamedTuple):
    """How a score becomes a prediction or a probability: a function of `scale * (score + shift)`."""

    kind: str
    scale: float = 1.0
    # The precision in which the model computes that function.
    epsilon: float = _EPSILON
    shift: float = 0.0

    def __call__(self, scores: Any) -> Any:
        scaled = self.scale * (scores + self.shift)
        with np.errstate(over="ignore"):
            return scaled if self.kind == "identity" else np.exp(scaled) if self.kind == "log" else expit(scaled)

    def band(self, values: Any) -> Floats:
        """The lowest and the highest score for which the model may give each value."""
        values = np.asarray(values, dtype=np.float64)
        error = 8 * self.epsilon * np.abs(values) + {"identity": 0.0, "log": 1e-37, "logistic": 4 * _EPSILON}[self.kind]
        ends = np.array([values - error, values + error])
        with np.errstate(divide="ignore"):
            if self.kind != "identity":
                ends = np.log(ends.clip(0)) if self.kind == "log" else logit(ends.clip(0, 1))
        return ends / self.scale - self.shift


@dataclass
class Ensemble:
    """Predicts the class of the highest score: its intercept plus the values of the leaves that a row reaches.

    A regressor has its score in the second class, and 0 in the first.
    """

    roots: Indices
    nodes: Nodes
    left_codes: dict[int, Collection[int]]
    intercepts: Floats
    # A bound for each leaf on what the model's own arithmetic may add to a lead, or take from it.
    slack: Floats
    # From the second class's lead, or a forest's votes for a class. None if the model gives no probability.
    link: Link | None
    rounds_to_float32: bool
    takes_nan: bool = False
    # The range of numbers that count as missing, if any, and whether it applies to category codes too.
    missing_range: tuple[float, float] | None = None
    codes_can_be_missing: bool = False
    # For each categorical feature, the values that have the codes 0, 1, and so on. Other values are missing.
    categories: dict[int, list[Any]] = field(default_factory=dict)
    # For each categorical feature that comes as codes, those that the model is known to have seen.
    codes: dict[int, list[int]] = field(default_factory=dict)

    def weighted(self, weights: Floats) -> "Ensemble":
        """With one score, the weighted sum of the classes', as the second class's."""
        values, first_class = self.nodes.values, self.nodes.first_class
        gains = (values * weights[first_class[:, None] + np.arange(values.shape[1])]).sum(axis=1, keepdims=True)
        nodes = self.nodes._replace(values=gains, first_class=np.ones_like(first_class))
        return replace(self, nodes=nodes, intercepts=np.array([0.0, weights @ self.intercepts]))

    def reach(self) -> tuple[float, float]:
        """Two numbers that are well below and well above every value of a lone score."""
        leaves = np.where(self.nodes.left < 0, self.nodes.values[:, 0], np.nan)
        low, high = (self.intercepts[1] + best.reduceat(leaves, self.roots).sum() for best in (np.fmin, np.fmax))
        room = 0.01 * max(abs(low), abs(high), 1e-100) + 4 * len(self.roots) * self.slack.max()
        return float(low - room), float(high + room)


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


def averaged(trees: Sequence[Tree], **traits: Any) -> Ensemble:
    """A forest, whose leaves hold probabilities. An exact tie goes to the lower class."""
    roots, nodes, left_codes = join(trees)
    # Tied votes are common, so it pays to know where they cannot round.
    exact = np.all(nodes.values % EXACT_STEP == 0, axis=1)
    slack = np.where(exact, 0.0, 4 * len(trees) ** 2 * _EPSILON)
    intercepts, link = np.zeros(nodes.values.shape[1]), Link("identity", 1 / len(trees))
    return Ensemble(roots, nodes, left_codes, intercepts, slack, link, **traits)


def boosted(
    trees: Sequence[Tree], intercepts: Floats, link: Link | None, epsilon: float = _EPSILON, **traits: Any
) -> Ensemble:
    """Trees that add up in the precision `epsilon`. A lone score is the second class's lead over the first."""
    roots, nodes, left_codes = join(trees)
    if len(intercepts) == 1:
        intercepts, nodes = np.append(0.0, intercepts), nodes._replace(first_class=nodes.first_class + 1)
    peaks = np.maximum.reduceat(np.where(nodes.left < 0, np.abs(nodes.values).max(axis=1), 0.0), roots)
    largest_sum = np.abs(intercepts).max() + np.bincount(nodes.first_class[roots], peaks).max()
    # Each addition rounds, and so does the sigmoid or softmax after them.
    after = 1e-100 if link is not None and link.kind == "identity" else 4
    slack = np.full(len(nodes.left), 2 * epsilon * (largest_sum + after))
    return Ensemble(roots, nodes, left_codes, intercepts, slack, link, **traits)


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
