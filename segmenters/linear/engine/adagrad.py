"""The steps of an AdaGrad update with feature dropout, to inline into an epoch kernel.

If `tag_count` is a compile-time constant there, the loops over the tags are unrolled.
"""

import math

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.compiler import inline_kernel
from segmenters.kernels.hash_table import GOLDEN_RATIO

type Floats = NDArray[np.float32]
type Features = NDArray[np.uint32]
"""(templates, n): the weight rows of one sequence. Row 0 means no feature, and stays zero."""
_HASH_MULTIPLIERS = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
_MIN_SQUARED_GRADIENT = 1e-3
"""Positions below this, which are the majority, get no update."""


@inline_kernel
def gather_features(
    first_rows: NDArray[np.int32],
    slots: NDArray[np.int64],
    start: int,
    length: int,
    dropout: float,
    seed: int,
    features: Features,
) -> None:
    """Write the weight rows of one sequence.

    Args:
        first_rows: `FeatureMatrix.first_rows`.
        slots: `FeatureMatrix.slots`.
        start: The first position of the sequence.
        length: Its length.
        dropout: The probability that a feature is replaced by row 0.
        seed: Hashed with the position and the template to decide that.
        features: The output, (templates, at least `length`).
    """
    threshold = np.uint32(dropout * 2**32)
    for template in range(len(slots)):
        rows = first_rows[slots[template, 0], start + slots[template, 1] :]
        slot = slots[template, 2]
        salt = np.uint32((((seed + start) * len(slots) + template) * GOLDEN_RATIO) >> 32)
        for i in range(length):
            hashed = np.uint32((salt + np.uint32(i)) * _HASH_MULTIPLIERS[0])
            hashed = np.uint32((hashed ^ (hashed >> np.uint32(15))) * _HASH_MULTIPLIERS[1])
            features[template, i] = rows[i] + slot if (rows[i] > 0) & (hashed >= threshold) else 0


@inline_kernel
def score_features(
    weights: Floats, features: Features, tag_count: int, scale: float, scores: Floats
) -> None:
    """Write into `scores` (n, `tag_count`) the sums of the `weights` of `features` by `scale`."""
    for i in range(len(scores)):
        for tag in range(tag_count):
            scores[i, tag] = 0
    for template in range(len(features)):
        for i in range(len(scores)):
            row = features[template, i]
            for tag in range(tag_count):
                scores[i, tag] += weights[row, tag]
    for i in range(len(scores)):
        for tag in range(tag_count):
            scores[i, tag] *= scale


@inline_kernel
def update_weights(
    weights: Floats,
    squared_sums: Floats,
    features: Features,
    gradients: Floats,
    tag_count: int,
    learning_rate: float,
    sample_weight: float,
) -> None:
    """Apply one sequence's gradients to the rows of its features.

    Args:
        weights: (rows, `tag_count`).
        squared_sums: (rows,): the accumulated squared gradients, shared by the tags of a row.
        features: From `gather_features`.
        gradients: (n, `tag_count`): the gradient of the loss by each score.
        tag_count: The number of tags.
        learning_rate: The base step size.
        sample_weight: The weight of the sequence.
    """
    for i in range(len(gradients)):
        squared_norm = np.float32(0)
        for tag in range(tag_count):
            squared_norm += gradients[i, tag] * gradients[i, tag]
        if squared_norm < _MIN_SQUARED_GRADIENT:
            continue
        squared_norm *= np.float32(sample_weight * sample_weight)
        rate = np.float32(learning_rate * sample_weight)
        for template in range(len(features)):
            row = features[template, i]
            squared_sums[row] += squared_norm
            step = rate * np.float32(row > 0) / math.sqrt(squared_sums[row])
            for tag in range(tag_count):
                weights[row, tag] -= step * gradients[i, tag]


@inline_kernel
def update_transitions(
    transitions: NDArray[np.float64],
    squared_sums: NDArray[np.float64],
    gradients: NDArray[np.float64],
    learning_rate: float,
    sample_weight: float,
) -> None:
    """Apply `gradients` to `transitions` and zero them. The rest is as for `update_weights`."""
    for previous in range(transitions.shape[0]):
        for tag in range(transitions.shape[1]):
            gradient, gradients[previous, tag] = sample_weight * gradients[previous, tag], 0.0
            squared_sums[previous, tag] += gradient * gradient
            step = learning_rate * gradient / math.sqrt(squared_sums[previous, tag])
            transitions[previous, tag] -= step
