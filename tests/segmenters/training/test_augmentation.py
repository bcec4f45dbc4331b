from random import Random

import pytest

from segmenters.training.augmentation import Substitution, augment_sentences, splice_words

WORDS = ["今天", "下午", "请", "李明", "来", "开会", "吧"]
SENTENCE = [(word, "nr" if word == "李明" else "x") for word in WORDS]


def augment(sentence_count, seed=0, **rates):
    substitutions = {("李明", "nr"): [Substitution(lambda random: "王芳", **rates)]}
    return [*augment_sentences([SENTENCE] * sentence_count, substitutions, Random(seed))]


def test_replacement_changes_only_its_token():
    assert augment(1, replace_rate=1) == ["今天 下午 请 王芳 来 开会 吧"]


def test_copy_follows_original_with_two_words_of_context():
    assert augment(1, copy_rate=1) == ["今天 下午 请 李明 来 开会 吧", "下午 请 王芳 来 开会"]


def test_replace_rate_is_probability_and_seed_determines_output():
    lines = augment(2000, replace_rate=0.3)
    assert sum("王芳" in line for line in lines) / len(lines) == pytest.approx(0.3, abs=0.04)
    assert lines == augment(2000, replace_rate=0.3) != augment(2000, seed=1, replace_rate=0.3)


def test_splice_words_joins_proper_prefix_to_suffix():
    random = Random(0)
    spliced = {splice_words(["abc", "xy"], random) for _ in range(500)}
    assert spliced == {a + b for a in ("a", "ab", "x") for b in ("c", "bc", "y", "xy")}
