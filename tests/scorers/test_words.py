import io
import random
from itertools import accumulate, pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from pipelines.formats.words.reader import read_segmented
from scorers import Counts, ScoreError, WordScorer, compare, intervals
from scorers.base import EQUALS_GOLD
from scorers.words import SegmentedText

GOLD = ["春天 来 了 ， 花 开 了 。", "我 有 ２０ 个 。"]
TEXTS = st.lists(st.text("春天了Ａ A", max_size=12), max_size=4)


def get_word_counts(score):
    return tuple(score.metrics[name] for name in ("correct", "gold", "predicted"))


def get_alteration_counts(score):
    return {edit_type: count for edit_type, count in score.details["altered"].items() if count}


def test_score_accepts_listed_words_with_spaces():
    gold, predicted = [["Học sinh", "học", "sinh học"]], [["Học sinh", " ", "học", "sinh", "học"]]
    score = WordScorer(["Học sinh", "học"]).score(gold, predicted)
    assert get_word_counts(score) == (2, 3, 4)
    assert (score.metrics["iv_recall"], score.metrics["oov_recall"]) == (1, 0)


def test_score_notes_prediction_equal_to_gold():
    assert WordScorer().score(GOLD, [" ".join(GOLD)]).details["notes"] == [EQUALS_GOLD]
    assert not WordScorer().score(["春天 来"], ["春天来"]).details


def test_score_accepts_generators_and_open_files():
    scorer = WordScorer(word for word in ["春天\n"])
    score = scorer.score(io.StringIO("\n".join(GOLD)), (iter(line.split()) for line in GOLD))
    assert get_word_counts(score) == (13, 13, 13)
    assert score.metrics["oov_rate"] == 12 / 13


@pytest.mark.parametrize("vocabulary", ["words.txt", Path("words.txt"), io.StringIO("春天\n")])
def test_vocabulary_rejects_file(vocabulary):
    with pytest.raises(ScoreError, match="read_dictionary"):
        WordScorer(vocabulary)


def test_vocabulary_rejects_sentences():
    with pytest.raises(ScoreError, match="contains sentences"):
        WordScorer(["春天 来 了", "花 开 了"])


@pytest.mark.parametrize("item", [None, float("nan"), b"ab", {"words": ["了"]}, ["了", None]])
def test_error_names_index_of_invalid_sentence(item):
    with pytest.raises(ScoreError, match="item 1 of the prediction"):
        WordScorer().score(["春天", "了"], ["春天", item])


def test_score_rejects_table_and_accepts_column():
    import pandas as pd

    table = pd.DataFrame({"text": GOLD})
    assert WordScorer().score(table["text"], GOLD).metrics["f1"] == 1
    with pytest.raises(ScoreError, match="the gold is a whole table"):
        WordScorer().score(table, ["text"])
    with pytest.raises(ScoreError, match="the vocabulary is a whole table"):
        WordScorer(table)


@pytest.mark.parametrize(
    ("predicted", "expected", "changes"),
    [
        (["春天 来 了 , 花 开 了 。", "我 有 20 个 。"], (13, 13, 13), {"width": 3}),
        (["春天 來 了 ， 花 开 了 .", "我 有 ２０ 个 。"], (11, 13, 13), {"replaced": 2}),
        (["春 来 了 ， 花 开 了", "我 有 ２０ 个 。"], (11, 13, 12), {"dropped": 2}),
        (["好 ： 春天 来 了 了 ， 花儿 开 了 。", GOLD[1]], (12, 13, 16), {"added": 4}),
        (GOLD[1:], (5, 13, 5), {"dropped": 9}),
        ([], (0, 13, 0), {"dropped": 15}),
    ],
)
def test_align_counts_altered_word_as_wrong_except_for_width(predicted, expected, changes):
    score = WordScorer(align=True).score(GOLD, predicted)
    assert (get_word_counts(score), get_alteration_counts(score)) == (expected, changes)
    assert score.signature == WordScorer().score(GOLD, GOLD).signature
    with pytest.raises(ScoreError, match="--align"):
        WordScorer().score(GOLD, predicted)


def test_align_matches_word_after_deleted_prefix():
    score = WordScorer(align=True).score(["他 研究 研究生 。"], ["他 研究生 。"])
    assert get_word_counts(score) == (3, 4, 3)
    assert "line 1: '研究' became ''" in score.details["notes"][0]


@given(gold=TEXTS.filter(lambda lines: "".join(lines).strip()), predicted=TEXTS)
def test_align_accepts_arbitrary_texts(gold, predicted):
    reference, prediction = (
        SegmentedText.from_sentences(gold),
        SegmentedText.from_sentences(predicted),
    )
    score = WordScorer(align=True).score(gold, predicted)
    correct, *sizes = get_word_counts(score)
    assert correct <= min(sizes)
    assert sizes == [len(reference.words), len(prediction.words)]
    changes = score.details["altered"]
    assert changes["added"] - changes["dropped"] == len(prediction.text) - len(reference.text)
    min_edit_count = Levenshtein.distance(
        reference.text.replace("Ａ", "A"), prediction.text.replace("Ａ", "A")
    )
    assert changes["replaced"] + changes["dropped"] + changes["added"] >= min_edit_count
    projected = prediction.project_onto(reference)
    assert [line.replace(" ", "") for line in projected] == [line.replace(" ", "") for line in gold]


@given(st.lists(st.tuples(st.sampled_from("春天了"), st.booleans(), st.booleans()), min_size=1))
def test_align_preserves_counts_for_identical_text(characters):
    gold, predicted = (
        ["".join(row[0] + " " * row[column] for row in characters)] for column in (1, 2)
    )
    plain, aligned = (WordScorer(align=align).score(gold, predicted) for align in (False, True))
    assert aligned.counts.values.tolist() == plain.counts.values.tolist()


def test_align_splits_repetitive_text_at_lines():
    score = WordScorer(align=True).score(GOLD * 3000, [line[:-2] for line in GOLD] * 3000)
    assert (get_word_counts(score), get_alteration_counts(score)) == (
        (33_000, 39_000, 33_000),
        {"dropped": 6000},
    )


def test_align_handles_long_deletion_and_scattered_edits(data):
    gold = read_segmented(data / "icwb2-data" / "gold" / "pku_test_gold.utf8")
    sample = random.Random(0).random
    remaining = gold[:500] + gold[900:]
    words = [word if sample() > 0.05 else "☃" + word[1:] for word in " ".join(remaining).split()]
    score = WordScorer(align=True).score(gold, [words])
    assert score.metrics["correct"] == pytest.approx(sum("☃" not in w for w in words), abs=2)


@pytest.mark.parametrize(
    ("predicted", "boundary_f1", "crossing_rate"),
    [
        ("研究 生命 起源", 1, 0),
        ("研究生命 起源", 2 / 3, 0),
        ("研 究 生命 起源", 4 / 5, 0),
        ("研究生 命 起源", 1 / 2, 1 / 3),
        ("研究生 命起 源", 0, 2 / 3),
    ],
)
def test_crossing_rate_ignores_granularity(predicted, boundary_f1, crossing_rate):
    metrics = WordScorer().score(["研究 生命 起源"], [predicted]).metrics
    assert (metrics["boundary_f1"], metrics["crossing_rate"]) == (boundary_f1, crossing_rate)


@given(st.lists(st.tuples(st.sampled_from(["", " ", "\n"]), st.sampled_from(["", " ", "\n"]))))
def test_boundary_counts_match_brute_force(separators):
    gold, predicted = ("字".join(["", *(pair[i] for pair in separators), ""]) for i in (0, 1))
    gold_edges, edges = ({0, *accumulate(map(len, text.split()))} for text in (gold, predicted))
    sentence_edges = {0, *accumulate(map(len, gold.replace(" ", "").split()))}
    expected = {
        "boundary_correct": len(gold_edges & edges - sentence_edges),
        "boundary_gold": len(gold_edges - sentence_edges),
        "boundary_predicted": len(edges - sentence_edges),
        "crossing": sum(
            not {start, stop} <= gold_edges and any(start < edge < stop for edge in gold_edges)
            for start, stop in pairwise(sorted(edges))
        ),
    }
    totals = WordScorer().score(gold.split("\n"), predicted.split("\n")).counts.totals()
    assert {name: totals[name] for name in expected} == expected


def test_align_ignores_substitutions_and_insertions_in_boundary_metrics():
    metrics = WordScorer(align=True).score(["春天 来 了"], ["好 ： 春天 來 了 。"]).metrics
    assert (metrics["boundary_f1"], metrics["crossing_rate"]) == (1, 0)


@pytest.mark.parametrize("metric", ["boundary_f1", "crossing_rate"])
def test_counts_without_boundary_columns_give_undefined_metric(metric):
    scorer = WordScorer()
    counts = scorer.score(["研究 生命"] * 9, ["研究生 命"] * 8 + ["研究 生命"]).counts
    stored = Counts(counts.columns[:3], counts.values[:, :3])
    assert metric not in scorer.summarize(stored.totals())
    assert metric in intervals(scorer, counts, resamples=50)
    systems = {"stored": stored, "new": counts}
    comparison = compare(scorer, systems, metric, resamples=50)
    assert comparison.scores["stored"] is comparison.pairs["stored", "new"].p_value is None
    assert comparison.intervals["new"].low < comparison.intervals["new"].high
    assert compare(scorer, systems, resamples=50).pairs["stored", "new"].difference == 0
