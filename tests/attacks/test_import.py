import importlib
import sys

import pytest


def test_without_textattack_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "textattack", None)
    monkeypatch.delitem(sys.modules, "hf_firo.attacks", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[attacks\]"'):
        importlib.import_module("hf_firo.attacks")
