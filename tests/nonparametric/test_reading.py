"""A model is read rightly, or else refused or left unproven."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from hf_firo import nonparametric as firo
from hf_firo.nonparametric._models import read_xgboost

needs_categorical_trees = pytest.mark.skipif(
    "categorical_features" not in inspect.signature(DecisionTreeClassifier).parameters, reason="scikit-learn 1.10"
)


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_dart(oracle, small, kind):
    model = small("XGBoost", kind, booster="dart", rate_drop=0.5, n_estimators=12).fit(oracle.X, oracle.labels())
    if kind == "Classifier":
        oracle.agrees(model, count=30)
    else:
        oracle.agrees(model, threshold=0.5, decide=lambda rows: model.predict(rows) >= 0.5)


@needs_categorical_trees
@pytest.mark.parametrize("family", ["tree", "forest"])
def test_trees_with_categorical_features(oracle, small, family):
    model = small(family, categorical_features=["kind"]).fit(oracle.table, oracle.labels())
    oracle.agrees(model, oracle.table, count=30)


@needs_categorical_trees
def test_hashed_categories_are_refused(oracle, small):
    with pytest.raises(TypeError, match="ExtraTrees"):
        firo.RegionBasedAttack(small("extra", categorical_features=["kind"]).fit(oracle.table, oracle.labels())).fit()


@pytest.mark.parametrize("family", ["GB", "3-NN"])
def test_nothing_is_proven_about_a_pipeline_with_its_own_predict(oracle, small, family):
    class Cautious(Pipeline):
        def predict(self, X):
            return (self.predict_proba(X)[:, 1] > 0.2).astype(int)

    model = Cautious([("scale", StandardScaler()), ("model", small(family))]).fit(oracle.X, oracle.labels())
    with pytest.warns(UserWarning, match="Cautious overrides"):
        attack = firo.RegionBasedAttack(model, time_limit=0.02).fit(oracle.X)
    result = attack.attack(oracle.X[:30])
    assert not result.optimal.any()
    assert not result.lower_bounds.any()
    assert not attack.check(oracle.X[:30], 0.01).proven.any()
    with pytest.raises(TypeError, match="Cautious that overrides"):
        firo.astuteness(model, oracle.X, oracle.labels(), radius=0.1)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("family", ["forest", "XGBoost"])
def test_a_column_through_two_encoders(oracle, small, family, order):
    encoders = [OneHotEncoder(categories=[known], handle_unknown="ignore") for known in (["x", "y"], ["z"])][::order]
    steps = make_column_transformer(*((encoder, ["kind"]) for encoder in encoders), remainder="passthrough")
    model = make_pipeline(steps, small(family)).fit(oracle.table, oracle.labels())
    oracle.agrees(model, oracle.table, count=20)


def test_a_column_that_is_both_a_number_and_a_category(oracle, small):
    def model(encoder):
        steps = make_column_transformer((encoder, ["a"]), ("passthrough", ["a", "b"]))
        return make_pipeline(steps, small("forest")).fit(oracle.X, oracle.labels())

    with pytest.raises(TypeError, match="'a' to reach the model as a category or as a number"):
        firo.RegionBasedAttack(model(OneHotEncoder(handle_unknown="ignore"))).fit(oracle.X)
    assert firo.RegionBasedAttack(model(OrdinalEncoder())).fit().attack(oracle.X[:5]).optimal.all()


@pytest.mark.parametrize("family", ["XGBoost", "LightGBM"])
def test_codes_that_no_split_names(small, family):
    X = np.tile([[0.0], [1], [2]], (40, 1))
    if family == "XGBoost":
        model = small(family, enable_categorical=True, feature_types=["c"]).fit(X, X[:, 0] != 0)
    else:
        model = small(family).fit(X, X[:, 0] != 0, categorical_feature=[0])
    result = firo.RegionBasedAttack(model).fit().attack([[0]])
    assert (result.points[0, 0], result.lower_bounds[0]) == (1, pytest.approx(1))
    assert [firo.astuteness(model, [[0]], [0], radius=radius) for radius in (0.5, 5)] == [1, 0]


@pytest.mark.parametrize("field", ["cut", "values", "missing_left"])
def test_a_wrong_reading_is_refused_even_without_rows(oracle, small, monkeypatch, field):
    """As when a library changes its format. A cut is wrong by a single float32."""
    model, read = small("XGBoost").fit(oracle.X, oracle.labels()), read_xgboost.read

    def misread(*arguments):
        ensemble = read(*arguments)
        nodes = ensemble.nodes
        wrong = {"cut": nodes.cut * (1 + 2e-7), "values": nodes.values * 1.001, "missing_left": ~nodes.missing_left}
        ensemble.nodes = nodes._replace(**{field: wrong[field]})
        return ensemble

    monkeypatch.setattr(read_xgboost, "read", misread)
    with pytest.raises(TypeError, match=r"reading of this XGBClassifier.*other scores"):
        firo.RegionBasedAttack(model).fit()


def test_a_model_that_changes_a_private_method_is_refused(oracle):
    class Shifted(GradientBoostingClassifier):
        def _raw_predict(self, X):
            return super()._raw_predict(X) + 0.1

    with pytest.raises(TypeError, match="reading of this Shifted"):
        firo.RegionBasedAttack(Shifted(n_estimators=3).fit(oracle.X, oracle.labels())).fit()


def test_a_scaler_that_does_something_else_is_refused(oracle):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(oracle.X, oracle.labels())
    model[0].with_std = False
    with pytest.raises(TypeError, match=r"KNeighborsClassifier in Pipeline.*other features"):
        firo.RegionBasedAttack(model).fit(pd.DataFrame(oracle.X))
