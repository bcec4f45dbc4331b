"""The log loss and the hinge loss of BMES tags, and an AdaGrad epoch over them.

Each loss compares all tag paths with those that agree with `boundary_labels` (n,), which may be
partly unknown. It takes `scores` (n, 4) and overwrites them with their gradient, and it adds the
gradient of `transitions` (5, 4) to `transition_gradients`. `unconstrained` (n,) is all zeros.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import BOUNDARY, NO_BOUNDARY, Constraints
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.forward_backward import (
    LATTICE_WIDTH,
    Lattice,
    exponentiate,
    run_backward_pass,
    run_forward_pass,
)
from segmenters.kernels.viterbi import START, TAGS, B, E, M, S, Scores, Transitions, decode_run
from segmenters.linear.engine.adagrad import (
    Floats,
    gather_features,
    score_features,
    update_transitions,
    update_weights,
)

_TAG_COUNT = len(TAGS)
type Tags = NDArray[np.uint8]


@inline_kernel
def add_hamming_cost(scores: Scores, boundary_labels: Constraints, margin: float) -> None:
    """Subtract `margin` from the `scores` of the tags that agree with `boundary_labels`."""
    previous = BOUNDARY
    for i in range(len(boundary_labels)):
        may_begin, may_follow = previous != NO_BOUNDARY, previous != BOUNDARY
        may_end, may_continue = boundary_labels[i] != NO_BOUNDARY, boundary_labels[i] != BOUNDARY
        scores[i, B] -= margin * (may_begin & may_continue)
        scores[i, M] -= margin * (may_follow & may_continue)
        scores[i, E] -= margin * (may_follow & may_end)
        scores[i, S] -= margin * (may_begin & may_end)
        previous = int64(boundary_labels[i])


@inline_kernel
def compute_hinge_loss(
    scores: Scores,
    transitions: Transitions,
    boundary_labels: Constraints,
    unconstrained: Constraints,
    transition_gradients: Transitions,
    paths: Tags,
) -> float:
    """Return the best path's score minus the best agreeing one's. `paths` (2, n) is a buffer."""
    loss = 0.0
    for is_gold in range(2):
        tags, sign, previous = paths[is_gold], 1 - 2 * is_gold, START
        decode_run(
            scores,
            transitions,
            boundary_labels if is_gold else unconstrained,
            0,
            len(boundary_labels),
            tags,
        )
        for i in range(len(boundary_labels)):
            loss += sign * (transitions[previous, tags[i]] + scores[i, tags[i]])
            transition_gradients[previous, tags[i]] += sign
            previous = int64(tags[i])
    for i in range(len(boundary_labels)):
        for tag in range(len(TAGS)):
            scores[i, tag] = int64(tag == paths[0, i]) - int64(tag == paths[1, i])
    return loss


@inline_kernel
def compute_log_loss(
    scores: Scores,
    transitions: Transitions,
    boundary_labels: Constraints,
    unconstrained: Constraints,
    transition_gradients: Transitions,
    edge_potentials: Transitions,
    lattices: Lattice,
) -> float:
    """Return the negative log likelihood. `edge_potentials` and `lattices` are buffers."""
    exponentiate(scores, transitions, 1.0, edge_potentials)
    loss = 0.0
    for is_gold in range(2):
        sign = 1.0 - 2 * is_gold
        loss += sign * run_forward_pass(
            scores,
            edge_potentials,
            boundary_labels if is_gold else unconstrained,
            lattices[is_gold],
        )
        run_backward_pass(scores, edge_potentials, lattices[is_gold], transition_gradients, sign)
    for i in range(len(boundary_labels)):
        for tag in range(len(TAGS)):
            scores[i, tag] = lattices[0, i, tag] - lattices[1, i, tag]
    return loss


@kernel
def train_epoch(
    first_rows: NDArray[np.int32],
    slots: NDArray[np.int64],
    boundary_labels: Constraints,
    sequences: NDArray[np.int64],
    sample_weights: NDArray[np.float64],
    weights: Floats,
    squared_sums: Floats,
    transitions: Transitions,
    transition_squared_sums: Transitions,
    uses_hinge_loss: bool,
    learning_rate: float,
    margin: float,
    dropout: float,
    seed: int,
) -> float:
    """Make one AdaGrad update for each of `sequences`, and return the weighted sum of losses.

    The arrays are those of `FeatureMatrix`, `Examples` and `AdaGradState`. The scalars are the
    parameters of `OnlineLinear`, and the dropout seed of this epoch.
    """
    max_length = 0
    for index in range(len(sequences)):
        max_length = max(max_length, sequences[index, 1] - sequences[index, 0])
    features, zeros = np.empty((len(slots), max_length), np.uint32), np.zeros(max_length, np.uint8)
    score_buffer = np.empty((max_length, _TAG_COUNT), np.float32)
    paths, lattices = np.empty((2, max_length), np.uint8), np.empty((2, max_length, LATTICE_WIDTH))
    gradients, potentials = np.zeros(transitions.shape), np.zeros(transitions.shape)
    total = 0.0
    for index in range(len(sequences)):
        start, length = sequences[index, 0], sequences[index, 1] - sequences[index, 0]
        labels, unconstrained = boundary_labels[start : start + length], zeros[:length]
        scores, weight = score_buffer[:length], sample_weights[index]
        gather_features(first_rows, slots, start, length, dropout, seed, features)
        score_features(weights, features, _TAG_COUNT, 1 / (1 - dropout), scores)
        add_hamming_cost(scores, labels, margin)
        if uses_hinge_loss:
            loss = compute_hinge_loss(scores, transitions, labels, unconstrained, gradients, paths)
        else:
            loss = compute_log_loss(
                scores, transitions, labels, unconstrained, gradients, potentials, lattices
            )
        total += weight * loss
        update_weights(weights, squared_sums, features, scores, _TAG_COUNT, learning_rate, weight)
        update_transitions(transitions, transition_squared_sums, gradients, learning_rate, weight)
    return total
