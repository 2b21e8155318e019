import doctest
import importlib
import re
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


def test_the_manual_on_tables_runs(repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual, names = (repository / "docs" / "nonparametric-tables.md").read_text(encoding="utf-8"), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["report"].rows.optimal.all()
    assert set(names["report"].changes.index.unique("feature")) <= {"income", "home"}
    assert "Raise income from" in (tmp_path / "audit.html").read_text(encoding="utf-8")


def test_the_manual_runs(repository, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    manual = (repository / "docs" / "nonparametric.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    plain, pruned = map(float, re.findall(r"mean distance (\S+)", capsys.readouterr().out))
    assert pruned > plain
    assert (tmp_path / "regions.png").is_file()
