"""Stacking: a base model's boundary probabilities as features."""

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import SegmenterError, require
from segmenters.kernels.code_points import CodePoints, Constraints
from segmenters.kernels.compiler import kernel

type BaseBins = NDArray[np.uint8]
"""(n,): the number of bin edges above each position's probability. A certain boundary has 0."""
_BIN_EDGES = (0.995, 0.95, 0.75, 0.5, 0.25, 0.05, 0.005)
BIN_LOGITS = np.array([6.5, 4, 2, 0.55, -0.55, -2, -4, -6.5])
"""A typical logit of each bin."""
FIRST_JOINING_BIN = 4
"""From this bin on, the base model predicts no boundary."""


def compute_base_probabilities(
    base: Segmenter, code_points: CodePoints, constraints: Constraints
) -> NDArray[np.float32]:
    """Compute the boundary probabilities of `base` for `code_points` under `constraints`.

    A model without probabilities gives 0 and 1.

    Raises:
        SegmenterError: If `base` does not return one number for each code point.
    """
    try:
        probabilities = np.asarray(base.end_probabilities(code_points, constraints), np.float32)
    except SegmenterError:
        probabilities = np.asarray(base.word_ends(code_points, constraints), np.float32)
    if probabilities.shape != code_points.shape:
        raise SegmenterError(
            f"the base model {type(base).__name__} returned shape {probabilities.shape}, "
            f"expected {code_points.shape}"
        )
    require(not np.isnan(probabilities).any(), "the base model returned NaN as a probability")
    return probabilities


def compute_base_bins(
    base: Segmenter | None, code_points: CodePoints, constraints: Constraints
) -> BaseBins:
    """Quantize `compute_base_probabilities`. If `base` is None, the result is empty."""
    if base is None:
        return np.empty(0, np.uint8)
    return bin_probabilities(compute_base_probabilities(base, code_points, constraints))


@kernel
def bin_probabilities(probabilities: NDArray[np.float32]) -> BaseBins:
    """Convert a base model's boundary `probabilities` (n,) to bins."""
    bins = np.zeros(len(probabilities), np.uint8)
    for i in range(len(bins)):
        for edge in _BIN_EDGES:
            bins[i] += probabilities[i] < edge
    return bins
