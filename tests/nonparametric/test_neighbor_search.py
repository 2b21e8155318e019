import itertools

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.neighbors import KNeighborsClassifier

from hf_firo.nonparametric import RegionBasedAttack


def nearest_over_all_cells(X, y, k, row, bounds=(None, None)):
    """One textbook L-infinity program for every set of k rows that votes differently."""
    label = KNeighborsClassifier(k).fit(X, y).predict([row])[0]
    identity, ones, best = np.eye(len(row)), np.ones((len(row), 1)), np.inf
    for inside in itertools.combinations(range(len(X)), k):
        if np.bincount(y[list(inside)]).argmax() == label:
            continue
        pairs = [(X[near], X[far]) for near in inside for far in range(len(X)) if far not in inside]
        faces = np.vstack([[[*(2 * (b - a)), 0] for a, b in pairs], np.block([[identity, -ones], [-identity, -ones]])])
        limits = [*(b @ b - a @ a for a, b in pairs), *row, *-row]
        solution = linprog([0] * len(row) + [1], faces, limits, bounds=[bounds] * len(row) + [(0, None)])
        best = min(best, solution.fun if solution.success else np.inf)
    return best


@pytest.mark.parametrize(("k", "n_classes"), [(1, 2), (1, 3), (2, 2), (3, 2), (3, 3), (4, 3), (5, 4)])
def test_exact_attack_equals_a_search_of_all_cells(noisy_rows, k, n_classes):
    X, y, rows = noisy_rows(9, 3, n_classes, seed=k, n_attacked=3)
    result = RegionBasedAttack(KNeighborsClassifier(k).fit(X, y), bounds=(0, 1)).fit().attack(rows)
    expected = [nearest_over_all_cells(X, y, k, row, (0, 1)) for row in rows]
    assert result.distances == pytest.approx(expected, abs=1e-5)
    assert result.lower_bounds == pytest.approx(expected, abs=1e-6)
    assert result.optimal.all()


@pytest.mark.parametrize("k", [1, 3])
def test_fast_solvers_agree_with_cvxpy(noisy_rows, norm_and_order, k):
    X, y, rows = noisy_rows(16, 4, n_attacked=2)
    model = KNeighborsClassifier(k).fit(X, y)
    fast, plain = (
        RegionBasedAttack(model, norm=norm_and_order[0], bounds=(0, 1), solver=solver).fit().attack(rows)
        for solver in (None, "CLARABEL")
    )
    assert fast.distances == pytest.approx(plain.distances, abs=1e-4)


@pytest.mark.parametrize(("k", "n_classes"), [(1, 2), (2, 3), (3, 2), (5, 3)])
def test_no_point_of_a_fine_grid_beats_the_lower_bound(noisy_rows, norm_and_order, k, n_classes):
    norm, order = norm_and_order
    X, y, rows = noisy_rows(40, 2, n_classes)
    model = KNeighborsClassifier(k).fit(X, y)
    result = RegionBasedAttack(model, norm=norm).fit().attack(rows)
    grid = np.mgrid[-0.2:1.2:150j, -0.2:1.2:150j].reshape(2, -1).T
    labels = model.predict(grid)
    for row, label, bound in zip(rows, model.predict(rows), result.lower_bounds, strict=True):
        assert bound <= np.linalg.norm(grid[labels != label] - row, order, axis=1).min()
    assert result.distances == pytest.approx(result.lower_bounds, abs=1e-5)


@pytest.mark.parametrize(
    ("k", "method", "norm", "expected"),
    [(1, "exact", "linf", 0.057126), (1, "exact", "l2", 0.064020), (3, "approx", "linf", 0.0961)],
)
def test_halfmoon_matches_the_reference(halfmoon, k, method, norm, expected):
    model = KNeighborsClassifier(k).fit(halfmoon.X, halfmoon.y)
    result = RegionBasedAttack(model, norm=norm, method=method).fit().attack(halfmoon.attacked(model)[0])
    assert result.distances.mean() == pytest.approx(expected, abs=5e-5)


def test_search_out_of_time_keeps_honest_bounds(noisy_rows):
    X, y, rows = noisy_rows(200, 5)
    model = KNeighborsClassifier(3).fit(X, y)
    approx, hurried, exact = (
        RegionBasedAttack(model, **settings).fit().attack(rows)
        for settings in ({"method": "approx"}, {"time_limit": 1e-9}, {})
    )
    assert hurried.distances == pytest.approx(approx.distances)
    assert exact.distances.mean() < 0.9 * approx.distances.mean()
    assert np.all(hurried.lower_bounds <= exact.distances)
    assert not hurried.optimal.any()


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])
@pytest.mark.parametrize("k", [1, 3])
def test_repeated_rows_with_conflicting_labels(k, algorithm):
    random = np.random.default_rng(0)
    X = random.integers(4, size=(40, 2)).astype(float)
    y = (X[:, 0] + random.normal(0, 0.7, 40) > 1.5).astype(int)
    rows = np.vstack([X[:4], 3 * random.random((4, 2))])
    model = KNeighborsClassifier(k, algorithm=algorithm).fit(X, y)
    result = RegionBasedAttack(model).fit().attack(rows)
    assert np.all(model.predict(result.points) != model.predict(rows))
    cloud = 5 * random.random((20_000, 2)) - 1
    labels = model.predict(cloud)
    sampled = [np.abs(cloud - row)[labels != model.predict([row])].max(axis=1).min() for row in rows]
    assert np.all(result.lower_bounds <= sampled)
    assert np.all(result.distances[result.optimal] <= np.array(sampled)[result.optimal])
    assert k > 1 or algorithm == "brute" or result.optimal.all()


def test_points_against_a_float32_model_survive_the_cast(noisy_rows):
    X, y, rows = (array.astype(np.float32) for array in noisy_rows(60, 30))
    model = KNeighborsClassifier(3).fit(X, y)
    result = RegionBasedAttack(model, norm="l2", method="approx").fit().attack(rows)
    assert np.all(model.predict(result.points.astype(np.float32)) != model.predict(rows))


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"p": 1}, "manhattan"), ({"weights": "distance"}, "weights='uniform'")],
)
def test_unsupported_metric_or_weighting(noisy_rows, settings, message):
    X, y, _ = noisy_rows()
    with pytest.raises(ValueError, match=message):
        RegionBasedAttack(KNeighborsClassifier(3, **settings).fit(X, y)).fit(X, y)
