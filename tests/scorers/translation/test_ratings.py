import statistics

import pytest

from scorers import (
    Rating,
    ScoreError,
    TranslationScorer,
    correlate,
    correlate_metrics,
    rank_language_pairs,
    rank_systems,
)


def test_z_scores_remove_rater_bias():
    ratings = [("good", 1, 30, "harsh"), ("good", 2, 30, "harsh"), ("poor", 1, 10, "harsh")]
    ratings += [("good", 3, 99, "kind"), ("poor", 2, 90, "kind"), ("poor", 3, 90, "kind")]
    assert rank_systems([row[:3] for row in ratings]).standings[0].system == "poor"
    ranking = rank_systems(ratings)
    assert ranking.standings[0].system == "good"
    harsh = [30, 30, 10]
    expected = (30 - statistics.mean(harsh)) / statistics.stdev(harsh)
    assert ranking.segment_scores["good"][1] == pytest.approx(expected)


def test_repeats_are_averaged_and_close_systems_share_ranks():
    ratings = [("a", n, 80 + n % 3) for n in range(20)] + [("b", n, 82 - n % 3) for n in range(20)]
    ratings += [("c", 0, 0)] * 50 + [("c", n, 20) for n in range(1, 20)]
    standings = rank_systems(ratings, resamples=500).standings
    assert [(row.system, row.ranks) for row in standings] == [
        ("b", (1, 2)),
        ("a", (1, 2)),
        ("c", (3, 3)),
    ]
    assert standings[2].interval.low < standings[2].score == 19


def test_constant_rater_gets_zero_z_score():
    ranking = rank_systems(
        [("a", n, 0.1, "flat") for n in range(3)] + [("b", n, n, "x") for n in (0, 1)]
    )
    assert set(ranking.segment_scores["a"].values()) == {0}
    assert "1 rater" in ranking.notes[0]


@pytest.mark.parametrize(
    "ratings", [[], [("a", 1, float("nan"))], [("a", 1, "9")], [("a", 1, 1, "x"), ("a", 2, 1)]]
)
def test_ranking_rejects_invalid_ratings(ratings):
    with pytest.raises(ScoreError, match="rating"):
        rank_systems(ratings)


def test_correlations():
    assert correlate([1, 2, 3, 4, None], [1, 3, 2, 4, 9]) == pytest.approx((0.8, 2 / 3, 4))
    assert correlate([1, 1, 1], [1, 2, 3]) == (None, None, 3)


def test_segments_correlate_only_on_request_and_by_line_number():
    outputs = {"a": ["a b c d", "e x x x"], "b": ["a b x x", "e f x x"], "c": ["x", "x"]}
    scorer = TranslationScorer()
    scores = {name: scorer.score(["a b c d", "e f g h"], out) for name, out in outputs.items()}
    marks = {"a": [4, 1], "b": [2, 2], "c": [0, 0]}

    def correlations(first, **options):
        ratings = [(name, n, mark) for name in marks for n, mark in enumerate(marks[name], first)]
        return correlate_metrics(rank_systems(ratings, resamples=9), scorer, scores, **options)

    assert correlations(0).keys() == {"system"}
    found = correlations(1, by_line=True)
    assert found["system"]["wer"] == pytest.approx((-1, -1, 3))
    assert found["segment"]["wer"] == pytest.approx((-1, -1, 6))
    with pytest.raises(ScoreError, match="segment 0 is not a line number from 1 to 2"):
        correlations(0, by_line=True)


def test_missing_scores_and_controls_are_counted_and_excluded():
    rated = [("a", 1, 9, "r"), ("b", 1, 5, "r")]
    others = [("a", 2, None), ("c", 1, float("nan")), Rating("a", 1, 0, "r", control=True)]
    clean, ranking = rank_systems(rated), rank_systems(rated + others)
    assert (ranking.standings, ranking.signature) == (clean.standings, clean.signature)
    assert ranking.left_out == {"missing_scores": 2, "control_rows": 1}
    assert ranking.notes[-1] == "not ranked, with no score at all: c"


def test_language_pairs_are_never_pooled():
    ratings = [Rating("a", 1, 90, pair="en-de"), Rating("a", 1, 20, pair="en-zh")]
    with pytest.raises(ScoreError, match="mix en-de, en-zh"):
        rank_systems(ratings)
    rankings = rank_language_pairs(ratings)
    assert [rankings[pair].standings[0].score for pair in ("en-de", "en-zh")] == [90, 20]
