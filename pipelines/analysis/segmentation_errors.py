"""Segmentation errors with their types and causes.

An error is a span between two consecutive boundaries that the gold and the prediction share, unless
it is a single word in both. Every incorrect word lies in exactly one error.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scorers.words import SegmentedText

ERROR_TYPES = ("Over-split", "Under-split", "Crossing")
CAUSES = ("Overlapping ambiguity", "Combination ambiguity", "OOV word", "Invented word")
OVER_SPLIT, UNDER_SPLIT, CROSSING = range(len(ERROR_TYPES))
OVERLAPPING, COMBINATION, OOV_WORD, INVENTED_WORD = range(len(CAUSES))
_CONTEXT_LENGTH = 8

type Positions = NDArray[np.int64]


@dataclass(frozen=True)
class ErrorPattern:
    """All occurrences of one error.

    Attributes:
        gold: The gold words, separated by spaces.
        predicted: The predicted words, separated by spaces.
        starts: The offset of each occurrence in the text.
        error_type: One of `ERROR_TYPES`.
        before: The left context of the first occurrence.
        after: The right context of the first occurrence.
    """

    gold: str
    predicted: str
    starts: list[int]
    error_type: str
    before: str
    after: str


@dataclass(frozen=True)
class SegmentationErrors:
    """The errors of one system.

    Attributes:
        gold: The gold segmentation.
        predicted: The predicted segmentation of the same text.
        starts: The start offset of each error.
        stops: The exclusive end offset of each error.
        error_types: Each error's index into `ERROR_TYPES`.
        causes: Each error's index into `CAUSES`.
    """

    gold: SegmentedText
    predicted: SegmentedText
    starts: Positions
    stops: Positions
    error_types: Positions
    causes: Positions

    @classmethod
    def from_texts(
        cls, gold: SegmentedText, predicted: SegmentedText, vocabulary: Collection[str]
    ) -> SegmentationErrors:
        """Compare two segmentations of one text.

        Args:
            gold: The gold segmentation.
            predicted: The predicted segmentation.
            vocabulary: The training words that occur in the text. An error is an ambiguity if both
                of its segmentations consist of these words.
        """
        shared = np.r_[0, np.intersect1d(gold.word_stops, predicted.word_stops, assume_unique=True)]
        gold_words, gold_unknown = _count_words_between(gold, shared, vocabulary)
        predicted_words, predicted_unknown = _count_words_between(predicted, shared, vocabulary)
        error_types = np.select(
            [gold_words == 1, predicted_words == 1], [OVER_SPLIT, UNDER_SPLIT], CROSSING
        )
        causes = np.select(
            [gold_unknown > 0, predicted_unknown > 0, error_types == CROSSING],
            [OOV_WORD, INVENTED_WORD, OVERLAPPING],
            COMBINATION,
        )
        errors = np.flatnonzero((gold_words > 1) | (predicted_words > 1))
        return cls(
            gold, predicted, shared[errors], shared[errors + 1], error_types[errors], causes[errors]
        )

    def count_by_type(self) -> list[int]:
        """Return the index of errors for each of `ERROR_TYPES`."""
        return np.bincount(self.error_types, minlength=len(ERROR_TYPES)).tolist()

    def count_by_cause(self) -> list[int]:
        """Return the index of errors for each of `CAUSES`."""
        return np.bincount(self.causes, minlength=len(CAUSES)).tolist()

    def find_most_common(self, limit: int) -> list[ErrorPattern]:
        """Return the `limit` most frequent errors, with ties in order of first occurrence."""
        pairs = zip(self._format_spans(self.gold), self._format_spans(self.predicted), strict=True)
        occurrences = defaultdict(list)
        for index, pair in enumerate(pairs):
            occurrences[pair].append(index)
        patterns = []
        for pair, indices in sorted(occurrences.items(), key=lambda item: -len(item[1]))[:limit]:
            first, starts = indices[0], self.starts[indices].tolist()
            start, stop = self.starts[first], self.stops[first]
            line, offset = self.gold.locate_offset(start)
            before = self.gold.text[start - min(offset, _CONTEXT_LENGTH) : start]
            after = self.gold.text[stop : min(stop + _CONTEXT_LENGTH, self.gold.line_stops[line])]
            patterns.append(
                ErrorPattern(*pair, starts, ERROR_TYPES[self.error_types[first]], before, after)
            )
        return patterns

    def _format_spans(self, segmented: SegmentedText) -> list[str]:
        firsts, lasts = np.searchsorted(
            segmented.word_stops, [self.starts, self.stops], "right"
        ).tolist()
        return [" ".join(segmented.words[a:b]) for a, b in zip(firsts, lasts, strict=True)]


def _count_words_between(
    segmented: SegmentedText, boundaries: Positions, vocabulary: Collection[str]
) -> tuple[Positions, Positions]:
    """Count the words and the OOV words between consecutive boundaries."""
    is_unknown = ~np.fromiter(
        map(vocabulary.__contains__, segmented.words), bool, len(segmented.words)
    )
    edges = np.searchsorted(segmented.word_stops, boundaries, "right")
    return np.diff(edges), np.diff(np.r_[0, np.cumsum(is_unknown)][edges])
