"""Tokens for a search index, and for the queries against it.

A model may segment the same string differently in a query and in a document. So both sides rely on
the vocabulary, which has no context: the index gets each known word that the segmentation does
not contradict, and an unknown word is also indexed by its characters.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import NO_BOUNDARY, CodePoints, Constraints, Spans
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.kernels.trie import (
    NO_NODE,
    NO_WORD,
    WORD,
    Trie,
    find_child,
    find_root_child,
    find_word,
    prefetch_bigrams,
)

_JIEBA_MAX_PART_LENGTH = 3
_PREFETCH_DISTANCE = 32


@kernel
def find_search_spans(
    vocabulary: Trie,
    code_points: CodePoints,
    constraints: Constraints,
    words: Spans,
    follows_jieba: bool,
) -> Spans:
    """Find the index tokens of a batch: each of `words`, after the tokens that start inside it.

    Those are, shortest first, the characters of an unknown word, and the words of `vocabulary`
    that lie inside a word or split no known one. If `follows_jieba`, they are only the known words
    of two or three characters inside it. No token splits what `constraints` (n,) join.
    """
    can_split = _find_split_points(vocabulary, code_points, constraints, words)
    nodes, capacity = np.empty(len(code_points), np.int64), len(code_points) * 3 // 2
    while True:
        spans, count = np.empty((capacity, 2), np.int64), 0
        for index in range(len(words)):
            start, stop = words[index, 0], words[index, 1]
            unit_start = start
            for i in range(start, stop):
                is_joined = i > start and constraints[i - 1] == NO_BOUNDARY
                nodes[i] = NO_NODE if is_joined else find_root_child(vocabulary, code_points[i])
                if can_split[i + 1] and not follows_jieba:
                    if i + 1 - unit_start < stop - start:
                        count = _append_span(spans, count, unit_start, i + 1)
                    unit_start = i + 1
            length, has_prefix = 1, True
            while has_prefix and not (follows_jieba and length == _JIEBA_MAX_PART_LENGTH):
                length, has_prefix = length + 1, False
                for i in range(start, min(stop, len(code_points) - length + 1)):
                    end = i + length
                    if nodes[i] == NO_NODE or (end > stop and (follows_jieba or not can_split[i])):
                        continue
                    nodes[i] = find_child(vocabulary, nodes[i], code_points[end - 1])
                    has_prefix |= nodes[i] != NO_NODE
                    if vocabulary[nodes[i], WORD] == NO_WORD or (i == start and end == stop):
                        continue
                    if can_split[end] or (end < stop and constraints[end - 1] != NO_BOUNDARY):
                        is_repeat = can_split[i] and can_split[end] and not follows_jieba
                        if not (is_repeat and _is_unit(constraints, i, end)):
                            count = _append_span(spans, count, i, end)
            count = _append_span(spans, count, start, stop)
        if count <= capacity:
            return spans[:count]
        capacity = count


@kernel
def find_query_spans(
    vocabulary: Trie, code_points: CodePoints, constraints: Constraints, words: Spans
) -> Spans:
    """Cover a batch with tokens that `find_search_spans` gives too, for the same arguments.

    From the left, it takes the longest known word that splits no other, or else one character.
    """
    can_split = _find_split_points(vocabulary, code_points, constraints, words)
    spans, count, start = np.empty((len(code_points), 2), np.int64), 0, 0
    for index in range(len(words)):
        start = max(start, words[index, 0])
        while start < words[index, 1]:
            stop, node = start + 1, find_root_child(vocabulary, code_points[start])
            while not can_split[stop]:
                stop += 1
            for i in range(start + 1, len(code_points)):
                node = find_child(vocabulary, node, code_points[i])
                if node == NO_NODE:
                    break
                if can_split[i + 1] and vocabulary[node, WORD] != NO_WORD:
                    stop = i + 1
            count, start = _append_span(spans, count, start, stop), stop
    return spans[:count]


@kernel
def _find_split_points(
    vocabulary: Trie, code_points: CodePoints, constraints: Constraints, words: Spans
) -> NDArray[np.bool_]:
    """Mark the offsets (n + 1,) that are inside neither a known word nor a joined run."""
    can_split = np.ones(len(code_points) + 1, np.bool_)
    prefetched = 0
    for index in range(len(words)):
        start, stop = words[index, 0], words[index, 1]
        if prefetched < stop + _PREFETCH_DISTANCE:
            limit = stop + 2 * _PREFETCH_DISTANCE
            prefetched = prefetch_bigrams(vocabulary, code_points, prefetched, limit)
        if stop - start > 1:
            is_unknown = find_word(vocabulary, code_points, start, stop) == NO_WORD
            for i in range(start + 1, stop):
                can_split[i] = is_unknown & (constraints[i - 1] != NO_BOUNDARY)
    return can_split


@inline_kernel
def _is_unit(constraints: Constraints, start: int, stop: int) -> bool:
    """Whether `start:stop` is one joined run, such as a Latin word."""
    while start < stop - 1 and constraints[start] == NO_BOUNDARY:
        start += 1
    return start == stop - 1


@inline_kernel
def _append_span(spans: Spans, count: int, start: int, stop: int) -> int:
    """Count a token, and write it if `spans` has the capacity."""
    if count < len(spans):
        spans[count, 0], spans[count, 1] = start, stop
    return count + 1
