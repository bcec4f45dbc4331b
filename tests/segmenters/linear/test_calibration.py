from pathlib import Path

import numpy as np
import pytest

import segmenters
from pipelines.corpora.sample import Sample
from pipelines.corpora.sighan import Sighan
from segmenters import CRF, SVM, FastCRF, SegmenterError, TrainingText
from segmenters.kernels.code_points import UNCONSTRAINED

SAMPLE = Sample().load()
FORMAT_1 = Path(__file__).parents[2] / "stored" / "format_1" / "fastcrf"


def measure_calibration(model, gold, low, high):
    text = TrainingText.of(gold)
    actual = model.boundary_probabilities("".join(f"{line}\n" for line in gold).replace(" ", ""))
    confidence = np.maximum(actual, 1 - actual)
    is_in_band = (text.constraints == UNCONSTRAINED) & (confidence >= low) & (confidence <= high)
    return confidence[is_in_band].mean(), ((actual > 0.5) == text.ends)[is_in_band].mean()


@pytest.mark.parametrize("model_class", [CRF, FastCRF, SVM])
def test_confidence_matches_accuracy_without_dev_text(model_class):
    confidence, accuracy = measure_calibration(
        model_class().fit(SAMPLE.train), SAMPLE.scored, 0.7, 0.99
    )
    assert accuracy == pytest.approx(confidence, abs=0.04)


def test_dev_split_corrects_default_temperature(monkeypatch):
    monkeypatch.setattr(FastCRF, "get_default_temperature", lambda self: 0.7)
    for dev, is_calibrated in (((), False), (SAMPLE.scored, True)):
        model = FastCRF().fit(SAMPLE.train, dev)
        confidence, accuracy = measure_calibration(model, SAMPLE.scored, 0.7, 0.99)
        assert (abs(confidence - accuracy) < 0.05) == is_calibrated


def test_probabilities_are_calibrated_on_pku(data, monkeypatch):
    monkeypatch.setenv("SEGBENCH_DATA", str(data))
    pku = Sighan(name="pku", provider="pku").load()
    model = FastCRF().fit(pku.train, pku.dev)
    assert measure_calibration(model, pku.dev, 0.85, 0.95)[1] == pytest.approx(0.9, abs=0.02)


def test_probabilities_obey_constraints_after_save_and_load(tmp_path):
    model, text = FastCRF().fit(SAMPLE.train, SAMPLE.scored), "我们的学校在北京"
    model.save(tmp_path)
    unconstrained = model.boundary_probabilities(text)
    assert segmenters.load(tmp_path).boundary_probabilities(text).tolist() == unconstrained.tolist()
    forced = segmenters.load(
        tmp_path, user_dictionary=["校在北"], force_user_dictionary=True
    ).boundary_probabilities(text)
    assert forced[3:7].tolist() == [1, 0, 0, 1] and forced[2] != unconstrained[2]


def test_format_1_model_rejects_probabilities_after_resave(tmp_path):
    segmenters.load(FORMAT_1).save(tmp_path)
    for directory in (FORMAT_1, tmp_path):
        with pytest.raises(SegmenterError, match=r"format 1 .* train it again"):
            segmenters.load(directory).boundary_probabilities("春天")
