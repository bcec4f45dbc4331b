"""A trie, held in an array of (slots, 4) integers.

A node is the slot that holds the edge into it. First characters in the BMP index their
slot directly; all other edges are found by hashing parent and character.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import BMP_SIZE, NEWLINE, CodePoints, to_code_points
from segmenters.kernels.compiler import inline_kernel, int64, kernel, prefetch, view_kernel
from segmenters.kernels.decoder import Tables, get_matrix
from segmenters.kernels.hash_table import GOLDEN_RATIO

type Trie = NDArray[np.int32]
type Nodes = NDArray[np.uint32]

PARENT, CODE_POINT, WORD, CHILDREN = range(_COLUMN_COUNT := 4)
"""Columns. CHILDREN has a bit for the low bits of each child, which ends most misses."""
NO_WORD = -1
NO_NODE = NEWLINE
"""The slot of LF. No word holds one, so it has neither a word nor children."""
_ROOT, _EMPTY = -2, -1
_PREFETCH_DISTANCE = 64


def build_trie(words: str, *, backward: bool = False) -> Trie:
    """Build a trie of `words`, each followed by LF, and reversed if `backward`.

    A word's value is its index.
    """
    code_points = to_code_points(words)
    is_character = code_points != NEWLINE
    edge_count = np.count_nonzero(is_character[1:] & is_character[:-1]) + np.count_nonzero(
        code_points >= BMP_SIZE
    )
    trie = np.empty((BMP_SIZE + (1 << int(1.5 * edge_count + 1).bit_length()), 4), np.int32)
    trie[:] = (_EMPTY, 0, NO_WORD, 0)
    _insert_words(trie, code_points, backward)
    return trie


@view_kernel
def get_trie(tables: Tables, index: int) -> Trie:
    """View the trie that is the array number `index` of `tables`."""
    return get_matrix(tables, index, np.int32, _COLUMN_COUNT)


@inline_kernel
def _get_child_bit(code_point: int) -> int:
    return 1 << min(code_point & 31, 30)


@inline_kernel
def _get_home_slot(trie: Trie, parent: int, code_point: int) -> int:
    hash_value = ((int64(parent) << 21 | int64(code_point)) * GOLDEN_RATIO) >> 34
    return BMP_SIZE + (hash_value & (len(trie) - BMP_SIZE - 1))


@inline_kernel
def _find_edge_slot(trie: Trie, parent: int, code_point: int) -> int:
    """The slot that holds this edge, or the empty one where it would go."""
    slot = _get_home_slot(trie, parent, code_point)
    while True:
        row = np.uint64(slot)
        is_match = (trie[row, PARENT] == parent) & (trie[row, CODE_POINT] == code_point)
        if is_match | (trie[row, PARENT] == _EMPTY):
            return slot
        slot = slot + 1 if slot + 1 < len(trie) else BMP_SIZE


@inline_kernel
def find_root_child(trie: Trie, code_point: int) -> int:
    """Find the node of the first character `code_point`. If `trie` lacks it, the node is empty."""
    return int64(code_point) if code_point < BMP_SIZE else _find_edge_slot(trie, _ROOT, code_point)


@inline_kernel
def find_child(trie: Trie, node: int, code_point: int) -> int:
    """Find the child of `node` for `code_point` in `trie`, or NO_NODE."""
    if not trie[node, CHILDREN] & _get_child_bit(code_point):
        return NO_NODE
    slot = _find_edge_slot(trie, node, code_point)
    return slot if trie[slot, PARENT] != _EMPTY else NO_NODE


@inline_kernel
def advance_walks(
    trie: Trie, following: CodePoints, starts: Nodes, nodes: Nodes, count: int
) -> int:
    """Advance `count` walks of `trie`, move the active ones to the front, and count those.

    Walk k is at `nodes[k]`, and reads `following[starts[k]]`. Interleaved walks need few branches
    that depend on the text, and their cache misses overlap.
    """
    candidate_count = 0
    for k in range(count):
        start, node = starts[k], nodes[k]
        starts[np.uint64(candidate_count)], nodes[np.uint64(candidate_count)] = start, node
        candidate_count += trie[node, CHILDREN] & _get_child_bit(following[start]) != 0
    for k in range(min(candidate_count, _PREFETCH_DISTANCE)):
        prefetch(trie, _COLUMN_COUNT * _get_home_slot(trie, nodes[k], following[starts[k]]))
    active_count = 0
    for k in range(candidate_count):
        if k + _PREFETCH_DISTANCE < candidate_count:
            ahead = np.uint64(k + _PREFETCH_DISTANCE)
            home_slot = _get_home_slot(trie, nodes[ahead], following[starts[ahead]])
            prefetch(trie, _COLUMN_COUNT * home_slot)
        start = starts[k]
        slot = _find_edge_slot(trie, nodes[k], following[start])
        starts[np.uint64(active_count)], nodes[np.uint64(active_count)] = start, slot
        active_count += trie[np.uint64(slot), PARENT] != _EMPTY
    return active_count


@inline_kernel
def prefetch_bigrams(trie: Trie, code_points: CodePoints, start: int, stop: int) -> int:
    """Prefetch the slots of `trie` for the bigrams of `code_points` from `start` to `stop`.

    Returns the next `start`.
    """
    for i in range(start, min(stop, len(code_points) - 1)):
        prefetch(trie, _COLUMN_COUNT * _get_home_slot(trie, code_points[i], code_points[i + 1]))
    return stop


@inline_kernel
def find_word(trie: Trie, code_points: CodePoints, start: int, stop: int) -> int:
    """Find the value of the word `code_points[start:stop]` in `trie`, or NO_WORD."""
    node = find_root_child(trie, code_points[start])
    for i in range(start + 1, stop):
        node = find_child(trie, node, code_points[i])
    return trie[node, WORD]


@kernel
def _insert_words(trie: Trie, code_points: CodePoints, backward: bool) -> None:
    word = start = 0
    for stop in range(len(code_points)):
        if code_points[stop] != NEWLINE:
            continue
        node = _ROOT
        for i in range(start, stop):
            code_point = code_points[start + stop - 1 - i if backward else i]
            if node == _ROOT:
                slot = find_root_child(trie, code_point)
            else:
                slot = _find_edge_slot(trie, node, code_point)
                trie[node, CHILDREN] |= _get_child_bit(code_point)
            trie[slot, PARENT], trie[slot, CODE_POINT] = node, code_point
            node = slot
        if node != _ROOT:
            trie[node, WORD] = word
        word, start = word + 1, stop + 1
