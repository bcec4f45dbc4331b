import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.analysis.recall import build_word_groupings
from pipelines.analysis.segmentation_errors import (
    CAUSES,
    ERROR_TYPES,
    ErrorPattern,
    SegmentationErrors,
)
from scorers.words import SegmentedText, WordScorer

VOCABULARY = {"大学", "大学生", "生活", "活", "才", "能", "才能", "他", "来"}


def find_errors(gold, predicted):
    return SegmentationErrors.from_texts(
        SegmentedText.from_sentences(gold), SegmentedText.from_sentences(predicted), VOCABULARY
    )


@pytest.mark.parametrize(
    ("gold", "predicted", "error_type", "cause"),
    [
        ("大学 生活", "大学生 活", "Crossing", "Overlapping ambiguity"),
        ("他 才 能 来", "他 才能 来", "Under-split", "Combination ambiguity"),
        ("他 才能", "他 才 能", "Over-split", "Combination ambiguity"),
        ("他 能来", "他 能 来", "Over-split", "OOV word"),
        ("他 来", "他来", "Under-split", "Invented word"),
        ("大学 生活", "大 学生活", "Crossing", "Invented word"),
    ],
)
def test_error_type_and_cause(gold, predicted, error_type, cause):
    errors = find_errors([gold], [predicted])
    assert errors.count_by_type() == [name == error_type for name in ERROR_TYPES]
    assert errors.count_by_cause() == [name == cause for name in CAUSES]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_errors_contain_exactly_the_incorrect_words(boundaries):
    gold, predicted = (
        ["".join("字" + " " * boundary[role] for boundary in boundaries)] for role in (0, 1)
    )
    metrics = WordScorer().score(gold, predicted).metrics
    errors = find_errors(gold, predicted).find_most_common(len(boundaries))
    for role in ("gold", "predicted"):
        incorrect_count = sum(
            len(error.starts) * len(getattr(error, role).split()) for error in errors
        )
        assert incorrect_count == metrics[role] - metrics["correct"]


def test_find_most_common_orders_by_count_with_sentence_context():
    gold = ["大学 生活", "他 才 能 来", "才 能"]
    assert find_errors(gold, ["大学生 活", "他 才能 来 才能"]).find_most_common(5) == [
        ErrorPattern("才 能", "才能", [5, 8], "Under-split", "他", "来"),
        ErrorPattern("大学 生活", "大学生 活", [0], "Crossing", "", ""),
    ]


def compute_recalls(counts):
    gold = SegmentedText.from_sentences(["他 用 iPhone 2024年 。", "三十 " + "实事求是 " * 5])
    is_correct = np.array([True, False, True, False, True, True, True, True, True, True, False])
    return {
        group.title: dict(
            zip(
                group.labels,
                zip(group.count_words(), group.compute_recall(is_correct), strict=True),
                strict=True,
            )
        )
        for group in build_word_groupings(gold, counts)
    }


def test_recall_by_group():
    assert compute_recalls({"他": 100, "用": 9, "。": 500, "三十": None, "实事求是": 10}) == {
        "word length": {"1": (3, 2 / 3), "2": (1, 1), "4": (5, 0.8), "5+": (2, 0.5)},
        "training frequency": {
            "OOV": (2, 0.5),
            "0–1": (1, 1),
            "2–9": (1, 0),
            "10–99": (5, 0.8),
            "100+": (2, 1),
        },
        "character class": {
            "Number": (2, 0.5),
            "Latin": (1, 1),
            "Han": (7, 5 / 7),
            "Other": (1, 1),
        },
        "sentence length": {"1–19": (5, 0.6), "20–49": (6, 5 / 6)},
    }


def test_word_list_groups_by_membership():
    assert compute_recalls({"他": None})["training vocabulary"] == {
        "OOV": (10, 0.7),
        "Listed": (1, 1),
    }
    assert list(compute_recalls({})) == ["word length", "character class", "sentence length"]
