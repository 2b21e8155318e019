import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hf_firo.nonparametric import AdversarialPruning, AdversarialPruningClassifier, RegionBasedAttack

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(
    params=[
        KNeighborsClassifier(1),
        KNeighborsClassifier(3),
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(5, random_state=0),
    ],
    ids=["1-NN", "3-NN", "tree", "forest"],
)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize("method", ["exact", "approx"])
def test_data_frame_with_string_labels_and_a_constant_feature(noisy_rows, model, norm_and_order, method):
    norm, order = norm_and_order
    X, y, rows = noisy_rows(n_classes=3)
    X, rows = (pd.DataFrame(values, columns=["a", "b"]).assign(constant=7) for values in (X, rows))
    rows.index = list("wxyz")
    labels = pd.Series(y).map({0: "cat", 1: "ant", 2: "bee"})
    result = RegionBasedAttack(model.fit(X, labels), norm=norm, method=method).fit(X, labels).attack(rows)
    assert np.all(model.predict(result.points) != model.predict(rows))
    assert result.distances == pytest.approx(np.linalg.norm(result.points - rows, order, axis=1))
    assert np.all(result.lower_bounds <= result.distances)
    assert result.points["constant"].to_dict() == dict.fromkeys("wxyz", 7)


@pytest.mark.parametrize("scale", [1e-4, 1e6])
def test_distances_follow_the_scale_of_the_data(noisy_rows, model, norm_and_order, scale):
    X, y, rows = noisy_rows()
    plain, scaled = (
        RegionBasedAttack(model.fit(factor * X, y), norm=norm_and_order[0]).fit().attack(factor * rows)
        for factor in (1, scale)
    )
    assert scaled.distances / scale == pytest.approx(plain.distances, abs=1e-5)


def test_bounds_can_freeze_a_feature(noisy_rows, model):
    X, y, rows = noisy_rows()
    rows[:, 1] = 0.3
    result = RegionBasedAttack(model.fit(X, y), bounds=([0, 0.3], [1, 0.3])).fit().attack(rows)
    assert result.optimal.all()
    assert np.all(result.points[:, 1] == 0.3)


@pytest.mark.parametrize("bounds", [None, (0.1, 0.2)], ids=["one class", "tight bounds"])
def test_a_prediction_that_cannot_change_is_a_failure(model, bounds):
    X = np.linspace(0, 1, 20)[:, None]
    model.fit(X, (X[:, 0] > 0.5) & (bounds is not None))
    result = RegionBasedAttack(model, bounds=bounds).fit(X).attack([[0.15]])
    assert np.isnan(result.points).all()
    assert np.isnan(result.distances).all()
    assert (result.success[0], result.optimal[0], result.lower_bounds[0]) == (False, False, np.inf)


def test_no_rows(noisy_rows, model):
    X, y, rows = noisy_rows()
    assert RegionBasedAttack(model.fit(X, y)).fit().attack(rows[:0]).points.shape == (0, 2)


def test_defended_models_are_attacked_on_their_kept_rows(noisy_rows, model):
    X, y, rows = noisy_rows()
    pruning = AdversarialPruning(radius=0.08)
    bare, wrapped, piped = (
        RegionBasedAttack(defended).fit(X, y).attack(rows).distances
        for defended in (
            clone(model).fit(*pruning.fit_resample(X, y)),
            AdversarialPruningClassifier(model, radius=0.08).fit(X, y),
            make_pipeline(pruning, clone(model)).fit(X, y),
        )
    )
    assert wrapped == pytest.approx(bare, abs=1e-6)
    assert piped == pytest.approx(bare, abs=1e-6)


def test_workers_and_progress_bar(noisy_rows, capsys):
    X, y, rows = noisy_rows(n_attacked=40)
    attack = RegionBasedAttack(KNeighborsClassifier(1).fit(X, y)).fit()
    alone = attack.attack(rows)
    assert not capsys.readouterr().err
    together = attack.set_params(n_jobs=2, progress=True).attack(rows)
    assert np.array_equal(alone.points, together.points)
    assert "40/40" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda X, y: KNeighborsClassifier(), NotFittedError, "unfitted KNeighborsClassifier"),
        (lambda X, y: KNeighborsClassifier, TypeError, "fitted scikit-learn classifier"),
        (lambda X, y: LogisticRegression().fit(X, y), TypeError, "got LogisticRegression. BlackBoxAttack"),
        (lambda X, y: DecisionTreeRegressor().fit(X, np.c_[y, y]), ValueError, "one output"),
        (lambda X, y: DecisionTreeClassifier().fit(X, np.c_[y, y]), ValueError, "one output"),
        (lambda X, y: make_pipeline(PCA(), KNeighborsClassifier()).fit(X, y), TypeError, "got PCA"),
    ],
)
def test_unusable_estimator(noisy_rows, make, error, message):
    X, y, _ = noisy_rows()
    with pytest.raises(error, match=message):
        RegionBasedAttack(make(X, y)).fit(X, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"norm": 3},
        {"method": "fast"},
        {"bounds": (1, 0)},
        {"bounds": ([0, 0, 0], 1)},
        {"time_limit": 0},
        {"n_regions": 0},
        {"solver": "none"},
    ],
    ids=str,
)
def test_bad_setting(noisy_rows, setting):
    X, y, _ = noisy_rows()
    with pytest.raises(ValueError, match=f"Expected .*{next(iter(setting))}"):
        RegionBasedAttack(KNeighborsClassifier().fit(X, y), **setting).fit(X, y)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0.5, np.nan]], "NaN in row 0, feature 1"),
        ([[0.5]], "the 2 features"),
        ([[0.5, 1.2]], "within bounds"),
        (pd.DataFrame({"b": [0.5], "a": [0.5]}), "Expected the columns"),
    ],
)
def test_bad_rows(noisy_rows, rows, message):
    X, y, _ = noisy_rows()
    attack = RegionBasedAttack(KNeighborsClassifier().fit(pd.DataFrame(X, columns=["a", "b"]), y), bounds=(0, 1))
    with pytest.raises(NotFittedError, match="Call fit"):
        attack.attack(rows)
    with pytest.raises(ValueError, match=message):
        attack.fit().attack(rows)
