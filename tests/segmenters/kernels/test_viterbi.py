import itertools

import numpy as np
import pytest

from segmenters import HMM
from segmenters.kernels.code_points import BOUNDARY, NO_BOUNDARY, UNCONSTRAINED
from segmenters.kernels.viterbi import START, B, E, S, build_neutral_transitions, decode, to_tags
from segmenters.lexical.hmm import HmmParameters


def score_path(is_word_end, scores, transitions):
    tags = to_tags(np.array(is_word_end))
    return scores[np.arange(len(tags)), tags].sum() + transitions[[START, *tags[:-1]], tags].sum()


@pytest.mark.parametrize("seed", range(40))
def test_decode_finds_best_allowed_segmentation(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 8)
    scores, transitions = random.normal(size=(size, 4)), random.normal(size=(5, 4))
    transitions += build_neutral_transitions()
    constraints = np.array(
        [*random.choice([UNCONSTRAINED, UNCONSTRAINED, NO_BOUNDARY, BOUNDARY], size - 1), BOUNDARY],
        np.uint8,
    )
    options = {UNCONSTRAINED: (False, True), NO_BOUNDARY: (False,), BOUNDARY: (True,)}
    allowed = itertools.product(*(options[constraint] for constraint in constraints))
    best = max(allowed, key=lambda is_word_end: score_path(is_word_end, scores, transitions))
    assert tuple(decode(scores, transitions, constraints)) == best


def test_hmm_estimates_smoothed_relative_frequencies():
    tables = HmmParameters.estimate(["甲乙 甲", "甲"], smoothing=1)
    assert np.exp(tables.transitions[START, [B, S]]) == pytest.approx([0.5, 0.5])
    assert np.exp(tables.transitions[B, E]) == pytest.approx(2 / 3)
    assert np.exp(tables.emissions).sum(axis=0) == pytest.approx(1)
    row = 1 + list(tables.characters).index(ord("甲"))
    assert np.exp(tables.emissions[row, S]) == pytest.approx(3 / 5)


def test_hmm_finds_unseen_words():
    model = HMM().fit(["甲乙 的 丙丁 的"] * 5)
    assert model.cut("丙乙的甲丁") == ["丙乙", "的", "甲丁"]
