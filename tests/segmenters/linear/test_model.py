import re

import numba
import numpy as np
import pytest

from pipelines.corpora.sample import Sample
from scorers.words import WordScorer
from segmenters import CRF, SVM, FastCRF, MaximumMatching, SegmenterError, Training
from segmenters.linear.characters import classify_character
from segmenters.linear.crfsuite import iterate_feature_names
from segmenters.linear.examples import build_examples
from segmenters.linear.features import FEATURE_FUNCTIONS
from segmenters.linear.lexicon import compute_jackknife_bins
from segmenters.training.folds import assign_line_folds
from segmenters.training.text import TrainingText

SAMPLE = Sample().load()
RAW = [sentence.replace(" ", "") for sentence in SAMPLE.scored]


def compute_f1(model):
    return WordScorer().score(SAMPLE.scored, model.segment(RAW)).metrics["f1"]


@pytest.mark.parametrize("model_class", [CRF, FastCRF, SVM])
def test_beats_maximum_matching_on_unseen_text(model_class):
    assert (
        compute_f1(model_class().fit(SAMPLE.train))
        > compute_f1(MaximumMatching().fit(SAMPLE.train)) + 0.03
    )


def test_decoder_matches_crfsuite_tags():
    # Without lexicon features, training and decoding see the same features.
    templates = {name: [-4, -1, 0, 2] for name in FEATURE_FUNCTIONS[:6]}
    model = CRF(templates=templates, normalize=True, algorithm="lbfgs", c2=10).fit(SAMPLE.train)
    texts = [TrainingText.of(map(model.normalize_text, SAMPLE.train))]
    examples = build_examples(
        texts, templates, {}, None, normalize=True, fold_count=10, min_count=1
    )
    reference = model.train_crfsuite(examples, Training([]))
    compared = 0
    order = np.argsort(assign_line_folds(texts, 10), kind="stable")
    sentences = [SAMPLE.train[index] for index in order]
    for sentence, features in zip(sentences, iterate_feature_names(examples.matrix), strict=True):
        tags = reference.predict_single(features)
        if re.fullmatch("(S|BM*E)+", "".join(tags)):  # crfsuite also allows illegal sequences
            stops = [i + 1 for i, tag in enumerate(tags) if tag in "ES"]
            text = TrainingText.of([model.normalize_text(sentence)])
            assert (
                np.flatnonzero(model.word_ends(text.code_points, text.constraints)[:-1]) + 1
            ).tolist() == stops
            compared += 1
    assert compared > 0.9 * len(SAMPLE.train)


def test_crf_without_weights_segments():
    assert "".join(CRF(algorithm="lbfgs", c1=1e6).fit(SAMPLE.train[:9]).cut("春天")) == "春天"


def test_words_do_not_depend_on_window_offset():
    model, line = FastCRF().fit(SAMPLE.train), "".join(RAW) * 8
    assert all(model.cut(" " * shift + line) == model.cut(line) for shift in range(1, 40))


def test_jackknife_bins_exclude_the_current_fold():
    folds = [TrainingText.of([text]) for text in ("甲乙 丙丁", "甲乙 丙 丁", "甲乙")]
    bins = compute_jackknife_bins("甲乙\n丙丁\n", [[text] for text in folds], True)
    assert [(fold_bins[:2] > 0).tolist() for fold_bins in bins] == [
        [True, False],
        *[[True, True]] * 3,
    ]


def test_keeps_the_best_epoch_and_stops_early():
    curve = []
    model = FastCRF(epochs=60, patience=2).fit(SAMPLE.train, SAMPLE.scored, report=curve.append)
    assert [point["epoch"] for point in curve] == list(range(1, len(curve) + 1))
    assert len(curve) < 60 and curve[-1]["loss"] < curve[0]["loss"]
    dev = TrainingText.of(map(model.normalize_text, SAMPLE.scored))
    assert dev.f1(model.word_ends(dev.code_points, dev.constraints)) == max(
        point["dev_f1"] for point in curve
    )


@pytest.mark.parametrize("model_class", [CRF, FastCRF])
def test_seed_determines_weights(model_class):
    first, other, again = (
        model_class(seed=s, epochs=2).fit(SAMPLE.train).state() for s in (0, 1, 0)
    )
    assert np.array_equal(first["lanes"], again["lanes"])
    assert not np.array_equal(first["lanes"], other["lanes"])


@pytest.mark.parametrize("model_class", [CRF, FastCRF, SVM])
@pytest.mark.parametrize("sentences", [["春"], ["春天 来 了 " * 400], ["春天" * 400 + " 来"]])
def test_learns_from_very_little_or_very_long_text(model_class, sentences):
    model = model_class(min_count=2).fit([TrainingText.of(sentences)])
    assert "".join(model.cut("春天来了")) == "春天来了"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"templates": {"trigram": [0]}}, "choose from character, bigram"),
        ({"templates": {"character": [9]}}, "from -4 to 4"),
        ({"without": ["lexicons"]}, "choose from"),
        ({"templates": {"lexicon_gap": [0]}, "without": ["lexicon"]}, "no feature"),
        ({"margin": 1e20}, "margin must be from 0 to 100"),
        ({"lexicons": "jieba"}, "a list of word lists"),
        ({"lexicons": ["jieba"], "templates": {"character": [0]}}, "needs dictionary_"),
    ],
)
def test_invalid_parameters_are_rejected(parameters, message):
    with pytest.raises(SegmenterError, match=message):
        FastCRF(**parameters)


def test_duplicated_or_separately_wrapped_sentences_keep_f1():
    expected = FastCRF().fit(SAMPLE.train)
    assert compute_f1(FastCRF().fit([*SAMPLE.train] * 2)) > compute_f1(expected) - 0.01
    wrapped = FastCRF().fit([TrainingText.of([sentence]) for sentence in SAMPLE.train])
    assert wrapped.segment(RAW) == expected.segment(RAW)


def test_punctuation_class_is_that_of_unicode_15():
    classes = numba.njit(lambda code_point: classify_character(code_point))
    punctuation = [c for c in range(0x3100) if classes(c) == classes(ord("。"))]
    assert (len(punctuation), sum(punctuation)) == (124, 879358)
