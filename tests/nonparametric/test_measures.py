import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from hf_firo import nonparametric as firo

pytestmark = pytest.mark.filterwarnings("error")


def nearest_neighbor(X, y):
    return KNeighborsClassifier(1).fit(X, y)


def test_empirical_robustness_skips_wrong_rows_and_charges_failures():
    X, y = [[0.0], [1.0]], [0, 1]
    model, rows, labels = nearest_neighbor(X, y), [[0.25], [-1.0], [0.9]], [0, 0, 0]
    assert firo.empirical_robustness(firo.RegionBasedAttack(model).fit(), rows, labels) == pytest.approx(0.875)
    # The second row is out of this attack's reach, and 2 away from the other class.
    direct = firo.DirectAttack(model, step=0.1).fit(X, y)
    assert firo.empirical_robustness(direct, rows, labels) == pytest.approx((0.3 + 2) / 2)


def test_constant_model_is_infinitely_robust_only_if_that_is_proven():
    model = nearest_neighbor([[0.0]], [0])
    assert firo.empirical_robustness(firo.RegionBasedAttack(model).fit(), [[1.0]], [0]) == np.inf
    with pytest.warns(UserWarning, match="failed on 1 rows"):
        assert np.isnan(firo.empirical_robustness(firo.BlackBoxAttack(model).fit(), [[1.0]], [0]))


def test_defscore_is_a_ratio_of_means():
    defended, undefended = (firo.RegionBasedAttack(nearest_neighbor([[0], [far]], [0, 1])).fit() for far in (4, 2))
    assert firo.defscore(defended, undefended, [[0], [0.5]], [0, 0]) == pytest.approx(1.75 / 0.75)
    with pytest.raises(ValueError, match="same norm"):
        firo.defscore(defended.set_params(norm="l2"), undefended, [[0]], [0])


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(1),
        KNeighborsClassifier(3),
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(6, random_state=0),
    ],
    ids=str,
)
def test_astuteness_agrees_with_the_full_attack(noisy_rows, norm_and_order, model):
    X, y, _ = noisy_rows(70, 3, 3)
    model, norm = model.fit(X[:50], y[:50]), norm_and_order[0]
    distances = firo.RegionBasedAttack(model, norm=norm).fit().attack(X[50:]).distances
    for radius in (0, 0.03, 0.1):
        expected = np.mean((model.predict(X[50:]) == y[50:]) & (distances > radius))
        assert firo.astuteness(model, X[50:], y[50:], radius=radius, norm=norm) == expected


def test_undecided_rows_count_as_not_robust(noisy_rows):
    X, y, _ = noisy_rows(100, 3)
    model = KNeighborsClassifier(5).fit(X, y)
    with pytest.warns(UserWarning, match="neither broken nor proven"):
        hurried = firo.astuteness(model, X[:20], y[:20], radius=0.1, time_limit=1e-9)
    assert hurried <= firo.astuteness(model, X[:20], y[:20], radius=0.1)


def test_grid_search_chooses_to_prune(halfmoon):
    X, y = pd.DataFrame(100 * halfmoon.X[:300], columns=["a", "b"]), np.array(["no", "yes"])[halfmoon.y[:300]]
    search = GridSearchCV(
        make_pipeline(MinMaxScaler(), firo.AdversarialPruningClassifier()),
        {"adversarialpruningclassifier__radius": [0, 0.08]},
        scoring=firo.astuteness_scorer(0.08),
        cv=2,
        error_score="raise",
    ).fit(X, y)
    assert search.best_params_ == {"adversarialpruningclassifier__radius": 0.08}
    assert search.score(X, y) == firo.astuteness(search, X, y, radius=0.08)


def test_the_radius_in_a_pipeline_is_the_last_steps_unless_asked_otherwise():
    X, y = pd.DataFrame({"wage": [0.0, 100]}), [0, 1]
    model = make_pipeline(MinMaxScaler(), DecisionTreeClassifier()).fit(X, y)
    assert [firo.astuteness(model, X, y, radius=radius) for radius in (0.49, 0.51)] == [1, 0]
    assert [firo.astuteness_scorer(radius, units="input")(model, X, y) for radius in (49, 51)] == [1, 0]
    assert firo.astuteness(model, X, y, radius=51, units="input", immutable=["wage"]) == 1


def test_astuteness_of_xgboost_behind_a_sparse_encoder():
    X, y = pd.DataFrame({"kind": list("abcdefgh") * 4}), [0, 1] * 16
    model = make_pipeline(OneHotEncoder(), XGBClassifier(n_estimators=9, min_child_weight=0, n_jobs=1)).fit(X, y)
    assert [firo.astuteness(model, X, y, radius=radius, units="input") for radius in (0.9, 1)] == [1, 0]
    assert firo.astuteness(model, X, y, radius=0) == 1
    # The zeros are missing values, which any step turns into numbers.
    assert firo.astuteness(model, X, y, radius=0.01) < 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [(LogisticRegression(), "got LogisticRegression"), (KNeighborsClassifier(weights="distance"), "curved")],
    ids=["type", "setting"],
)
def test_a_search_is_told_why_a_model_scores_nothing(noisy_rows, model, cause):
    X, y, _ = noisy_rows()
    grid = {"model": [model, KNeighborsClassifier(1)]}
    search = GridSearchCV(Pipeline([("model", model)]), grid, scoring=firo.astuteness_scorer(0.01), cv=2)
    with pytest.warns(UserWarning, match=f"scores 0.*{cause}"):
        unsupported, supported = search.fit(X, y).cv_results_["mean_test_score"]
    assert unsupported == 0 < supported
