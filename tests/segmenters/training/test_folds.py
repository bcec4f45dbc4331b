import numpy as np

from segmenters import TrainingText
from segmenters.training.folds import assign_folds, assign_line_folds, iterate_splits


def test_folds_are_contiguous_and_shared_by_copies():
    assert assign_folds("abcdabcd", 2).tolist() == [0, 0, 1, 1] * 2


def test_each_source_is_spread_and_small_sources_are_pooled():
    singles = [TrainingText.of([letter], source=letter) for letter in "wxyz"]
    texts = [TrainingText.of("abcd"), TrainingText.of("ef", source="raw"), *singles]
    assert assign_line_folds(texts, 2).tolist() == [0, 0, 1, 1, 0, 1, 0, 0, 1, 1]


def test_no_split_trains_on_a_copy_of_a_held_out_line():
    text = TrainingText.of(["甲 乙", "丙 丁", "甲乙", "戊 己", "丙 丁", "庚 辛"], weight=2)
    splits = list(iterate_splits([text], 5, np.arange(6) < 5))
    held_out = [gold.sentences() for _, gold in splits]
    assert held_out == [["甲 乙", "甲乙"], ["丙 丁"], ["戊 己"]]
    (kept,), _ = splits[0]
    assert (kept.sentences(), kept.weight) == (["丙 丁", "戊 己", "丙 丁", "庚 辛"], 2)
    assert list(iterate_splits([TrainingText.of(["甲 乙", "甲乙"])], 5)) == []
