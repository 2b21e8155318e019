import itertools

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.tree import DecisionTreeClassifier

from hf_firo.nonparametric import AdversarialPruning, AdversarialPruningClassifier

pytestmark = pytest.mark.filterwarnings("ignore:Pruning with radius")


def conflicts(X, y, radius, order=np.inf):
    return np.argwhere(np.triu((cdist(X, X, "minkowski", p=order) <= 2 * radius) & (y[:, None] != y)))


def fewest_removals(n_rows, edges):
    subsets = np.array(list(itertools.product([False, True], repeat=n_rows)))
    return subsets[subsets[:, edges].any(axis=2).all(axis=1)].sum(axis=1).min()


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_covers_against_a_search_of_all_subsets(noisy_rows, norm_and_order, n_classes, seed):
    norm, order = norm_and_order
    X, y, _ = noisy_rows(13, 2, n_classes, seed)
    edges = conflicts(X, y, 0.2, order)
    minimum = fewest_removals(13, edges)
    for method in ("approx", "exact"):
        pruning = AdversarialPruning(radius=0.2, norm=norm, method=method)
        X_kept, y_kept = pruning.fit_resample(X, y)
        n_removed = 13 - len(y_kept)
        assert not len(conflicts(X_kept, y_kept, 0.2, order))
        assert pruning.n_conflicts_ == len(edges)
        assert pruning.lower_bound_ <= minimum <= n_removed <= 2 * pruning.lower_bound_
        if method == "exact" or n_classes == 2:
            assert (n_removed, pruning.optimal_) == (minimum, True)


def test_integer_program_out_of_time_still_separates(noisy_rows):
    X, y, _ = noisy_rows(600, 3, 6)
    approx = AdversarialPruning(radius=0.1).fit(X, y)
    hurried = AdversarialPruning(radius=0.1, method="exact", time_limit=1e-6)
    assert not len(conflicts(*hurried.fit_resample(X, y), 0.1))
    assert len(hurried.sample_indices_) >= len(approx.sample_indices_)
    assert not hurried.optimal_


@pytest.mark.parametrize(("spare", "kept_per_label"), [(None, [553, 591]), (0, [553, 591]), (1, [532, 612])])
def test_halfmoon_matches_the_reference(halfmoon, spare, kept_per_label):
    pruning = AdversarialPruning(radius=0.15, spare=spare)
    assert np.bincount(pruning.fit_resample(halfmoon.X, halfmoon.y)[1]).tolist() == kept_per_label
    assert pruning.n_conflicts_ == 302_990


def test_a_distance_of_exactly_twice_the_radius_conflicts(norm_and_order):
    pruning = AdversarialPruning(radius=0.25, norm=norm_and_order[0]).fit([[0], [0.5], [1 + 1e-15]], [0, 1, 0])
    assert pruning.n_conflicts_ == 1


def test_radius_zero_finds_repeated_rows_far_from_the_origin():
    X = np.tile(1e4 + np.random.default_rng(0).random((30, 40)), (2, 1))
    assert AdversarialPruning(radius=0, norm="l2").fit(X, np.repeat([0, 1], 30)).n_conflicts_ == 30


def test_data_frames_keep_their_index_and_types():
    X = pd.DataFrame({"a": [0, 0, 0, 5], "b": [1.5, 1.5, 1.5, 1.5]}, index=list("wxyz"))
    y = pd.Series(["no", "yes", "no", "yes"], index=X.index, dtype="category")
    X_kept, y_kept = AdversarialPruning().fit_resample(X, y)
    pd.testing.assert_frame_equal(X_kept, X.drop("x"))
    pd.testing.assert_series_equal(y_kept, y.drop("x"))


def test_losing_a_class_warns_and_keeps_its_probability_column():
    with pytest.warns(UserWarning, match=r"every row of the classes \['b'\]"):
        model = AdversarialPruningClassifier(radius=0.1).fit([[0], [0.1], [0.2], [9]], ["a", "b", "a", "c"])
    assert model.predict_proba([[0.1], [9]]).tolist() == [[1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(("limit", "message"), [(1000, "got about"), (302_989, "got at least 302,990")])
def test_too_many_conflicts_are_refused(halfmoon, limit, message):
    with pytest.raises(ValueError, match=f"{message}.*smaller radius"):
        AdversarialPruning(radius=0.15, max_conflicts=limit).fit(halfmoon.X, halfmoon.y)


@pytest.mark.parametrize(
    "setting", [{"radius": -1}, {"radius": np.nan}, {"norm": "l3"}, {"method": "best"}, {"spare": "dog"}], ids=str
)
def test_bad_setting(setting):
    with pytest.raises(ValueError, match=f"Expected {next(iter(setting))}"):
        AdversarialPruning(**setting).fit([[0], [1]], [0, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_the_default_radius_keeps_most_of_every_class(n_classes, scale):
    random = np.random.default_rng(0)
    X = scale * normalize(random.normal(size=(400, 384)))
    y = np.minimum(random.integers(12, size=400), n_classes - 1)
    pruning = AdversarialPruning().fit(X, y)
    assert np.all(np.bincount(y[pruning.sample_indices_]) >= 0.7 * np.bincount(y))
    assert len(pruning.sample_indices_) < 400
    assert 0.03 < pruning.radius_ / scale < 0.1


def test_nan_is_located():
    with pytest.raises(ValueError, match="NaN in row 1, feature 0"):
        AdversarialPruning().fit([[0], [np.nan]], [0, 1])


def test_classifier_equals_the_sampler_in_a_pipeline(noisy_rows):
    X, y, rows = noisy_rows(80, n_attacked=200)
    piped = make_sampling_pipeline(AdversarialPruning(), KNeighborsClassifier(1)).fit(X, y).predict(rows)
    assert np.array_equal(AdversarialPruningClassifier().fit(X, y).predict(rows), piped)
    assert not np.array_equal(KNeighborsClassifier(1).fit(X, y).predict(rows), piped)


def test_sample_weights_are_pruned_with_their_rows(noisy_rows):
    X, y, _ = noisy_rows()
    weights = np.arange(1, len(X) + 1)
    model = AdversarialPruningClassifier(DecisionTreeClassifier()).fit(X, y, sample_weight=weights)
    assert model.estimator_.tree_.weighted_n_node_samples[0] == weights[model.pruning_.sample_indices_].sum()
