import io

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from hf_firo.nonparametric import BlackBoxAttack, DirectAttack, RegionBasedAttack

pytestmark = pytest.mark.filterwarnings("error")

PEOPLE = pd.DataFrame({"age": [20, 30, 20, 30], "debt": [0, 0, 1, 1], "own": [1, 1, 1, 0], "rent": [0, 0, 0, 1]})


@pytest.fixture
def tree():
    return DecisionTreeClassifier(random_state=0).fit(PEOPLE, ["no", "yes", "no", "yes"])


@pytest.mark.parametrize("attack", [RegionBasedAttack, DirectAttack, BlackBoxAttack])
@pytest.mark.parametrize("container", [pd.Series, dict])
def test_bounds_are_matched_by_name(attack, container):
    X = pd.DataFrame({"a": [0.0, 1], "b": [0.0, 1]})
    model, bounds = KNeighborsClassifier(1).fit(X, [0, 1]), (None, container({"b": 2, "a": 0.3}))
    seed = {"random_state": 0} if attack is BlackBoxAttack else {}
    result = attack(model, bounds=bounds, **seed).fit(X, [0, 1]).attack(X[:1])
    assert result.points.a[0] <= 0.3 < 0.7 < result.points.b[0]
    assert not result.optimal[0] or result.distances[0] == pytest.approx(0.7, abs=1e-6)


def test_bounds_for_each_row_are_matched_by_index(tree):
    rows = PEOPLE.iloc[[0, 2]]
    result = RegionBasedAttack(tree).fit().attack(rows, bounds=(None, pd.DataFrame({"age": [26, 24]}, index=[2, 0])))
    assert result.success.tolist() == [False, True]
    assert result.lower_bounds == pytest.approx([np.inf, 5], abs=1e-5)


def test_positions_do_what_names_do(noisy_rows):
    X, y, rows = noisy_rows(60, 3)
    X, rows = (pd.DataFrame((10 * values).round(), columns=["a", "b", "c"]) for values in (X, rows))
    model = RandomForestClassifier(5, random_state=0).fit(X, y)
    named = RegionBasedAttack(model, immutable=["b"], integer=["a"], costs={"c": 3}).fit().attack(rows)
    numbered = RegionBasedAttack(model, immutable=[1], integer=[0], costs=[1, 1, 3]).fit().attack(rows)
    assert named.optimal.all()
    assert named.points.equals(numbered.points)


@pytest.mark.parametrize(
    "model", [KNeighborsClassifier(1), KNeighborsClassifier(3), HistGradientBoostingClassifier(max_iter=9)], ids=str
)
def test_a_margin_lets_points_survive_a_rounded_csv_file(noisy_rows, norm_and_order, model):
    X, y, rows = noisy_rows(80, 3, n_attacked=6)
    model, rows = model.fit(X, y), rows.round(2)
    plain, sturdy = (
        RegionBasedAttack(model, norm=norm_and_order[0], margin=margin).fit().attack(rows) for margin in (0, 0.005)
    )
    saved = pd.read_csv(io.StringIO(pd.DataFrame(sturdy.points).to_csv(float_format="%.2f", index=False)))
    assert np.all(model.predict(saved.to_numpy()) != model.predict(rows))
    assert np.all(sturdy.optimal & (sturdy.distances > plain.distances))


def test_a_margin_from_a_bisector():
    model = KNeighborsClassifier(1).fit([[0, 0], [1, 1]], [0, 1])
    result = RegionBasedAttack(model, margin=[0.1, 0.3]).fit().attack([[0, 0]])
    assert result.points == pytest.approx(np.array([[0.7, 0.7]]), abs=1e-6)


def test_the_table_of_changes(tree):
    rows = PEOPLE.set_axis(list("wxyz"))
    attack = RegionBasedAttack(tree, integer=["age"], costs={"age": 0.5}, one_hot=[["own", "rent"]]).fit()
    changes = attack.attack(rows, target="yes").changes()
    assert changes.index.tolist() == [("w", "age"), ("y", "age")]
    assert changes.loc["w", "age"].to_dict() == {"before": 20, "after": 26, "distance": 3, "optimal": True}
    assert attack.attack(rows[:0]).changes().empty


@pytest.mark.parametrize("norm", ["l2", "linf"])
@pytest.mark.parametrize("scale", [1e-2, 1e-4, 1e5])
def test_an_integer_solver_is_exact_at_any_scale(noisy_rows, scale, norm):
    X, y, rows = noisy_rows(60, 3, n_attacked=3)
    model = RandomForestClassifier(5, max_depth=3, random_state=0).fit(scale * X, y)
    fast, solved = (
        RegionBasedAttack(model, norm=norm, solver=solver).fit().attack(scale * rows) for solver in (None, "HIGHS")
    )
    assert solved.optimal.all()
    assert solved.distances == pytest.approx(fast.distances, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"immutable": "age"}, "a list of column names"),
        ({"immutable": ["wage"]}, "one of the columns .* got 'wage'"),
        ({"immutable": [True, False, False, False]}, "got True"),
        ({"integer": [4]}, "from 0 to 3"),
        ({"one_hot": ["own", "rent"]}, "each group of one_hot"),
        ({"one_hot": [["own", "rent"], ["own", "debt"]]}, "separate groups"),
        ({"one_hot": [["own", "debt"]]}, r"got \[1.0, 1.0\] in row 2"),
        ({"costs": {"age": 0}}, "list it in immutable"),
        ({"costs": [1, 2]}, "4 numbers"),
        ({"margin": -1}, "margin >= 0"),
        ({"bounds": {"age": (18, 99)}}, r"\(low, high\)"),
        ({"bounds": (pd.Series({"wage": 0}), None)}, "got 'wage'"),
        ({"bounds": (PEOPLE, None)}, r"attack\(X, bounds=\)"),
    ],
    ids=str,
)
def test_bad_constraint(tree, settings, message):
    with pytest.raises(ValueError, match=message):
        RegionBasedAttack(tree, **settings).fit().attack(PEOPLE)


def test_bad_request(tree):
    attack = RegionBasedAttack(tree, integer=["age"]).fit()
    with pytest.raises(ValueError, match=r"whole numbers in column 'age', got 20\.5"):
        attack.attack(PEOPLE + 0.5)
    with pytest.raises(ValueError, match=r"labels \['no', 'yes'\], got 1"):
        attack.attack(PEOPLE, target=1)
    with pytest.raises(ValueError, match="each label of X's index"):
        attack.attack(PEOPLE, bounds=(PEOPLE[:2], None))
