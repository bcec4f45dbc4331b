"""Tables from words to integers, keyed by a 63-bit hash of the normalized spelling."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmenters.kernels.code_points import (
    BMP_SIZE,
    CodePoints,
    NormalizationTable,
    Spans,
    normalize_code_points,
    to_code_points,
)
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.hash_table import EMPTY, GOLDEN_RATIO, HashTable, build_table
from segmenters.kernels.strings import (
    get_entry_point,
    get_item,
    get_length,
    get_list_length,
    gil_kernel,
)
from segmenters.text.normalization import build_normalization_table

type Hashes = NDArray[np.int64]

HASH_SEED = 0x2545F4914F6CDD1D
_HASH_MASK = 2**63 - 1
_LAST_CASED_CODE_POINT = 0x2200


@cache
def build_folding_table(normalize: bool, /) -> NormalizationTable:
    """Build the table under which two spellings are the same word.

    Args:
        normalize: Whether to fold width, letter case and traditional characters, or nothing.
    """
    table = np.arange(BMP_SIZE, dtype=np.uint32)
    if not normalize:
        return table
    table[:_LAST_CASED_CODE_POINT] = [ord(chr(i).lower()[0]) for i in range(_LAST_CASED_CODE_POINT)]
    return normalize_code_points(build_normalization_table(simplify=True), table)


def join_words(words: Collection[str]) -> tuple[str, Spans]:
    """Concatenate `words`, and return the text with the span (words, 2) of each."""
    return "".join(words), _get_word_locator()(list(words))


@gil_kernel
def locate_words(words: Any) -> Spans:
    """Compute the span (words, 2) of each string of the list `words` in their concatenation."""
    spans, stop = np.empty((get_list_length(words), 2), np.int64), 0
    for index in range(len(spans)):
        spans[index, 0] = stop
        spans[index, 1] = stop = stop + get_length(get_item(words, index))
    return spans


@cache
def _get_word_locator() -> Callable[[list[str]], Spans]:
    return get_entry_point(locate_words, [])


def build_word_table(words: Collection[str], values: ArrayLike, normalize: bool) -> HashTable:
    """Build a table from the hash of each word to its value. Absent words give 0.

    Args:
        words: The keys.
        values: An integer for each word. Of several spellings of one word, the lowest value wins.
        normalize: As for `build_folding_table`.
    """
    text, spans = join_words(words)
    hashes = hash_words(to_code_points(text), spans, build_folding_table(normalize))
    integers = np.asarray(values, np.int64)
    order = np.argsort(-integers)
    return build_table(hashes[order], integers[order])


@inline_kernel
def extend_hash(
    hash_value: int, code_points: CodePoints, start: int, stop: int, folding: NormalizationTable
) -> int:
    """Add `code_points[start:stop]`, mapped through `folding`, to `hash_value`."""
    for i in range(start, stop):
        code_point = code_points[np.uint64(i)]
        folded = folding[code_point] if code_point < BMP_SIZE else code_point
        hash_value = (hash_value ^ int64(folded)) * GOLDEN_RATIO
        hash_value = (hash_value ^ hash_value >> 29) & _HASH_MASK
    return hash_value


@kernel
def hash_words(code_points: CodePoints, spans: Spans, folding: NormalizationTable) -> Hashes:
    """Hash each of the `spans` (words, 2) of `code_points`, mapped through `folding`."""
    hashes = np.empty(len(spans), np.int64)
    for i in range(len(spans)):
        hashes[i] = extend_hash(HASH_SEED, code_points, spans[i, 0], spans[i, 1], folding)
    return hashes


@kernel
def allocate_table(capacity: int) -> HashTable:
    """Allocate an empty table that stays at most two thirds full with `capacity` keys."""
    slot_count = 2
    while 2 * slot_count < 3 * capacity + 2:
        slot_count *= 2
    return np.full((slot_count, 2), EMPTY, np.int64)
