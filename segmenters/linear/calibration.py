"""Temperature scaling of a linear model's probabilities."""

from bisect import bisect_left
from functools import cache

import numpy as np

from segmenters.kernels.code_points import UNCONSTRAINED
from segmenters.kernels.forward_backward import compute_boundary_marginals
from segmenters.linear.model import LinearModel
from segmenters.training.text import TrainingText

_LOG_FACTORS = np.linspace(-2, 2, 129)
"""The grid of factors on the default temperature."""
_PRIOR_STRENGTH = 2.0
"""The penalty on the squared log factor, so that a small dev split changes little."""
_MAX_CHARACTERS = 1 << 18


def fit_temperature(model: LinearModel, dev: TrainingText, default: float) -> float:
    """Find the temperature with the lowest Brier score.

    The log loss would be dominated by a few confident errors, and leave the rest miscalibrated.

    Args:
        model: A newly trained model.
        dev: The dev split.
        default: The temperature at the centre of the search.
    """
    weights, constraints = model.weights, dev.constraints[:_MAX_CHARACTERS]
    assert weights.scale
    default_scale, is_free = 1 / (weights.scale * default), constraints == UNCONSTRAINED
    scores = model.compute_scores(dev.code_points[: len(constraints)], constraints)
    gold = dev.ends[: len(constraints)][is_free]

    @cache
    def compute_cost(step: int) -> float:
        scale = default_scale / np.exp(_LOG_FACTORS[step])
        marginals = compute_boundary_marginals(
            scores.copy(), weights.transitions, constraints, scale
        )
        penalty = _PRIOR_STRENGTH * _LOG_FACTORS[step] ** 2
        return penalty + np.square(marginals[is_free] - gold).sum(dtype=float)

    steps = range(len(_LOG_FACTORS) - 1)
    best = bisect_left(steps, True, key=lambda step: compute_cost(step) < compute_cost(step + 1))
    return float(default * np.exp(_LOG_FACTORS[best]))
