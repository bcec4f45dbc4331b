"""The ranker: an extractor's parameters as lookup tables, applied to the words of one text."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Spans
from segmenters.kernels.compiler import kernel
from segmenters.kernels.strings import get_entry_point
from segmenters.keywords.phrases import exclude_stop_phrases, rank_phrases
from segmenters.keywords.selection import ScoredSpans
from segmenters.keywords.word_classes import Lexicon, describe_words
from segmenters.keywords.words import rank_by_textrank, rank_by_tfidf

type Keywords = list[tuple[str, float]]
type Mask = NDArray[np.bool_]


class Ranker:
    """Immutable, so threads share it without a lock.

    Args:
        method: As for `KeywordExtractor`.
        window: As for `KeywordExtractor`.
        lexicon: What is known about each word.
    """

    def __init__(self, method: str, window: int, lexicon: Lexicon) -> None:
        self._window = window if method == "textrank" else None
        arrays = np.empty(0, np.uint32), np.empty((0, 2), np.int64), np.empty(0, np.bool_)
        arguments = arrays if self._window else (*arrays, 0)
        compiled = {"phrases": _rank_phrases, "tfidf": _rank_by_tfidf, "textrank": describe_words}
        self._kernel = partial(get_entry_point(compiled[method], lexicon, *arguments), lexicon)

    def rank_spans(
        self, text: str, code_points: CodePoints, spans: Spans, is_allowed: Mask, top_k: int
    ) -> Keywords:
        """Find the `top_k` best keywords among `spans` (words, 2), the words of one document.

        `code_points` are those of `text`, which may hold other documents too. `is_allowed` is as
        for `describe_words`. The arrays must be contiguous; their types are not checked.
        """
        if self._window:
            hashes, classes, _ = self._kernel(code_points, spans, is_allowed)
            best = rank_by_textrank(text, spans, hashes, classes, self._window, top_k)
        else:
            best = self._kernel(code_points, spans, is_allowed, top_k)
        return [(text[start:stop], score) for start, stop, score in best]


@kernel
def _rank_phrases(
    lexicon: Lexicon, code_points: CodePoints, spans: Spans, is_allowed: Mask, top_k: int
) -> ScoredSpans:
    hashes, classes, idf = describe_words(lexicon, code_points, spans, is_allowed)
    if lexicon.has_stop_phrases:
        exclude_stop_phrases(code_points, spans, lexicon.full_folding, lexicon.stop_table, classes)
    return rank_phrases(code_points, spans, lexicon.folding, hashes, classes, idf, top_k)


@kernel
def _rank_by_tfidf(
    lexicon: Lexicon, code_points: CodePoints, spans: Spans, is_allowed: Mask, top_k: int
) -> ScoredSpans:
    hashes, classes, idf = describe_words(lexicon, code_points, spans, is_allowed)
    return rank_by_tfidf(spans, hashes, classes, idf, top_k)
