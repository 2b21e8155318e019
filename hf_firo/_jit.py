"""The numba decorators that all compiled code goes through."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hf_firo._cache import source_digest
from hf_firo._kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
# numba compiles a helper anew for each integer type and each constant that it is given. This makes them all one type.
int64 = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # The sources are read now, in case they change while the program runs.
    source_digest(function.__module__)
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy")
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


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
