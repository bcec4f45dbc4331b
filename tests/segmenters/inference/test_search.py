import json
import sqlite3
from contextlib import closing
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenters import HMM, External, FastCRF, MaximumMatching, SegmenterError

WORDS = ["带状疱疹", "带状", "疱疹", "糖皮质激素", "皮质激素", "激素", "of", "Microsoft"]


@given(st.sets(st.text("甲乙", min_size=1, max_size=6)), st.text("甲乙 \n", max_size=30))
def test_search_gives_each_word_after_known_parts(dictionary, text):
    model, expected = MaximumMatching(dictionary=dictionary), []
    for start, stop in model.spans(text).tolist():
        sizes = range(2, stop - start)
        parts = [
            [offset, offset + size] for size in sizes for offset in range(start, stop - size + 1)
        ]
        expected += [[a, b] for a, b in parts if text[a:b] in dictionary] + [[start, stop]]
    assert model.spans_for_search(text).tolist() == expected
    assert model.cut_for_search(text) == [text[start:stop] for start, stop in expected]
    lines = [" ".join(model.cut_for_search(line)) for line in text.split("\n")]
    assert model.delimit(text, search=True) == "\n".join(lines)
    assert model.segment(text.split("\n"), search=True) == [line.split() for line in lines]


@given(st.lists(st.sampled_from([*WORDS, *"甲 ，😋\n\ud800", "a.cn", "甲" * 6])).map("".join))
def test_fused_kernel_matches_stages(text):
    model = fit_linear_model()
    assert model.cut(text) == model.delimit(text).split()
    assert model.cut_for_search(text) == model.delimit(text, search=True).split()


@cache
def fit_linear_model():
    return FastCRF().fit([" ".join([*WORDS, *("甲" * size for size in range(2, 7))])] * 9)


def test_search_adds_known_word_split_into_characters():
    model = FastCRF(lexicons=[["一种"]]).fit(["是 一 种 疱疹"] * 20)
    assert model.cut_for_search("是一种疱疹") == ["是", "一种", "一", "种", "疱疹"]


def test_part_splits_user_entry_but_not_latin_word():
    model = MaximumMatching(dictionary=WORDS, user_dictionary=["疱疹病毒"])
    assert model.cut_for_search("Microsoft皰疹病毒") == ["Microsoft", "皰疹", "皰疹病毒"]


def test_search_falls_back_on_training_words():
    assert HMM().fit(["带状疱疹 是 疱疹"] * 3).cut_for_search("带状疱疹是") == [
        "疱疹",
        "带状疱疹",
        "是",
    ]
    with pytest.raises(SegmenterError, match="no vocabulary"):
        External(function="builtins.str").cut_for_search("带状疱疹")


def test_index_built_by_command_finds_compound_parts(segbench, tmp_path):
    MaximumMatching(dictionary=WORDS).save(tmp_path / "model")
    text = "治带状疱疹\n\n用糖皮质激素\n"
    lines = segbench("cut", "--model=model", "--search", stdin=text).stdout.splitlines()
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE lines USING fts5(tokens)")
        index.executemany("INSERT INTO lines VALUES (?)", [[line] for line in lines])
        for query, line in {"疱疹": 1, "带状疱疹": 1, "激素": 3, "皮质激素": 3}.items():
            assert index.execute("SELECT rowid FROM lines(?)", [query]).fetchall() == [(line,)]
    records = segbench("cut", "--model=model", "--search", "--jsonl", stdin=text).stdout
    *_, last = map(json.loads, records.splitlines())
    assert last == {"words": lines[2].split(), "offsets": [[0, 1], [4, 6], [2, 6], [1, 6]]}


@given(st.text("甲乙丙a1 ", max_size=20))
def test_query_tokens_cover_text_and_are_indexed(text):
    model = fit_hmm()
    tokens = model.cut_query(text)
    assert "".join(tokens) == text.replace(" ", "")
    assert set(tokens) <= set(model.cut_for_search(text))


@cache
def fit_hmm():
    return HMM().fit(["甲乙 丙 乙丙甲 甲 a1", "丙丙 甲乙丙 乙"])


def test_unknown_word_is_found_however_it_is_segmented():
    model = HMM().fit(["猫粮 砂锅 怎么"] * 3)
    assert model.cut("猫砂") == ["猫砂"] and "猫砂" not in model.cut("粮猫砂锅")
    assert model.cut_query("猫砂") == ["猫", "砂"]
    assert model.cut_for_search("猫砂怎么") == ["猫", "砂", "猫砂", "怎么"]
