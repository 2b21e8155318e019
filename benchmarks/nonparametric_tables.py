"""Print the attack and defence tables of Yang et al. (2020) beside our figures, as Markdown."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from nonparametric_data import N_ATTACKED, NAMES, Data, load_all, paper_forest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from tqdm import tqdm

from hf_firo import nonparametric as firo

# The authors' defence strength. For pruning it is the conflict distance, which is twice our radius.
STRENGTH = 0.3
SECONDS_PER_POINT = 3
# In the order of NAMES.
PAPER = {
    ("1-NN", "Direct"): (0.223, 0.130, 0.074, 0.070),
    ("1-NN", "BBox"): (0.364, 0.130, 0.112, 0.070),
    ("1-NN", "RBA-Approx"): (0.137, 0.067, 0.035, 0.058),
    ("1-NN", "RBA-Exact"): (0.137, 0.066, 0.035, 0.058),
    ("3-NN", "Direct"): (0.329, 0.200, 0.130, 0.105),
    ("3-NN", "BBox"): (0.376, 0.259, 0.143, 0.132),
    ("3-NN", "RBA-Approx"): (0.204, 0.108, 0.078, 0.096),
    ("forest", "BBox"): (0.451, 0.233, 0.181, 0.182),
    ("forest", "RBA-Approx"): (0.383, 0.214, 0.184, 0.149),
    ("1-NN", "AT"): (0.82, 0.61, 0.83, 1.05),
    ("1-NN", "WJC"): (1.05, 4.38, 4.69, 2.00),
    ("1-NN", "AP"): (1.41, 4.38, 4.69, 2.78),
    ("3-NN", "AT"): (1.06, 0.88, 0.87, 0.93),
    ("3-NN", "AP"): (1.39, 3.31, 2.97, 1.92),
    ("forest", "AT"): (0.87, 1.02, 1.19, 1.04),
    ("forest", "RS"): (1.54, 1.01, 1.25, 1.01),
    ("forest", "AP"): (1.26, 2.13, 2.22, 1.82),
}
MODELS = {"1-NN": KNeighborsClassifier(1), "3-NN": KNeighborsClassifier(3), "forest": paper_forest()}
ATTACKS = "Attacks: empirical robustness in L-infinity, ours (paper)"
DEFENCES = "Defences: defscore under the paper's attack, ours (paper)"
EXACT_DEFENCES = "Defences: defscore under the exact attack, and test accuracy"


def defended_models(kind: str, data: Data, method: str) -> Iterator[tuple[str, Any, np.ndarray]]:
    """Each defence's name, its fitted model and the rows that the model was fitted on."""
    X, y, model = data.X, data.y, MODELS[kind]
    trained = firo.AdversarialTrainingClassifier(model, radius=STRENGTH, method=method).fit(X, y)
    yield "AT", trained, np.vstack([X, trained.added_points_])
    if kind == "forest":
        yield "RS", firo.RobustForestClassifier(radius=STRENGTH, random_state=0).fit(X, y), X
    for name, sampler in ("WJC", firo.ConfidentPruning), ("AP", firo.AdversarialPruning):
        if (kind, name) in PAPER:
            X_kept, y_kept = sampler(radius=STRENGTH / 2).fit_resample(X, y)
            yield name, clone(model).fit(X_kept, y_kept), X_kept


def cells(kind: str, data: Data, n_points: int) -> Iterator[tuple[str, str, float, str]]:
    """The table, the row, the figure and a note, for each cell of one model on one data set."""

    def robustness(attack: Any) -> float:
        return firo.empirical_robustness(attack, *data.attacked(attack.estimator, n_points))

    def region_based(model: Any, rows: np.ndarray, method: str) -> tuple[float, str]:
        attack = firo.RegionBasedAttack(model, method=method, time_limit=SECONDS_PER_POINT).fit(rows)
        result = attack.attack(data.attacked(model, n_points)[0])
        unproven = np.count_nonzero(~result.optimal) if method == "exact" else 0
        return result.distances.mean(), f" [{unproven} unproven]" if unproven else ""

    model = clone(MODELS[kind]).fit(data.X, data.y)
    if kind != "forest":
        yield ATTACKS, "Direct", robustness(firo.DirectAttack(model).fit(data.X, data.y)), ""
    yield ATTACKS, "BBox", robustness(firo.BlackBoxAttack(model, random_state=0).fit(data.X)), ""
    undefended = {method: region_based(model, data.X, method) for method in ("approx", "exact")}
    yield ATTACKS, "RBA-Approx", *undefended["approx"]
    yield ATTACKS, "RBA-Exact", *undefended["exact"]

    yield EXACT_DEFENCES, "none", 1.0, f", {model.score(data.X_test, data.y_test):.1%}"
    paper_method = "exact" if kind == "1-NN" else "approx"
    for name, defended, rows in defended_models(kind, data, paper_method):
        found = {method: region_based(defended, rows, method) for method in {paper_method, "exact"}}
        # The authors round both means before they divide.
        yield DEFENCES, name, round(found[paper_method][0], 3) / round(undefended[paper_method][0], 3), ""
        note = f", {defended.score(data.X_test, data.y_test):.1%}{found['exact'][1]}"
        yield EXACT_DEFENCES, name, found["exact"][0] / undefended["exact"][0], note


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that nonparametric_data.py wrote")
    parser.add_argument("--points", type=int, default=N_ATTACKED, help="attacked test rows per cell")
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    arguments = parser.parse_args()
    data_sets = load_all(arguments.folder)

    tables: dict[str, dict[str, list[str]]] = {ATTACKS: {}, DEFENCES: {}, EXACT_DEFENCES: {}}
    for kind, name in tqdm([(kind, name) for kind in dict.fromkeys(arguments.models) for name in data_sets]):
        for table, row, figure, note in cells(kind, data_sets[name], arguments.points):
            decimals = 3 if table == ATTACKS else 2
            if table != EXACT_DEFENCES and (kind, row) in PAPER:
                note += f" ({PAPER[kind, row][NAMES.index(name)]:.{decimals}f})"
            text = f"{figure:.{decimals + (table == ATTACKS)}f}{note}"
            tables[table].setdefault(f"{kind}, {row}", []).append(text)
    for title, rows in tables.items():
        print(f"\n{title}\n\n| | {' | '.join(data_sets)} |\n|---|{'---|' * len(data_sets)}")
        for row, texts in rows.items():
            print(f"| {row} | {' | '.join(texts)} |")


if __name__ == "__main__":
    main()
