"""Active learning: uncertainty sampling with greedy coverage of character bigrams."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from segmenters.adaptation.history import get_history
from segmenters.adaptation.soft_labels import encode_bigrams, estimate_boundary_probabilities
from segmenters.base import Segmenter
from segmenters.kernels.code_points import to_code_points
from segmenters.text.vocabulary import join_lines

_MIN_UNCERTAINTY = 0.02
"""A confident prediction may be wrong too, since the user's standard may not be the model's."""
_SENTENCE_COST = 5
"""The cost of labelling a sentence beyond its characters. It penalizes fragments."""


def rank_by_uncertainty(
    model: Segmenter, lines: Sequence[str], labelled: Sequence[str] = ()
) -> Iterator[str]:
    """Yield lines by the uncertainty that their labels would remove, per character.

    Uncertainty is summed over the whole text for each bigram, so frequent bigrams count more. A
    bigram counts only for the first line that has it, which diversifies the selection.

    Args:
        model: Any fitted segmenter. The bigrams that it was adapted on do not count.
        lines: The candidates.
        labelled: Segmented sentences whose bigrams do not count either.
    """
    text, covered_text = join_lines(lines), join_lines("".join(line.split()) for line in labelled)
    bigrams, covered = (
        encode_bigrams(to_code_points(model.normalize_text(part))) for part in (text, covered_text)
    )
    distinct, bigram_ids = np.unique(bigrams, return_inverse=True)
    probabilities = estimate_boundary_probabilities(model, text)
    uncertainty = np.minimum(probabilities, 1 - probabilities)
    gains = np.bincount(bigram_ids, np.where(uncertainty > 0, uncertainty + _MIN_UNCERTAINTY, 0))
    gains[np.isin(distinct, np.r_[covered, get_history(model).labelled_bigrams])] = 0
    starts = np.cumsum([0, *(len(line) + 1 for line in lines)]).tolist()

    def get_bigram_ids(index: int) -> list[int]:
        return list(set(bigram_ids[starts[index] : starts[index + 1]].tolist()))

    def compute_priority(index: int) -> tuple[float, int]:
        return -gains[get_bigram_ids(index)].sum() / (len(lines[index]) + _SENTENCE_COST), index

    # Lazy greedy selection: a gain only falls, so it is recomputed only at the top of the heap.
    heap = sorted(map(compute_priority, range(len(lines))))
    while heap:
        index = heapq.heappop(heap)[1]
        priority = compute_priority(index)
        if heap and priority > heap[0]:
            heapq.heappush(heap, priority)
        elif priority[0] < 0:
            gains[get_bigram_ids(index)] = 0
            yield lines[index]
