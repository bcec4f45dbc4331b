import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorers.words import WordScorer
from segmenters import SegmenterError, TrainingText

SEPARATORS = st.sampled_from(["", " "])


@given(st.lists(st.lists(st.tuples(SEPARATORS, SEPARATORS), min_size=1), min_size=1))
def test_f1_matches_word_scorer(lines):
    gold, predicted = (
        ["".join("字" + pair[role] for pair in line).strip() for line in lines] for role in (0, 1)
    )
    expected = WordScorer().score(gold, predicted).metrics["f1"]
    assert TrainingText.of(gold).f1(TrainingText.of(predicted).ends) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("code_points", "labels", "message"),
    [
        ([97, 10], [2], "shape of code_points"),
        ([1 << 22, 10], [2, 3], "Unicode code points"),
        ([97, 10], [2, 4], "each line must end"),
        ([10, 97, 10], [3, 2, 3], "each line must end"),
    ],
)
def test_invalid_arrays_are_rejected(code_points, labels, message):
    with pytest.raises(SegmenterError, match=message):
        TrainingText(np.uint32(code_points), np.uint8(labels))
