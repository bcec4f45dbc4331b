"""The forward-backward algorithm over the tags that the constraints allow.

It uses only sums, products and quotients, which every processor rounds alike. So the same text
trains the same model on any machine.
"""

import math

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import BOUNDARY, NO_BOUNDARY, Constraints, find_run_stop
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.kernels.viterbi import START, TAGS, B, E, M, S, Scores, Transitions

Lattice = NDArray[np.float64]
"""(n, 5): the forward value or marginal of each tag, and the scaling factor of the position."""
LATTICE_WIDTH, _FACTOR = len(TAGS) + 1, len(TAGS)
_SCORE_RANGE = 60.0
"""Exponents are clipped to this magnitude, so that no path underflows."""
_SQUARINGS = 8


@inline_kernel
def _compute_exp(exponent: float) -> float:
    """Compute exp by scaling and squaring. C libraries differ in `exp`."""
    x = min(max(exponent, -_SCORE_RANGE), _SCORE_RANGE) * (1 / (1 << _SQUARINGS))
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(_SQUARINGS):
        value *= value
    return value


@inline_kernel
def exponentiate(
    scores: Scores, transitions: Transitions, logit_scale: float, edge_potentials: Transitions
) -> None:
    """Convert scores to potentials: exp(`logit_scale` * score).

    `scores` (n, 4) is converted in place, with 1 for each position's best tag. `transitions`
    (5, 4) is converted into `edge_potentials`.
    """
    for source in range(START + 1):
        for tag in range(len(TAGS)):
            edge_potentials[source, tag] = _compute_exp(transitions[source, tag] * logit_scale)
    for i in range(len(scores)):
        b, m, e, s = scores[i, B], scores[i, M], scores[i, E], scores[i, S]
        max_score = max(max(b, m), max(e, s))
        scores[i, B], scores[i, M], scores[i, E], scores[i, S] = (
            b - max_score,
            m - max_score,
            e - max_score,
            s - max_score,
        )
    flat = scores.reshape(scores.size)
    for i in range(len(flat)):
        flat[i] = _compute_exp(flat[i] * logit_scale)


@inline_kernel
def run_forward_pass(
    potentials: Scores, edge_potentials: Transitions, constraints: Constraints, lattice: Lattice
) -> float:
    """Fill `lattice` (n, 5) for one sequence, and return its log partition function.

    `potentials` and `edge_potentials` come from `exponentiate`. Only the paths that obey
    `constraints` (n,) count.
    """
    log_total, last = 0.0, len(constraints) - 1
    b, m, e, s = edge_potentials[START, B], 0.0, 0.0, edge_potentials[START, S]
    for i in range(len(constraints)):
        may_continue, ends = (
            (constraints[i] != BOUNDARY) & (i < last),
            constraints[i] != NO_BOUNDARY,
        )
        b, m = b * (potentials[i, B] * may_continue), m * (potentials[i, M] * may_continue)
        e, s = e * (potentials[i, E] * ends), s * (potentials[i, S] * ends)
        total, factor = (b + m) + (e + s), 1.0
        if i == last or not 1e-100 < total < 1e100:
            log_total, factor = log_total + math.log(total), 1.0 / total
            b, m, e, s = b * factor, m * factor, e * factor, s * factor
        lattice[i, B], lattice[i, M], lattice[i, E], lattice[i, S] = b, m, e, s
        lattice[i, _FACTOR] = factor
        b, m, e, s = (
            e * edge_potentials[E, B] + s * edge_potentials[S, B],
            b * edge_potentials[B, M] + m * edge_potentials[M, M],
            b * edge_potentials[B, E] + m * edge_potentials[M, E],
            e * edge_potentials[E, S] + s * edge_potentials[S, S],
        )
    return log_total


@inline_kernel
def run_backward_pass(
    potentials: Scores,
    edge_potentials: Transitions,
    lattice: Lattice,
    counts: Transitions,
    sign: float,
) -> None:
    """Convert the `lattice` of `run_forward_pass`, for the same potentials, into marginals.

    The expected transition counts, times `sign`, are added to `counts` (5, 4).
    """
    b = m = e = s = 1.0
    for i in range(len(potentials) - 1, -1, -1):
        factor = lattice[i, _FACTOR]
        to_b = b * (potentials[i, B] * factor * (lattice[i, B] > 0))
        to_m = m * (potentials[i, M] * factor * (lattice[i, M] > 0))
        to_e = e * (potentials[i, E] * factor * (lattice[i, E] > 0))
        to_s = s * (potentials[i, S] * factor * (lattice[i, S] > 0))
        lattice[i, B], lattice[i, M] = b * lattice[i, B], m * lattice[i, M]
        lattice[i, E], lattice[i, S] = e * lattice[i, E], s * lattice[i, S]
        if i == 0:
            counts[START, B] += sign * lattice[0, B]
            counts[START, S] += sign * lattice[0, S]
            break
        if sign:
            for open_tag in (B, M):
                counts[open_tag, M] += (
                    sign * lattice[i - 1, open_tag] * edge_potentials[open_tag, M] * to_m
                )
                counts[open_tag, E] += (
                    sign * lattice[i - 1, open_tag] * edge_potentials[open_tag, E] * to_e
                )
            for final_tag in (E, S):
                counts[final_tag, B] += (
                    sign * lattice[i - 1, final_tag] * edge_potentials[final_tag, B] * to_b
                )
                counts[final_tag, S] += (
                    sign * lattice[i - 1, final_tag] * edge_potentials[final_tag, S] * to_s
                )
        b, m = (
            edge_potentials[B, M] * to_m + edge_potentials[B, E] * to_e,
            edge_potentials[M, M] * to_m + edge_potentials[M, E] * to_e,
        )
        e, s = (
            edge_potentials[E, B] * to_b + edge_potentials[E, S] * to_s,
            edge_potentials[S, B] * to_b + edge_potentials[S, S] * to_s,
        )


@kernel
def compute_boundary_marginals(
    scores: Scores, transitions: Transitions, constraints: Constraints, logit_scale: float
) -> NDArray[np.float32]:
    """Compute the probability (n,) that a word ends at each position.

    Args:
        scores: Tag scores (n, 4). They are overwritten.
        transitions: Transition scores (5, 4).
        constraints: The constraints (n,) of the batch.
        logit_scale: The factor that converts scores to logits.
    """
    edge_potentials, lattice = (
        np.empty_like(transitions),
        np.empty((len(constraints), LATTICE_WIDTH)),
    )
    exponentiate(scores, transitions, logit_scale, edge_potentials)
    probabilities, unused, start = (
        np.zeros(len(constraints), np.float32),
        np.zeros_like(edge_potentials),
        0,
    )
    while start < len(constraints):
        stop = find_run_stop(constraints, start)
        run_forward_pass(scores[start:stop], edge_potentials, constraints[start:stop], lattice)
        run_backward_pass(scores[start:stop], edge_potentials, lattice, unused, 0.0)
        for i in range(stop - start):
            probabilities[start + i] = lattice[i, E] + lattice[i, S]
        start = stop + 1
    return probabilities
