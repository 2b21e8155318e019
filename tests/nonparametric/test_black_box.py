import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from hf_firo.nonparametric import BlackBoxAttack


@pytest.mark.parametrize("scale", [1, 100])
def test_comes_close_to_a_linear_boundary(noisy_rows, norm_and_order, scale):
    norm, order = norm_and_order
    X, y, rows = noisy_rows(100, 3, n_attacked=10)
    model = LogisticRegression().fit(scale * X, y)
    result = BlackBoxAttack(model, norm=norm, scale=scale, random_state=0).fit().attack(scale * rows)
    dual = {1: np.inf, 2: 2, np.inf: 1}[order]
    exact = np.abs(model.decision_function(scale * rows)) / np.linalg.norm(model.coef_[0], dual)
    assert result.success.sum() >= 9
    assert np.nanmin(result.distances / exact) >= 1
    assert np.nanmedian(result.distances / exact) < 1.2


def test_a_row_gets_the_same_point_in_any_company_and_within_bounds(noisy_rows):
    X, y, rows = noisy_rows()
    attack = BlackBoxAttack(LogisticRegression().fit(X, y), bounds=(0, 1), random_state=0).fit()
    points = attack.attack(rows).points
    assert np.array_equal(points[2:], attack.attack(rows[2:]).points)
    assert np.all((points >= 0) & (points <= 1))


def test_fails_on_a_constant_model(noisy_rows):
    X, y, rows = noisy_rows()
    result = BlackBoxAttack(DummyClassifier().fit(X, y)).fit(X).attack(rows)
    assert not result.success.any()
    assert not result.lower_bounds.any()
