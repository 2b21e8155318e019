"""The numba decorators that all compiled code goes through."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
# numba compiles a helper anew for each integer type and each constant that it is given. This makes them all one type.
int64 = cast(Callable[[Any], int], np.int64)
_OWN_IMPORT = re.compile(rb"^from (hf_firo\S*) import", re.MULTILINE)


@cache
def _source(module: str) -> bytes:
    path = Path(__file__).parent.parent.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()


@cache
def _digest(module: str) -> str:
    """Of the sources that a kernel of this module may call: its own, and all that it imports from the package."""
    imported = (_digest(name.decode()).encode() for name in _OWN_IMPORT.findall(_source(module)))
    return hashlib.sha256(b"".join([_source(module), *imported])).hexdigest()[:10]


@cache
def _report_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "hf-firo found no writable folder for its compiled code, so each start will compile it again, for half a "
        "minute or more. Set NUMBA_CACHE_DIR to a writable folder that is kept between runs."
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # numba checks only a function's own file for changes, and would go on using old code of the functions that it
    # calls. The name is part of the cache key, so a name that depends on those sources prevents that.
    function.__qualname__ += "_" + _digest(function.__module__)
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # No folder is writable, as in a locked-down container.
        _report_no_cache()
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def helper(function: Function, inline: bool = False) -> Function:
    """Compile a function that only kernels call. It cannot allocate, which spares it all reference counting."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", forceinline=inline, **options))


def hot_helper(function: Function) -> Function:
    """A helper that is copied into its callers, because passing it tuples of arrays would take longer than its work."""
    return helper(function, inline=True)


def _prefetch(_: Any, array: Any, row: Any) -> Any:
    """In compiled code: start to load a row of a large table into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, byte, word = context.make_array(array)(context, builder, arguments[0]), ir.IntType(8), ir.IntType(32)
        offset = builder.mul(
            context.cast(builder, arguments[1], row, numba.intp), builder.extract_value(table.strides, 0)
        )
        address = builder.gep(builder.bitcast(table.data, byte.as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"),
            [address, word(0), word(3), word(1)],
        )
        return context.get_dummy_value()

    return numba.void(array, row), generate


prefetch = cast(Callable[[np.ndarray, int], None], intrinsic(_prefetch))
