import random
from collections import Counter

import pytest

from pipelines.analysis.dictionary_coverage import measure_dictionary_coverage
from pipelines.corpora.files import Files
from pipelines.corpora.sample import Sample
from pipelines.corpora.sighan import Sighan
from pipelines.tasks.segmentation.leak_detection import NOTABLE_OVERLAP
from segmenters.files.dictionary import read_dictionary
from segmenters.files.jieba_package import read_jieba_dictionary
from segmenters.training.fingerprint import compute_overlap


def find_leaks(dictionaries, counts, vocabulary=(), **options):
    results = measure_dictionary_coverage(dictionaries, Counter(counts), vocabulary, **options)
    return [result.name for result in results if result.is_leak]


def load_forum(data, **parameters):
    directory = data / "domains" / "forum"
    paths = {role: str(directory / f"{role}.txt") for role in ("train", "test")}
    return Files(**paths, **parameters).load()


def test_large_dictionary_leaks_only_with_rare_words():
    common = list(read_jieba_dictionary()[0])
    plain = sorted(Sample().load().scored.word_counts.keys() & common)
    rare = [first + second for first in "甲乙丙丁戊己庚辛" for second in "鑫淼焱垚犇骉"]
    assert not find_leaks({"large": common}, plain)
    assert find_leaks({"large": common + rare}, plain + rare)


def test_union_of_dictionaries_is_checked():
    words = [first + second for first in "甲乙丙丁" for second in "鑫淼焱"]
    dictionaries = {"even": words[::2], "odd": words[1::2]}
    assert find_leaks(dictionaries, words) == ["union of the dictionaries"]


def test_few_matching_terms_are_no_leak():
    terms = ["支付宝", "云计算", "区块链"]
    assert not find_leaks({"terms": terms}, [*terms, "我们"], {"我们"})
    assert measure_dictionary_coverage({"terms": terms}, {"我们": 1}, {"我们"}) == []


def test_samples_of_oov_words_are_leaks(data):
    splits = load_forum(data)
    counts, vocabulary = splits.scored.word_counts, splits.vocabulary
    words = sorted(counts.keys() - vocabulary)
    random.Random(0).shuffle(words)
    most, few = words[: len(words) * 86 // 100], words[: len(words) // 10]
    dictionaries = {
        "most": most,
        "few": few,
        "few and training words": [*few, *vocabulary],
        "most and a term list": [*most, *read_dictionary(data / "terms" / "THUOCL_medical.txt")],
    }
    assert find_leaks(dictionaries, counts, vocabulary) == list(dictionaries)


def test_independent_dictionaries_are_no_leak_in_cross_validation(data):
    splits = load_forum(data, folds=5)
    dictionaries = {"words of other text": load_forum(data).scored.word_counts}
    counts = splits.scored.word_counts
    assert not find_leaks(dictionaries, counts, splits.vocabulary, is_cross_validation=True)


@pytest.mark.parametrize("name", ["pku", "as", "forum"])
def test_public_corpora_and_word_lists_are_no_leak(data, monkeypatch, name):
    monkeypatch.setenv("SEGBENCH_DATA", str(data))
    splits = load_forum(data) if name == "forum" else Sighan(name=name, provider=name).load()
    assert compute_overlap(splits.scored, splits.whole_train) < NOTABLE_OVERLAP
    terms = read_dictionary(data / "terms" / "THUOCL_medical.txt")
    for scored in (splits.scored, splits.scored[:30]):
        assert not find_leaks(
            {"words": splits.vocabulary, "terms": terms}, " ".join(scored).split()
        )
