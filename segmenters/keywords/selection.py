"""Selects the highest scores in order, with a tournament tree. Ties go to the lowest index.

Building the tree takes linear time and no branch that depends on the scores, unlike a heap.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.compiler import inline_kernel, kernel

type Tournament = NDArray[np.float64]
"""(2 * leaves,): node i holds the maximum of nodes 2i and 2i + 1, and node 1 is the root."""
type ScoredSpans = list[tuple[int, int, float]]
"""The start, stop and score of each keyword."""

_REMOVED = -1.0


@kernel
def build_tournament(scores: NDArray[np.float64]) -> Tournament:
    """Build the tree over non-negative `scores` (n,)."""
    leaf_count = 1
    while leaf_count < len(scores):
        leaf_count *= 2
    tree = np.full(2 * leaf_count, _REMOVED)
    for index in range(len(scores)):
        tree[leaf_count + index] = scores[index]
    for node in range(leaf_count - 1, 0, -1):
        tree[node] = max(tree[2 * node], tree[2 * node + 1])
    return tree


@inline_kernel
def pop_best(tree: Tournament) -> int:
    """Remove the highest score from `tree`, which must still have one, and return its index."""
    leaf, leaf_count = 1, len(tree) // 2
    while leaf < leaf_count:
        leaf = 2 * leaf + (tree[2 * leaf] < tree[2 * leaf + 1])
    tree[leaf], node = _REMOVED, leaf // 2
    while node:
        tree[node] = max(tree[2 * node], tree[2 * node + 1])
        node //= 2
    return leaf - leaf_count
