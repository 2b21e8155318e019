import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from hf_firo.nonparametric import RegionBasedAttack, _programs
from hf_firo.nonparametric._neighbors import polyhedra

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("metric", "X", "y", "row", "truth"),
    [
        ("euclidean", [[0.3 + 1e-8, 0.3], [0.3, 0.3 + 1e-8], [1, 1]], [0, 0, 1], [0.3, 0.3], 0.35),
        ("cosine", [[3, 2], [1, 1], [2, 2]], [1, 0, 0], [1.5, 1.5], 1.5 * np.tan((np.pi / 4 - np.arctan(2 / 3)) / 2)),
        ("cosine", [[1, 0], [0, 0], [0, 0]], [1, 0, 0], [1, 0], 1),
    ],
    ids=["almost at the row", "parallel", "zero"],
)
def test_nearest_rows_that_give_no_scale(metric, X, y, row, truth):
    result = RegionBasedAttack(KNeighborsClassifier(1, metric=metric).fit(X, y)).fit().attack([row])
    assert [*result.lower_bounds, *result.distances] == pytest.approx([truth] * 2, abs=1e-5)
    assert result.optimal.all()


def degenerate(random):
    """Few places on a lattice, each perhaps repeated, stretched along its ray, or shaken by next to nothing."""
    places = random.integers(-1, 3, (random.integers(2, 7), 2)) * 1.0
    X = places[random.integers(len(places), size=random.integers(4, 11))]
    X *= random.choice([1, 1, 1, 2, 0.1], (len(X), 1))
    X += random.choice([0, 0, 1e-15, 1e-12, 1e-8, 1e-5]) * random.integers(-1, 2, X.shape)
    rows = np.vstack([places[0], X[-1], X[:2].mean(axis=0), random.uniform(-1, 2, 2)])
    return X.astype(random.choice([np.float32, np.float64, np.float64])), random.permutation(len(X)) % 2, rows


def assert_no_false_proof(seed):
    random = np.random.default_rng(seed)
    X, y, rows = degenerate(random)
    settings = [{"metric": "cosine"}, {"algorithm": "brute"}, {"algorithm": "kd_tree", "leaf_size": 2}][seed % 3]
    model, order = KNeighborsClassifier(random.integers(1, 4), **settings).fit(X, y), random.choice([1, 2, np.inf])
    result = RegionBasedAttack(model, norm=order).fit().attack(rows)
    assert np.all((result.distances <= result.lower_bounds + 1e-3)[result.optimal])
    lattice = np.mgrid[-2:4:25j, -2:4:25j].reshape(2, -1).T
    for row, label, bound in zip(rows, model.predict(rows), result.lower_bounds, strict=True):
        around = row + random.normal(size=(600, 2)) * 10 ** random.uniform(-9, 1, (600, 1))
        cloud = np.vstack([lattice, around, X, (X + row) / 2])
        nearest = np.linalg.norm(cloud[model.predict(cloud) != label] - row, order, axis=1).min(initial=np.inf)
        assert bound <= nearest * (1 + 1e-6) + 1e-12, f"seed {seed}, row {row}"
    return result


def test_degenerate_geometry_gives_no_false_proof():
    results = [assert_no_false_proof(seed) for seed in [*range(50), 79, 314, 446, 511]]
    assert np.mean([result.optimal for result in results]) > 0.4


def test_a_failing_solver_proves_nothing(monkeypatch, noisy_rows):
    def fail(*_, **__):
        raise _programs.cp.SolverError

    X, y, rows = noisy_rows(20)
    model = KNeighborsClassifier(1).fit(X, y)
    truth = RegionBasedAttack(model).fit().attack(rows).distances
    monkeypatch.setattr(_programs.cp.Problem, "solve", fail)
    monkeypatch.setattr(polyhedra, "nnls", lambda system, *_, **__: (np.ones(system.shape[1]), 0))
    result = RegionBasedAttack(model, solver="CLARABEL").fit().attack(rows)
    assert np.all(result.lower_bounds <= truth)
    assert np.all((result.distances <= truth + 1e-4)[result.optimal])
