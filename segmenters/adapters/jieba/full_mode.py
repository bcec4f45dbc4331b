"""jieba's full mode, `cut_all=True`: all dictionary words of a text."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import WHITESPACE, CodePoints, Spans, scan_whitespace
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.kernels.trie import NO_NODE, NO_WORD, WORD, Trie, find_child, find_root_child

_FIRST_HAN, _LAST_HAN = 0x4E00, 0x9FD5
_SYMBOLS = tuple(map(ord, "+#&._%-"))
_CARRIAGE_RETURN, _LINE_FEED = map(ord, "\r\n")


@kernel
def find_full_mode_spans(vocabulary: Trie, text: CodePoints, code_points: CodePoints) -> Spans:
    """Find the tokens of `text` (n,), given the `vocabulary` of its normalized `code_points`."""
    is_whitespace = scan_whitespace(text)[1] == WHITESPACE
    spans = [(0, 0) for _ in range(0)]
    start = 0
    while start < len(text):
        stop, is_block = start + 1, _is_block_character(text[start])
        while stop < len(text) and _is_block_character(text[stop]) == is_block:
            stop += 1
        if is_block:
            _append_words(spans, vocabulary, code_points, start, stop)
        else:
            _append_separators(spans, text, is_whitespace, start, stop)
        start = stop
    array = np.empty((len(spans), 2), np.int64)
    for index, span in enumerate(spans):
        array[index, 0], array[index, 1] = span
    return array


@inline_kernel
def _is_alphanumeric(code_point: int) -> bool:
    return ord("a") <= code_point | 0x20 <= ord("z") or ord("0") <= code_point <= ord("9")


@inline_kernel
def _is_block_character(code_point: int) -> bool:
    is_han = _FIRST_HAN <= code_point <= _LAST_HAN
    return is_han or _is_alphanumeric(code_point) or code_point in _SYMBOLS


@kernel
def _append_words(
    spans: list[tuple[int, int]], vocabulary: Trie, code_points: CodePoints, first: int, limit: int
) -> None:
    """Append the words of `first:limit`, and the characters that are in none of them."""
    covered_stop, is_in_run = first, False
    for start in range(first, limit):
        count, node = len(spans), find_root_child(vocabulary, code_points[start])
        for stop in range(start + 2, limit + 1):
            node = find_child(vocabulary, node, code_points[stop - 1])
            if node == NO_NODE:
                break
            if vocabulary[node, WORD] != NO_WORD:
                spans.append((start, stop))
        is_uncovered = start >= covered_stop
        if is_uncovered and len(spans) == count:
            spans.append((start, start + 1))
        # Consecutive letters and digits are one token.
        continues_run = is_uncovered and len(spans) == count + 1
        continues_run &= _is_alphanumeric(code_points[start])
        if len(spans) > count:
            covered_stop = spans[-1][1]
        if continues_run and is_in_run:
            spans[count - 1] = spans[count - 1][0], spans.pop()[1]
        is_in_run = continues_run


@kernel
def _append_separators(
    spans: list[tuple[int, int]],
    text: CodePoints,
    is_whitespace: NDArray[np.bool_],
    start: int,
    limit: int,
) -> None:
    """Append each whitespace token of `start:limit`, and the runs around it, even empty ones."""
    for i in range(start, limit):
        if i >= start and is_whitespace[i]:
            is_crlf = text[i] == _CARRIAGE_RETURN and i + 1 < limit and text[i + 1] == _LINE_FEED
            spans.append((start, i))
            start = i + 1 + is_crlf
            spans.append((i, start))
    spans.append((start, limit))
