"""The classic index for maximum matching: hash each candidate, from the longest down."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BMP_SIZE,
    BOUNDARY,
    NEWLINE,
    NO_BOUNDARY,
    CodePoints,
    Constraints,
    WordEnds,
    to_code_points,
)
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.kernels.decoder import get_matrix, get_vector, pack_tables
from segmenters.kernels.hash_table import GOLDEN_RATIO, build_table, look_up

type HashIndex = NDArray[np.int64]
"""Packed: hashes to offsets, the words between LFs, and the greatest length by first character."""
_NON_NEGATIVE = (1 << 63) - 1


def build_hash_index(words: str, *, backward: bool = False) -> HashIndex:
    """Index `words`, each followed by LF, and reversed if `backward`."""
    pool = to_code_points(f"\n{words[::-1] if backward else words}\n")
    line_ends = np.flatnonzero(pool == NEWLINE)
    starts, lengths = line_ends[:-1] + 1, np.diff(line_ends) - 1
    max_lengths = np.ones(BMP_SIZE, np.int64)
    np.maximum.at(max_lengths, pool[starts] % BMP_SIZE, lengths)
    return pack_tables(build_table(_hash_words(pool, starts), starts), pool, max_lengths)


@inline_kernel
def _extend_hash(prefix_hash: int, code_point: int) -> int:
    return (((prefix_hash ^ (prefix_hash >> 31)) + code_point + 1) * GOLDEN_RATIO) & _NON_NEGATIVE


@kernel
def _hash_words(pool: CodePoints, starts: NDArray[np.int64]) -> NDArray[np.int64]:
    hashes = np.zeros(len(starts), np.int64)
    for word in range(len(starts)):
        i = starts[word]
        while pool[i] != NEWLINE:
            hashes[word] = _extend_hash(hashes[word], pool[i])
            i += 1
    return hashes


@inline_kernel
def _matches_pool(
    pool: CodePoints, offset: int, code_points: CodePoints, start: int, length: int
) -> bool:
    for i in range(length):
        if pool[offset + i] != code_points[start + i]:
            return False
    return pool[offset + length] == NEWLINE


@kernel
def match_by_hash(
    index: HashIndex, code_points: CodePoints, constraints: Constraints, limit: int
) -> WordEnds:
    """Find the word ends (n,) of forward maximum matching, with words of up to `limit`."""
    table, pool = get_matrix(index, 0, np.int64, 2), get_vector(index, 1, np.uint32)
    max_lengths = get_vector(index, 2, np.int64)
    is_word_end = np.zeros(len(code_points), np.bool_)
    hashes = np.empty(len(code_points) + 1, np.int64)
    start = hashes[0] = 0
    while start < len(code_points):
        length = 0
        while length < min(limit, max_lengths[code_points[start] % BMP_SIZE]):
            hashes[length + 1] = _extend_hash(hashes[length], code_points[start + length])
            length += 1
            if constraints[start + length - 1] >= BOUNDARY:
                break
        while length > 1:
            offset = (
                look_up(table, hashes[length])
                if constraints[start + length - 1] != NO_BOUNDARY
                else 0
            )
            if offset and _matches_pool(pool, offset, code_points, start, length):
                break
            length -= 1
        start += length
        while constraints[start - 1] == NO_BOUNDARY:
            start += 1
        is_word_end[start - 1] = True
    return is_word_end
