"""Feature indexing: from an integer key to the first of its templates' weight rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.compiler import inline_kernel, kernel, prefetch
from segmenters.kernels.hash_table import HashTable, build_table, get_home_slot, look_up

type Templates = Mapping[str, Sequence[int]]
"""The offsets at which each feature function is read. There are at most 32 functions."""
type Keys = NDArray[np.int64]
"""Non-negative feature keys of at most KEY_BITS bits."""
KEY_BITS, _FUNCTION_BITS = 58, 5
MAX_OFFSET = 4
ZERO_ROWS = 2 * MAX_OFFSET + 1
"""Unknown keys map to row 0, so the first rows stay zero."""
_DIRECT_KEY_LIMIT, _PAGE_BITS = 1 << 22, 6
_PAGE_SIZE = 1 << _PAGE_BITS
_MAX_CACHED_KEYS = 1024
FUNCTION_ID, _FIRST_PAGE, _PAGE_COUNT, HASHED_COUNT, SLOT_COUNT, OFFSETS = range(6)
"""The columns of a layout. The offsets fill the rest of a row."""
LAYOUT_WIDTH = OFFSETS + ZERO_ROWS


class KeyCounter:
    """Counts the keys of one feature function.

    Attributes:
        keys: The distinct keys, sorted.
        counts: The number of occurrences of each.
    """

    def __init__(self) -> None:
        self.keys, self.counts = np.empty(0, np.int64), np.empty(0, np.int64)

    def add_keys(self, keys: Keys) -> None:
        """Count one occurrence for each element of `keys`."""
        new_keys, new_counts = np.unique(keys, return_counts=True)
        merged = np.concatenate((self.keys, new_keys))
        order = np.argsort(merged, kind="stable")  # Merges the two sorted runs in one pass.
        starts = np.flatnonzero(np.diff(merged[order], prepend=-1))
        self.keys = merged[order[starts]]
        self.counts = np.add.reduceat(np.concatenate((self.counts, new_counts))[order], starts)

    def select_keys(self, min_count: int | NDArray[np.int64]) -> Keys:
        """Return the keys that reach `min_count`, which is one number or one for each key.

        The most frequent come first, so that their weights share cache lines.
        """
        is_kept = self.counts >= min_count
        return self.keys[is_kept][np.argsort(-self.counts[is_kept], kind="stable")]


class FeatureIndex(NamedTuple):
    """The lookup tables of all feature functions.

    Attributes:
        layout: (functions, LAYOUT_WIDTH).
        direct: A two-level page table for small keys. It starts with an empty page. For each
            function, a directory maps a key's high bits to a page, which its low bits index.
        hashed: The hash table of the other keys.
    """

    layout: NDArray[np.int64]
    direct: NDArray[np.int32]
    hashed: HashTable

    @classmethod
    def from_keys(
        cls, templates: Templates, keys: Sequence[Keys], function_names: Sequence[str]
    ) -> FeatureIndex:
        """Assign weight rows to keys, in order.

        Args:
            templates: The functions in use, with their offsets.
            keys: The distinct keys of each function in `templates`.
            function_names: All functions of the labeller. A function's index is its ID.
        """
        layout, row = np.zeros((len(templates), LAYOUT_WIDTH), np.int64), ZERO_ROWS
        direct, hashed_keys, hashed_rows = [np.zeros(_PAGE_SIZE, np.int32)], [], []
        for entry, (name, offsets), block in zip(layout, templates.items(), keys, strict=True):
            rows, is_direct = row + len(offsets) * np.arange(len(block)), block < _DIRECT_KEY_LIMIT
            start = sum(map(len, direct))
            direct += _build_pages(block[is_direct], rows[is_direct], start)
            lookup = start, len(direct[-2]), np.count_nonzero(~is_direct)
            columns = function_names.index(name), *lookup, len(offsets), *offsets
            entry[: len(columns)] = np.array(columns)
            hashed_keys.append(block[~is_direct] << _FUNCTION_BITS | entry[FUNCTION_ID])
            hashed_rows.append(rows[~is_direct])
            row += len(offsets) * len(block)
        hashed = build_table(np.concatenate(hashed_keys), np.concatenate(hashed_rows))
        return cls(layout, np.concatenate(direct), hashed)

    def find_rows(self, function_index: int, keys: Keys) -> Keys:
        """Replace `keys` of the function at `function_index` in the templates by their rows."""
        return _find_rows(self.layout[function_index], self.direct, self.hashed, keys)


def _build_pages(keys: Keys, rows: NDArray[np.int64], start: int) -> list[NDArray[np.int32]]:
    """Build a directory that will lie at offset `start`, and the pages that follow it."""
    used, page_indices = np.unique(keys >> _PAGE_BITS, return_inverse=True)
    # The last entry is the empty page, for all greater keys.
    directory = np.zeros(((used.max(initial=0) + 1) // _PAGE_SIZE + 1) * _PAGE_SIZE, np.int32)
    directory[used] = start + len(directory) + _PAGE_SIZE * np.arange(len(used))
    pages = np.zeros(_PAGE_SIZE * len(used), np.int32)
    pages[_PAGE_SIZE * page_indices + keys % _PAGE_SIZE] = rows
    return [directory, pages]


def count_weight_rows(templates: Templates, keys: Sequence[Keys]) -> list[int]:
    """Count the weight rows of each function in `templates`, given its `keys`."""
    pairs = zip(templates.values(), keys, strict=True)
    return [len(offsets) * len(block) for offsets, block in pairs]


@inline_kernel
def convert_keys_to_rows(
    layout: NDArray[np.int64],
    direct: NDArray[np.int32],
    hashed: HashTable,
    keys: Keys,
    weights: NDArray[np.int64],
) -> None:
    """Replace the keys of one function by their first weight rows, or by 0 if unknown.

    Args:
        layout: The function's row of `FeatureIndex.layout`.
        direct: `FeatureIndex.direct`.
        hashed: `FeatureIndex.hashed`.
        keys: The keys, which are overwritten.
        weights: One element per weight row, to prefetch. It may be empty.
    """
    function_id = layout[FUNCTION_ID]
    if layout[HASHED_COUNT] > _MAX_CACHED_KEYS:
        for i in range(len(keys)):
            prefetch(hashed, 2 * get_home_slot(hashed, keys[i] << _FUNCTION_BITS | function_id))
    first_page, page_count = get_directory(layout)
    for i in range(len(keys)):
        if keys[i] < _DIRECT_KEY_LIMIT:
            keys[i] = find_direct_row(direct, first_page, page_count, keys[i])
        else:
            keys[i] = row = look_up(hashed, keys[i] << _FUNCTION_BITS | function_id)
            prefetch(weights, row)
            prefetch(weights, row + layout[SLOT_COUNT] - 1)


@inline_kernel
def get_directory(layout: NDArray[np.int64]) -> tuple[int, int]:
    """Get the offset and length of a page directory, from its function's `layout`."""
    return layout[_FIRST_PAGE], layout[_PAGE_COUNT]


@inline_kernel
def find_direct_row(direct: NDArray[np.int32], first_page: int, page_count: int, key: int) -> int:
    """Find the row of a `key` that is not hashed, given `get_directory`. It has no branch."""
    page = direct[np.uint64(first_page + min(key >> _PAGE_BITS, page_count - 1))]
    return direct[np.uint64(page + (key & _PAGE_SIZE - 1))]


@kernel
def _find_rows(layout: Keys, direct: NDArray[np.int32], hashed: HashTable, keys: Keys) -> Keys:
    convert_keys_to_rows(layout, direct, hashed, keys, keys[:0])
    return keys
