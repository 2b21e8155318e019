import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hf_firo.nonparametric import AdversarialPruning, ConfidentPruning


def test_follows_the_rule_of_wang_jha_and_chaudhuri():
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], 400)
    X = random.normal(size=(800, 2)) + 5 * y[:, None]
    y[:5] = 1
    signs = 2 * y - 1
    means = signs[np.argsort(cdist(X, X))[:, : int(3 * np.log2(8000) / 0.45**2)]].mean(axis=1)
    confident = np.sign(means) * (np.abs(means) >= 0.9)
    disputed = ((cdist(X, X, "chebyshev") < 0.6) & (confident[:, None] != confident)).any(axis=1)
    exposed = np.flatnonzero(disputed | (confident != signs))

    pruning = ConfidentPruning(radius=0.3).fit(X, y)
    assert np.array_equal(np.flatnonzero(~pruning.protected_), exposed)
    assert 5 < len(exposed) < 400
    removed = np.delete(exposed, AdversarialPruning(radius=0.3).fit(X[exposed], y[exposed]).sample_indices_)
    assert np.array_equal(pruning.sample_indices_, np.delete(np.arange(800), removed))


def test_keeps_everything_when_every_row_is_protected():
    y = np.repeat([0, 1], 300)
    X = np.random.default_rng(0).random((600, 2)) + 9 * y[:, None]
    pruning = ConfidentPruning(radius=0.1).fit(X, y)
    assert pruning.protected_.all()
    assert len(pruning.sample_indices_) == 600


def test_refuses_three_classes():
    with pytest.raises(ValueError, match="Expected two classes, got 3"):
        ConfidentPruning(radius=0.1).fit([[0], [1], [2]], [0, 1, 2])
