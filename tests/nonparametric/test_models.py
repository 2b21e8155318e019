import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, QuantileTransformer, StandardScaler
from xgboost import XGBClassifier

from hf_firo import nonparametric as firo

BOOSTED = {
    "GB": GradientBoostingClassifier(n_estimators=5, learning_rate=0.5, random_state=0),
    "HGB": HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=2, learning_rate=0.5),
    "XGBoost": XGBClassifier(n_estimators=5, min_child_weight=0.1, n_jobs=1),
    "LightGBM": LGBMClassifier(n_estimators=5, min_child_samples=2, learning_rate=0.5, n_jobs=1, verbose=-1),
}
pytestmark = pytest.mark.filterwarnings("error", "ignore:X does not have valid feature names", "ignore:.*gblinear")


@pytest.fixture(params=BOOSTED)
def boosted(request):
    return clone(BOOSTED[request.param])


@pytest.fixture
def applicants():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "name": [f"applicant {number}" for number in range(80)],
            "monthly income": random.uniform(900, 6000, 80).round(2),
            "age": random.integers(18, 70, 80),
            "employed": random.random(80) < 0.7,
            "home": random.choice(["own", "rent", "café"], 80),
        }
    )
    return X, (X["monthly income"] / 1000 + X.age / 30 + X.employed + 2 * (X.home == "own") > 6).astype(int)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("offset", [0.1, -3.3, 2e5 / 3])
def test_a_boundary_lies_on_the_very_float_at_which_predict_turns(boosted, offset, scaled):
    X, y = offset + np.repeat([[0.0], [0.7]], 10, axis=0), np.repeat([0, 1], 10)
    model = (make_pipeline(StandardScaler(), boosted) if scaled else boosted).fit(X, y)
    below, above = X[0, 0], X[-1, 0]
    while np.nextafter(below, above) < above:
        marks = np.linspace(below, above, 1000)
        turn = model.predict(marks[:, None]).argmax()
        below, above = marks[turn - 1], marks[turn]
    result = firo.RegionBasedAttack(model).fit(X).attack([[below], [above]])
    assert result.optimal.all()
    assert result.lower_bounds == pytest.approx([above - below] * 2, rel=1e-6, abs=0)


def test_a_score_of_zero_goes_to_the_class_that_predict_gives(boosted):
    # Started from even odds, every tree leaves the mixed rows in the middle at exactly 0.
    X, y = np.repeat([[0.0], [1], [2]], 8, axis=0), np.array([0] * 8 + [0, 1] * 4 + [1] * 8)
    model = boosted.fit(X, y)
    reached = firo.RegionBasedAttack(model, integer=[0]).fit().attack([[0], [2]]).points[:, 0]
    assert reached.tolist() == ([1, 0] if model.predict([[1]])[0] else [2, 1])


def test_points_of_a_pipeline_are_rows_of_the_users_table(boosted, applicants):
    X, y = applicants
    steps = (StandardScaler(), ["monthly income", "age"]), (OneHotEncoder(), ["home", "employed"])
    model = make_pipeline(make_column_transformer(*steps), boosted).fit(X, y)
    attack = firo.RegionBasedAttack(model, norm=1, integer=["age"], costs={"monthly income": 1e-3, "age": 0.1})
    result = attack.fit(X[20:]).attack(X[:20])
    assert result.optimal.all()
    assert np.all(model.predict(result.points) != model.predict(X[:20]))
    assert result.points.name.equals(X.name[:20])
    assert result.points.dtypes.equals(X.dtypes)
    assert "home" in result.changes().index.unique("feature")


@pytest.mark.parametrize("library", ["HGB", "XGBoost", "LightGBM"])
def test_native_categories_beside_integers_and_booleans(applicants, library):
    X, y = applicants
    X = X.drop(columns="name").astype({"home": "category"})
    model = clone(BOOSTED[library]).set_params(**{"enable_categorical": True} if library == "XGBoost" else {}).fit(X, y)
    result = (
        firo.RegionBasedAttack(model, immutable=["monthly income"], integer=["age", "employed"]).fit().attack(X[:20])
    )
    found = result.points[result.success]
    assert np.all(model.predict(found) != model.predict(X[:20][result.success]))
    assert found.home.dtype == X.home.dtype
    assert set(found.employed) <= {False, True}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (LGBMClassifier(n_estimators=2, linear_tree=True, min_child_samples=2, n_jobs=1, verbose=-1), "linear_tree"),
        (XGBClassifier(n_estimators=2, booster="gblinear", n_jobs=1), "gblinear"),
        (GradientBoostingClassifier(n_estimators=2, init=LogisticRegression()), "init=LogisticRegression"),
        (make_pipeline(QuantileTransformer(n_quantiles=5), KNeighborsClassifier()), "QuantileTransformer"),
        (make_pipeline(MinMaxScaler(clip=True), KNeighborsClassifier()), "clip=True"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_exact_is_refused_by_name(noisy_rows, model, cause):
    X, y, _ = noisy_rows()
    with pytest.raises(TypeError, match=cause):
        firo.RegionBasedAttack(model.fit(X, y)).fit(X)


def test_nothing_is_proven_about_a_subclass_with_its_own_threshold(noisy_rows):
    class Cautious(GradientBoostingClassifier):
        def predict(self, X):
            return (self.predict_proba(X)[:, 1] > 0.2).astype(int)

    X, y, _ = noisy_rows()
    model = Cautious(n_estimators=30, random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="Cautious overrides"):
        result = firo.RegionBasedAttack(model).fit().attack(X[model.predict(X) == 0][:4])
    assert result.success.tolist() == [True] * 4
    assert not result.optimal.any()
    assert not result.lower_bounds.any()


def test_pruning_makes_boosted_trees_more_robust(boosted, halfmoon):
    X, y = halfmoon.X[:300], halfmoon.y[:300]
    pruned, plain = firo.AdversarialPruningClassifier(boosted, radius=0.06).fit(X, y), boosted.fit(X, y)
    attacks = (firo.RegionBasedAttack(model).fit(X) for model in (pruned, plain))
    assert firo.defscore(*attacks, halfmoon.X_test[:60], halfmoon.y_test[:60]) > 1


def test_pruning_passes_an_eval_set_on(noisy_rows):
    X, y, _ = noisy_rows(80)
    model = firo.AdversarialPruningClassifier(XGBClassifier(early_stopping_rounds=2, n_jobs=1), radius=0.02)
    model.fit(X[:60], y[:60], eval_set=[(X[60:], y[60:])], sample_weight=[1.0] * 60, verbose=False)
    assert model.estimator_.best_iteration < 99
    assert firo.RegionBasedAttack(model).fit().attack(X[60:]).optimal.all()


@pytest.mark.parametrize("library", ["XGBoost", "LightGBM"])
@pytest.mark.parametrize("y", [[1] + [0] * 19, [2] + [0] * 9 + [1] * 10], ids=["one left", "two left"])
def test_pruning_may_remove_a_class(library, y):
    X = np.repeat([[0.0], [1]], 10, axis=0)
    with pytest.warns(UserWarning, match="removed every row"):
        model = firo.AdversarialPruningClassifier(BOOSTED[library]).fit(X, y)
    assert model.predict(X[1:]).tolist() == y[1:]
    assert model.predict_proba(X).argmax(axis=1).tolist() == model.predict(X).tolist()
    attack = firo.RegionBasedAttack(model, integer=[0]).fit(X)
    assert attack.attack(X[:1]).lower_bounds[0] == pytest.approx(1 if 2 in y else np.inf)
    assert attack.attack(X[:1], target=y[0]).lower_bounds[0] == np.inf
