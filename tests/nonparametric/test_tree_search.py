import itertools

import cvxpy
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from hf_firo.nonparametric import RegionBasedAttack, RobustForestClassifier

MODELS = {
    "tree": DecisionTreeClassifier(random_state=0),
    # An even number of pure leaves gives tied votes.
    "tying forest": RandomForestClassifier(4, random_state=0),
    "shallow forest": RandomForestClassifier(9, max_depth=3, random_state=0),
    "extra trees": ExtraTreesClassifier(5, max_depth=3, random_state=0),
    "robust forest": RobustForestClassifier(n_estimators=5, max_depth=3, random_state=0),
}


def nearest_over_all_boxes(model, row, order, low, high):
    """Try every combination of the row's own values and the two sides of each threshold."""
    robust = isinstance(model, RobustForestClassifier)
    trees = model._trees if robust else [tree.tree_ for tree in getattr(model, "estimators_", [model])]
    values = []
    for feature, own in enumerate(row):
        thresholds = np.concatenate([tree.threshold[tree.feature == feature] for tree in trees])
        values.append(np.unique(np.clip([own, *(thresholds - 1e-6), *(thresholds + 1e-6)], low, high)))
    points = np.array(list(itertools.product(*values)))
    flipped = points[model.predict(points) != model.predict([row])]
    return np.linalg.norm(flipped - row, order, axis=1).min(initial=np.inf)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_exact_attack_equals_a_search_of_all_boxes(noisy_rows, norm_and_order, name, n_classes):
    norm, order = norm_and_order
    X, y, rows = noisy_rows(30, 3, n_classes, n_attacked=3)
    rows = rows.clip(0.15, 0.85)
    model = clone(MODELS[name]).fit(X, y)
    result = RegionBasedAttack(model, norm=norm, bounds=(0.15, 0.85)).fit().attack(rows)
    expected = [nearest_over_all_boxes(model, row, order, 0.15, 0.85) for row in rows]
    assert result.distances == pytest.approx(expected, abs=1e-5)
    assert result.lower_bounds == pytest.approx(expected, abs=1e-5)
    assert result.optimal.all()


@pytest.mark.parametrize(
    ("name", "solver"), [("tree", "CLARABEL"), ("tying forest", "HIGHS"), ("extra trees", "HIGHS")]
)
def test_default_path_agrees_with_cvxpy(noisy_rows, norm_and_order, name, solver):
    X, y, rows = noisy_rows(40, 5, 3, n_attacked=2)
    model = clone(MODELS[name]).fit(X, y)
    fast, plain = (
        RegionBasedAttack(model, norm=norm_and_order[0], bounds=(0, 1), solver=choice).fit().attack(rows)
        for choice in (None, solver)
    )
    assert fast.distances == pytest.approx(plain.distances, abs=1e-4)
    assert plain.optimal.all()


def test_halfmoon_forest_between_its_bounds(halfmoon, paper_data):
    model = paper_data.paper_forest().fit(halfmoon.X, halfmoon.y)
    rows = halfmoon.attacked(model, 30)[0]
    approx, exact = (
        RegionBasedAttack(model, method=method).fit(halfmoon.X).attack(rows) for method in ("approx", "exact")
    )
    assert exact.optimal.all()
    assert np.all((approx.lower_bounds <= exact.distances) & (exact.distances <= approx.distances))
    assert exact.distances.mean() < approx.distances.mean()


def test_approx_ends_in_the_region_of_a_training_row(noisy_rows):
    X, y, rows = noisy_rows(60, 6)
    model = RandomForestClassifier(15, random_state=0).fit(X, y)
    points = RegionBasedAttack(model, method="approx").fit(X).attack(rows).points
    assert set(map(tuple, model.apply(points))) <= set(map(tuple, model.apply(X)))


def test_search_out_of_time_keeps_honest_bounds(noisy_rows):
    X, y, rows = noisy_rows(300, 12, n_attacked=3)
    model = RandomForestClassifier(40, random_state=0).fit(X, y)
    hurried, exact = (
        RegionBasedAttack(model, norm="l2", time_limit=limit).fit(X).attack(rows) for limit in (1e-9, None)
    )
    assert hurried.success.all()
    assert exact.optimal.all()
    assert np.all((hurried.lower_bounds <= exact.distances) & (exact.lower_bounds <= hurried.distances))
    assert hurried.distances[hurried.optimal] == pytest.approx(exact.distances[hurried.optimal])


@pytest.mark.parametrize("name", ["tree", "tying forest"])
def test_rows_on_a_threshold_and_values_that_float32_rounds(name):
    X, y = np.repeat([[1e7], [1e7 + 8]], 10, axis=0), np.repeat([0, 1], 10)
    model = clone(MODELS[name]).fit(X, y)
    # Up to 1e7 + 4.5 a value rounds to the threshold, and goes left.
    rows = 1e7 + np.array([[0], [4], [4.5], [4.6], [8]])
    result = RegionBasedAttack(model).fit().attack(rows)
    assert result.points[:, 0] - 1e7 == pytest.approx([5, 5, 5, 4, 4])
    assert result.lower_bounds == pytest.approx([4.5, 0.5, 0, 0.1, 3.5], abs=1e-6)
    assert result.optimal.all()


def test_tree_fitted_with_missing_values():
    X, y = np.array([[0.0], [1], [2], [3], [np.nan], [np.nan], [np.nan]]), [0, 0, 1, 1, 2, 2, 2]
    result = RegionBasedAttack(DecisionTreeClassifier().fit(X, y)).fit().attack([[0.0], [3]])
    assert result.distances == pytest.approx([1.5, 1.5], abs=1e-6)


def test_a_failing_integer_solver_proves_nothing_false(noisy_rows, monkeypatch):
    def fail(*_, **__):
        raise cvxpy.SolverError

    X, y, rows = noisy_rows(60, 4)
    model = clone(MODELS["shallow forest"]).fit(X, y)
    truth = RegionBasedAttack(model).fit().attack(rows).distances
    monkeypatch.setattr(cvxpy.Problem, "solve", fail)
    result = RegionBasedAttack(model, solver="HIGHS").fit(X).attack(rows)
    assert np.all(result.lower_bounds <= truth)
    assert result.distances[result.optimal] == pytest.approx(truth[result.optimal])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_check_agrees_with_the_nearest_point(noisy_rows, norm_and_order, n_classes):
    X, y, rows = noisy_rows(200, 5, n_classes, n_attacked=60)
    model = RandomForestClassifier(20, max_depth=5, random_state=0).fit(X, y)
    attack = RegionBasedAttack(model, norm=norm_and_order[0]).fit()
    nearest = attack.attack(rows)
    for radius in np.quantile(nearest.distances, [0.2, 0.8]):
        checked = attack.check(rows, radius)
        assert checked.status.tolist() == np.where(nearest.lower_bounds <= radius, "refuted", "proven").tolist()
        assert np.all(model.predict(checked.points[checked.refuted]) != model.predict(rows[checked.refuted]))
        assert np.nanmax(np.linalg.norm(checked.points - rows, norm_and_order[1], axis=1)) <= radius * (1 + 1e-12)
    assert attack.check(rows[:0], 0.1).points.shape == (0, 5)


def test_a_check_out_of_time_is_undecided(noisy_rows):
    X, y, rows = noisy_rows(400, 30, n_attacked=6)
    model = RandomForestClassifier(60, random_state=0).fit(X, y)
    rows[:, 0] = 0.05
    assert RegionBasedAttack(model, norm="l1", time_limit=1e-9).fit().check(rows, 0.3).undecided.any()


def test_settings_that_trees_cannot_use(noisy_rows):
    X, y, _ = noisy_rows()
    model = clone(MODELS["tying forest"]).fit(X, y)
    with pytest.raises(ValueError, match="expects the training rows"):
        RegionBasedAttack(model, method="approx").fit()
    with pytest.raises(ValueError, match="mixed-integer solver"):
        RegionBasedAttack(model, solver="CLARABEL").fit()
