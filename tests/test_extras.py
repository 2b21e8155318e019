import pytest

from hf_firo._extras import import_extra


def test_missing_module_names_its_extra():
    with pytest.raises(ImportError, match=r'pip install "\.\[train\]"'):
        import_extra("no_such_module", "train")
