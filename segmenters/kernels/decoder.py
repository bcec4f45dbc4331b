"""A model's compiled decode function with its tables: what the fused kernel calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.kernels.compiler import view_array, view_kernel

type Tables = NDArray[np.int64]
"""All of a model's arrays in one, so that every decode function has the same signature.

Views of it own no memory and need no reference counting. They must not outlive the call.
"""


@dataclass(frozen=True, eq=False)
class Decoder:
    """Finds the word ends of a batch in compiled code.

    Attributes:
        function: A kernel that takes code points (n,), constraints (n,) and `tables`.
        tables: A writable, contiguous array that only `function` interprets.
    """

    function: Callable[[CodePoints, Constraints, Tables], WordEnds]
    tables: Tables

    def __call__(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        return self.function(code_points, constraints, self.tables)


def pack_tables(*arrays: NDArray[Any]) -> Tables:
    """Concatenate `arrays` of any types, after a header with the offset and length of each."""
    # Offsets are multiples of 16 bytes, which keeps a row of that size within one cache line.
    sizes = [2 * len(arrays), *(2 * -(-array.nbytes // 16) for array in arrays)]
    offsets = np.cumsum(sizes)
    tables = np.zeros(offsets[-1], np.int64)
    for index, array in enumerate(arrays):
        tables[2 * index : 2 * index + 2] = offsets[index], len(array)
        tables[offsets[index] :].view(array.dtype)[: array.size] = array.reshape(-1)
    return tables


@view_kernel
def get_vector(tables: Tables, index: int, dtype: Any) -> NDArray[Any]:
    """View the array number `index` of `tables`, which has one axis and the type `dtype`."""
    return view_array(tables, tables[2 * index], (tables[2 * index + 1],), dtype)


@view_kernel
def get_matrix(tables: Tables, index: int, dtype: Any, column_count: int) -> NDArray[Any]:
    """View the array number `index` of `tables`, which has `column_count` columns of `dtype`."""
    return view_array(tables, tables[2 * index], (tables[2 * index + 1], column_count), dtype)
