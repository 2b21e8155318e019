"""A picture of a classifier of two features: its regions, its pruned rows and the attacks on it."""

from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from sklearn.utils import check_consistent_length, column_or_1d

from ._attack import check_classifier, predict
from ._result import AttackResult
from ._validation import Floats, check_count, check_rows


def plot_regions(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    kept: Any = None,
    attacked: Any = None,
    result: AttackResult | None = None,
    resolution: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Draw the decision regions of a fitted classifier of two features, with the training rows `X` and `y`.

    Args:
        kept: The `sample_indices_` of a pruning; the other rows are drawn as crosses.
            An `AdversarialPruningClassifier` supplies its own.
        attacked: Rows that were attacked. Each gets an arrow to its point in `result`, unless the attack failed.
        result: The outcome of that attack.
        resolution: The number of pixels on each side of the regions.
        ax: Where to draw. By default a new figure.
    """
    check_classifier(estimator)
    rows, y = check_rows(X, estimator), column_or_1d(y)
    check_consistent_length(rows, y)
    if rows.shape[1] != 2:
        raise ValueError(f"Expected two features, got {rows.shape[1]}. Fit a model on two, for example after PCA.")
    starts, ends = _arrows(estimator, attacked, result)
    if kept is None:
        kept = estimator.pruning_.sample_indices_ if hasattr(estimator, "pruning_") else slice(None)
    pruned = np.ones(len(rows), dtype=bool)
    pruned[kept] = False

    ax = plt.subplots()[1] if ax is None else ax
    classes = np.union1d(y, estimator.classes_)
    colors = plt.get_cmap("tab10")(np.arange(len(classes)) % 10)
    extent, grid = _grid(np.vstack([rows, starts, ends]), check_count("resolution", resolution))
    regions = np.searchsorted(classes, predict(estimator, grid)).reshape(resolution, resolution)
    ax.imshow(colors[regions], extent=extent, origin="lower", alpha=0.2, aspect="auto", interpolation="nearest")
    for label, color in zip(classes, colors, strict=True):
        stayed, left = rows[(y == label) & ~pruned], rows[(y == label) & pruned]
        ax.scatter(stayed[:, 0], stayed[:, 1], color=color, s=12, label=str(label))
        ax.scatter(left[:, 0], left[:, 1], color=color, s=16, marker="x", linewidths=0.7)
    if pruned.any():
        ax.scatter([], [], color="gray", s=16, marker="x", label="pruned")
    if len(starts):
        ax.scatter(starts[:, 0], starts[:, 1], facecolor="white", edgecolor="black", s=24, zorder=4, label="attacked")
        ax.quiver(*starts.T, *(ends - starts).T, angles="xy", scale_units="xy", scale=1, width=0.005, zorder=3)
    if hasattr(X, "columns"):
        ax.set(xlabel=X.columns[0], ylabel=X.columns[1])
    ax.legend(loc="upper right", fontsize="small")
    return ax


def _arrows(estimator: Any, attacked: Any, result: AttackResult | None) -> tuple[Floats, Floats]:
    if attacked is None and result is None:
        return np.empty((0, 2)), np.empty((0, 2))
    if attacked is None or result is None:
        raise ValueError("Expected both attacked and result, got one. Pass attacked=X, result=attack.attack(X).")
    starts = check_rows(attacked, estimator)
    check_consistent_length(starts, result.distances)
    return starts, np.where(result.success[:, None], result.points, starts)


def _grid(points: Floats, resolution: int) -> tuple[tuple[float, float, float, float], Floats]:
    """The edges of a picture around `points`, and the centres of its pixels."""
    padding = np.where(np.ptp(points, axis=0) > 0, 0.05 * np.ptp(points, axis=0), 0.5)
    low, high = points.min(axis=0) - padding, points.max(axis=0) + padding
    centres = low + (np.arange(resolution)[:, None] + 0.5) / resolution * (high - low)
    return (low[0], high[0], low[1], high[1]), np.stack(np.meshgrid(*centres.T), axis=-1).reshape(-1, 2)
