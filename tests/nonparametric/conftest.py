import importlib.util
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

from hf_firo.nonparametric import RegionBasedAttack

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def paper_data(repository):
    spec = importlib.util.spec_from_file_location("paper_data", repository / "benchmarks" / "nonparametric_data.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def halfmoon(paper_data):
    """The paper's generated data set, for which an independent implementation gave the figures in these tests."""
    return paper_data.split(*paper_data.make_moons(2200, noise=0.25, random_state=0))


@pytest.fixture
def noisy_rows():
    """Make training rows whose label follows the first feature, loosely, and some rows to attack."""

    def make(n_rows=40, n_features=2, n_classes=2, seed=0, n_attacked=4):
        random = np.random.default_rng(seed)
        X = random.random((n_rows, n_features))
        ranks = np.argsort(np.argsort(X[:, 0] + random.normal(0, 0.2, n_rows)))
        return X, ranks * n_classes // n_rows, random.random((n_attacked, n_features))

    return make


@pytest.fixture(params=[("l1", 1), ("l2", 2), ("linf", np.inf)], ids=lambda pair: pair[0])
def norm_and_order(request):
    return request.param


class Oracle:
    """The attack against a function that decides, on a grid of two numbers and perhaps a kind.

    Among whole numbers the grid holds every point, so the attack must equal it. Otherwise it must not beat a bound.
    """

    def __init__(self, seed=0):
        self.random = random = np.random.default_rng(seed)
        self.table = pd.DataFrame(random.integers(1, 11, (90, 2)).astype(float), columns=["a", "b"])
        self.table["kind"] = random.choice(["x", "y", "z"], 90)
        a, b, kind = self.table.a, self.table.b, self.table.kind
        self.score = (a - (b - 5) ** 2 / 5 + 2 * (kind == "y") + random.normal(0, 1.5, 90)).to_numpy()
        self.X = self.table[["a", "b"]]

    def labels(self, n_classes=2):
        return np.argsort(np.argsort(self.score)) * n_classes // len(self.score)

    def grid(self, X, step):
        axes = [np.arange(1, 10.01, step)] * 2 + [["x", "y", "z"]] * (X.shape[1] - 2)
        return pd.MultiIndex.from_product(axes, names=X.columns).to_frame(index=False).astype(X.dtypes)

    def distances(self, grid, row, order):
        gaps = [(grid[name] != row[name]) * 1.0 if name == "kind" else grid[name] - row[name] for name in grid]
        return np.linalg.norm(np.column_stack(gaps), order, axis=1)

    def agrees(self, estimator, X=None, *, decide=None, flips=np.not_equal, goal=(), proves=True, count=5, **settings):
        X, goal = self.X if X is None else X, dict(goal)
        decide = decide or (lambda rows: np.ravel(estimator.predict(rows)))
        bounds = {"a": 1, "b": 1}, {"a": 10, "b": 10}
        for step, order in zip((1, 0.25), self.random.permutation([1, 2, np.inf]), strict=False):
            grid, integer = self.grid(X, step), ["a", "b"] if step == 1 else None
            decisions, chosen = decide(grid), self.random.choice(len(grid), count)
            attack = RegionBasedAttack(estimator, norm=order, bounds=bounds, integer=integer, **settings).fit(X)
            result, checked = attack.attack(grid.iloc[chosen], **goal), attack.check(grid.iloc[chosen], 1.3, **goal)
            flipped = [grid[flips(decisions, decisions[row])] for row in chosen]
            reaches = [
                self.distances(points, grid.iloc[row], order) for points, row in zip(flipped, chosen, strict=True)
            ]
            nearest = np.array([reach.min(initial=np.inf) for reach in reaches])
            assert np.all(result.lower_bounds <= nearest + 1e-9)
            assert not np.any(checked.proven & (nearest <= 1.3))
            for points, found in (result.points, result.success), (checked.points, checked.refuted):
                assert not found.any() or flips(decide(points[found]), decisions[chosen][found]).all()
            assert np.all((result.distances <= result.lower_bounds + 1e-3)[result.optimal])
            if proves:
                assert np.all(result.optimal | np.isinf(result.lower_bounds))
                assert np.array_equal(checked.refuted, result.distances <= 1.3)
                assert np.array_equal(checked.proven, ~checked.refuted)
                assert step < 1 or result.lower_bounds == pytest.approx(nearest)


@pytest.fixture
def oracle(request):
    return Oracle(seed=[*request.node.name.encode()])


@pytest.fixture(scope="session")
def small():
    """Makes a small model of a family, as a classifier or a regressor."""
    import catboost
    import lightgbm
    import xgboost
    from sklearn import ensemble, neighbors, tree

    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    families = {
        "tree": (tree, "DecisionTree", {"max_depth": 5, "random_state": 0}),
        "forest": (ensemble, "RandomForest", {"n_estimators": 5, "random_state": 0}),
        "extra": (ensemble, "ExtraTrees", {"n_estimators": 4, "max_depth": 4, "random_state": 0}),
        "GB": (ensemble, "GradientBoosting", {"n_estimators": 6, "learning_rate": 0.5, "random_state": 0}),
        "HGB": (ensemble, "HistGradientBoosting", {"max_iter": 6, "learning_rate": 0.5, "min_samples_leaf": 5}),
        "XGBoost": (xgboost, "XGB", {"n_estimators": 6, "max_depth": 3, "min_child_weight": 0.1, "n_jobs": 1}),
        "LightGBM": (lightgbm, "LGBM", {"n_estimators": 9, "min_child_samples": 4, "n_jobs": 1, "verbose": -1}),
        "CatBoost": (catboost, "CatBoost", {"iterations": 8, "depth": 3, "learning_rate": 0.5, **quiet}),
        "1-NN": (neighbors, "KNeighbors", {"n_neighbors": 1}),
        "3-NN": (neighbors, "KNeighbors", {"n_neighbors": 3}),
    }

    def make(family, kind="Classifier", **settings):
        module, name, defaults = families[family]
        return getattr(module, name + kind)(**defaults | settings)

    return make
