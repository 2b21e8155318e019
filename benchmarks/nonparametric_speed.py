"""Time the exact attacks against their peers in the same run, and measure the memory that pruning takes.

Times are process CPU times. The comparisons on trees need `pip install dtai-veritas xgboost lightgbm`.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
from nonparametric_data import N_ATTACKED, Data, boosted_trees, load_all, paper_forest
from sklearn.neighbors import KNeighborsClassifier

from hf_firo.nonparametric import AdversarialPruning, AttackResult, RegionBasedAttack

# Bisection steps for Veritas: enough to bound a distance in [0, 1] within this precision.
VERITAS_STEPS, VERITAS_PRECISION = 14, 1e-4
# Its default of 10 s is shared among the steps, and a step that runs out of time passes for a found point.
VERITAS_SECONDS = 300


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the least time of up to five runs. Runs that take seconds are not repeated."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return result, min(times)


def exact_attack(model: Any, data: Data, rows: np.ndarray) -> tuple[AttackResult, float]:
    # The first call compiles or loads the numba code.
    RegionBasedAttack(model).fit(data.X).attack(rows[:1])
    return timed(lambda: RegionBasedAttack(model).fit(data.X).attack(rows))


def one_program_per_region(data: Data, row: np.ndarray, label: int) -> float:
    """The paper's RBA-Exact for 1-NN, given the shortcut that only rows of the predicted label constrain a cell."""
    own, nearest = data.X[data.y == label], np.inf
    for target in data.X[data.y != label]:
        point = cp.Variable(len(row))
        in_cell = 2 * (own - target) @ point <= (own**2).sum(axis=1) - target @ target
        nearest = min(nearest, cp.Problem(cp.Minimize(cp.norm_inf(point - row)), [in_cell]).solve())
    return nearest


def compare_nearest_neighbor(name: str, data: Data, n_points: int) -> None:
    model = KNeighborsClassifier(1).fit(data.X, data.y)
    rows, labels = data.attacked(model, n_points)
    ours, our_time = exact_attack(model, data, rows)
    theirs, their_time = timed(lambda: [one_program_per_region(data, *pair) for pair in zip(rows, labels, strict=True)])
    print(
        f"1-NN, {name}: {1000 * our_time / len(rows):.1f} ms a point, cvxpy {their_time / len(rows):.1f} s, "
        f"{their_time / our_time:.0f} times faster; they differ by at most {np.abs(ours.distances - theirs).max():.0e}"
    )


def veritas_bounds(model: Any, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    import veritas

    trees = veritas.get_addtree(model, silent=True)
    bounds = []
    for row, label in zip(rows, labels, strict=True):
        source, target = (trees, None) if label else (None, trees)
        search = veritas.VeritasRobustnessSearch(
            row, 1.0, source, target, num_steps=VERITAS_STEPS, max_time=VERITAS_SECONDS, silent=True
        )
        bounds.append(search.search()[1:])
    return np.array(bounds)


def compare_trees(name: str, model: Any, data: Data, n_points: int) -> None:
    """Both sides read the model within the timed part."""
    rows, labels = data.attacked(model.fit(data.X, data.y), n_points)
    ours, our_time = exact_attack(model, data, rows)
    (low, high), their_time = timed(lambda: veritas_bounds(model, rows, labels).T)
    agree = (low - VERITAS_PRECISION <= ours.distances) & (ours.lower_bounds <= high + VERITAS_PRECISION)
    print(
        f"{name}: {ours.distances.mean():.5f} in {1000 * our_time / len(rows):.1f} ms a point, "
        f"{ours.optimal.sum()} of {len(rows)} proven; Veritas {low.mean():.5f} to {high.mean():.5f} in "
        f"{1000 * their_time / len(rows):.1f} ms, agreeing on {agree.sum()}; {their_time / our_time:.1f} times faster",
        flush=True,
    )


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def prune_overlapping_classes(n_classes: int, radius: float) -> str:
    random = np.random.default_rng(0)
    X = random.random((100_000, 4))
    y = np.digitize(X[:, 0] + random.normal(0, 0.2, len(X)), np.arange(1, n_classes) / n_classes)
    before, start = peak_megabytes(), time.process_time()
    try:
        pruning = AdversarialPruning(radius=radius).fit(X, y)
        removed = len(X) - len(pruning.sample_indices_)
        outcome = f"{pruning.n_conflicts_:,} conflicts, {removed:,} removed (at least {pruning.lower_bound_:,})"
    except ValueError as error:
        outcome = f"refused ({error})"
    return (
        f"pruning 100,000 rows, {n_classes} classes, radius {radius}: {outcome} in "
        f"{time.process_time() - start:.1f} s; peak {peak_megabytes():.0f} MB, of which {before:.0f} MB before pruning"
    )


def main() -> None:
    parts = ["pruning", "forest", "boosted", "1-NN"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that nonparametric_data.py wrote")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cvxpy-points", type=int, default=2, help="attacked rows in the slow 1-NN comparison")
    parser.add_argument("--points", type=int, default=N_ATTACKED, help="attacked rows in the comparisons on trees")
    parser.add_argument("--trees", type=int, default=100, help="the number of boosted trees")
    arguments = parser.parse_args()
    data_sets = load_all(arguments.folder)
    if "pruning" in arguments.parts:
        for case in (2, 0.068), (3, 0.061), (2, 0.3):
            # A process's peak never falls, so each case gets its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(pool.submit(prune_overlapping_classes, *case).result())
    for name, data in data_sets.items():
        if "forest" in arguments.parts:
            compare_trees(f"forest, {name}", paper_forest(), data, arguments.points)
        if "boosted" in arguments.parts:
            for library, model in boosted_trees(arguments.trees).items():
                compare_trees(f"{library}, {name}", model, data, arguments.points)
        if "1-NN" in arguments.parts:
            compare_nearest_neighbor(name, data, arguments.cvxpy_points)


if __name__ == "__main__":
    main()
