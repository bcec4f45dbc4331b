"""Converts tag scores to calibrated boundary probabilities."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import WordEnds
from segmenters.kernels.viterbi import Scores

type Floats = NDArray[np.float64]

_MAGNITUDES = np.linspace(0, 16, 65)
SIGMOID_CURVE = np.stack([_MAGNITUDES, 1 / (1 + np.exp(-_MAGNITUDES))], axis=1)
"""The calibration curve of a model without a dev split."""
_PRIOR_COUNT = 2
"""Pseudo-count that shrinks the accuracy of a small bin towards the sigmoid, and below 1."""


def compute_boundary_logits(scores: Scores) -> Floats:
    """Average the logits that a character ends a word and that its successor starts one.

    Args:
        scores: BMES scores, (n, 4).

    Returns:
        The logit of a boundary after each character, (n,).
    """
    b, m, e, s = scores.T.astype(np.float64)
    end_logits = np.logaddexp(e, s) - np.logaddexp(b, m)
    start_logits = np.logaddexp(b, s) - np.logaddexp(m, e)
    return (end_logits + np.roll(start_logits, -1)) / 2


def fit_calibration_curve(logits: Floats, is_word_end: WordEnds) -> Floats:
    """Fit accuracy to logit magnitude by isotonic regression.

    Label smoothing bounds the logits, which temperature scaling cannot correct.

    Args:
        logits: Boundary logits of held-out text, (n,).
        is_word_end: The gold boundaries, (n,).

    Returns:
        The curve, (points, 2): a logit magnitude and the accuracy at that magnitude.
    """
    from scipy.optimize import isotonic_regression

    order = np.argsort(np.abs(logits))
    is_correct = ((logits > 0) == is_word_end)[order].astype(np.float64)
    edges = isotonic_regression(is_correct).blocks
    counts = np.diff(edges)
    medians = np.abs(logits)[order][edges[:-1] + counts // 2]
    prior = _PRIOR_COUNT * np.interp(medians, *SIGMOID_CURVE.T)
    accuracies = (np.add.reduceat(is_correct, edges[:-1]) + prior) / (counts + _PRIOR_COUNT)
    return np.stack([np.r_[0, medians], np.maximum.accumulate(np.r_[0.5, accuracies])], axis=1)


def calibrate_logits(logits: Floats, curve: Floats) -> Floats:
    """Convert boundary logits to probabilities.

    Args:
        logits: Boundary logits, (n,).
        curve: The result of `fit_calibration_curve`, or `SIGMOID_CURVE`.

    Returns:
        The probability of each boundary, (n,).
    """
    confidence = np.interp(np.abs(logits), *curve.T)
    return np.where(logits > 0, confidence, 1 - confidence)
