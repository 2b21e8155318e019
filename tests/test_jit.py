import runpy
import sys

import numba
import pytest

KERNELS = """
from hf_firo._jit import kernel

@kernel
def double(number):
    return 2 * number

@kernel
def triple(number):
    return 3 * number
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is elsewhere")
def test_one_notice_if_no_cache_is_writable(tmp_path, monkeypatch, caplog):
    (tmp_path / "kernels.py").write_text(KERNELS)
    # Permissions would not stop root, but a file in the folder's place does.
    (tmp_path / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    runpy.run_path(str(tmp_path / "kernels.py"), run_name="hf_firo.engine")
    assert not caplog.records

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    kernels = runpy.run_path(str(tmp_path / "kernels.py"), run_name="hf_firo.engine")
    assert ["NUMBA_CACHE_DIR" in message for message in caplog.messages] == [True]
    assert kernels["double"](4) == 8
