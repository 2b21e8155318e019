"""How many rows of deployed models are proven in the default time, and the check at a radius against Veritas.

Times are process CPU times. It needs `pip install dtai-veritas xgboost lightgbm catboost`.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from nonparametric_data import Data, boosted_trees, load_all, paper_forest
from nonparametric_speed import timed
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from hf_firo.nonparametric import RegionBasedAttack

RADII = (0.02, 0.1)
SECONDS_PER_ROW = 10


def deployed(data: Data) -> Iterator[tuple[str, Any, dict[str, Any], dict[str, Any]]]:
    """A name, a fitted model of 100 trees, the attack's settings, and its goal. Regressors predict the label."""
    from catboost import CatBoostClassifier
    from xgboost import XGBRegressor

    X, y, (xgboost, lightgbm) = data.X, data.y, boosted_trees().values()
    calibrated = CalibratedClassifierCV(lightgbm, method="isotonic", ensemble=False, cv=2)
    catboost = CatBoostClassifier(iterations=100, depth=6, verbose=0, allow_writing_files=False, thread_count=1)
    quantiles = make_pipeline(QuantileTransformer(n_quantiles=200), clone(xgboost))
    yield "Forest, threshold 0.3", paper_forest().fit(X, y), {"threshold": 0.3}, {}
    yield "Forest of full depth", paper_forest().set_params(max_depth=None).fit(X, y), {"threshold": 0.3}, {}
    yield "LightGBM, isotonic, cut-off 0.3", FixedThresholdClassifier(calibrated, threshold=0.3).fit(X, y), {}, {}
    yield "XGBoost `Booster`", xgboost.fit(X, y).get_booster(), {}, {}
    yield "XGBoost behind quantiles", quantiles.fit(X, y), {}, {}
    yield "CatBoost", catboost.fit(X, y), {}, {}
    for name, model in {"Forest": RandomForestRegressor(max_depth=5), "XGBoost": XGBRegressor(n_jobs=1)}.items():
        yield f"{name} regressor, ±0.3", model.set_params(random_state=0).fit(X, y), {}, {"rise": 0.3, "fall": 0.3}


def count_proofs(data_sets: dict[str, Data], n_rows: int) -> None:
    cells = defaultdict(list)
    for data in data_sets.values():
        for name, model, settings, goal in deployed(data):
            attack, rows = RegionBasedAttack(model, **settings).fit(data.X), data.X_test[:n_rows]
            attack.attack(rows[:1], **goal)
            start, result = time.process_time(), attack.attack(rows, **goal)
            milliseconds = 1000 * (time.process_time() - start) / len(rows)
            cells[name].append(f"{np.mean(result.optimal | np.isinf(result.lower_bounds)):.0%}, {milliseconds:.0f} ms")
    for name, line in cells.items():
        print(f"| {name} | {' | '.join(line)} |", flush=True)


def veritas_check(trees: Any, rows: np.ndarray, labels: np.ndarray, radius: float, *, prune: bool) -> np.ndarray:
    """Whether each row is refuted. The settings are those of Veritas's own robustness search."""
    import veritas

    config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
    config.ignore_state_when_worse_than, config.stop_when_num_solutions_exceeds = 0.0, 1
    config.max_focal_size, config.focal_eps, config.max_memory = 1000, 0.2, 2**30
    by_label, refuted = (trees, trees.negate_leaf_values()), []
    for row, label in zip(rows.tolist(), labels, strict=True):
        box = [veritas.Interval(value - radius, value + radius) for value in row]
        search = config.get_search(by_label[label].prune(box) if prune else by_label[label], box)
        search.step_for(SECONDS_PER_ROW, 100)
        refuted.append(search.num_solutions() > 0 and search.get_solution(0).output > 0)
    return np.array(refuted)


def compare_checks(model: Any, data: Data, n_rows: int) -> np.ndarray:
    """Seconds for all radii, ours and Veritas's, without and with reading the model; the undecided; the disputed."""
    import veritas

    rows = data.X_test[:n_rows]
    labels = model.fit(data.X, data.y).predict(rows)
    RegionBasedAttack(model).fit().check(rows[:1], RADII[0])
    attack, our_reading = timed(lambda: RegionBasedAttack(model).fit(data.X))
    trees, their_reading = timed(lambda: veritas.get_addtree(model, silent=True))
    totals = np.array([0, 0, our_reading, their_reading, 0, 0])
    for radius in RADII:
        result, ours = timed(lambda radius=radius: attack.check(rows, radius))
        runs = [
            timed(lambda radius=radius, prune=prune: veritas_check(trees, rows, labels, radius, prune=prune))
            for prune in (False, True)
        ]
        refuted, theirs = min(runs, key=lambda run: run[1])
        totals += [ours, theirs, ours, theirs, result.undecided.sum(), np.sum(refuted != result.refuted)]
    return totals


def race(data_sets: dict[str, Data], n_rows: int) -> None:
    boosting = GradientBoostingClassifier(max_depth=6, random_state=0)
    for name, model in ({"Forest": paper_forest(), "Gradient boosting": boosting} | boosted_trees()).items():
        totals = np.array([compare_checks(model, data, n_rows) for data in data_sets.values()])
        cells = [f"{line[1] / line[0]:.1f} ({line[3] / line[2]:.1f})" for line in (*totals, totals.sum(axis=0))]
        ours, *_, undecided, disputed = totals.sum(axis=0)
        each = 1000 * ours / (n_rows * len(RADII) * len(data_sets))
        print(f"| {name} | {' | '.join(cells)} | {each:.2f} ms | {undecided:.0f} undecided, {disputed:.0f} disputed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that nonparametric_data.py wrote")
    parser.add_argument("--parts", nargs="+", choices=["proofs", "check"], default=["proofs", "check"])
    parser.add_argument("--attacked", type=int, default=50, help="rows whose nearest point is sought")
    parser.add_argument("--checked", type=int, default=200, help="rows that are checked at each radius")
    arguments = parser.parse_args()
    data_sets = load_all(arguments.folder)
    print(f"| | {' | '.join(data_sets)} |")
    if "proofs" in arguments.parts:
        count_proofs(data_sets, arguments.attacked)
    if "check" in arguments.parts:
        race(data_sets, arguments.checked)


if __name__ == "__main__":
    main()
