"""The numba decorators that all compiled code goes through."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# numba compiles a helper anew for each integer type and each constant that it is given. This makes them all one type.
int64 = cast(Callable[[Any], int], np.int64)


@cache
def _digest(package: str) -> str:
    """Of all the sources that a kernel of this subpackage may call."""
    sources = sorted((Path(__file__).parent / package).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]


@cache
def _report_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "hf-firo found no writable folder for its compiled code, so each start will compile it again, for half a "
        "minute or more. Set NUMBA_CACHE_DIR to a writable folder that is kept between runs."
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # numba checks only a function's own file for changes, and would go on using old code of the functions that it
    # calls. The name is part of the cache key, so a name that depends on all sources prevents that.
    function.__qualname__ += "_" + _digest(function.__module__.split(".")[1])
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # No folder is writable, as in a locked-down container.
        _report_no_cache()
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate, which spares it all reference counting."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))
