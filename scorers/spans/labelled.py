"""Labelled spans as parallel arrays."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scorers.errors import ScoreError

MAX_OVERLAPS = 10_000_000
type Integers = NDArray[np.intp]
type Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class LabelledSpans:
    """Half-open spans of a text whose sentences are concatenated.

    Attributes:
        starts: Start offset of each span.
        stops: Exclusive end offset of each span.
        labels: Label id of each span.
    """

    starts: Integers
    stops: Integers
    labels: Integers

    @classmethod
    def from_triples(cls, triples: Iterable[tuple[int, int, int]]) -> LabelledSpans:
        """Build the arrays from `triples` of start, stop and label id."""
        return cls(*np.array(list(triples), np.intp).reshape(-1, 3).T)

    @classmethod
    def concatenate(cls, parts: Iterable[LabelledSpans]) -> LabelledSpans:
        """Return the spans of all `parts`, in order."""
        return cls(*np.hstack([[part.starts, part.stops, part.labels] for part in parts]))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, selection: Mask | Integers) -> LabelledSpans:
        return LabelledSpans(self.starts[selection], self.stops[selection], self.labels[selection])

    def iterate_triples(self) -> Iterable[tuple[int, int, int]]:
        """Yield the start, stop and label id of each span."""
        return zip(self.starts.tolist(), self.stops.tolist(), self.labels.tolist(), strict=True)

    def drop_duplicates(self) -> LabelledSpans:
        """Return the distinct spans, sorted by offset."""
        if (self.starts[1:] > self.starts[:-1]).all():
            return self
        sort_keys = np.array([self.labels, self.stops, self.starts])
        order = np.lexsort(sort_keys)
        return self[order[np.diff(sort_keys[:, order], prepend=-1).any(axis=0)]]


def find_overlaps(gold: LabelledSpans, predicted: LabelledSpans) -> tuple[Integers, Integers]:
    """Find the pairs of spans that have a character in common.

    Args:
        gold: Reference spans.
        predicted: Predicted spans of the same text.

    Returns:
        The gold index and the predicted index of each pair.

    Raises:
        ScoreError: If there are more than `MAX_OVERLAPS` pairs.
    """
    # Two spans overlap exactly when one of them starts inside the other.
    outer_gold, inner_predicted = _find_starts_within(gold.starts, gold.stops, predicted)
    outer_predicted, inner_gold = _find_starts_within(predicted.starts + 1, predicted.stops, gold)
    return np.append(outer_gold, inner_gold), np.append(inner_predicted, outer_predicted)


def _find_starts_within(
    starts: Integers, stops: Integers, inner: LabelledSpans
) -> tuple[Integers, Integers]:
    """Pair each range with each non-empty span of `inner` that starts in it."""
    non_empty = np.flatnonzero(inner.stops > inner.starts)
    order = non_empty[np.argsort(inner.starts[non_empty], kind="stable")]
    first, last = np.searchsorted(inner.starts[order], [starts, stops])
    counts = np.maximum(last - first, 0)
    if counts.sum() > MAX_OVERLAPS:
        raise ScoreError(f"more than the limit of {MAX_OVERLAPS:,} pairs of spans overlap")
    outer = np.repeat(np.arange(len(starts)), counts)
    return outer, order[np.arange(len(outer)) + (first + counts - np.cumsum(counts))[outer]]
