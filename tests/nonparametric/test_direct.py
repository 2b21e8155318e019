import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from hf_firo.nonparametric import DirectAttack, empirical_robustness


@pytest.mark.parametrize(("k", "expected"), [(1, 0.0642), (3, 0.1000)])
def test_halfmoon_matches_the_reference(halfmoon, k, expected):
    model = KNeighborsClassifier(k).fit(halfmoon.X, halfmoon.y)
    attack = DirectAttack(model).fit(halfmoon.X, halfmoon.y)
    assert empirical_robustness(attack, *halfmoon.attacked(model)) == pytest.approx(expected, abs=1e-4)


def test_stops_at_the_first_step_that_flips_and_fails_beyond_its_reach():
    X, y = [[0.0], [1.0]], ["a", "b"]
    result = DirectAttack(KNeighborsClassifier(1).fit(X, y), step=0.1).fit(X, y).attack([[0.15], [-0.5]])
    assert result.distances == pytest.approx([0.4, np.nan], nan_ok=True)
    assert not result.optimal.any()
