"""Print what adversarial pruning does to XGBoost and LightGBM, as Markdown: robustness in L-infinity, and accuracy.

It needs `pip install xgboost lightgbm`.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from nonparametric_data import N_ATTACKED, Data, boosted_trees, load_all

from hf_firo.nonparametric import AdversarialPruningClassifier, RegionBasedAttack

# The last is the paper's.
RADII = (0.05, 0.15)


def cell(model: Any, data: Data, n_points: int) -> str:
    model.fit(data.X, data.y)
    result = RegionBasedAttack(model).fit(data.X).attack(data.attacked(model, n_points)[0])
    unproven = np.count_nonzero(~result.optimal)
    note = f" [{unproven} unproven]" if unproven else ""
    return f"{result.distances.mean():.3f}, {model.score(data.X_test, data.y_test):.1%}{note}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that nonparametric_data.py wrote")
    parser.add_argument("--points", type=int, default=N_ATTACKED, help="attacked test rows per cell")
    arguments = parser.parse_args()
    data_sets = load_all(arguments.folder)
    print(f"| | {' | '.join(data_sets)} |\n|---|{'---|' * len(data_sets)}")
    for library, plain in boosted_trees().items():
        pruned = {f"radius {radius}": AdversarialPruningClassifier(plain, radius=radius) for radius in RADII}
        for name, model in {"unpruned": plain, **pruned}.items():
            cells = (cell(model, data, arguments.points) for data in data_sets.values())
            print(f"| {library}, {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
