"""Kernels for jieba's method: the best path through a word graph, then an HMM for the rest."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BMP_SIZE,
    BOUNDARY,
    NEWLINE,
    NO_BOUNDARY,
    WHITESPACE,
    CodePoints,
    Constraints,
    WordEnds,
)
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.decoder import Tables, get_vector
from segmenters.kernels.trie import (
    NO_NODE,
    NO_WORD,
    WORD,
    Nodes,
    Trie,
    advance_walks,
    find_child,
    find_root_child,
    find_word,
    get_trie,
)
from segmenters.kernels.viterbi import TAGS, E, S, Scores, decode_run
from segmenters.lexical.hmm import unpack_parameters, write_emission_scores

# How a character is treated where no dictionary word covers it.
TAGGED = 0
"""The HMM decides."""
ALPHANUMERIC = 1
"""It joins its class, a decimal part and a per cent sign."""
SYMBOL = 2
"""It joins other symbols."""
ISOLATED = 3
"""It is a word, and ends the run of unknown characters."""
BARRIER = 4
"""As ISOLATED, and no dictionary word holds it."""
type Classes = NDArray[np.uint8]
"""The class of each character of the BMP, then one for all others."""
LETTERS, DIGITS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
_SHORT_LENGTH = len(TAGS)
"""Words up to this long are looked up interleaved, and scored without a branch."""
_LOG_INDICATOR = np.array([-np.inf, 0.0])


@inline_kernel
def _get_class(classes: Classes, code_point: int) -> int:
    return classes[min(code_point, BMP_SIZE)]


@kernel
def _score_short_words(
    trie: Trie,
    log_probabilities: NDArray[np.float64],
    code_points: CodePoints,
    constraints: Constraints,
    short_scores: Scores,
) -> Nodes:
    """Write into `short_scores` (n, 4) the log probability of each short word.

    Returns the node from which each start's longer words continue, or NO_NODE.
    """
    following = np.empty_like(code_points)
    starts, nodes = np.empty_like(code_points), np.empty_like(code_points)
    is_joined = False
    for start in range(len(code_points)):
        following[start] = NEWLINE if constraints[start] >= BOUNDARY else code_points[start + 1]
        starts[start], nodes[start] = (
            start,
            NO_NODE if is_joined else find_root_child(trie, code_points[start]),
        )
        is_joined = constraints[start] == NO_BOUNDARY
        for last in range(_SHORT_LENGTH):
            short_scores[start, last] = -np.inf
    walk_count = len(code_points)
    for last in range(_SHORT_LENGTH):
        if last:
            walk_count = advance_walks(trie, following[last - 1 :], starts, nodes, walk_count)
        for k in range(walk_count):
            word = trie[nodes[k], WORD]
            is_word = (word != NO_WORD) & (constraints[starts[k] + last] != NO_BOUNDARY)
            short_scores[starts[k], last] = log_probabilities[word] + _LOG_INDICATOR[int64(is_word)]
    following[:] = NO_NODE
    for k in range(walk_count):
        following[starts[k]] = nodes[k]
    return following


@inline_kernel
def _find_unknown_stop(constraints: Constraints, start: int) -> int:
    """Past one character, or past a word that the constraints fix."""
    if constraints[start] != NO_BOUNDARY or (start > 0 and constraints[start - 1] < BOUNDARY):
        return start + 1
    last = start
    while constraints[last] == NO_BOUNDARY:
        last += 1
    return last + 1 if constraints[last] == BOUNDARY else start + 1


@inline_kernel
def _find_best_paths(
    trie: Trie,
    log_probabilities: NDArray[np.float64],
    classes: Classes,
    code_points: CodePoints,
    constraints: Constraints,
    short_scores: Scores,
    long_nodes: Nodes,
    path_scores: NDArray[np.float64],
    stops: NDArray[np.int64],
) -> None:
    """From right to left, write each position's best log probability and first word's stop.

    Of equally probable words, the longest wins.
    """
    path_scores[len(code_points) :] = 0.0
    for start in range(len(code_points) - 1, -1, -1):
        is_barrier = (
            _get_class(classes, code_points[start]) == BARRIER and constraints[start] != NO_BOUNDARY
        )
        if is_barrier or constraints[start] == WHITESPACE:
            path_scores[start], stops[start] = 0.0, start + 1
            continue
        best_score, stop, i, node = -np.inf, 0, start + _SHORT_LENGTH - 1, int64(long_nodes[start])
        while node != NO_NODE and constraints[i] < BOUNDARY:
            i += 1
            node = find_child(trie, node, code_points[i])
            word = trie[node, WORD]
            if (
                word != NO_WORD
                and constraints[i] != NO_BOUNDARY
                and log_probabilities[word] + path_scores[i + 1] >= best_score
            ):
                best_score, stop = log_probabilities[word] + path_scores[i + 1], i + 1
        for last in range(_SHORT_LENGTH - 1, -1, -1):
            score = short_scores[start, last] + path_scores[start + last + 1]
            best_score, stop = (
                score if score > best_score else best_score,
                start + last + 1 if score > best_score else stop,
            )
        if stop == 0:
            stop = _find_unknown_stop(constraints, start)
            best_score = log_probabilities[NO_WORD] + path_scores[stop]
        path_scores[start], stops[start] = best_score, stop


@inline_kernel
def _find_class_stop(classes: Classes, code_points: CodePoints, start: int, limit: int) -> int:
    stop = start + 1
    while stop < limit and _get_class(classes, code_points[stop]) == _get_class(
        classes, code_points[start]
    ):
        stop += 1
    return stop


@inline_kernel
def _find_number_stop(code_points: CodePoints, start: int, limit: int) -> int:
    """Past an optional decimal part and an optional per cent sign."""
    stop = start
    if start < limit and code_points[start] == ord("."):
        while stop + 1 < limit and ord("0") <= code_points[stop + 1] <= ord("9"):
            stop += 1
        stop += stop > start
    return stop + (stop < limit and code_points[stop] == ord("%"))


@kernel
def decode_graph(code_points: CodePoints, constraints: Constraints, tables: Tables) -> WordEnds:
    """Find the word ends (n,) of `code_points` that `constraints` allow.

    `tables` has a trie, the log probabilities of its words and then of an unknown character, the
    character classes, the packed HMM, and whether to use that.
    """
    trie, log_probabilities = get_trie(tables, 0), get_vector(tables, 1, np.float64)
    classes, use_hmm = get_vector(tables, 2, np.uint8), get_vector(tables, 4, np.bool_)[0]
    rows, emissions, transitions = unpack_parameters(get_vector(tables, 3, np.int64))
    scores = np.empty(
        (len(code_points), len(TAGS))
    )  # First of short words, then of the HMM's tags.
    long_nodes = _score_short_words(trie, log_probabilities, code_points, constraints, scores)
    path_scores, stops = (
        np.empty(len(code_points) + _SHORT_LENGTH),
        np.empty(len(code_points), np.int64),
    )
    _find_best_paths(
        trie,
        log_probabilities,
        classes,
        code_points,
        constraints,
        scores,
        long_nodes,
        path_scores,
        stops,
    )
    tags = np.zeros(len(code_points), np.uint8)
    start = 0
    while start < len(code_points):
        # A run of one-character words is what the dictionary could not explain.
        limit = start
        while stops[limit] == limit + 1 and _get_class(classes, code_points[limit]) < ISOLATED:
            tags[limit] = S
            limit += 1
            if constraints[limit - 1] >= BOUNDARY:
                break
        if limit == start:
            limit = stops[start]
            tags[limit - 1] = E
        elif limit > start + 1 and not (
            use_hmm and find_word(trie, code_points, start, limit) != NO_WORD
        ):
            while start < limit:
                character_class, stop = (
                    _get_class(classes, code_points[start]),
                    _find_class_stop(classes, code_points, start, limit),
                )
                if use_hmm and character_class == TAGGED:
                    write_emission_scores(rows, emissions, code_points, start, stop, scores)
                    decode_run(scores, transitions, constraints, start, stop, tags)
                elif use_hmm or character_class == ALPHANUMERIC:
                    if use_hmm and character_class == ALPHANUMERIC:
                        stop = _find_number_stop(code_points, stop, limit)
                    for i in range(start, stop - 1):
                        tags[i] = 0
                start = stop
        start = limit
    for i in range(len(tags)):
        tags[i] = tags[i] >= E
    return tags.view(np.bool_)
