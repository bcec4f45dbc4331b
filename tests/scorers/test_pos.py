"""`PosScorer`, against hand counts and a set-based oracle."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorers import PosScorer, ScoreError, WordScorer


def parse_sentences(*lines):
    return [[tuple(token.split("/")) for token in line.split()] for line in lines]


GOLD = parse_sentences("南京市/ns 长/a", "", "去/v 北京/ns")
PREDICTED = parse_sentences("南京/ns 市长/n 去/p", "北京/ns")


def test_metrics_ignore_sentence_breaks():
    score = PosScorer(list_sentences=True).score(GOLD, PREDICTED)
    expected = {"f1": 0.25, "word_f1": 0.5, "accuracy": 0.5, "tag/ns/f1": 0.5, "tag/v/recall": 0}
    assert {name: score.metrics[name] for name in expected} == expected
    assert [score.metrics[f"errors/{name}"] for name in ("type", "boundary", "both")] == [1, 1, 1]
    assert score.details["confusion"] == {
        "a": {"(none)": 1},
        "ns": {"ns": 1, "(none)": 1},
        "v": {"p": 1},
        "(none)": {"n": 1, "ns": 1},
    }
    assert [row["text"] for row in score.details["sentences"]] == ["南京市长", "去北京"]
    assert len(score.counts.values) == 2


@st.composite
def draw_tagging(draw, text):
    stops = sorted({*draw(st.sets(st.integers(1, len(text)))), len(text)})
    sentences = [[]]
    for start, stop in zip([0, *stops], stops, strict=False):
        sentences[-1].append((text[start:stop], draw(st.sampled_from("nv"))))
        sentences += [[]] * draw(st.booleans())
    return sentences


def build_span_set(sentences):
    pairs = [pair for sentence in sentences for pair in sentence]
    stops = accumulate(len(word) for word, _ in pairs)
    return {(stop, *pair) for stop, pair in zip(stops, pairs, strict=True)}


@given(st.text("ab_春天", min_size=1, max_size=12), st.data())
def test_counts_match_set_intersection(text, data):
    gold, predicted = data.draw(draw_tagging(text)), data.draw(draw_tagging(text))
    metrics = PosScorer().score(gold, predicted).metrics
    assert metrics["correct"] == len(build_span_set(gold) & build_span_set(predicted))
    words = ([[word for word, _ in row] for row in rows] for rows in (gold, predicted))
    assert metrics["word_f1"] == WordScorer().score(*words).metrics["f1"]


def test_whitespace_has_no_offset():
    predicted = [[("Họcsinh", "N"), (" ", "x"), ("học", "N")]]
    metrics = PosScorer().score([[("Học sinh", "N"), ("học", "V")]], predicted).metrics
    assert (metrics["word_f1"], metrics["f1"]) == (1, 0.5)


def test_signature_depends_on_gold_tags():
    other = parse_sentences("南京市/ns 长/n", "去/v 北京/ns")
    assert len({PosScorer().score(gold, PREDICTED).signature for gold in (GOLD, other)}) == 2


def test_different_tag_set_is_reported():
    score = PosScorer().score(GOLD, parse_sentences("南京市/PROPN 长/ADJ 去/VERB 北京/PROPN"))
    assert "check that both use one tag set" in score.details["notes"][0]


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([["南京", "市长", "去北", "京京"]], "has '南京', not a .word, tag. pair"),
        (["南京市/ns 长/a"], "must be a list of .word, tag. pairs"),
        (parse_sentences("南京市/ns 长/a"), "the prediction ends there"),
    ],
)
def test_invalid_prediction_is_rejected(predicted, message):
    with pytest.raises(ScoreError, match=message):
        PosScorer().score(GOLD, predicted)
