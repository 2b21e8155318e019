import importlib.util
from pathlib import Path

import matplotlib
import numpy as np
import pytest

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
