import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.analysis.audit import audit_corpus
from pipelines.corpora.base import Source

WORDS = st.text("大学生𠮷", min_size=1, max_size=3)
SENTENCES = st.lists(st.lists(WORDS, min_size=1, max_size=7).map(" ".join), min_size=1, max_size=9)


def audit_sentences(train, scored):
    return audit_corpus(train, scored, set(" ".join(train).split()))


def test_sizes_oov_words_and_overlap():
    audit = audit_sentences(["他 才能 来", "他 很 好"], ["他 很 好", "他 才 能 来", "你 好"])
    assert audit["train"] == {"sentences": 2, "words": 6, "characters": 7}
    assert audit["scored"] == {"sentences": 3, "words": 9, "characters": 9}
    assert audit["oov"] == {"rate": 3 / 9, "words": 3, "examples": {"才": 1, "能": 1, "你": 1}}
    assert audit["overlap"] == {
        "sentences": 2,
        "share": 7 / 9,
        "segmented_differently": 1,
        "examples": ["他 才 能 来", "他 很 好"],
    }
    assert json.loads(json.dumps(audit)) == audit


@given(SENTENCES)
def test_inconsistencies_match_brute_force(train):
    whole, split = Counter(" ".join(train).split()), {}
    for words in map(str.split, train):
        for parts in (2, 3, 4):
            for start in range(len(words) - parts + 1):
                ngram = words[start : start + parts]
                if "".join(ngram) in whole:
                    split.setdefault("".join(ngram), Counter())[" ".join(ngram)] += 1
    audit = audit_sentences(train, ["大"])["inconsistent"]
    assert audit["strings"] == len(split)
    minority_counts = sorted(
        (min(whole[word], counts.total()) for word, counts in split.items()), reverse=True
    )
    assert audit["minority_occurrences"] == sum(minority_counts)
    assert [
        min(e["whole"], sum(e["split"].values())) for e in audit["examples"]
    ] == minority_counts[:10]
    for example in audit["examples"]:
        assert example["whole"] == whole[example["word"]]
        assert example["split"] == split[example["word"]]


@given(st.sets(WORDS), SENTENCES)
def test_rival_words_match_brute_force(vocabulary, scored):
    text, gold = "".join(scored).replace(" ", ""), set(" ".join(scored).split())
    expected = sorted(word for word in vocabulary - gold if word in text)
    assert audit_corpus([], scored, vocabulary)["rival_words"] == expected


def test_examples_are_correct_beyond_first_batch():
    train = ["一 二"] * 3000 + ["他 有 才能", "他 才 能 来", "很" * 100]
    examples = audit_sentences(train, ["一"])["inconsistent"]["examples"]
    assert examples == [{"word": "才能", "whole": 1, "split": {"才 能": 1}}]


@pytest.mark.parametrize(
    ("train", "scored", "cause"),
    [
        ("２０２４ 年 ＡＢＣ", "2024 年 ABC", "mostly full-width digits"),
        ("我们 学习 语言", "我們 學習 語言", "mostly simplified characters"),
        ("我們 學習 語言", "我们 学习 语言", "mostly traditional characters"),
    ],
)
def test_script_or_width_mismatch_adds_warning(train, scored, cause):
    assert cause in audit_sentences([train] * 10, [scored] * 10)["warnings"][0]
    assert audit_sentences([train] * 10, [f"{train} {train}"] * 10)["warnings"] == []


def test_training_statistics_are_none_without_training_data():
    audit = audit_corpus([], ["你 好"], [])
    assert audit["oov"]["rate"] is audit["train"] is audit["overlap"] is None
    assert audit["warnings"] == []


@pytest.mark.parametrize(
    ("name", "words", "oov", "warnings"),
    [("pku", 104_372, 6_006, 1), ("msr", 106_873, 2_829, 0), ("cityu", 40_936, 3_028, 0)],
)
def test_sighan_counts_match_published_counts(data, name, words, oov, warnings):
    gold = data / "icwb2-data" / "gold"
    listed = (gold / f"{name}_training_words.utf8").read_text("utf-8-sig").splitlines()
    audit = audit_corpus([], Source([gold / f"{name}_test_gold.utf8"]).read_sentences(), listed)
    assert (audit["scored"]["words"], audit["oov"]["words"]) == (words, oov)
    assert len(audit["warnings"]) == warnings
