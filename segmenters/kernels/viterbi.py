"""The constrained Viterbi decoder, over the tags Begin, Middle, End and Single."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    Constraints,
    WordEnds,
    find_run_stop,
)
from segmenters.kernels.compiler import inline_kernel, kernel

TAGS = "BMES"
B, M, E, S = range(4)
START = 4
"""Transitions are (5, 4): from each tag, and from the start of a run, to each tag."""
type Scores = NDArray[np.floating]
type Transitions = NDArray[np.float64]

_PENALTIES = np.array([[0, 0], [0, -np.inf], [-np.inf, 0], [-np.inf, 0]])
"""For each constraint, what it adds to the scores of B and M, and to those of E and S."""
_FOLLOWS_WORD_END = E << B | E << S
"""Shifted by a tag and masked by E, this gives the first of the tag's two predecessors."""


def build_neutral_transitions() -> Transitions:
    """Build zero transition scores that only forbid a run to start inside a word."""
    transitions = np.zeros((START + 1, len(TAGS)))
    transitions[START, [M, E]] = -np.inf
    return transitions


def to_tags(is_word_end: WordEnds) -> NDArray[np.uint8]:
    """Convert `is_word_end` (n,) to tags. Whitespace must count as an end, and gets S."""
    is_word_start = np.concatenate(([True], is_word_end))[:-1]
    return np.array([M, E, B, S], np.uint8)[2 * is_word_start.view(np.uint8) + is_word_end]


@inline_kernel
def decode_run(
    scores: Scores,
    transitions: Transitions,
    constraints: Constraints,
    start: int,
    stop: int,
    tags: NDArray[np.uint8],
) -> None:
    """Write into `tags[start:stop]` the best path that `constraints` allow.

    `scores` is (n, 4), and `transitions` (5, 4).

    Each tag has two legal predecessors, so `tags` first holds four back-pointers of one bit.
    Sums are ordered, and ties broken, as in jieba, so that its output can be matched exactly.
    """
    # Read once: the compiler must assume that a write to `tags` changes `transitions`.
    e_b, s_b, b_m, m_m = transitions[E, B], transitions[S, B], transitions[B, M], transitions[M, M]
    b_e, m_e, e_s, s_s = transitions[B, E], transitions[M, E], transitions[E, S], transitions[S, S]
    b, m = transitions[START, B], transitions[START, M]
    e, s = transitions[START, E], transitions[START, S]
    for index in range(start, stop):
        i = np.uint64(index)
        inside, ending = _PENALTIES[constraints[i], 0], _PENALTIES[constraints[i], 1]
        score_b, score_m = scores[i, B] + inside, scores[i, M] + inside
        score_e, score_s = scores[i, E] + ending, scores[i, S] + ending
        if index == start:
            b, m, e, s = b + score_b, m + score_m, e + score_e, s + score_s
            continue
        eb, sb, bm, mm = e + e_b + score_b, s + s_b + score_b, b + b_m + score_m, m + m_m + score_m
        be, me, es, ss = b + b_e + score_e, m + m_e + score_e, e + e_s + score_s, s + s_s + score_s
        tags[i] = (sb >= eb) << B | (mm >= bm) << M | (me >= be) << E | (ss >= es) << S
        b, m = sb if sb > eb else eb, mm if mm > bm else bm
        e, s = me if me > be else be, ss if ss > es else es
    tag = S if s >= e else E
    for index in range(stop - 1, start - 1, -1):
        i = np.uint64(index)
        tags[i], tag = tag, (_FOLLOWS_WORD_END >> tag & E) + (tags[i] >> tag & 1)


@kernel
def decode(scores: Scores, transitions: Transitions, constraints: Constraints) -> WordEnds:
    """Find the word ends (n,) of the best tags, by `scores` (n, 4) and `transitions` (5, 4).

    The path obeys `constraints` (n,).
    """
    tags = np.empty(len(constraints), np.uint8)
    start = 0
    while start < len(constraints):
        stop = find_run_stop(constraints, start)
        decode_run(scores, transitions, constraints, start, stop, tags)
        if stop < len(constraints):
            tags[stop] = S
        start = stop + 1
    for i in range(len(tags)):
        tags[i] = tags[i] >= E
    return tags.view(np.bool_)
