"""The sample, the statistics and the revision, against brute-force oracles."""

import math
import random
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from segmenters import TrainingText
from segmenters.adaptation.ngram_statistics import NgramStatistics
from segmenters.adaptation.sample import RawSample
from segmenters.adaptation.soft_labels import SoftLabels
from segmenters.adaptation.word_discovery import WordScores
from segmenters.kernels.code_points import to_code_points


def test_sample_is_bounded_uniform_and_deduplicated():
    lines = [f"第{number:05}行的字" for number in range(5000)]
    sample = RawSample.from_lines(iter([*lines, *lines]), limit=4500)
    assert (sample.character_count, sample.read_count, sample.is_complete) == (4500, 90_000, False)
    assert all(lines[number - 1] == line for line, number in sample.passages.items())
    assert 2200 < np.mean([*sample.passages.values()]) < 2800
    assert list(sample.passages) == list(RawSample.from_lines(lines[::-1], limit=4500).passages)
    assert RawSample.from_lines([*lines, "", *lines]).is_complete


def test_a_long_line_is_divided_between_its_sentences():
    sentences = [f"他说：“这是第{number}句。”" for number in range(200)]
    sample = RawSample.from_lines(["", "".join(sentences)])
    assert set(sample.passages.values()) == {2} and sample.character_count == len(
        "".join(sentences)
    )
    assert all(len(line) <= 256 and line.endswith("。”") for line in sample.passages)


def test_the_counts_and_entropies_match_a_count_by_slices():
    rng = random.Random(1)
    words = ["天", "地", "人", "天地", "人天地", "𠀀地", "，", "a"]
    text = TrainingText.of(" ".join(rng.choices(words, k=20)) for _ in range(30))
    line, ends = "\n".join(text.sentences()).replace(" ", "") + "\n", text.ends
    candidates = NgramStatistics(text.code_points).extract_candidates(ends)
    spans = zip(candidates.first_starts, candidates.lengths, strict=True)
    strings = [line[start : start + length] for start, length in spans]
    aligned = Counter(
        line[start : start + length]
        for start, length in product(range(len(line) - 1), range(2, 7))
        if set(line[start : start + length]) <= set("天地人𠀀")
        and ends[start - 1]
        and ends[start + length - 1]
    )
    expected = {string: count for string, count in aligned.items() if count > 1}
    assert dict(zip(strings, candidates.aligned_counts, strict=True)) == expected
    word_counts = Counter(" ".join(text.sentences()).split())
    for index, string in enumerate(strings):
        starts = [start for start in range(len(line)) if line.startswith(string, start)]
        before = Counter(
            line[offset - 1] if line[offset - 1] in "天地人𠀀" else offset for offset in starts
        )
        entropy = -sum(n / len(starts) * math.log(n / len(starts)) for n in before.values())
        assert (candidates.counts[index], candidates.word_counts[index]) == (
            len(starts),
            word_counts[string],
        )
        assert candidates.features[index, 1] == pytest.approx(
            entropy / math.log(len(starts)), abs=1e-5
        )


def test_word_bigram_counts_match_a_count_by_pairs():
    rng = random.Random(2)
    vocabulary = ["天", "天地", "地人", "人天地", "天地地人", "，", "ab"]
    text = TrainingText.of(" ".join(rng.choices(vocabulary, k=20)) for _ in range(8))
    line = "\n".join(text.sentences()).replace(" ", "")
    word_counts = Counter(" ".join(text.sentences()).split())
    pairs = Counter(pair for sentence in text.sentences() for pair in pairwise(sentence.split()))
    expected = [
        (first + second, count, word_counts[first])
        for (first, second), count in pairs.items()
        if count >= 3 and {first, second} <= set(vocabulary[1:5]) and len(first + second) <= 6
    ]
    bigrams = NgramStatistics(text.code_points).count_word_bigrams(text.ends, 3)
    assert expected
    assert sorted((line[span], *counts) for span, *counts in bigrams) == sorted(expected)


@pytest.mark.parametrize(
    ("logits", "scores", "words"),
    [
        ([2, -2, 2], {"田不易": 1.1}, "田不易 道"),
        ([2, -2, 2], {"田不易": 0.9}, "田 不易 道"),
        ([2, -2, -1], {"田不易": 1.6}, "田不易 道"),
        ([2, -2, -1], {"田不易": 1.4}, "田 不易道"),
        ([-1, -1, -1], {"田不": 9, "易道": 9}, "田不易道"),
        ([1, 1, 1], {"田不": 2, "不易": 3.5, "易道": 2.6}, "田不 易道"),
        ([1, 1, 1], {"田不": 2, "不易": 3.7, "易道": 2.6}, "田 不易 道"),
    ],
)
def test_word_score_must_outweigh_changed_logits(logits, scores, words):
    labels = SoftLabels(to_code_points("田不易道\n"), np.array([*logits, 9, 9], np.float32))
    assert WordScores(scores).revise_labels(labels).build_training_text().sentences() == [words]


@pytest.mark.parametrize("token", ["https://example.com/a?b=1,2", "13812345678", "a" * 600])
def test_passages_never_divide_a_token(token):
    for length in range(225, 260):
        assert any(
            token in passage
            for passage in RawSample.from_lines(["字" * length + token + "完"]).passages
        )


def test_segmented_line_keeps_spaces_between_other_scripts():
    sample = RawSample.from_lines(["哈哈 好的 谢谢 在 New  York , café é 10  20 号"])
    assert list(sample.passages) == ["哈哈好的谢谢在New  York , café é 10  20号"]
