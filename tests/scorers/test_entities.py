import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorers import EntityMetrics, EntityScorer, ScoreError, Tagging, tags_from_labels


def split_tags(*sentences):
    return [sentence.split() for sentence in sentences]


def score_tags(gold, predicted, **settings):
    return EntityScorer(**settings).score(split_tags(gold), split_tags(predicted))


@pytest.mark.parametrize(
    ("scheme", "sentence"),
    [
        ("IOB2", "B-X I-X I-X B-X O B-Y"),
        ("IOB1", "I-X I-X I-X B-X O I-Y"),
        ("IOE2", "I-X I-X E-X E-X O E-Y"),
        ("IOE1", "I-X I-X E-X I-X O I-Y"),
        ("IOBES", "B-X I-X E-X S-X O S-Y"),
        ("BILOU", "B-X I-X L-X U-X O U-Y"),
        ("BMES", "B-X M-X E-X S-X O S-Y"),
        ("BIOS", "B-X I-X I-X S-X O S-Y"),
    ],
)
def test_scheme_is_inferred_from_gold(scheme, sentence):
    result = score_tags(sentence, sentence)
    assert f"|scheme:{scheme}|" in result.signature
    assert result.signature == score_tags(sentence, sentence, scheme=scheme.lower()).signature
    assert (result.metrics["correct"], result.metrics["type/X/gold"]) == (3, 2)
    assert score_tags(sentence, "B-X I-X I-X B-X O B-Y", mode="lenient").metrics["f1"] == 1


def test_scheme_and_score_are_per_language():
    gold = Tagging(split_tags("B-X M-X E-X", "B-X O B-X", "B-X I-X"), languages=["zh", "vi", "vi"])
    result = EntityScorer().score(gold, split_tags("B-X M-X E-X", "B-X O O", "B-X O"))
    assert result.details["scheme"] == "IOB2+BMES"
    assert (result.metrics["language/zh/f1"], result.metrics["language/vi/f1"]) == (1, 0.4)


def test_middle_prefix_may_be_i_or_m_when_gold_has_none():
    assert score_tags("B-X E-X O", "B-X M-X E-X").metrics["predicted"] == 1


def test_strict_mode_counts_ill_formed_predictions_and_rejects_ill_formed_gold():
    assert score_tags("B-X I-X E-X", "B-X I-X I-X").metrics["ill_formed"] == 1
    with pytest.raises(ScoreError, match="I-Y is not a well-formed IOB2 entity") as raised:
        EntityScorer().score(split_tags("B-X", "B-X O I-Y"), split_tags("O", "O O O"))
    assert (raised.value.role, raised.value.item, raised.value.token) == ("gold", 1, 2)
    assert score_tags("B-X O I-Y", "B-X O B-Y", mode="lenient").metrics["f1"] == 1


def test_prediction_in_another_scheme_is_reported():
    with pytest.raises(ScoreError, match="S-X is not an IOB2 tag"):
        score_tags("B-X O", "S-X O")
    assert "lenient" in score_tags("I-X O I-Y", "B-X O B-Y").details["notes"][0]


def test_tags_ignore_letter_case_and_delimiter():
    metrics = score_tags("B-PER I-PER O", "b_per i_per o").metrics
    assert metrics["type/PER/f1"] == metrics["accuracy"] == 1


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (["O", "O"], ["O", "O"], "each a list of tags"),
        ([["O"], ["O"]], [["O"]], "2 gold sentences and 1 predicted"),
        ([[]], [[]], "holds no tags"),
        ([[0, 1]], [[0, 1]], "0 is not an entity tag"),
        ([["B-X", "I"]], [["O", "O"]], "token 2: I has no type"),
        ([[["O"]]], [[["O"]]], "flat list"),
        ([[f"B-{n}" for n in range(2001)]], [["O"] * 2001], "limit of 2,000 entity types"),
    ],
)
def test_malformed_tags_are_rejected(gold, predicted, message):
    with pytest.raises(ScoreError, match=message):
        EntityScorer().score(gold, predicted)


def test_errors_are_classified():
    gold = Tagging(split_tags("B-X B-X I-X B-X B-X I-X B-Y O"), tokens=[list("abcdefgh")])
    result = EntityScorer().score(gold, split_tags("B-X B-X O B-Y B-Y O O B-X"))
    outcomes = ("boundary", "type", "both", "missed", "spurious")
    assert [result.metrics[f"errors/{name}"] for name in outcomes] == [1] * 5
    assert result.details["confusion"] == {
        "X": {"X": 2, "Y": 2},
        "Y": {"(none)": 1},
        "(none)": {"X": 1},
    }
    (example,) = result.details["examples"]["boundary"]
    assert (example["gold"]["text"], example["predicted"]["text"]) == ("b c", "b")


@given(st.lists(st.tuples(*[st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"])] * 2), min_size=1))
def test_error_types_match_brute_force(pairs):
    def decode_entities(sentence):
        spans = []
        for index, tag in enumerate(sentence):
            if tag[0] == "I" and index and sentence[index - 1][2:] == tag[2:]:
                spans[-1][1].add(index)
            elif tag != "O":
                spans.append((tag[2:], {index}))
        return spans

    gold, predicted = map(list, zip(*pairs, strict=True))
    outcomes = ["correct", "errors/type", "errors/boundary", "errors/both", "errors/missed"]
    expected = dict.fromkeys(outcomes, 0)
    for entity_type, tokens in decode_entities(gold):
        overlaps = [(name, span) for name, span in decode_entities(predicted) if span & tokens]
        ranks = [2 * (span != tokens) + (name != entity_type) for name, span in overlaps]
        expected[outcomes[min(ranks, default=4)]] += 1
    expected["errors/spurious"] = sum(
        all(gold[index] == "O" for index in tokens) for _, tokens in decode_entities(predicted)
    )
    metrics = EntityScorer(mode="lenient").score([gold], [predicted]).metrics
    assert {name: metrics[name] for name in expected} == expected


def test_word_ids_split_the_results():
    gold = split_tags("B-X O B-X I-X B-X")
    predicted = Tagging(split_tags("O O B-X I-X O"), word_ids=[[None, 0, 0, 1, 2, 3, None]])
    metrics = EntityScorer().score(gold, predicted).metrics
    assert (metrics["split/gold"], metrics["split/recall"], metrics["whole/recall"]) == (1, 0, 0.5)
    assert metrics["unreachable_rate"] == pytest.approx(1 / 3)
    with pytest.raises(ScoreError, match="word ids of sentence 1"):
        EntityScorer().score(gold, Tagging(gold, word_ids=[[5]]))


def test_segmenter_splits_the_results():
    segmentations = {
        "南京市长江大桥": ["南京", "市长", "江大桥"],
        "in Đà Nẵng": ["in", "Đà", "Nẵng"],
    }
    segmentations["去北京"] = ["去", "北京"]
    sentences = split_tags("B-X I-X I-X B-X I-X I-X I-X", "O B-X I-X", "O B-X I-X")
    gold = Tagging(sentences, [list("南京市长江大桥"), ["in", "Đà", "Nẵng"], list("去北京")])
    scorer = EntityScorer(segment=lambda texts: [segmentations[text] for text in texts])
    metrics = scorer.score(gold, sentences).metrics
    assert (metrics["split/gold"], metrics["whole/gold"]) == (3, 1)
    assert metrics["unreachable_rate"] == 0.5
    with pytest.raises(ScoreError, match="changed the text"):
        EntityScorer(segment=lambda texts: [["?"]] * 3).score(gold, sentences)


LABELS = ["O", "B-X", "I-X"]
GOLD_IDS = np.array([[-100, 1, -100, 2, 0], [-100, 1, -100, -100, -100]])
PREDICTED_IDS = np.array([[2, 1, 0, 2, 0], [0, 0, 1, 1, 1]])


@pytest.mark.parametrize("names", [LABELS, dict(enumerate(LABELS)), dict(zip("012", LABELS))])  # noqa: B905
@pytest.mark.parametrize(
    "outputs", [PREDICTED_IDS, PREDICTED_IDS.tolist(), np.eye(3)[PREDICTED_IDS]]
)
def test_tags_from_labels_accepts_logits_or_ids(outputs, names):
    assert tags_from_labels(outputs, GOLD_IDS, names) == (
        split_tags("B-X I-X O", "B-X"),
        split_tags("B-X I-X O", "O"),
    )


def test_entity_metrics_accepts_trainer_output():
    logits = np.eye(3)[PREDICTED_IDS]
    compute = EntityMetrics(LABELS)
    assert compute((logits, GOLD_IDS))["recall"] == 0.5
    assert compute(SimpleNamespace(predictions=(logits, None), label_ids=GOLD_IDS))["recall"] == 0.5
    assert math.isnan(compute((PREDICTED_IDS * 0, GOLD_IDS))["precision"])


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (PREDICTED_IDS[:1], "2 sentences have labels but 1"),
        (PREDICTED_IDS[:, :4], "sentence 1: labels of shape"),
        (PREDICTED_IDS + 5, "id2label lacks 6"),
        (np.zeros((2, 5, 4)), "4 logits per position but 3 labels"),
        (np.full((2, 5, 3), np.nan), "NaN"),
    ],
)
def test_tags_from_labels_rejects_invalid_output(outputs, message):
    with pytest.raises(ScoreError, match=message):
        tags_from_labels(outputs, GOLD_IDS, LABELS)
