"""Ranks the single words of a text by TF-IDF or TextRank, with jieba's formulas."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import Spans
from segmenters.kernels.compiler import kernel
from segmenters.kernels.hash_table import EMPTY, KEY, VALUE, find_slot
from segmenters.keywords.selection import ScoredSpans, build_tournament, pop_best
from segmenters.keywords.word_classes import EXCLUDED, WordClasses
from segmenters.keywords.word_table import Hashes, allocate_table

type Indices = NDArray[np.int64]

_MIN_WORD_LENGTH = 2
_NO_TERM = -1
_DAMPING = 0.85
_ITERATION_COUNT = 10


@kernel
def rank_by_tfidf(
    spans: Spans, hashes: Hashes, classes: WordClasses, idf: NDArray[np.float64], top_k: int
) -> ScoredSpans:
    """Find the start, stop and TF-IDF of the `top_k` best words, best first.

    `hashes`, `classes` and `idf` (words,) describe the `spans` (words, 2) of one text.
    """
    terms, first_indices = _assign_terms(spans, hashes, classes)
    scores, total = np.zeros(len(first_indices)), 0
    for term in terms:
        if term != _NO_TERM:
            scores[term] += 1
            total += 1
    for term in range(len(scores)):
        scores[term] *= idf[first_indices[term]] / total
    return _select_best(spans, first_indices, scores, top_k)


def rank_by_textrank(
    text: str, spans: Spans, hashes: Hashes, classes: WordClasses, window: int, top_k: int
) -> ScoredSpans:
    """Find the start, stop and TextRank of the `top_k` best words, best first.

    Args:
        text: The string that `spans` refer to.
        spans: The words (words, 2) of one text.
        hashes: The hash of each word.
        classes: The class of each word.
        window: Two candidates are linked if fewer than this many words apart.
        top_k: The maximum length of the result, which has only words that have a link.
    """
    terms, first_indices = _assign_terms(spans, hashes, classes)
    words = [text[start:stop] for start, stop in spans[first_indices].tolist()]
    # jieba stops before convergence, so its weights depend on this order of updates.
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
    return _select_linked(spans, first_indices, _compute_textrank(terms, order, window), top_k)


@kernel
def _select_linked(
    spans: Spans, first_indices: Indices, scores: NDArray[np.float64], top_k: int
) -> ScoredSpans:
    """Scale the positive `scores` in place to at most 1, as jieba does, and select among them."""
    lowest, highest, linked_count = np.inf, 0.0, 0
    for score in scores:
        if score > 0:
            lowest, highest, linked_count = (
                min(lowest, score),
                max(highest, score),
                linked_count + 1,
            )
    for term in range(len(scores)):
        if scores[term] > 0:
            scores[term] = (scores[term] - lowest / 10) / (highest - lowest / 10)
    return _select_best(spans, first_indices, scores, min(top_k, linked_count))


@kernel
def _assign_terms(spans: Spans, hashes: Hashes, classes: WordClasses) -> tuple[Indices, Indices]:
    """Number the distinct candidates. Returns each word's term, and each term's first word."""
    table, term_count = allocate_table(len(spans)), 0
    terms, first_indices = np.full(len(spans), _NO_TERM), np.empty(len(spans), np.int64)
    for i in range(len(spans)):
        if classes[i] != EXCLUDED and spans[i, 1] - spans[i, 0] >= _MIN_WORD_LENGTH:
            slot = find_slot(table, hashes[i])
            if table[slot, KEY] == EMPTY:
                table[slot, KEY], table[slot, VALUE] = hashes[i], term_count
                first_indices[term_count] = i
                term_count += 1
            terms[i] = table[slot, VALUE]
    return terms, first_indices[:term_count]


@kernel
def _compute_textrank(terms: Indices, order: Indices, window: int) -> NDArray[np.float64]:
    """Iterate PageRank in place over the terms in `order`. A term without a link scores 0.

    The graph stays implicit: a term's links are the windows around its occurrences.
    """
    heads, successors = np.full(len(order), -1), np.empty(len(terms), np.int64)
    degrees = np.zeros(len(order))
    for i in range(len(terms)):
        if terms[i] != _NO_TERM:
            successors[i], heads[terms[i]] = heads[terms[i]], i
            for j in range(max(i - window + 1, 0), min(i + window, len(terms))):
                degrees[terms[i]] += j != i and terms[j] != _NO_TERM
    scores = (degrees > 0) / max(int(np.count_nonzero(degrees)), 1)
    for _ in range(_ITERATION_COUNT):
        for term in order:
            inflow, i = 0.0, heads[term]
            while i >= 0:
                for j in range(max(i - window + 1, 0), min(i + window, len(terms))):
                    if j != i and terms[j] != _NO_TERM:
                        inflow += scores[terms[j]] / degrees[terms[j]]
                i = successors[i]
            if degrees[term]:
                scores[term] = 1 - _DAMPING + _DAMPING * inflow
    return scores


@kernel
def _select_best(
    spans: Spans, first_indices: Indices, scores: NDArray[np.float64], top_k: int
) -> ScoredSpans:
    """List the `top_k` terms with the highest `scores`; the earlier term wins a tie."""
    tree, selected = build_tournament(scores), []
    for _ in range(min(top_k, len(scores))):
        term = pop_best(tree)
        selected.append(
            (spans[first_indices[term], 0], spans[first_indices[term], 1], scores[term])
        )
    return selected
