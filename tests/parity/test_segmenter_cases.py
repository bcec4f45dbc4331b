"""Faults that users meet in other segmenters. Each kind also has a property test of its own."""

import pytest

from segmenters import DAG, HMM, FastCRF, Jieba, MaximumMatching
from segmenters.checks import SENTENCES

DIRECTIONS = {"fmm": "forward", "bmm": "backward", "bidirectional": "both"}


@pytest.mark.parametrize("index", ["trie", "hash"])
@pytest.mark.parametrize("name", ["segment-01", "segment-02", "segment-03", "segment-05"])
def test_maximum_matching(cases, name, index):
    given, expected = cases[name]["input"], cases[name]["expect"]
    for key in expected.keys() & DIRECTIONS:
        model = MaximumMatching(
            direction=DIRECTIONS[key], dictionary=given["dictionary"], index=index
        )
        assert model.cut(given["text"]) == expected[key]
        if "offsets" in expected:
            assert model.spans(given["text"]).tolist() == expected["offsets"]


def test_blank_lines_are_kept(cases, segbench, tmp_path):
    given, expected = cases["segment-04"]["input"], cases["segment-04"]["expect"]
    MaximumMatching(dictionary=given["dictionary"]).save(tmp_path / "model")
    (tmp_path / "in.txt").write_bytes(given["file"].encode())
    output = segbench("cut", "--model", "model", "in.txt").stdout
    assert [line.split() for line in output.splitlines()] == expected["lines"]


def test_long_lines_are_whole(cases):
    given, expected = cases["segment-06"]["input"], cases["segment-06"]["expect"]
    text = given["text_repeat"][0] * given["text_repeat"][1]
    words = MaximumMatching(dictionary=given["dictionary"]).cut(text)
    assert len(words) == expected["fmm_word_count"]
    for kind in (HMM, DAG, FastCRF):
        assert "".join(kind().fit(SENTENCES).cut(text)) == text


@pytest.mark.parametrize("kind", [DAG, Jieba])
def test_the_graph_is_not_decoded_greedily(cases, kind):
    given, expected = cases["segment-08"]["input"], cases["segment-08"]["expect"]
    assert kind(dictionary=given["frequencies"], hmm=False).cut(given["text"]) == expected["dag"]
