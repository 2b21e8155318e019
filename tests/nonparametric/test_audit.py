import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from hf_firo import nonparametric as firo

pytestmark = pytest.mark.filterwarnings("error")
HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def loans(small):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"income": random.uniform(1000, 6000, 120).round(2), "loans": random.integers(0, 5, 120)})
    X = X.assign(employed=random.random(120) < 0.5, **{HOSTILE: random.choice(["own", "<b>rent"], 120)})
    y = np.where(X.income / 1000 - X.loans + X.employed + (X[HOSTILE] == "own") > 2.5, "grant", "<i>refuse")
    encoder = make_column_transformer((OneHotEncoder(), [HOSTILE]), remainder="passthrough")
    return make_pipeline(encoder, small("GB", n_estimators=20)).fit(X, y), X.set_axis(X.index + 100)


@pytest.fixture(scope="module")
def report(loans):
    model, X = loans
    return firo.audit(model, X.assign(region=["<u>north", "south", None] * 40), by="region", radius=0.3, norm="l1")


def test_the_figures_are_those_of_a_check_in_standard_deviations(loans, report):
    model, X = loans
    costs, integer = 1 / X[["income", "loans"]].std(), ["loans", "employed"]
    checked = firo.RegionBasedAttack(model, norm="l1", costs=costs, integer=integer).fit().check(X, 0.3)
    assert report.rows.status.tolist() == checked.status.tolist()
    assert f"{checked.proven.sum()} of 120 rows" in repr(report)
    assert report.groups.rows.tolist() == [40] * 3
    assert report.groups.proven["south"] == checked.proven[1::3].mean()
    assert report.features.refuted_rows.to_dict() == {"income": 1, "loans": 0, "employed": 0, HOSTILE: 0}


def test_each_change_flips_as_it_is_written(loans, report):
    model, X = loans
    changed = X.astype(object)
    for row, words in report.rows.change.items():
        for name, value in re.findall(r"(?i)(?:raise|lower|change) (\S+) from \S+ to (\S+?)[,.]?(?: |$)", words):
            changed.loc[row, name] = {"True": True, "False": False}.get(value, value.replace(",", ""))
            assert len(value) < 12
    predictions = model.predict(changed.astype(X.dtypes))
    assert predictions.tolist() == report.rows.new_prediction.tolist()
    assert np.all(predictions != report.rows.prediction)
    assert report.changes.index.unique("row").equals(X.index)


def test_the_page_escapes_the_users_text(report, tmp_path):
    report.save(tmp_path / "audit.html")
    report.save(tmp_path / "audit.json")
    for page in (tmp_path / "audit.html").read_text(encoding="utf-8"), report._repr_html_():
        assert "<svg" in page
        assert "&lt;script&gt;" in page
        assert not re.search("<script|<b>rent|<i>refuse|<u>north", page)
    assert len(json.loads((tmp_path / "audit.json").read_text())["rows"]) == 120


def test_a_regressor_on_an_array_with_rows_that_cannot_flip(oracle, small):
    X = oracle.X.to_numpy()
    model = small("XGBoost", "Regressor").fit(X, oracle.score)
    rows = firo.audit(model, X, rise=3, by=oracle.table.kind, immutable=[1]).rows
    stuck = rows.distance.isna()
    assert 0 < stuck.sum() < len(X)
    assert set(rows.change[stuck]) == {"No allowed change flips it."}
    assert np.all(rows.new_prediction[~stuck] >= rows.prediction[~stuck] + 3)


def test_a_model_that_never_flips(oracle, small):
    report = firo.audit(small("tree").fit(oracle.X, [0] * 90), oracle.X, by="a")
    assert "90 of 90 rows" in report.to_html()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"by": "age"}, "a column of X"), ({"by": [1]}, "each of the 120"), ({"margin": 0.1}, "no margin")],
)
def test_bad_setting(loans, settings, message):
    with pytest.raises(ValueError, match=message):
        firo.audit(*loans, **settings)
