"""Makes the entries of a user dictionary words, where the text and the model allow it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BOUNDARY,
    NO_BOUNDARY,
    UNCONSTRAINED,
    WHITESPACE,
    CodePoints,
    Constraints,
    WordEnds,
    ends_word,
    join_span,
)
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.kernels.trie import (
    NO_NODE,
    NO_WORD,
    WORD,
    Trie,
    advance_walks,
    find_child,
    find_root_child,
    find_word,
)

_MAX_WORD_LENGTH = 64
"""A longer word of the model's counts as unknown, which keeps the search linear."""
_SHORT_ENTRY_PROBABILITY, _LONG_ENTRY_PROBABILITY = 2e-4, 1e-3
"""The unigram probability of a new entry. One of two characters matches by chance more often."""
_KNOWN_ENTRY_FACTOR = 0.1
"""The model has already considered a known word, and declined it."""
_RARE_PROBABILITY = 1e-6
"""The probability of a known word without a frequency."""
_MAX_FRAGMENT_PROBABILITY = 1e-5
_UNKNOWN_CHARACTER_PROBABILITY, _UNKNOWN_WORD_PROBABILITY = 1e-7, 3e-11


class _Batch(NamedTuple):
    entries: Trie
    vocabulary: Trie
    frequencies: NDArray[np.float32]
    code_points: CodePoints
    constraints: Constraints
    is_word_end: WordEnds


@kernel
def apply_entries(
    entries: Trie,
    vocabulary: Trie,
    frequencies: NDArray[np.float32],
    code_points: CodePoints,
    constraints: Constraints,
    is_word_end: WordEnds,
) -> None:
    """Make each leftmost, longest acceptable match of `entries` a word, in `constraints` (n,).

    `is_word_end` (n,) has the model's decisions, and is updated beside a match. If it is true
    everywhere, every entry is forced. The values of the model's `vocabulary` index its relative
    `frequencies`.
    """
    batch = _Batch(entries, vocabulary, frequencies, code_points, constraints, is_word_end)
    is_candidate, start = _find_candidates(entries, code_points), 0
    while start < len(code_points):
        if not is_candidate[start]:
            start += 1
            continue
        stop, i, node = 0, start, find_root_child(entries, code_points[start])
        while node != NO_NODE:
            i += 1
            if entries[node, WORD] != NO_WORD and _accepts_entry(batch, start, i):
                stop = i
            node = find_child(entries, node, code_points[i]) if i < len(code_points) else NO_NODE
        if stop:
            _insert_entry(batch, start, stop)
        start = max(start + 1, stop)


@kernel
def _find_candidates(entries: Trie, code_points: CodePoints) -> NDArray[np.bool_]:
    """Mark where an entry of one character, or the first two of a longer one, starts."""
    is_candidate = np.empty(len(code_points), np.bool_)
    walks = np.empty((2, len(code_points)), np.uint32)
    for i in range(len(code_points)):
        walks[0, i], walks[1, i] = i, find_root_child(entries, code_points[i])
        is_candidate[i] = entries[walks[1, i], WORD] != NO_WORD
    count = advance_walks(entries, code_points[1:], walks[0], walks[1], len(code_points) - 1)
    for k in range(count):
        is_candidate[walks[0, k]] = True
    return is_candidate


@inline_kernel
def _is_boundary_allowed(batch: _Batch, offset: int) -> bool:
    """Even without the default rules, AI is not a word inside MAIL."""
    if offset == 0 or batch.constraints[offset - 1] != UNCONSTRAINED:
        return offset == 0 or batch.constraints[offset - 1] != NO_BOUNDARY
    left, right = batch.code_points[offset - 1], batch.code_points[offset]
    are_letters = ord("a") <= left | 0x20 <= ord("z") and ord("a") <= right | 0x20 <= ord("z")
    return not (are_letters or (ord("0") <= left <= ord("9") and ord("0") <= right <= ord("9")))


@inline_kernel
def _find_boundary(batch: _Batch, offset: int, direction: int) -> int:
    """Find the nearest word boundary at or beyond `offset`, or give up after a long word."""
    for _ in range(_MAX_WORD_LENGTH):
        if offset == 0 or batch.constraints[offset - 1] == WHITESPACE:
            break
        if ends_word(batch.is_word_end, batch.constraints, offset - 1):
            break
        offset += direction
    return offset


@inline_kernel
def _is_known(batch: _Batch, start: int, stop: int) -> bool:
    return find_word(batch.vocabulary, batch.code_points, start, stop) != NO_WORD


@inline_kernel
def _can_merge(batch: _Batch, edge: int, outer: int, direction: int) -> bool:
    """Whether the remainder between `edge` and `outer` forms a known word with its neighbour."""
    if edge == outer or outer == 0 or batch.constraints[outer - 1] != UNCONSTRAINED:
        return False
    far = _find_boundary(batch, outer + direction, direction)
    return _is_known(batch, min(edge, far), max(edge, far))


@inline_kernel
def _get_probability(batch: _Batch, start: int, stop: int) -> float:
    """Get the unigram probability of the word between two offsets, in either order."""
    index = find_word(batch.vocabulary, batch.code_points, min(start, stop), max(start, stop))
    if index != NO_WORD:
        return max(batch.frequencies[index], _RARE_PROBABILITY)
    return _UNKNOWN_CHARACTER_PROBABILITY if abs(stop - start) == 1 else _UNKNOWN_WORD_PROBABILITY


@inline_kernel
def _score_remainder(batch: _Batch, edge: int, direction: int) -> tuple[float, bool]:
    """Score what is left of the model's word when an entry's `edge` splits it.

    Returns the remainder's probability, and whether the split word is known or another entry.
    """
    outer, inner = _find_boundary(batch, edge, direction), _find_boundary(batch, edge, -direction)
    if outer == edge:
        return 1.0, False
    start, stop = min(outer, inner), max(outer, inner)
    if find_word(batch.entries, batch.code_points, start, stop) != NO_WORD:
        return 0.0, True
    splits_known, probability = _is_known(batch, start, stop), _get_probability(batch, edge, outer)
    if _can_merge(batch, edge, outer, direction):
        far = _find_boundary(batch, outer + direction, direction)
        ratio = _get_probability(batch, edge, far) / _get_probability(batch, outer, far)
        return max(ratio, probability), splits_known
    return 0.0 if splits_known and probability < _RARE_PROBABILITY else probability, splits_known


@kernel
def _accepts_entry(batch: _Batch, start: int, stop: int) -> bool:
    """An entry may split a known word only if a unigram model prefers the result.

    So 周志成 为 replaces 周志 成为, but 和服 务 does not replace 和 服务.
    """
    if not (_is_boundary_allowed(batch, start) and _is_boundary_allowed(batch, stop)):
        return False
    left_probability, splits_left = _score_remainder(batch, start, -1)
    right_probability, splits_right = _score_remainder(batch, stop, 1)
    if not (splits_left or splits_right):
        return True
    model_probability, has_frequency, has_fragment, word_count = 1.0, False, False, 0
    word_start = _find_boundary(batch, start, -1)
    while word_start < stop:
        word_stop = _find_boundary(batch, word_start + 1, 1)
        probability = _get_probability(batch, word_start, word_stop)
        model_probability *= probability
        has_frequency |= probability > _RARE_PROBABILITY
        has_fragment |= probability < _MAX_FRAGMENT_PROBABILITY or word_stop - word_start == 1
        word_start, word_count = word_stop, word_count + 1
    probability = _LONG_ENTRY_PROBABILITY if stop - start > 2 else _SHORT_ENTRY_PROBABILITY
    # A word that the model missed leaves single characters or rare words, unlike 长江 大桥.
    # Without frequencies, fewer words win, and a tie goes to the model.
    if not (has_fragment and has_frequency):
        probability = _RARE_PROBABILITY / 2
    if _is_known(batch, start, stop):
        probability *= _KNOWN_ENTRY_FACTOR
    return word_count > 1 and probability * left_probability * right_probability > model_probability


@kernel
def _insert_entry(batch: _Batch, start: int, stop: int) -> None:
    for edge, direction in ((start, -1), (stop, 1)):
        outer = _find_boundary(batch, edge, direction)
        if _can_merge(batch, edge, outer, direction):
            batch.is_word_end[outer - 1] = False
    join_span(batch.constraints, start, stop, True)
    batch.constraints[stop - 1] = BOUNDARY
