import itertools

import numba
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from segmenters.kernels.code_points import BOUNDARY, NO_BOUNDARY, UNCONSTRAINED, WHITESPACE
from segmenters.kernels.forward_backward import compute_boundary_marginals
from segmenters.kernels.viterbi import START, build_neutral_transitions, to_tags
from segmenters.linear.losses import add_hamming_cost, compute_hinge_loss, compute_log_loss


@numba.njit
def evaluate_loss(hinge, scores, transitions, boundary_labels, margin):
    gradient, transition_gradients, unconstrained = (
        scores.copy(),
        np.zeros((5, 4)),
        np.zeros(len(boundary_labels), np.uint8),
    )
    add_hamming_cost(gradient, boundary_labels, margin)
    if hinge:
        paths = np.zeros((2, len(boundary_labels)), np.uint8)
        loss = compute_hinge_loss(
            gradient, transitions, boundary_labels, unconstrained, transition_gradients, paths
        )
    else:
        lattices = np.zeros((2, len(boundary_labels), 5))
        loss = compute_log_loss(
            gradient,
            transitions,
            boundary_labels,
            unconstrained,
            transition_gradients,
            transition_gradients.copy(),
            lattices,
        )
    return loss, gradient, transition_gradients


def enumerate_paths(scores, transitions, boundary_labels):
    """Each segmentation's ends, tags and score, and whether it agrees with the labels."""
    choices = itertools.product((False, True), repeat=len(boundary_labels) - 1)
    ends = np.array([[*choice, True] for choice in choices])
    tags = np.array([to_tags(path) for path in ends])
    before = np.insert(tags[:, :-1], 0, START, axis=1)
    totals = (scores[np.arange(len(boundary_labels)), tags] + transitions[before, tags]).sum(axis=1)
    return (
        ends,
        tags,
        totals,
        ((boundary_labels == UNCONSTRAINED) | (ends == (boundary_labels == BOUNDARY))).all(axis=1),
    )


def compute_exact_loss(hinge, scores, transitions, boundary_labels, margin):
    _, tags, totals, agrees = enumerate_paths(scores, transitions, boundary_labels)
    is_possible = (tags[:, None] == tags[agrees]).any(axis=1)
    totals, combine = totals - margin * is_possible.sum(axis=1), max if hinge else logsumexp
    return combine(totals) - combine(totals[agrees])


def estimate_gradient(function, array, step=1e-6):
    gradient = np.zeros(array.shape)
    for index in zip(*np.nonzero(np.isfinite(array)), strict=True):
        delta = np.zeros(array.shape)
        delta[index] = step
        gradient[index] = (function(array + delta) - function(array - delta)) / (2 * step)
    return gradient


def generate_case(random, size, label_choices):
    scores = random.normal(size=(size, 4)).astype(np.float32)
    transitions = random.normal(size=(5, 4)) + build_neutral_transitions()
    return (
        scores,
        transitions,
        np.array([*random.choice(label_choices, size - 1), BOUNDARY], np.uint8),
    )


@pytest.mark.parametrize("hinge", [False, True])
@pytest.mark.parametrize(
    "label_choices",
    [
        [NO_BOUNDARY, BOUNDARY],
        [NO_BOUNDARY, BOUNDARY, UNCONSTRAINED, UNCONSTRAINED],
        [UNCONSTRAINED],
    ],
)
def test_losses_and_gradients_match_sums_over_all_paths(hinge, label_choices):
    random = np.random.default_rng(0)
    for size, margin in itertools.product((1, 2, 3, 5, 6), (0.0, 1.5)):
        check_against_brute_force(hinge, *generate_case(random, size, label_choices), margin)


def check_against_brute_force(hinge, scores, transitions, boundary_labels, margin):
    loss, gradient, transition_gradients = evaluate_loss(
        hinge, scores, transitions, boundary_labels, margin
    )
    assert loss == pytest.approx(
        compute_exact_loss(hinge, scores, transitions, boundary_labels, margin), abs=1e-5
    )
    by_scores = estimate_gradient(
        lambda s: compute_exact_loss(hinge, s, transitions, boundary_labels, margin), scores
    )
    by_transitions = estimate_gradient(
        lambda t: compute_exact_loss(hinge, scores, t, boundary_labels, margin), transitions
    )
    assert gradient == pytest.approx(by_scores, abs=1e-5)
    assert transition_gradients == pytest.approx(by_transitions, abs=1e-5)


def test_extreme_scores_do_not_overflow():
    scores, transitions, boundary_labels = generate_case(
        np.random.default_rng(0), 3000, [NO_BOUNDARY, BOUNDARY, UNCONSTRAINED]
    )
    loss, gradient, _ = evaluate_loss(False, 300 * scores, transitions, boundary_labels, 0.0)
    assert np.isfinite(loss) and np.abs(gradient).max() < 1.001


def test_marginals_match_sums_over_constrained_paths():
    random = np.random.default_rng(0)
    for size in (1, 2, 5, 7, 7, 7):
        scores, transitions, constraints = generate_case(
            random, size, [NO_BOUNDARY, BOUNDARY, UNCONSTRAINED, UNCONSTRAINED, UNCONSTRAINED]
        )
        ends, _, totals, agrees = enumerate_paths(scores, transitions, constraints)
        expected = softmax(0.5 * totals[agrees]) @ ends[agrees]
        two_runs = np.concatenate([scores, scores[:1], scores])
        actual = compute_boundary_marginals(
            two_runs, transitions, np.uint8([*constraints, WHITESPACE, *constraints]), 0.5
        )
        assert actual == pytest.approx([*expected, 0, *expected], abs=1e-5)
