import pytest
import torch

from scorers.words import WordScorer
from segmenters import SegmenterError
from segmenters.neural import trainer


class Interrupted(Exception):
    pass


def serialize_weights(model, directory):
    model.save(directory)
    return (directory / "weights.safetensors").read_bytes()


def interrupt_training(model, sentences, directory, epoch):
    def report_point(point):
        if point["epoch"] >= epoch:
            raise Interrupted

    with pytest.raises(Interrupted):
        model.fit(sentences, sentences[:20], report=report_point, checkpoint=directory)


def test_curve_has_losses_within_epochs_and_dev_f1_per_epoch(make_bilstm, sentences):
    curve = []
    make_bilstm().fit(sentences[:150], sentences[150:], report=curve.append)
    assert [point["epoch"] for point in curve if "dev_f1" in point] == [1, 2, 3]
    assert len(curve) > 6
    assert curve[-1]["loss"] < curve[0]["loss"] / 2
    assert curve[-1]["dev_f1"] == 1


def test_early_stopping_restores_best_epoch(make_bilstm, sentences):
    # This dev standard contradicts the training standard, so dev F1 falls during training.
    dev, curve = [list(sentence.replace(" ", "")) for sentence in sentences[:30]], []
    model = make_bilstm(epochs=60, patience=2).fit(sentences[:30], dev, report=curve.append)
    scores = [point["dev_f1"] for point in curve if "dev_f1" in point]
    assert len(scores) < 60
    assert scores[-3] == max(scores) > max(scores[-2:])
    final = WordScorer().score(dev, model.segment(map("".join, dev))).metrics["f1"]
    assert final == pytest.approx(max(scores), abs=0.01)


@pytest.mark.parametrize("epoch", [1, 1.5])
def test_resuming_gives_identical_weights(make_model, sentences, tmp_path, monkeypatch, epoch):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", -1)
    expected_curve, resumed_curve, directory = [], [], tmp_path / "checkpoint"
    uninterrupted = make_model().fit(sentences[:80], sentences[:20], report=expected_curve.append)
    interrupt_training(make_model(), sentences[:80], directory, epoch)
    steps, train_batch = [], trainer.Trainer._train_batch
    monkeypatch.setattr(
        trainer.Trainer, "_train_batch", lambda *call: steps.append(train_batch(*call))
    )
    model = make_model().fit(
        sentences[:80], sentences[:20], report=resumed_curve.append, checkpoint=directory
    )
    steps_after_resuming = len(steps)
    assert resumed_curve == expected_curve
    assert serialize_weights(model, tmp_path / "resumed") == serialize_weights(
        uninterrupted, tmp_path / "uninterrupted"
    )
    assert not any(directory.iterdir())
    make_model().fit(sentences[:80], checkpoint=directory)
    assert steps_after_resuming <= (len(steps) - steps_after_resuming) * 2 / 3


def test_mismatched_or_corrupt_checkpoint_is_rejected(make_bilstm, sentences, tmp_path):
    interrupt_training(make_bilstm(), sentences[:40], tmp_path, epoch=1)
    for model, train in [(make_bilstm(seed=1), sentences[:40]), (make_bilstm(), sentences[:41])]:
        with pytest.raises(SegmenterError, match="other parameters or data"):
            model.fit(train, train[:20], checkpoint=tmp_path)
    (tmp_path / "training.safetensors").write_text("truncated")
    with pytest.raises(SegmenterError, match="is corrupt; delete it"):
        make_bilstm().fit(sentences[:40], checkpoint=tmp_path)


def test_weights_depend_on_seed_and_not_on_global_random_state(make_bilstm, sentences, tmp_path):
    saved = []
    for global_seed, seed in [(1, 0), (2, 0), (2, 1)]:
        before = torch.manual_seed(global_seed).get_state()
        saved.append(serialize_weights(make_bilstm(seed=seed).fit(sentences[:20]), tmp_path))
        assert torch.equal(torch.get_rng_state(), before)
    assert saved[0] == saved[1] != saved[2]


def test_divergence_raises_error(make_bert, sentences):
    with pytest.raises(SegmenterError, match="lower learning_rate"):
        make_bert(learning_rate=1e30).fit(sentences)


def test_fit_accepts_single_character(make_model):
    assert make_model().fit(["春"]).cut("春") == ["春"]
