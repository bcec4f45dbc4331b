"""The effect of each hyperparameter of the online trainer, and of each field of a training text."""

import numpy as np
import pytest

from pipelines.corpora.sample import Sample
from segmenters import CRF, SVM, FastCRF, SegmenterError, TrainingText
from segmenters.kernels.code_points import BOUNDARY, UNCONSTRAINED, WHITESPACE
from segmenters.linear import trainers

TRAIN = list(Sample().load().train)
ONLINE_CLASSES = pytest.mark.parametrize("model_class", [FastCRF, SVM])


def get_weights(model):
    state = model.state()
    return state["lanes"] / state["calibration"][0]


def compute_final_loss(model_class, **parameters):
    curve = []
    model_class(**parameters).fit(TRAIN, report=curve.append)
    return curve[-1]["loss"]


@ONLINE_CLASSES
def test_dropout_raises_training_loss(model_class):
    assert compute_final_loss(model_class, dropout=0.6) > 2 * compute_final_loss(
        model_class, dropout=0
    )


@ONLINE_CLASSES
def test_l2_shrinks_the_weights(model_class):
    shrunk, unregularized = (get_weights(model_class(l2=l2, prune=0).fit(TRAIN)) for l2 in (10, 0))
    assert np.abs(shrunk).sum() < 0.8 * np.abs(unregularized).sum()


@ONLINE_CLASSES
def test_margin_enlarges_weights(model_class):
    wide, narrow = (
        get_weights(model_class(margin=margin, prune=0).fit(TRAIN)) for margin in (5, 0.5)
    )
    assert np.abs(wide).sum() > 1.5 * np.abs(narrow).sum()


def test_pruning_drops_exactly_the_features_whose_weights_are_all_small():
    parameters = {"templates": {"bigram": [0]}}
    unpruned, pruned = (
        get_weights(FastCRF(prune=prune, **parameters).fit(TRAIN)) for prune in (0, 2)
    )
    assert 0 < len(pruned) < len(unpruned)
    assert pruned == pytest.approx(unpruned[np.abs(unpruned).max(axis=1) >= 2], abs=1e-3)


def test_min_count_drops_rare_features():
    model = FastCRF(min_count=2, prune=0).fit(["甲 乙", "甲 丙"])
    assert set(map(chr, model.state()["keys_character"])) & set("甲乙丙") == {"甲"}


def test_the_model_is_an_average_in_which_later_epochs_count_more(monkeypatch):
    snapshots, train_epoch = [], trainers.train_epoch

    def record_weights(*arguments):
        loss = train_epoch(*arguments)
        snapshots.append(arguments[5].copy())
        return loss

    monkeypatch.setattr(trainers, "train_epoch", record_weights)
    actual = get_weights(FastCRF(epochs=3, prune=0).fit(TRAIN))
    average = np.average(snapshots, axis=0, weights=[1, 2, 3])[-len(actual) :]
    assert actual == pytest.approx(average[:, :3] - average[:, 3:], abs=2e-3)


@ONLINE_CLASSES
def test_sample_weight_resolves_contradicting_labels(model_class):
    for weight, words in ((10, ["甲乙", "丙"]), (0.1, ["甲", "乙丙"])):
        texts = [
            TrainingText.of(["甲乙 丙"] * 20, weight=weight),
            TrainingText.of(["甲 乙丙"] * 20),
        ]
        assert model_class().fit(texts).cut("甲乙丙") == words


@ONLINE_CLASSES
def test_unknown_labels_have_no_effect(model_class):
    unlabelled = TrainingText.of(["甲乙丙"] * 200, complete=False)
    model = model_class().fit([TrainingText.of(["甲乙 丙"] * 3), unlabelled])
    assert model.cut("甲乙丙") == ["甲乙", "丙"]
    assert model.known_words() == "丙\n甲乙\n"


@ONLINE_CLASSES
def test_learns_with_half_of_the_labels_unknown(model_class):
    text = TrainingText.of(TRAIN)
    hidden = (np.random.default_rng(0).random(len(text)) < 0.5) & (
        text.constraints == UNCONSTRAINED
    )
    model = model_class().fit(
        [TrainingText(text.code_points, np.where(hidden, UNCONSTRAINED, text.boundary_labels))]
    )
    ends = np.full(len(text), WHITESPACE)
    ends[model.spans("\n".join(TRAIN).replace(" ", ""))[:, 1] - 1] = BOUNDARY
    assert ((ends == BOUNDARY) == text.ends)[hidden].mean() > 0.8


def test_crfsuite_refuses_partly_labelled_text():
    with pytest.raises(SegmenterError, match="partly labelled"):
        CRF().fit([TrainingText.of(["甲乙 丙"], complete=False)])


@pytest.mark.parametrize("weight", [1e20, 1e-20, float("nan")])
def test_extreme_weight_is_rejected(weight):
    with pytest.raises(SegmenterError, match="weight must be from"):
        TrainingText.of(TRAIN, weight=weight)


@pytest.mark.parametrize("weight", [1e-6, 1e6])
def test_weight_at_its_limit_trains(weight):
    text = TrainingText.of(TRAIN, weight=weight)
    model = FastCRF(normalize=False).fit([text])
    assert text.f1(model.word_ends(text.code_points, text.constraints)) > 0.9
