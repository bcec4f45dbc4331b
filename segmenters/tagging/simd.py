"""Vector operations on blocks of 16-bit weights. LLVM does not vectorize such short loops itself.

They take raw addresses, so that one sum can have rows of several arrays.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK_SIZE = 16
"""The number of tags whose weights fill one 256-bit register."""
BLOCK_BYTES = 2 * BLOCK_SIZE
_NARROW, _WIDE = (ir.VectorType(ir.IntType(bits), BLOCK_SIZE) for bits in (16, 32))


def _load_block(builder: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, _NARROW.as_pointer()), align=2)


@intrinsic
def add_block(typing_context: Any, destination: Any, source: Any) -> Any:
    """In a kernel, add the block at the address `source` to the one at `destination`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = builder.add(*(_load_block(builder, address) for address in arguments))
        builder.store(total, builder.inttoptr(arguments[0], _NARROW.as_pointer()), align=2)
        return context.get_dummy_value()

    return numba.void(numba.int64, numba.int64), generate_code


@intrinsic
def find_block_maximum(typing_context: Any, addresses: Any, first_tag: Any) -> Any:
    """In a kernel, sum the blocks from `first_tag` on of the rows at the tuple of `addresses`.

    Returns the maximum of `score * 2**16 - tag`, so the lower tag wins a tie.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset, total = builder.add(arguments[1], arguments[1]), _NARROW(None)
        for address in cgutils.unpack_tuple(builder, arguments[0]):
            total = builder.add(total, _load_block(builder, builder.add(address, offset)))
        scores = builder.shl(builder.sext(total, _WIDE), _WIDE([16] * BLOCK_SIZE))
        name = f"llvm.vector.reduce.smax.v{BLOCK_SIZE}i32"
        function_type = ir.FunctionType(_WIDE.element, [_WIDE])
        reduce = cgutils.get_or_insert_function(builder.module, function_type, name)
        maximum = builder.call(reduce, [builder.sub(scores, _WIDE(list(range(BLOCK_SIZE))))])
        return builder.sub(builder.sext(maximum, arguments[1].type), arguments[1])

    return numba.int64(addresses, numba.int64), generate_code
