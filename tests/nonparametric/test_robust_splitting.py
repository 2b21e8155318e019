import itertools

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from hf_firo.nonparametric import RegionBasedAttack, RobustForestClassifier
from hf_firo.nonparametric._robust_splitting import worst_gain


def single_tree(**settings):
    return RobustForestClassifier(n_estimators=1, max_features=None, bootstrap=False, **settings)


def test_radius_zero_grows_the_ordinary_entropy_tree(noisy_rows):
    X, y, rows = noisy_rows(300, 3, 3, n_attacked=300)
    ordinary = DecisionTreeClassifier(criterion="entropy", max_depth=3).fit(X, y)
    assert single_tree(radius=0, max_depth=3).fit(X, y).predict_proba(rows) == pytest.approx(
        ordinary.predict_proba(rows)
    )


def test_prefers_a_wide_gap_to_a_perfect_but_narrow_one():
    y = np.repeat([0, 1], 20)
    X = np.column_stack([0.01 * y, np.roll(y, 1)])
    ordinary, robust = (
        RegionBasedAttack(single_tree(radius=radius, max_depth=1).fit(X, y)).fit().attack(X).distances
        for radius in (0, 0.1)
    )
    assert ordinary == pytest.approx(0.005, abs=1e-6)
    assert robust == pytest.approx(0.5, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_worst_gain_is_the_lowest_that_the_adversary_can_reach(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(40, 60, size=3)
    fewest = random.integers(counts - 4)
    gains = [
        mutual_info_score(None, None, contingency=np.array([left, counts - left])) / np.log(2)
        for left in itertools.product(*(range(low, low + 5) for low in fewest))
    ]
    assert min(gains) - 1e-3 <= worst_gain(fewest + 0.0, fewest + 4.0, counts) <= min(gains) + 1e-9
