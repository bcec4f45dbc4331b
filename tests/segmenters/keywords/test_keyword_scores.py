"""The compiled scores equal jieba's for words, and a brute-force version's for phrases."""

import copy
import importlib
import warnings
from collections import defaultdict
from itertools import combinations, pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import segmenters

WORDS = ["苹果", "香蕉", "人工智能", "人工智障", "Python", "python", "The", "……", "的", " ", "2023"]
NOUN_IDF = {"苹果": 3.0, "香蕉": 5.0, "计算机": 2.0, "芯片": 7.0}


@pytest.fixture(scope="module")
def analyse():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return importlib.import_module("jieba.analyse")


@pytest.mark.parametrize("method", ["tfidf", "textrank"])
@given(tokens=st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from("nnnv")), max_size=30))
def test_word_weights_equal_those_of_jieba(analyse, method, tokens):
    oracle = copy.copy(analyse.default_tfidf if method == "tfidf" else analyse.default_textrank)
    pairs = [SimpleNamespace(word=word, flag=flag) for word, flag in tokens]
    oracle.tokenizer = oracle.postokenizer = SimpleNamespace(cut=lambda text: pairs)
    expected = oracle.extract_tags("", topK=None, withWeight=True, allowPOS=["n"])
    extractor = segmenters.KeywordExtractor(
        method=method, stop_words=oracle.stop_words, normalize=False
    )
    actual = extractor.rank_words([p.word for p in pairs], [p.flag == "n" for p in pairs])
    assert dict(actual) == pytest.approx(dict(expected))


def score_phrases(words):
    """Score every phrase of `words`, which are keys of NOUN_IDF or commas."""
    occurrences, padded = defaultdict(list), ["，", *words, "，"]
    for start in range(len(words)):
        for stop in range(start + 1, min(start + 4, len(words)) + 1):
            if "，" not in words[start:stop]:
                occurrences[tuple(words[start:stop])].append((start, stop))
    scores = {}
    for phrase, spans in occurrences.items():
        sides = [padded[start] for start, _ in spans], [padded[stop + 1] for _, stop in spans]
        variety = min(1 + sum(a != b or a == "，" for a, b in pairwise(side)) for side in sides)
        spread = 1 + 2 * (spans[-1][0] - spans[0][0]) / len(words)
        distance = 1 + min(spans[0][0], len(words) - spans[-1][1]) / 10
        length = len("".join(phrase))
        prior = min(length / 4, 4 / length) ** 2 * 1.5 ** sum("，" in side for side in sides)
        idf = min(map(NOUN_IDF.get, phrase))
        scores["".join(phrase)] = idf * variety**0.75 * spread * prior / distance**0.5, len(spans)
    return scores


@given(words=st.lists(st.sampled_from([*NOUN_IDF, "，"]), max_size=30))
def test_phrase_scores_equal_the_brute_force_scores(words):
    words = [word for word, after in pairwise([*words, ""]) if not word == after == "，"]
    segmenter = segmenters.MaximumMatching().fit([list(NOUN_IDF)])
    extractor = segmenters.KeywordExtractor(segmenter=segmenter, idf=NOUN_IDF)
    actual, expected = dict(extractor.extract_keywords("".join(words), None)), score_phrases(words)
    assert actual == pytest.approx({phrase: expected[phrase][0] for phrase in actual})
    repeated = [phrase for phrase, (_, count) in expected.items() if count > 1]
    assert all(any(phrase in selected for selected in actual) for phrase in repeated)
    assert not [later for better, later in combinations(actual, 2) if later in better]
    assert max(actual.values(), default=0) == pytest.approx(max(expected.values(), default=[0])[0])


def test_phrase_that_occurs_once_does_not_split_a_repeated_one():
    segmenter = segmenters.MaximumMatching().fit([list(NOUN_IDF)])
    extractor = segmenters.KeywordExtractor(segmenter=segmenter, idf=NOUN_IDF)
    phrases = dict(extractor.extract_keywords("苹果芯片，苹果芯片香蕉，苹果芯片", None))
    assert "苹果芯片" in phrases and "芯片香蕉" not in phrases


def test_phrases_that_occur_once_do_not_overlap():
    segmenter = segmenters.MaximumMatching().fit([list(NOUN_IDF)])
    extractor = segmenters.KeywordExtractor(segmenter=segmenter, idf=NOUN_IDF)
    assert [phrase for phrase, _ in extractor.extract_keywords("苹果芯片")] == ["苹果芯片"]
