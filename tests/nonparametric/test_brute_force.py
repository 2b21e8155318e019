"""The exact attack against each estimator's own `predict` on a grid, which knows nothing of how we read a model.

Trees are fitted on whole numbers, so their thresholds are multiples of 0.5, and the grid has both sides of each.
"""

import itertools

import lightgbm
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from hf_firo.nonparametric import RegionBasedAttack

SEED = 0
NUMBERS, KINDS = ["a", "b", "n"], ["x", "y", "z"]
HALVES = np.arange(-1, 2.1, 0.5)
AROUND_THRESHOLDS = np.unique([*HALVES, *(HALVES - 1e-5), *(HALVES + 1e-5)])
COSTS = {"a": 0.7, "b": 1.9, "n": 0.4, "kind": 0.3}


def xgb(**settings):
    return XGBClassifier(**{"n_estimators": 6, "max_depth": 3, "min_child_weight": 0.1, "n_jobs": 1} | settings)


def lgbm(**settings):
    small = {"n_estimators": 6, "num_leaves": 6, "min_child_samples": 2, "min_data_per_group": 2, "cat_smooth": 1}
    return LGBMClassifier(**small | {"learning_rate": 0.5, "n_jobs": 1, "verbose": -1} | settings)


def hgb(**settings):
    small = {"max_iter": 6, "max_depth": 3, "min_samples_leaf": 2, "learning_rate": 0.5, "random_state": 0}
    return HistGradientBoostingClassifier(**small | settings)


def gb(**settings):
    return GradientBoostingClassifier(**{"n_estimators": 6, "learning_rate": 0.5, "random_state": 0} | settings)


def behind(numeric, encoder, model, **settings):
    return make_pipeline(make_column_transformer((encoder, ["kind"]), (numeric, NUMBERS[::-1]), **settings), model)


def in_form(table, form):
    """The column "kind" as text, as pandas' category, as codes, or as one column for each kind."""
    kinds = table["kind"].astype(pd.CategoricalDtype(KINDS))
    if form == "one-hot":
        return table[NUMBERS].join(pd.get_dummies(kinds, dtype=float))
    return table.assign(kind={"text": table["kind"], "category": kinds, "codes": kinds.cat.codes}[form])


def training_set(n_classes, n_rows=90, *, missing=False, whole=True):
    random = np.random.default_rng([SEED, n_classes])
    X = pd.DataFrame(random.integers(-1, 3, (n_rows, 3)).astype(float), columns=NUMBERS)
    if not whole:
        X[["a", "b"]] = random.uniform(-1, 2, (n_rows, 2))
    X["kind"] = random.choice(KINDS, n_rows)
    scores = X.a - X.b * X.n / 2 + 1.5 * (X.kind == "y") + random.normal(0, 0.8, n_rows)
    if missing:
        X.loc[random.random(n_rows) < 0.2, "a"] = np.nan
    return X, np.argsort(np.argsort(scores.to_numpy())) * n_classes // n_rows


class Grid:
    def __init__(self, model, form, a, b, n):
        self.model, self.form = model, form
        self.table = pd.MultiIndex.from_product([a, b, n, KINDS], names=[*NUMBERS, "kind"]).to_frame(index=False)
        self.values = in_form(self.table, "codes").to_numpy(dtype=float)
        self.labels = model.predict(in_form(self.table, form))

    def draw(self, random, count):
        """Rows with a whole `n`, and a missing value in the first if the grid has any."""
        whole, missing = self.values[:, 2] % 1 == 0, np.isnan(self.values[:, 0])
        first = random.choice(np.flatnonzero(whole & missing if missing.any() else whole))
        return [first, *random.choice(np.flatnonzero(whole), count - 1)]

    def distances(self, values, row, order, rules, low, high):
        """From `row` to each line of `values`; infinite where that breaks a rule."""
        gaps = np.nan_to_num(np.abs(values - row))
        gaps[:, 3] = (gaps[:, 3] > 0) * (2 ** (1 / order) if self.form == "one-hot" else 1)
        allowed = np.isnan(values[:, 0]) == np.isnan(row[0])
        if "immutable" in rules:
            allowed &= (gaps[:, 1] == 0) & (gaps[:, 3] == 0)
        if "integer" in rules:
            allowed &= values[:, 2] % 1 == 0
        if "bounds" in rules:
            allowed &= ~np.any((values[:, :3] < low) | (values[:, :3] > high), axis=1)
        costs = list(COSTS.values()) if "costs" in rules else 1
        return np.where(allowed, np.linalg.norm(gaps * costs, order, axis=1), np.inf)

    def values_of(self, points):
        if self.form == "one-hot":
            assert np.array_equal(np.sort(points[KINDS], axis=1), [[0, 0, 1]])
            return np.column_stack([points[NUMBERS], points[KINDS].to_numpy().argmax(axis=1)])
        points = points if self.form == "codes" else in_form(points, "codes")
        return points.to_numpy(dtype=float)

    def check(self, order, rules, *, must_prove=True, count=4, **settings):
        """Each point is allowed and flips, and the grid has none nearer than it or than its lower bound."""
        random = np.random.default_rng([SEED, int(min(order, 3)), *"".join(rules).encode()])
        chosen = self.draw(random, count)
        X = in_form(self.table.iloc[chosen], self.form)
        kind = [column for column in X if column not in NUMBERS]
        low, high = (X[NUMBERS] + sign * random.choice([0, 0.77, 1.61], (count, 3)) for sign in (-1, 1))
        target = random.choice(self.model.classes_) if "target" in rules else None
        attack = RegionBasedAttack(
            self.model,
            norm=order,
            immutable=["b", *kind] if "immutable" in rules else None,
            integer=["n"] if "integer" in rules else None,
            one_hot=[KINDS] if self.form == "one-hot" else None,
            costs={column: COSTS.get(column, COSTS["kind"]) for column in X} if "costs" in rules else None,
            **settings,
        )
        result = attack.fit().attack(X, target=target, bounds=(low, high) if "bounds" in rules else None)

        for index, position in enumerate(chosen):
            wanted = np.setdiff1d(self.model.classes_, self.labels[position]) if target is None else [target]
            rest = self.values[position], order, rules, low.to_numpy()[index], high.to_numpy()[index]
            nearest = self.distances(self.values[np.isin(self.labels, wanted)], *rest).min(initial=np.inf)
            case = f"L{order:g}, {rules}, row {self.values[position]}"
            assert result.lower_bounds[index] <= nearest + 1e-9, case
            if result.success[index]:
                point = result.points.iloc[[index]]
                assert self.model.predict(point)[0] in wanted, case
                assert self.distances(self.values_of(point), *rest)[0] == pytest.approx(result.distances[index]), case
            if result.optimal[index]:
                assert result.distances[index] <= min(nearest, result.lower_bounds[index]) + 1e-4, case
            elif must_prove:
                assert result.lower_bounds[index] == np.inf, case


RULES = ["immutable", "integer", "bounds", "costs", "target"]
EACH_RULE_AND_ALL = [[], *([rule] for rule in RULES), RULES[1:], RULES]
ORDERS = [1, 2, np.inf]


def tree_grid(model, form, n_classes, *, missing=False, **fit_settings):
    X, y = training_set(n_classes, missing=missing)
    model = clone(model).fit(in_form(X, form), y, **fit_settings)
    return Grid(model, form, [*AROUND_THRESHOLDS, 0.2, *[np.nan] * missing], AROUND_THRESHOLDS, AROUND_THRESHOLDS)


LIBRARIES = {
    "tree": DecisionTreeClassifier(random_state=0),
    "forest": RandomForestClassifier(4, random_state=0),
    "GB": gb(),
    "HGB": hgb(),
    "XGBoost": xgb(),
    "LightGBM": lgbm(),
}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_library_norm_and_constraint(library, n_classes):
    grid = tree_grid(LIBRARIES[library], "one-hot", n_classes)
    for order, rules in itertools.product(ORDERS, EACH_RULE_AND_ALL):
        grid.check(order, rules, count=3)


IMPUTED = make_pipeline(SimpleImputer(strategy="most_frequent", add_indicator=True), StandardScaler())
# The model, the form of the column "kind", the number of classes, and whether values are missing.
VARIANTS = {
    "GB exponential": (gb(loss="exponential"), "one-hot", 2, False),
    "GB from zero": (gb(init="zero"), "one-hot", 3, False),
    "GB stopped early": (gb(n_estimators=40, n_iter_no_change=2), "one-hot", 2, False),
    "GB imputed": (behind(IMPUTED, OneHotEncoder(drop="first"), gb()), "text", 2, True),
    "HGB categories": (hgb(), "category", 3, True),
    "HGB codes": (hgb(categorical_features=["kind"]), "codes", 2, True),
    "HGB stopped early": (hgb(max_iter=40, early_stopping=True, n_iter_no_change=2), "category", 2, False),
    "HGB encoded": (behind(RobustScaler(), OrdinalEncoder(), hgb(categorical_features=[0])), "text", 2, True),
    "XGBoost categories": (xgb(enable_categorical=True), "category", 3, True),
    "XGBoost sets": (xgb(enable_categorical=True, max_cat_to_onehot=1), "category", 2, True),
    "XGBoost dart": (xgb(booster="dart", rate_drop=0.5), "one-hot", 3, False),
    "XGBoost logitraw": (xgb(objective="binary:logitraw"), "one-hot", 2, False),
    "XGBoost hinge": (xgb(objective="binary:hinge"), "one-hot", 2, False),
    "XGBoost softmax": (xgb(objective="multi:softmax"), "one-hot", 3, False),
    "XGBoost base score": (xgb(base_score=0.2), "one-hot", 2, False),
    "XGBoost vector leaves": (xgb(multi_strategy="multi_output_tree"), "one-hot", 3, True),
    "XGBoost parallel trees": (xgb(n_estimators=2, num_parallel_tree=3, subsample=0.7), "one-hot", 3, False),
    "XGBoost deleted nodes": (xgb(tree_method="exact", gamma=1.5, max_depth=5), "one-hot", 2, False),
    "XGBoost missing zero": (xgb(missing=0), "one-hot", 2, True),
    "XGBoost missing one": (xgb(missing=1), "one-hot", 3, False),
    "XGBoost scaled": (behind(StandardScaler(), OneHotEncoder(), xgb()), "text", 3, True),
    "XGBoost sparse": (behind(MaxAbsScaler(), OneHotEncoder(), xgb(), sparse_threshold=1), "text", 2, False),
    "LightGBM categories": (lgbm(), "category", 3, True),
    "LightGBM sets": (lgbm(max_cat_to_onehot=1), "category", 2, True),
    "LightGBM rf": (lgbm(boosting_type="rf", subsample=0.7, subsample_freq=1), "one-hot", 3, False),
    "LightGBM dart": (lgbm(boosting_type="dart", drop_rate=0.5), "one-hot", 2, False),
    "LightGBM one against all": (lgbm(objective="multiclassova"), "one-hot", 3, False),
    "LightGBM lone leaves": (lgbm(min_split_gain=9), "one-hot", 3, False),
    "LightGBM only a leaf": (lgbm(min_split_gain=1e9), "one-hot", 2, False),
    "LightGBM missing zero": (lgbm(zero_as_missing=True), "category", 2, True),
    "LightGBM nothing missing": (lgbm(use_missing=False), "one-hot", 2, True),
    "LightGBM scaled": (behind(MinMaxScaler(clip=True), OneHotEncoder(), lgbm()), "text", 2, True),
    "forest with missing values": (LIBRARIES["forest"], "one-hot", 3, True),
    "forest scaled": (behind(StandardScaler(), OrdinalEncoder(), LIBRARIES["forest"]), "text", 3, False),
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_way_to_predict(variant):
    model, form, n_classes, missing = VARIANTS[variant]
    grid = tree_grid(model, form, n_classes, missing=missing)
    for order, rules in zip(np.roll(ORDERS, SEED + len(variant)), ([], ["immutable"], RULES[1:]), strict=True):
        grid.check(order, rules, count=6)


@pytest.mark.filterwarnings("ignore:.*eval_set")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_early_stopping_leaves_later_trees_out(n_classes):
    X, y = training_set(n_classes, 30)
    held_out = {"eval_set": [(in_form(X, "one-hot"), y)]}
    stop = lightgbm.early_stopping(5, verbose=False)
    first = xgb(n_estimators=99, learning_rate=1, early_stopping_rounds=5)
    first = tree_grid(first, "one-hot", n_classes, verbose=False, **held_out)
    second = tree_grid(lgbm(n_estimators=99, learning_rate=1), "one-hot", n_classes, callbacks=[stop], **held_out)
    assert first.model.best_iteration + 1 < first.model.get_booster().num_boosted_rounds()
    assert second.model.best_iteration_ < 99
    for grid in first, second:
        grid.check(1, [], count=8)


@pytest.mark.parametrize("variant", ["XGBoost missing zero", "LightGBM sets", "GB imputed"])
def test_the_integer_program(variant):
    model, form, n_classes, missing = VARIANTS[variant]
    grid = tree_grid(model, form, n_classes, missing=missing)
    for order, rules in zip(ORDERS, ([], ["costs", "integer"], RULES[1:]), strict=True):
        grid.check(order, rules, count=2, solver="HIGHS")


@pytest.mark.parametrize("library", ["GB", "HGB", "XGBoost", "LightGBM"])
def test_a_margin_is_kept_from_every_threshold_on_the_way(library):
    # Wider than half the space between two thresholds, so that some regions have no room for a point.
    margin, (X, y) = 0.55, training_set(3)
    model = clone(LIBRARIES[library]).fit(X[["a", "b"]].to_numpy(), y)
    rows = np.random.default_rng(SEED).uniform(-1, 2, (4, 2))
    results = [RegionBasedAttack(model, norm=order, margin=margin).fit().attack(rows) for order in ORDERS]
    for index, row in enumerate(rows):
        axes = [[own, *(HALVES - margin - 1e-5), *(HALVES + margin + 1e-5)] for own in row]
        points = np.array(list(itertools.product(*axes)))
        good = model.predict(points) != model.predict([row])
        for shift in margin * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]):
            good &= np.all(model.predict_proba(points + shift * (points != row)) == model.predict_proba(points), axis=1)
        for order, result in zip(ORDERS, results, strict=True):
            nearest = np.linalg.norm(points[good] - row, order, axis=1).min(initial=np.inf)
            assert result.lower_bounds[index] == pytest.approx(nearest, abs=1e-4)
            assert result.optimal[index] == np.isfinite(nearest)


NEIGHBORS = {
    "1-NN": (KNeighborsClassifier(1), "one-hot", 3),
    "3-NN": (KNeighborsClassifier(3), "one-hot", 3),
    "2-NN scaled": (behind(StandardScaler(), OneHotEncoder(), KNeighborsClassifier(2)), "text", 2),
    "1-NN cosine": (KNeighborsClassifier(1, metric="cosine"), "one-hot", 2),
    "3-NN cosine scaled": (
        behind(MinMaxScaler(), OneHotEncoder(), KNeighborsClassifier(3, metric="cosine")),
        "text",
        2,
    ),
}


@pytest.mark.parametrize("name", NEIGHBORS)
def test_neighbors_under_every_norm_and_constraint(name):
    model, form, n_classes = NEIGHBORS[name]
    X, y = training_set(n_classes, 12, whole=False)
    fine = np.linspace(-1.5, 2.5, 31)
    grid = Grid(clone(model).fit(in_form(X, form), y), form, fine, fine, np.arange(-2, 3.1, 0.5))
    for order, rules in itertools.product(ORDERS, EACH_RULE_AND_ALL):
        grid.check(order, rules, count=1)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("k", [1, 3])
def test_neighbors_among_integers_where_distances_tie(k, metric):
    random = np.random.default_rng(SEED)
    X, y = random.integers(5, size=(14, 3)).astype(float), random.permutation(14) % 3
    model = KNeighborsClassifier(k, metric=metric).fit(X, y)
    grid = np.mgrid[:5, :5, :5].reshape(3, -1).T.astype(float)
    labels, rows = np.array([model.predict([point])[0] for point in grid]), random.choice(len(grid), 4)
    for order in ORDERS:
        result = RegionBasedAttack(model, norm=order, integer=range(3), bounds=(0, 4)).fit().attack(grid[rows])
        nearest = [np.linalg.norm(grid[labels != labels[row]] - grid[row], order, axis=1).min() for row in rows]
        assert result.distances == pytest.approx(nearest)
        assert result.optimal.all()
