import doctest
import importlib
import sys

import pytest
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from hf_firo import nonparametric as firo


@pytest.mark.filterwarnings("ignore:Pruning with radius", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        firo.AdversarialPruning(),
        firo.AdversarialPruningClassifier(),
        firo.AdversarialPruningClassifier(DecisionTreeClassifier(random_state=0)),
        firo.AdversarialTrainingClassifier(DecisionTreeClassifier(random_state=0), method="exact"),
        firo.RobustForestClassifier(n_estimators=5),
    ],
    ids=str,
)
def test_scikit_learn_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@pytest.mark.parametrize("documented", [firo.AdversarialPruning, firo.RegionBasedAttack])
def test_docstring_examples(documented):
    failed, attempted = doctest.testmod(sys.modules[documented.__module__])
    assert attempted
    assert not failed


@pytest.mark.parametrize("missing", ["cvxpy", "highspy", "matplotlib"])
def test_import_without_the_extra_names_it(monkeypatch, missing):
    for name in [name for name in sys.modules if name.startswith("hf_firo.nonparametric")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(ImportError, match=rf'{missing} is missing.*pip install "\.\[nonparametric\]"'):
        importlib.import_module("hf_firo.nonparametric")
