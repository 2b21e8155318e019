"""Matrix products for compiled code. Each sum runs in one order, so a row's result does not depend on the others."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hf_firo._jit import helper

# A tile of this many rows and two vectors of outputs fills the registers of AVX2, and keeps the multipliers busy.
TILE_ROWS, PANEL = 6, 32
_CACHE_LINE = 64


def packed(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """[outputs / PANEL, 1 + inputs, PANEL]: the bias and then the weights of a linear layer, padded with zeros."""
    table = np.pad(np.column_stack([bias, weight]), ((0, -len(weight) % PANEL), (0, 0)))
    table = table.reshape(-1, PANEL, table.shape[1]).transpose(0, 2, 1)
    room = np.empty(4 * table.size + _CACHE_LINE, dtype=np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    panels = room[start : start + 4 * table.size].view(np.float32).reshape(table.shape)
    panels[:] = table
    return panels


def _tile(_: Any, inputs: Any, row: Any, panels: Any, panel: Any, floor: Any, outputs: Any) -> Any:
    """In compiled code: TILE_ROWS rows of `inputs` times one panel, raised to at least `floor`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, first_row, weights, number, least, target = arguments
        source, weights, target = (
            context.make_array(kind)(context, builder, value)
            for kind, value in ((inputs, source), (panels, weights), (outputs, target))
        )
        lanes = 16 if "+avx512f" in context.codegen().magic_tuple()[2] else 8
        vector, size, word = ir.VectorType(ir.FloatType(), lanes), first_row.type, ir.IntType(32)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
        )

        def row_of(array: Any, start: Any, place: int) -> Any:
            return builder.gep(
                array.data, [builder.mul(builder.add(start, size(place)), builder.extract_value(array.shape, 1))]
            )

        def vector_at(address: Any, column: Any) -> Any:
            return builder.bitcast(builder.gep(address, [column]), vector.as_pointer())

        def spread(value: Any) -> Any:
            first = builder.insert_element(vector(None), value, word(0))
            return builder.shuffle_vector(first, first, ir.VectorType(word, lanes)(None))

        depth = builder.extract_value(weights.shape, 1)
        biases = builder.gep(weights.data, [builder.mul(builder.mul(number, depth), size(PANEL))])
        rows = [row_of(source, first_row, place) for place in range(TILE_ROWS)]
        for half in range(0, PANEL, 2 * lanes):
            columns = [size(half), size(half + lanes)]
            starts = [builder.load(vector_at(biases, column), align=4) for column in columns]
            sums = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in rows]
            with cgutils.for_range(builder, builder.sub(depth, size(1))) as loop:
                line = builder.gep(biases, [builder.mul(builder.add(loop.index, size(1)), size(PANEL))])
                factors = [builder.load(vector_at(line, column), align=4) for column in columns]
                for address, own in zip(rows, sums, strict=True):
                    value = spread(builder.load(builder.gep(address, [loop.index])))
                    for factor, total in zip(factors, own, strict=True):
                        builder.store(builder.call(multiply_add, [value, factor, builder.load(total)]), total)
            for place, own in enumerate(sums):
                address = builder.gep(row_of(target, first_row, place), [builder.mul(number, size(PANEL))])
                for column, total in zip(columns, own, strict=True):
                    value, bound = builder.load(total), spread(least)
                    value = builder.select(builder.fcmp_ordered("<", value, bound), bound, value)
                    builder.store(value, vector_at(address, column), align=4)
        return context.get_dummy_value()

    return numba.void(inputs, numba.intp, panels, numba.intp, numba.float32, outputs), generate


_multiply_tile = cast(Callable[..., None], intrinsic(_tile))


@helper
def multiply(inputs: np.ndarray, rows: int, panels: np.ndarray, floor: float, outputs: np.ndarray) -> None:
    """max(inputs @ weights + bias, floor), for the first `rows`. Both arrays have room for whole tiles and panels."""
    for panel in range(len(panels)):
        for row in range(0, rows, TILE_ROWS):
            _multiply_tile(inputs, row, panels, panel, floor, outputs)
