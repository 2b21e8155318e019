"""CatBoost, and the bare models of XGBoost and LightGBM."""

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost

from hf_firo import nonparametric as firo

pytestmark = pytest.mark.filterwarnings("error")
ONE_HOT = {"cat_features": ["kind"], "one_hot_max_size": 3}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_catboost_from_a_file(oracle, small, tmp_path, policy, n_classes):
    X, y = oracle.table.astype({"kind": "category"}), np.array(["z", "m", "a"])[oracle.labels(n_classes)]
    small("CatBoost", grow_policy=policy, **ONE_HOT).fit(X, y).save_model(tmp_path / "model.cbm")
    oracle.agrees(catboost.CatBoostClassifier().load_model(tmp_path / "model.cbm"), X, count=9)


def test_catboost_with_its_own_threshold_and_order_of_classes(oracle, small):
    model = small("CatBoost", class_names=["yes", "no"]).fit(oracle.X, np.array(["no", "yes"])[oracle.labels()])
    model.set_probability_threshold(0.7)
    oracle.agrees(model)
    oracle.agrees(model, threshold=0.3, decide=lambda rows: model.predict_proba(rows)[:, 1] >= 0.3)


@pytest.mark.parametrize("mode", ["Min", "Max"])
def test_catboost_with_missing_values_and_integer_categories_in_an_array(oracle, small, mode):
    X = oracle.table.assign(kind=oracle.table.kind.map({"x": 3, "y": 5, "z": 8}), a=oracle.X.a.where(oracle.X.a < 9))
    X = X.astype(object).to_numpy()
    model = small("CatBoost", nan_mode=mode, cat_features=[2], one_hot_max_size=3).fit(X, oracle.labels())
    result = firo.RegionBasedAttack(model, norm=1).fit(X).attack(X)
    assert np.all(result.optimal | np.isinf(result.lower_bounds))
    assert np.array_equal(np.isnan(result.points[result.success, 0]), oracle.X.a[result.success] >= 9)


@pytest.mark.parametrize("kind", ["x", "y"])
def test_catboost_never_overlooks_a_category_that_it_was_not_shown(oracle, small, kind):
    X = oracle.table.replace("z", "x")
    model = small("CatBoost", **ONE_HOT).fit(X, X.kind == "y")
    try:
        result = firo.RegionBasedAttack(model, immutable=["a", "b"]).fit().attack(X[X.kind == kind])
    except ValueError as error:
        assert "pass the training rows" in str(error)
    else:
        assert np.all(result.distances == 1)


def test_catboost_with_a_boolean_category(oracle, small):
    X = oracle.X.assign(kind=oracle.table.kind == "y")
    model = small("CatBoost", **ONE_HOT).fit(X, X.kind)
    assert firo.RegionBasedAttack(model, immutable=["a", "b"]).fit().attack(X[~X.kind]).points.kind.all()


def test_target_statistics_are_refused(oracle, small):
    model = small("CatBoost", cat_features=["kind"], one_hot_max_size=1).fit(oracle.table, oracle.table.kind == "y")
    with pytest.raises(TypeError, match=r"target statistics.*one_hot_max_size"):
        firo.RegionBasedAttack(model).fit(oracle.table)


def agrees_by_objective(oracle, booster, X, output, kind):
    if kind == "multi":
        oracle.agrees(booster, X, decide=lambda rows: output(rows).argmax(axis=1))
    else:
        oracle.agrees(booster, X, threshold=0.3, decide=lambda rows: output(rows) >= 0.3)
    if kind == "binary":
        oracle.agrees(booster, X, decide=lambda rows: output(rows) > 0.5)


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob", "reg:squarederror", "reg:logistic"])
def test_an_xgboost_booster_from_a_file(oracle, tmp_path, objective):
    X, kind = oracle.table.astype({"kind": "category"}), objective.partition(":")[0]
    y, settings = oracle.labels(3 if kind == "multi" else 2), {"num_class": 3} if kind == "multi" else {}
    known, held_out = (xgboost.DMatrix(X[part], y[part], enable_categorical=True) for part in np.s_[:60, 60:])
    stop = {"evals": [(held_out, "")], "early_stopping_rounds": 3, "verbose_eval": False}
    trained = xgboost.train({"objective": objective, "eta": 1, "nthread": 1} | settings, known, 30, **stop)
    trained.save_model(tmp_path / "model.ubj")
    booster = xgboost.Booster({"nthread": 1}, model_file=tmp_path / "model.ubj")
    assert booster.best_iteration + 1 < booster.num_boosted_rounds()
    agrees_by_objective(oracle, booster, X, booster.inplace_predict, kind)


@pytest.mark.parametrize("objective", ["binary", "multiclass", "regression"])
def test_a_lightgbm_booster_from_a_file(oracle, tmp_path, objective):
    X, kind = oracle.table.astype({"kind": "category"}), objective.removesuffix("class")
    y, settings = oracle.labels(3 if kind == "multi" else 2), {"num_class": 3} if kind == "multi" else {"sigmoid": 2}
    settings |= {"objective": objective, "min_data": 4, "min_data_per_group": 2, "verbose": -1, "num_threads": 1}
    lightgbm.train(settings, lightgbm.Dataset(X, y), 8).save_model(tmp_path / "model.txt")
    booster = lightgbm.Booster(model_file=tmp_path / "model.txt")
    agrees_by_objective(oracle, booster, X, booster.predict, kind)
