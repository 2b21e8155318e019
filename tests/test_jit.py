import runpy
import shutil

import numpy as np
import platformdirs
import pytest
from numba.core.registry import cpu_target

from hf_firo import _cache, _kernel_cache

KERNEL = """
from hf_firo._jit import kernel

@kernel
def double(number):
    return 2 * number
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package with one kernel, and nowhere but its own folder to keep it."""
    package = tmp_path / "hf_firo"
    (package / "inner").mkdir(parents=True)
    for name, source in {"kernels": KERNEL, "inner/__init__": "", "inner/constants": ""}.items():
        (package / f"{name}.py").write_text(source)
    # Permissions would not stop root, but a file in the folder's place does.
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: package / "kernels.py")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(_cache, "PACKAGE", package)
    monkeypatch.setattr(_cache, "PREBUILT", package / "prebuilt")
    monkeypatch.setattr(_cache, "used", {})
    yield package
    forget()


def forget():
    for remembered in (_cache.source_digest, _cache.report_no_cache, _kernel_cache._runs_prebuilt):
        remembered.cache_clear()


def compiles(package, number=4):
    forget()
    double = runpy.run_path(str(package / "kernels.py"), run_name="hf_firo.kernels")["double"]
    assert double(number) == 2 * number
    return bool(double.stats.cache_misses)


def test_each_signature_is_compiled_once(package):
    assert [compiles(package, number) for number in (4, 4, np.float32(0.5), 4)] == [True, False, True, False]


def test_a_change_in_an_imported_module_compiles_again(package):
    (package / "kernels.py").write_text('"""\nfrom hf_firo.inner import constants\n"""' + KERNEL)
    assert [compiles(package), compiles(package)] == [True, False]
    (package / "inner/constants.py").write_text("SIZE = 2")
    assert compiles(package)


def test_a_truncated_file_is_compiled_again(package):
    compiles(package)
    [file] = _cache.used.values()
    file.write_bytes(file.read_bytes()[:500])
    assert [compiles(package), compiles(package)] == [True, False]


def test_prebuilt_code_needs_no_writable_folder_but_every_instruction(package, caplog):
    compiles(package)
    target = cpu_target.target_context.codegen().magic_tuple()
    folder, features = package / "prebuilt" / _kernel_cache.toolchain(target), _kernel_cache.features_of(target)
    if not features:
        pytest.skip("LLVM does not list this CPU's features.")
    folder.mkdir(parents=True)
    shutil.copy(*_cache.used.values(), folder)
    shutil.rmtree(package / "__pycache__")
    (package / "__pycache__").touch()

    (folder / _kernel_cache.FEATURES).write_text(min(features))
    assert not compiles(package) and not caplog.records
    (folder / _kernel_cache.FEATURES).write_text(" ".join([*features, "+future"]))
    assert compiles(package)
    assert ["NUMBA_CACHE_DIR" in message for message in caplog.messages] == [True]
