"""Ranks the phrases of a text: runs of up to four content words.

A phrase's score is the product of these factors:

- the lowest IDF among its words;
- its neighbour variety: the number of occurrences whose neighbour differs from the previous
  occurrence's, on the side that has fewer, so that a fragment of a longer phrase counts once;
- its spread, which is the fraction of the text between its first and final occurrence;
- its proximity to the start or end of the text, where titles and conclusions are;
- a prior on its length;
- a bonus for each side at which a phrase boundary is evident, and a penalty for each side whose
  word seldom delimits a keyword.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import ASCII_SPACE, CodePoints, NormalizationTable, Spans
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.kernels.hash_table import EMPTY, KEY, VALUE, HashTable, find_slot, look_up
from segmenters.keywords.selection import ScoredSpans, build_tournament, pop_best
from segmenters.keywords.word_classes import EXCLUDED, GENERIC, NOUN, VERB, WordClasses
from segmenters.keywords.word_table import HASH_SEED, Hashes, allocate_table, extend_hash
from segmenters.text.character_classes import get_class, is_alphanumeric

type Phrases = NDArray[np.int32]
"""(phrases, 9), with the columns below."""

_FIRST, _LAST, _FINAL_FIRST, _FINAL_LAST = range(4)
"""The indices of the first and last word of the first occurrence, and of the final one."""
_COUNT, _LEFT_VARIETY, _RIGHT_VARIETY, _HAS_LEFT_BOUNDARY, _HAS_RIGHT_BOUNDARY = range(4, 9)
_COLUMN_COUNT = 9
_MAX_WORD_COUNT = 4
_MIN_CHARACTER_COUNT = 2
_NO_PHRASE = -1

# Chosen on the odd-numbered lines of CSL's dev split.
_MODAL_LENGTH = 4
"""In Chinese characters. A Latin word counts as two."""
_SPREAD_WEIGHT = 2.0
_EDGE_DISTANCE = 10.0
"""In words."""
_BOUNDARY_FACTORS = 1.5 ** np.arange(-2, 3)
"""By the number of bonuses minus the number of penalties, from -2 to 2."""


@kernel
def rank_phrases(
    code_points: CodePoints,
    spans: Spans,
    folding: NormalizationTable,
    hashes: Hashes,
    classes: WordClasses,
    idf: NDArray[np.float64],
    top_k: int,
) -> ScoredSpans:
    """Find the start, stop and score of the `top_k` best phrases, best first.

    `spans` (words, 2) are the words of one text in `code_points`; `hashes`, `classes` and `idf`
    (words,) are their description under `folding`. A phrase is skipped if it is part of a better
    one. One that occurs once is also skipped if it splits a better one, or if its first or last
    word is in a better one that occurs once.
    """
    phrases, phrase_indices = _count_phrases(code_points, spans, folding, hashes, classes)
    scores = np.empty(len(phrases))
    for index in range(len(phrases)):
        scores[index] = _score_phrase(code_points, spans, classes, idf, phrases, index)
    tree, is_covered = build_tournament(scores), np.zeros(len(spans), np.bool_)
    is_fragment, is_selected = np.zeros(len(phrases), np.bool_), np.zeros(len(phrases), np.bool_)
    selected: ScoredSpans = []
    for _ in range(len(phrases)):
        if len(selected) == top_k:
            break
        index = pop_best(tree)
        first, last = phrases[index, _FIRST], phrases[index, _LAST]
        if is_fragment[index]:
            continue
        if phrases[index, _COUNT] == 1:
            if is_covered[first] or is_covered[last]:
                continue
            if _splits_phrase(phrase_indices, is_selected, first):
                continue
            if _splits_phrase(phrase_indices, is_selected, last + 1):
                continue
            is_covered[first : last + 1] = True
        is_selected[index] = True
        for start in range(first, last + 1):
            for offset in range(last + 1 - start):
                if phrase_indices[start, offset] != _NO_PHRASE:
                    is_fragment[phrase_indices[start, offset]] = True
        selected.append((spans[first, 0], spans[last, 1], scores[index]))
    return selected


@inline_kernel
def _splits_phrase(
    phrase_indices: NDArray[np.int32], is_selected: NDArray[np.bool_], i: int
) -> bool:
    """Whether an occurrence of a selected phrase contains the words `i - 1` and `i`."""
    for start in range(max(i - _MAX_WORD_COUNT + 1, 0), i):
        for offset in range(i - start, _MAX_WORD_COUNT):
            index = phrase_indices[start, offset]
            if index != _NO_PHRASE and is_selected[index]:
                return True
    return False


@inline_kernel
def exclude_stop_phrases(
    code_points: CodePoints,
    spans: Spans,
    folding: NormalizationTable,
    stop_table: HashTable,
    classes: WordClasses,
) -> None:
    """Set to EXCLUDED the `classes` of the words that together spell an entry of `stop_table`."""
    for first in range(len(spans)):
        key = extend_hash(HASH_SEED, code_points, spans[first, 0], spans[first, 1], folding)
        for last in range(first + 1, min(first + _MAX_WORD_COUNT, len(spans))):
            key = extend_hash(key, code_points, spans[last - 1, 1], spans[last, 1], folding)
            if look_up(stop_table, key):
                for i in range(first, last + 1):
                    classes[i] = EXCLUDED


@kernel
def _count_phrases(
    code_points: CodePoints,
    spans: Spans,
    folding: NormalizationTable,
    hashes: Hashes,
    classes: WordClasses,
) -> tuple[Phrases, NDArray[np.int32]]:
    """Collect the statistics of each distinct phrase, in order of first occurrence.

    The second result has the index of the phrase of words i to i + j at [i, j].
    """
    joins = np.zeros(len(spans) + 1, np.bool_)  # Whether words i - 1 and i may share a phrase.
    capacity = run_length = 0
    for i in range(len(spans)):
        is_content = classes[i] != EXCLUDED
        joins[i] = is_content and run_length > 0 and _is_adjacent(code_points, spans, i)
        run_length = min(run_length + 1, _MAX_WORD_COUNT) if joins[i] else is_content
        capacity += run_length
    phrases, indices = np.empty((capacity, _COLUMN_COUNT), np.int32), allocate_table(capacity)
    phrase_indices, phrase_count = np.full((len(spans), _MAX_WORD_COUNT), _NO_PHRASE, np.int32), 0
    for first in range(len(spans)):
        if classes[first] == EXCLUDED:
            continue
        key, last = hashes[first], first
        while True:
            if spans[last, 1] - spans[first, 0] >= _MIN_CHARACTER_COUNT:
                slot = find_slot(indices, key)
                if indices[slot, KEY] == EMPTY:
                    indices[slot, KEY], indices[slot, VALUE] = key, phrase_count
                    for column in range(_COLUMN_COUNT):
                        phrases[phrase_count, column] = 0
                    phrases[phrase_count, _FIRST], phrases[phrase_count, _LAST] = first, last
                    phrase_count += 1
                phrase_indices[first, last - first] = indices[slot, VALUE]
                _add_occurrence(phrases, indices[slot, VALUE], first, last, joins, hashes, classes)
            last += 1
            if not joins[last] or last - first == _MAX_WORD_COUNT:
                break
            key = extend_hash(key, code_points, spans[last - 1, 1], spans[last, 1], folding)
    return phrases[:phrase_count], phrase_indices


@inline_kernel
def _is_adjacent(code_points: CodePoints, spans: Spans, i: int) -> bool:
    """Whether word `i` follows word `i - 1` directly, or after one space in Latin text."""
    stop, start = spans[i - 1, 1], spans[i, 0]
    return stop == start or (
        stop + 1 == start
        and code_points[stop] == ASCII_SPACE
        and is_alphanumeric(get_class(code_points[stop - 1]))
        and is_alphanumeric(get_class(code_points[start]))
    )


@inline_kernel
def _add_occurrence(
    phrases: Phrases,
    index: int,
    first: int,
    last: int,
    joins: NDArray[np.bool_],
    hashes: Hashes,
    classes: WordClasses,
) -> None:
    is_left_new = is_right_new = True
    if phrases[index, _COUNT]:
        previous_first, previous_last = phrases[index, _FINAL_FIRST], phrases[index, _FINAL_LAST]
        if joins[first] & joins[previous_first]:
            is_left_new = hashes[first - 1] != hashes[previous_first - 1]
        if joins[last + 1] & joins[previous_last + 1]:
            is_right_new = hashes[last + 1] != hashes[previous_last + 1]
    phrases[index, _FINAL_FIRST], phrases[index, _FINAL_LAST] = first, last
    phrases[index, _COUNT] += 1
    phrases[index, _LEFT_VARIETY] += is_left_new
    phrases[index, _RIGHT_VARIETY] += is_right_new
    # Clamped indices avoid branches; at the edges of the text `joins` is false.
    left_class, right_class = classes[max(first - 1, 0)], classes[min(last + 1, len(classes) - 1)]
    phrases[index, _HAS_LEFT_BOUNDARY] |= (not joins[first]) | (left_class >= VERB)
    phrases[index, _HAS_RIGHT_BOUNDARY] |= (not joins[last + 1]) | (right_class == GENERIC)


@inline_kernel
def _score_phrase(
    code_points: CodePoints,
    spans: Spans,
    classes: WordClasses,
    idf: NDArray[np.float64],
    phrases: Phrases,
    index: int,
) -> float:
    first, last, final = phrases[index, _FIRST], phrases[index, _LAST], phrases[index, _FINAL_LAST]
    min_idf, length = idf[first], 0
    for i in range(first, last + 1):
        min_idf = min(min_idf, idf[i])
        length += _measure_length(code_points, spans[i, 0], spans[i, 1])
    variety = min(phrases[index, _LEFT_VARIETY], phrases[index, _RIGHT_VARIETY])
    frequency = np.sqrt(variety * np.sqrt(variety))  # The power 0.75, without the cost of pow.
    spread = 1 + _SPREAD_WEIGHT * (final - last) / len(spans)
    proximity = np.sqrt(_EDGE_DISTANCE / (_EDGE_DISTANCE + min(first, len(spans) - 1 - final)))
    length_prior = (min(length, _MODAL_LENGTH) / max(length, _MODAL_LENGTH)) ** 2
    evidence = phrases[index, _HAS_LEFT_BOUNDARY] + phrases[index, _HAS_RIGHT_BOUNDARY]
    evidence -= (classes[first] >= VERB) + (classes[last] != NOUN)
    boundary_factor = _BOUNDARY_FACTORS[evidence + 2]
    return min_idf * frequency * spread * proximity * length_prior * boundary_factor


@inline_kernel
def _measure_length(code_points: CodePoints, start: int, stop: int) -> int:
    is_latin = is_alphanumeric(get_class(code_points[stop - 1]))
    return 2 if is_latin and is_alphanumeric(get_class(code_points[start])) else stop - start
