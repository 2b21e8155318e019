"""Cut-offs and calibration."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hf_firo import nonparametric as firo

pytestmark = pytest.mark.filterwarnings("error", "ignore:X does not have valid feature names")
TREES = ["forest", "GB", "HGB", "XGBoost", "LightGBM", "CatBoost"]


def reaches(model, threshold, column=1):
    return lambda rows: model.predict_proba(rows)[:, column] >= threshold


@pytest.mark.parametrize("family", ["tree", "extra", *TREES])
def test_a_threshold_of_our_own(oracle, small, family):
    model = small(family).fit(oracle.X, oracle.labels())
    oracle.agrees(model, threshold=0.4, decide=reaches(model, 0.4))
    oracle.agrees(model, threshold={0: 0.6}, decide=reaches(model, 0.6, 0))


@pytest.mark.parametrize("threshold", [0, 0.2, 0.6, 1])
@pytest.mark.parametrize("solver", [None, "HIGHS"])
def test_votes_that_hit_the_threshold_exactly(oracle, small, threshold, solver):
    X = oracle.X.drop_duplicates()
    model = small("forest").fit(X, oracle.labels()[X.index])
    oracle.agrees(model, threshold=threshold, decide=reaches(model, threshold), solver=solver, count=2 if solver else 9)


@pytest.mark.parametrize("threshold", [0, 0.3, 1])
@pytest.mark.parametrize("family", ["1-NN", "3-NN"])
def test_a_threshold_on_neighbors(oracle, small, family, threshold):
    X = oracle.X[:16] + oracle.random.normal(0, 0.1, (16, 2))
    model = small(family).fit(X, oracle.labels()[:16])
    oracle.agrees(model, threshold=threshold, decide=reaches(model, threshold), count=3)


def test_one_class_of_three(oracle, small):
    model = small("forest").fit(oracle.X, np.array(["low", "mid", "top"])[oracle.labels(3)])
    oracle.agrees(model, threshold={"mid": 0.3}, decide=reaches(model, 0.3))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
@pytest.mark.parametrize("family", TREES)
def test_calibration_under_a_cutoff(oracle, small, family, method):
    X, y = oracle.X, oracle.labels()
    frozen = FrozenEstimator(make_pipeline(StandardScaler(), small(family)).fit(X[:50], y[:50]))
    calibrated = CalibratedClassifierCV(frozen, method=method, cv=2).fit(X[50:], y[50:])
    oracle.agrees(FixedThresholdClassifier(FrozenEstimator(calibrated), threshold=0.3).fit(X, y))
    oracle.agrees(calibrated)


WRAPPERS = {
    "tuned": lambda model: TunedThresholdClassifierCV(model, cv=2, thresholds=10),
    "first class": lambda model: FixedThresholdClassifier(model, threshold=0.7, pos_label="no"),
    "margin": lambda model: FixedThresholdClassifier(model, threshold=-0.8, response_method="decision_function"),
    "refitted": lambda model: CalibratedClassifierCV(model, ensemble=False, cv=2),
    "last step": lambda model: make_pipeline(StandardScaler(), FixedThresholdClassifier(model, threshold=0.2)),
    "idle cut-off": lambda model: CalibratedClassifierCV(
        FixedThresholdClassifier(model, threshold=0.1), ensemble=False, cv=2
    ),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_wrappers(oracle, small, name):
    oracle.agrees(WRAPPERS[name](small("GB")).fit(oracle.X, np.array(["no", "yes"])[oracle.labels()]))


@pytest.mark.parametrize("family", ["forest", "3-NN"])
def test_a_calibration_that_turns_the_model_around(oracle, small, family):
    X, y = oracle.X[:30] + oracle.random.normal(0, 0.1, (30, 2)), oracle.labels()[:30]
    oracle.agrees(CalibratedClassifierCV(FrozenEstimator(small(family).fit(X, 1 - y)), cv=2).fit(X, y), count=3)


@pytest.mark.parametrize("family", ["forest", "XGBoost"])
def test_a_temperature_on_three_classes(oracle, small, family):
    model = CalibratedClassifierCV(small(family), method="temperature", ensemble=False, cv=2)
    oracle.agrees(model.fit(oracle.X, oracle.labels(3)))


@pytest.mark.parametrize(
    ("wrap", "n_classes", "threshold", "message"),
    [
        (lambda model: CalibratedClassifierCV(model, cv=2), 2, None, "the mean of 2.*ensemble=False"),
        (lambda model: CalibratedClassifierCV(model, cv=2, ensemble=False), 3, None, "3 classes and method='sigmoid'"),
        (lambda model: model, 3, {1: 0.5}, "more than two classes"),
        (lambda model: model, 3, 0.5, "label: probability"),
        (lambda model: model, 2, 30, "label: probability"),
    ],
)
def test_what_is_refused(oracle, small, wrap, n_classes, threshold, message):
    with pytest.raises(ValueError, match=message):
        firo.RegionBasedAttack(wrap(small("GB")).fit(oracle.X, oracle.labels(n_classes)), threshold=threshold).fit()


def test_astuteness_keeps_the_cutoff_behind_the_transformers(oracle, small):
    X, y = oracle.X, oracle.labels()
    model = FixedThresholdClassifier(make_pipeline(StandardScaler(), small("GB")), threshold=0.1).fit(X, y)
    distances = firo.RegionBasedAttack(model, costs=1 / X.std(ddof=0)).fit().attack(X).distances
    expected = np.mean((model.predict(X) == y) & (distances > 0.3))
    assert firo.astuteness(model, X, y, radius=0.3) == expected
    assert firo.astuteness(model.estimator_, X, y, radius=0.3, threshold=0.1) == expected
    assert firo.astuteness(model.estimator_, X, y, radius=0.3) != expected
