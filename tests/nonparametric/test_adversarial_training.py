import pytest

from hf_firo.nonparametric import AdversarialTrainingClassifier


def test_adds_the_points_within_the_radius_under_their_own_label():
    model = AdversarialTrainingClassifier(radius=0.6).fit([[0], [1], [-5]], ["a", "b", "a"])
    assert model.added_points_[:, 0] == pytest.approx([0.5, 0.5], abs=1e-5)
    assert model.predict(model.added_points_).tolist() == ["a", "b"]
    assert model.estimator_.n_samples_fit_ == 5
