"""The decorators and intrinsics that kernels are written with."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from _segbench_kernels import inline_kernel, kernel

__all__ = [
    "add_lanes",
    "inline_kernel",
    "int64",
    "kernel",
    "prefetch",
    "view_array",
    "view_kernel",
]

LANE_COUNT = 4

int64: Callable[[Any], int] = numba.int64
"""The cast for kernels, where `int` keeps a narrow or unsigned type."""

view_kernel: Callable[[Any], Any] = numba.njit(inline="always")
"""Decorates a function that returns an array view, which an `inline_kernel` cannot."""


def _generate_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)


@intrinsic
def view_array(typing_context: Any, array: Any, index: Any, shape: Any, dtype: Any) -> Any:
    """In a kernel, view `array` from `index` on with another `shape` and `dtype`, as no owner."""
    shape = numba.types.UniTuple(numba.int64, len(shape))
    view_type = numba.types.Array(dtype.instance_type, len(shape), "C")

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(view_type)(context, builder)
        address = _generate_address(context, builder, signature, arguments)
        sizes = cgutils.unpack_tuple(builder, arguments[2])
        strides = [item_size := cgutils.intp_t(np.dtype(view_type.dtype.name).itemsize)]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.bitcast(address, view.data.type)
        fields = {"shape": sizes, "strides": strides, "itemsize": item_size, "meminfo": None}
        return context.populate_array(view, data=data, **fields)._getvalue()

    return view_type(array, numba.int64, shape, dtype), generate_code


@intrinsic
def add_lanes(
    typing_context: Any, target: Any, target_index: Any, source: Any, source_index: Any, count: Any
) -> Any:
    """In a kernel, add `count` elements of `source` to `target` with one vector instruction.

    Both are int64 arrays with at least LANE_COUNT elements from their indices on.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(64), LANE_COUNT)
        target_address, source_address = (
            builder.bitcast(
                _generate_address(context, builder, signature, pair), vector.as_pointer()
            )
            for pair in (arguments[:2], arguments[2:4])
        )
        counts = vector(None)
        for lane in range(LANE_COUNT):
            counts = builder.insert_element(counts, arguments[4], cgutils.int32_t(lane))
        mask = builder.sext(
            builder.icmp_signed("<", vector(list(range(LANE_COUNT))), counts), vector
        )
        addend = builder.and_(builder.load(source_address, align=8), mask)
        total = builder.add(builder.load(target_address, align=8), addend)
        builder.store(total, target_address, align=8)
        return context.get_dummy_value()

    return numba.void(target, numba.int64, target, numba.int64, numba.int64), generate_code


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading `array.flat[index]` into the CPU cache. Never faults."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _generate_address(context, builder, signature, arguments)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # read, high locality, data
        function_type = ir.FunctionType(ir.VoidType(), [address.type, *(f.type for f in flags)])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate_code
