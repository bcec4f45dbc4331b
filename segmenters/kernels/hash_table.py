"""A hash table from non-negative 64-bit keys to integers, held in an array of (slots, 2)."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.compiler import inline_kernel, kernel

type HashTable = NDArray[np.int64]
KEY, VALUE = 0, 1
EMPTY = -1
GOLDEN_RATIO = -0x61C8864680B583EB
"""2**64 over the golden ratio, as a signed integer: multiplying by it spreads keys evenly."""


def build_table(keys: NDArray[np.integer], values: NDArray[np.integer]) -> HashTable:
    """Build a table from `keys` to `values`, at most half full. Absent keys give 0."""
    table = np.zeros((2 << len(keys).bit_length(), 2), np.int64)
    table[:, KEY] = EMPTY
    _insert_pairs(table, keys.astype(np.int64), values.astype(np.int64))
    return table


@inline_kernel
def get_home_slot(table: HashTable, key: int) -> int:
    """Get the slot of `table` at which linear probing for `key` starts."""
    return ((key * GOLDEN_RATIO) >> 34) & (len(table) - 1)


@inline_kernel
def find_slot(table: HashTable, key: int) -> int:
    """Find the slot of `table` that holds `key`, or the empty one where it would go."""
    slot = get_home_slot(table, key)
    while (table[slot, KEY] != key) & (table[slot, KEY] != EMPTY):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline_kernel
def look_up(table: HashTable, key: int) -> int:
    """Return the value of `key` in `table`, or 0."""
    return table[find_slot(table, key), VALUE]


@kernel
def _insert_pairs(table: HashTable, keys: NDArray[np.int64], values: NDArray[np.int64]) -> None:
    for i in range(len(keys)):
        slot = find_slot(table, keys[i])
        table[slot, KEY], table[slot, VALUE] = keys[i], values[i]
