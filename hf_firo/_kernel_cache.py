"""Keep compiled kernels on disk, in place of numba's own cache.

That one passes over a folder that it cannot write to, misses a change in a function that a kernel calls, and imports
the whole compiler before it loads anything.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from hf_firo import _cache

# In a prebuilt folder: the instructions that its code may use.
FEATURES = "features.txt"
# A triple, a CPU's name, and its features, as in "+avx2,-avx512f".
Target = tuple[str, str, str]


def features_of(target: Target) -> set[str]:
    return {feature for feature in target[2].split(",") if feature.startswith("+")}


def toolchain(target: Target) -> str:
    """The name of the folder for code from this Python and numba, whatever the CPU's model."""
    python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
    return "kernels-" + _cache.digest(python, numba.__version__, target[0], config.BOUNDSCHECK, int(config.OPT))


@cache
def _runs_prebuilt(target: Target) -> bool:
    """Whether this CPU has every instruction that the one of the build had."""
    file = _cache.PREBUILT / toolchain(target) / FEATURES
    needed = set(file.read_text(encoding="ascii").split()) if file.is_file() else None
    return bool(needed and needed <= features_of(target))


class KernelCache(NullCache):
    """A file for each version of a function's sources, each signature and each target."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _names(self, signature: Any, target: Target) -> tuple[str, str | None]:
        function, folder = self._function, toolchain(target)
        origin = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        file = f"{function.__name__}-{_cache.digest(origin, _cache.source_digest(origin[0]), str(signature))}.nbc"
        return f"{folder}/{_cache.digest(target)}/{file}", f"{folder}/{file}" if _runs_prebuilt(target) else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in _cache.copies(*self._names(signature, context.codegen().magic_tuple())):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                types, payload = pickle.loads(path.read_bytes())
                if types == signature:
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *payload)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Such code holds addresses in this process.
        if result.library.has_dynamic_globals:
            return
        *code, environments = result._reduce()
        # Loading one imports the module of its function. Those for NumPy's functions bring SciPy, and hold nothing.
        needed = [one for one in environments if one.consts or not one.globals["__name__"].startswith("numba.np.")]
        content = serialize.dumps((signature, (*code, needed)))
        name, _ = self._names(signature, result.codegen.magic_tuple())
        if not _cache.keep(name, lambda path: path.write_bytes(content)):
            _cache.report_no_cache()
