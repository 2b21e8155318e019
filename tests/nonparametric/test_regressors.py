import numpy as np
import pytest

from hf_firo import nonparametric as firo

pytestmark = pytest.mark.filterwarnings("error", "ignore:X does not have valid feature names")
REGRESSORS = {
    **{family: (family, {}) for family in ["tree", "forest", "extra", "GB", "HGB", "XGBoost", "LightGBM", "CatBoost"]},
    "1-NN": ("1-NN", {}),
    "3-NN": ("3-NN", {}),
    "1-NN weighted": ("1-NN", {"weights": "distance"}),
    "GB quantile": ("GB", {"loss": "quantile"}),
    "HGB Poisson": ("HGB", {"loss": "poisson"}),
    "XGBoost Tweedie": ("XGBoost", {"objective": "reg:tweedie"}),
    "XGBoost absolute": ("XGBoost", {"objective": "reg:absoluteerror"}),
    "LightGBM gamma": ("LightGBM", {"objective": "gamma"}),
    "LightGBM rf": ("LightGBM", {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
    "CatBoost Poisson": ("CatBoost", {"loss_function": "Poisson", "learning_rate": 0.05, "iterations": 30}),
}


@pytest.fixture(params=REGRESSORS)
def model(request, oracle, small):
    family, settings = REGRESSORS[request.param]
    X = oracle.X[:14] + oracle.random.normal(0, 0.1, (14, 2)) if "NN" in family else oracle.X
    return small(family, "Regressor", **settings).fit(X, oracle.score[: len(X)] + 12)


def test_rising_falling_and_crossing(oracle, model):
    def decide(rows):
        return model.predict(rows).astype(float)

    level = float(np.median(decide(oracle.X)))
    cases = [
        ({"goal": {"rise": 1.5}}, lambda new, old: new >= old + 1.5),
        ({"goal": {"rise": 3, "fall": 1}}, lambda new, old: (new >= old + 3) | (new <= old - 1)),
        ({"threshold": level + 1e-3}, lambda new, old: (new >= level + 1e-3) != (old >= level + 1e-3)),
    ]
    for settings, flips in cases:
        oracle.agrees(model, decide=decide, flips=flips, count=3, **settings)


def test_the_range_within_a_radius(oracle, model):
    grid, order = oracle.grid(oracle.X, 1), oracle.random.choice([1, 2, np.inf])
    attack = firo.RegionBasedAttack(model, norm=order, integer=["a", "b"], bounds=(1, 10)).fit()
    predictions, found = model.predict(grid), attack.prediction_range(grid.sample(2, random_state=0), 2)
    for line in found.itertuples():
        near = predictions[oracle.distances(grid, grid.loc[line.Index], order) <= 2]
        assert line.low_bound <= near.min() <= line.low <= line.prediction <= line.high <= near.max() <= line.high_bound
        assert (line.low_bound, line.high_bound) == pytest.approx((line.low, line.high), rel=1e-3)
        assert line.exact


@pytest.mark.parametrize("family", ["forest", "XGBoost", "3-NN"])
def test_a_range_out_of_time_still_holds(oracle, small, family):
    model = small(family, "Regressor").fit(oracle.X + oracle.random.normal(0, 0.1, (90, 2)), oracle.score)
    hurried, exact = (
        firo.RegionBasedAttack(model, time_limit=limit).fit().prediction_range(oracle.X[:2], 1)
        for limit in (1e-9, None)
    )
    assert exact.exact.all()
    assert not hurried.exact.any()
    assert np.all((hurried.low_bound <= exact.low) & (exact.high <= hurried.high_bound))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize("family", ["forest", "XGBoost"])
def test_a_level_that_a_prediction_hits_exactly(oracle, small, family, scale):
    model = small(family, "Regressor").fit(oracle.X, scale * oracle.labels(4))
    level = float(np.sort(model.predict(oracle.X))[45])
    oracle.agrees(model, threshold=level, decide=lambda rows: model.predict(rows) >= level)


@pytest.mark.parametrize(
    ("settings", "goal", "message"),
    [
        ({}, {}, "rise or fall, or else a threshold"),
        ({"threshold": 1}, {"rise": 1}, "rise or fall, or else a threshold"),
        ({"threshold": {1: 0.5}}, {}, "finite number"),
        ({}, {"fall": -1}, "fall to be a finite number > 0"),
    ],
)
def test_a_regressor_needs_one_goal(oracle, small, settings, goal, message):
    attack = firo.RegionBasedAttack(small("tree", "Regressor").fit(oracle.X, oracle.score), **settings).fit()
    with pytest.raises(ValueError, match=message):
        attack.attack(oracle.X, **goal)
