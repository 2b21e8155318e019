"""Monotone steps in a pipeline."""

import numpy as np
import pytest
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from hf_firo import nonparametric as firo

pytestmark = pytest.mark.filterwarnings("error", "ignore:X does not have valid feature names", "ignore::FutureWarning")
Function = steps.FunctionTransformer


def bins(**settings):
    return steps.KBinsDiscretizer(4, strategy="uniform", **settings)


STEPS = {
    "Yeo-Johnson": steps.PowerTransformer(),
    "Box-Cox, then a selector": make_pipeline(steps.PowerTransformer("box-cox"), SelectKBest(k=1)),
    "quantiles": steps.QuantileTransformer(n_quantiles=20),
    "normal quantiles": steps.QuantileTransformer(n_quantiles=20, output_distribution="normal"),
    "one-hot bins": bins(),
    "ordinal bins of a logarithm": make_pipeline(Function(np.log), bins(encode="ordinal")),
    "encoded bins": make_pipeline(bins(encode="ordinal"), steps.OneHotEncoder(), VarianceThreshold(0.17)),
    "bins beside the number": make_column_transformer((bins(), ["a", "b"]), ("passthrough", ["a"])),
    "Binarizer": steps.Binarizer(threshold=4.5),
    "logarithm": make_pipeline(Function(np.log1p), steps.StandardScaler()),
    "falling": Function(np.reciprocal),
    "falling into bins": make_pipeline(Function(np.negative), bins()),
    "monotone within the bounds": Function(np.square),
}


@pytest.mark.parametrize("family", ["forest", "XGBoost", "LightGBM"])
@pytest.mark.parametrize("name", STEPS)
def test_numbers_through_a_step(oracle, small, name, family):
    model = make_pipeline(STEPS[name], small(family)).fit(oracle.X, oracle.labels())
    oracle.agrees(model, monotone=[np.reciprocal, np.negative, Function(np.square)])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("family", ["GB", "1-NN"])
def test_target_encoder_and_a_selector(oracle, small, family, n_classes):
    encoded = make_column_transformer((steps.TargetEncoder(cv=2), ["kind"]), remainder="passthrough")
    X = oracle.table[:30].assign(a=oracle.X.a + oracle.random.normal(0, 0.1, 90))
    model = make_pipeline(encoded, SelectKBest(k=n_classes + 1), small(family)).fit(X, oracle.labels(n_classes)[:30])
    oracle.agrees(model, oracle.table, count=2)


@pytest.mark.parametrize("step", [make_pipeline(SimpleImputer(), bins()), Function(np.negative)], ids=["bins", "falls"])
def test_a_missing_value_stays_missing(oracle, small, step):
    X = oracle.X.assign(a=oracle.X.a.where(oracle.X.a < 8))
    model = make_pipeline(step, small("XGBoost")).fit(X, oracle.labels())
    line = oracle.grid(X, 1)[:10].assign(a=np.nan)
    labels = model.predict(line)
    result = firo.RegionBasedAttack(model, integer=["b"], bounds=(1, 10), monotone=True).fit().attack(line)
    nearest = [
        np.abs(line.b[labels != label] - b).to_numpy().min(initial=np.inf)
        for b, label in zip(line.b, labels, strict=True)
    ]
    assert result.lower_bounds == pytest.approx(nearest)


def test_a_logarithm_without_bounds(small):
    X, y = np.repeat([[1.0], [5], [9]], 9, axis=0), np.repeat([0, 0, 1], 9)
    strict, lenient = (make_pipeline(Function(np.log), small(family)).fit(X, y) for family in ("GB", "XGBoost"))
    assert firo.RegionBasedAttack(strict).fit(X).attack(X).optimal.all()
    # XGBoost takes the logarithm of a negative number for missing, and may well predict otherwise for it.
    with pytest.warns(UserWarning, match="bounds that keep feature 0 within"):
        result = firo.RegionBasedAttack(lenient).fit(X).attack([[1.0], [5]])
    assert (result.lower_bounds.tolist(), result.optimal.tolist()) == (pytest.approx([1, 4], abs=1e-5), [False, True])
    assert firo.RegionBasedAttack(lenient, bounds=(0.01, None)).fit(X).attack(X).optimal.all()


@pytest.mark.parametrize(
    ("function", "monotone", "message"),
    [
        (np.negative, False, r"known to be monotone.*monotone=\[function\]"),
        (np.sin, True, "only rise or only fall"),
        (np.square, True, "only rise or only fall"),
        (lambda X: X.assign(a=X.a + X.b), True, "our reading"),
        (lambda X: X.assign(c=X.a), True, "2 features for its 3"),
    ],
)
def test_a_function_that_is_not_monotone_is_refused(oracle, small, function, monotone, message):
    model = make_pipeline(Function(function), small("GB")).fit(oracle.X, oracle.labels())
    with pytest.raises(TypeError, match=message):
        firo.RegionBasedAttack(model, monotone=monotone).fit(oracle.X)
