import importlib
import subprocess
import sys

import pytest


def test_without_textattack_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "textattack", None)
    monkeypatch.delitem(sys.modules, "hf_firo.attacks", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[attacks\]"'):
        importlib.import_module("hf_firo.attacks")


def test_nothing_else_imports_textattack_or_evaluate(tmp_path):
    script = "import sys, hf_firo.cli.attack, hf_firo.cli.audit, hf_firo.evaluation, hf_firo.hub; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "hf_firo.auditing.searching" in modules
    assert not {"textattack", "hf_firo.attacks", "evaluate"} & set(modules)
