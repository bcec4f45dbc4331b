"""Matches gold spans with predicted spans, and classifies the errors."""

import numpy as np

from scorers.spans.labelled import Integers, LabelledSpans, Mask, find_overlaps

OUTCOMES = ("correct", "type", "boundary", "both", "missed", "spurious")
"""Outcome names, in order of precedence. A `type` error has the right boundaries."""
CORRECT, WRONG_LABEL, WRONG_BOUNDARY, WRONG_BOTH, MISSED, SPURIOUS = range(len(OUTCOMES))


class SpanMatching:
    """The outcome of each of the distinct `gold` and `predicted` spans.

    A correct span is matched with no other, so a missed span that contains it stays missed.

    Attributes:
        gold_outcomes: Index into `OUTCOMES` of each gold span.
        predicted_outcomes: Index into `OUTCOMES` of each predicted span.
        is_correct: Which gold spans were predicted exactly.
        counterparts: Index of each gold span's best overlapping prediction, or -1.
        is_paired_by_label: Which gold spans pair one-to-one with an overlap that has their label.
        is_paired_by_boundaries: Likewise with a span that has their boundaries and any label.
        is_paired_by_overlap: Likewise with any overlapping span.
    """

    def __init__(self, gold: LabelledSpans, predicted: LabelledSpans) -> None:
        pairs = np.array(find_overlaps(gold, predicted))
        left, right = gold[pairs[0]], predicted[pairs[1]]
        is_shifted = (left.starts != right.starts) | (left.stops != right.stops)
        outcomes = WRONG_BOUNDARY * is_shifted + WRONG_LABEL * (left.labels != right.labels)
        is_exact = outcomes == CORRECT
        has_correct_span = np.any([np.bincount(row, is_exact)[row] for row in pairs], axis=0)
        is_kept = is_exact | ~has_correct_span
        (gold_indices, predicted_indices), outcomes = pairs[:, is_kept], outcomes[is_kept]

        self.gold_outcomes = np.full(len(gold), MISSED)
        self.predicted_outcomes = np.full(len(predicted), SPURIOUS)
        np.minimum.at(self.gold_outcomes, gold_indices, outcomes)
        np.minimum.at(self.predicted_outcomes, predicted_indices, outcomes)
        self.is_correct = self.gold_outcomes == CORRECT
        order = np.lexsort((predicted_indices, outcomes, gold_indices))
        best = order[np.flatnonzero(np.diff(gold_indices[order], prepend=-1))]
        self.counterparts = np.full(len(gold), -1)
        self.counterparts[gold_indices[best]] = predicted_indices[best]

        # Greedy interval scheduling: taking the pairs that end first maximizes the pair count.
        stops = np.sort([gold.stops[gold_indices], predicted.stops[predicted_indices]], axis=0)
        order = np.lexsort((stops[1], stops[0], outcomes >= WRONG_BOUNDARY))
        pairs, outcomes = pairs[:, is_kept][:, order], outcomes[order]
        self.is_paired_by_label = self._pair_greedily(pairs[:, outcomes == WRONG_BOUNDARY])
        self.is_paired_by_boundaries = self._pair_greedily(pairs[:, outcomes == WRONG_LABEL])
        self.is_paired_by_overlap = self._pair_greedily(pairs[:, outcomes != CORRECT])

    def _pair_greedily(self, candidates: Integers) -> Mask:
        """Mark the gold spans that are correct or get an unused prediction from `candidates`."""
        used_gold, used_predicted = set(), set()
        for gold_index, predicted_index in zip(*candidates.tolist(), strict=True):
            if gold_index not in used_gold and predicted_index not in used_predicted:
                used_gold.add(gold_index)
                used_predicted.add(predicted_index)
        is_paired = self.is_correct.copy()
        is_paired[list(used_gold)] = True
        return is_paired
