import numpy as np
import pytest

from segmenters.neural.calibration import calibrate_logits, fit_calibration_curve


def test_calibration_corrects_bounded_logits():
    generator = np.random.default_rng(0)
    true_logits = generator.normal(0, 6, 100_000)
    is_word_end = generator.random(len(true_logits)) < 1 / (1 + np.exp(-true_logits))
    logits = 3 * np.tanh(true_logits / 2)
    probabilities = calibrate_logits(
        logits[1::2], fit_calibration_curve(logits[::2], is_word_end[::2])
    )
    assert is_word_end[1::2][abs(probabilities - 0.9) < 0.03].mean() == pytest.approx(0.9, abs=0.02)
    assert is_word_end[1::2][abs(probabilities - 0.3) < 0.05].mean() == pytest.approx(0.3, abs=0.04)
