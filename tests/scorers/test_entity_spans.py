"""Entities as spans of characters: offsets, lists, layers, and different tokenizations."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from scorers import Entities, EntityScorer, ScoreError, Tagging
from scorers.base import EQUALS_GOLD


def count_entities(gold, predicted):
    metrics = EntityScorer().score(gold, predicted).metrics
    return metrics["correct"], metrics["gold"], metrics["predicted"]


def parse_tagging(*sentences):
    rows = [[word.rsplit("/", 1) for word in sentence.split()] for sentence in sentences]
    return Tagging(*([[pair[index] for pair in row] for row in rows] for index in (1, 0)))


SPAN = st.tuples(st.integers(0, 8), st.integers(1, 4), st.sampled_from("XY"))
NESTED = st.sets(SPAN.map(lambda span: (span[0], span[0] + span[1], span[2])), max_size=6)


def count_max_matching(gold, predicted, is_pair):
    table = np.array([[is_pair(a, b) for b in predicted] for a in gold], int)
    return table[linear_sum_assignment(-table)].sum() if table.size else 0


def has_overlap(a, b):
    return a[0] < b[1] and b[0] < a[1]


@given(st.lists(st.tuples(NESTED, NESTED), min_size=1, max_size=3), st.booleans())
def test_nested_entities_match_brute_force(sentences, has_text):
    gold, predicted = zip(*sentences, strict=True)
    texts = ["abcdefghijkl"] * len(gold) if has_text else None
    result = EntityScorer().score(Entities(gold, texts), Entities(predicted))
    totals = result.counts.totals()
    correct = sum(len(a & b) for a, b in sentences)
    unmatched = [(a - b, b - a) for a, b in sentences]
    by_type = sum(
        count_max_matching(*pair, lambda a, b: has_overlap(a, b) and a[2] == b[2])
        for pair in unmatched
    )
    by_boundaries = sum(
        count_max_matching(*pair, lambda a, b: a[:2] == b[:2]) for pair in sentences
    )
    missed = sum(
        not any(has_overlap(a, b) for b in right) for left, right in unmatched for a in left
    )
    names = "correct", "paired/type", "paired/edges", "errors/missed"
    assert [totals[name] for name in names] == [correct, correct + by_type, by_boundaries, missed]
    assert (EQUALS_GOLD in result.details["notes"]) == (gold == predicted)


@given(st.lists(st.tuples(st.sampled_from("OXY"), st.integers(1, 3)), min_size=1), st.data())
def test_any_tokenization_is_scored_by_character_offsets(chunks, data):
    offsets = np.cumsum([0, *(size for _, size in chunks)]).tolist()
    text = "".join(chr(0x4E00 + index % 3) for index in range(offsets[-1]))
    gold = {(*span, t) for span, (t, _) in zip(pairwise(offsets), chunks, strict=True) if t != "O"}
    tags = [f"{'BII'[index]}-{t}" if t != "O" else t for t, size in chunks for index in range(size)]
    boundaries = sorted(data.draw(st.sets(st.sampled_from(range(len(text))))) | {0, len(text)})
    words = Tagging(
        [["B-X"] * (len(boundaries) - 1)], [[text[a:b] for a, b in pairwise(boundaries)]]
    )
    correct = len(gold & {(a, b, "X") for a, b in pairwise(boundaries)})
    for annotation in (Tagging([tags], [list(text)]), Entities([gold], [text])):
        assert count_entities(annotation, words) == (correct, len(gold), len(boundaries) - 1)


def test_equal_token_counts_may_have_different_boundaries():
    gold = parse_tagging("南京市/B-LOC 长/O", "去/O Hà/B-LOC Nội/I-LOC")
    result = EntityScorer().score(gold, parse_tagging("南京/B-LOC 市长/O", "去/O Hà_Nội/B-LOC"))
    names = "correct", "errors/boundary", "unreachable_rate", "accuracy"
    assert [result.metrics[name] for name in names] == [1, 1, 0.5, None]
    assert result.signature == EntityScorer().score(gold, gold).signature


@pytest.mark.parametrize(
    ("gold", "listed", "expected"),
    [
        ([(18, 21, "PER")], [("Ann", "PER")], (1, 1, 1)),
        ([(18, 21, "PER")], [("Ann", "PER")] * 2, (1, 1, 2)),
        ([(18, 21, "PER")], [("Anne", "PER"), ("Bo", "PER"), ("Bo", "PER")], (0, 1, 2)),
        ([(6, 13, "PER"), (6, 9, "PER")], [("Ann", "PER"), ("AnnLee", "PER")], (2, 2, 2)),
        ([("Ann", "PER"), ("Ann Lee", "PER")], [(6, 13, "PER"), (18, 21, "PER")], (2, 2, 2)),
    ],
)
def test_mentions_without_offsets_are_located(gold, listed, expected):
    assert (
        count_entities(Entities([gold], ["Annex Ann Lee met Ann"]), Entities([listed])) == expected
    )


def test_list_sentences_returns_sentences_with_errors():
    gold = parse_tagging("Ann/B-PER", "去/O 北/B-LOC 京/I-LOC")
    result = EntityScorer(list_sentences=True).score(
        gold, Entities([[("Ann", "PER")], [("北", "LOC"), ("沪", "LOC")]])
    )
    assert result.metrics["errors/spurious"] == 1
    assert "sentence 2 lacks '沪'" in result.details["notes"][0]
    (sentence,) = json.loads(json.dumps(result.details["sentences"]))
    serialized = [[tuple(e.values()) for e in sentence[role]] for role in ("gold", "predicted")]
    assert (sentence["sentence"], sentence["text"]) == (2, "去北京")
    assert serialized == [
        [("LOC", 1, 3, "北京", "boundary")],
        [("LOC", 1, 2, "北", "boundary"), ("LOC", 0, 0, "沪", "spurious")],
    ]


def test_layers_are_one_set_of_entities():
    gold = Tagging([["B-ORG", "I-ORG"]], layers=[[["B-LOC", "O"]]])
    assert count_entities(gold, Tagging([["B-LOC", "O"]], layers=[[["B-LOC", "O"]]])) == (1, 2, 1)


def test_relaxed_metrics_are_undefined_without_paired_counts():
    totals = dict(EntityScorer().score([["B-X"]], [["B-X"]]).counts.totals())
    stored = {name: 0 * value if "paired" in name else value for name, value in totals.items()}
    assert EntityScorer().summarize(stored)["partial/f1"] is None


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (Entities([[("b", "X")]], ["a"]), Entities([[]]), "gold sentence 1 lacks 'b'"),
        (Entities([[(1, 2, "X")]], ["a b"]), Entities([[]]), "only whitespace"),
        (Entities([[]]), Entities([[("a", "X")]]), "needs the text of its sentence"),
        (Entities([[]]), Entities([["X"]]), r"entity 1: expected \(start, stop, type\)"),
        (Entities([[]], ["ab c"]), [["O"]], "the tags need their tokens"),
        (Entities([[]], ["Hu\u1ebf"]), Entities([[]], ["Hue\u0302\u0301"]), "NFC"),
        (Entities([]), Entities([]), "holds no sentences"),
        (*[Entities([[(index, 5000, "X") for index in range(4999)]])] * 2, "limit of 10,000,000"),
    ],
)
def test_invalid_entities_are_rejected(gold, predicted, message):
    with pytest.raises(ScoreError, match=message):
        EntityScorer().score(gold, predicted)


def test_non_string_tokens_and_iterators_are_rejected():
    tags = [["B-PER", "O"]]
    with pytest.raises(ScoreError, match="each token must be a string"):
        count_entities(Tagging(tags, [["Ann", float("nan")]]), tags)
    with pytest.raises(ScoreError, match="expected a list of sentences"):
        count_entities(iter(tags), tags)
