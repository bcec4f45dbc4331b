"""Model-written inputs that once went wrong, each with the conditions that its words must meet."""

import copy
import json
from functools import cache
from itertools import accumulate
from pathlib import Path

import pytest

import pipelines
import segmenters

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()))
SAMPLE = Path(pipelines.__file__).with_name("samples") / "segmentation" / "train.txt"
CLASS_NAMES = {
    "fmm": "MaximumMatching",
    "dag": "DAG",
    "fastcrf": "FastCRF",
    "fastjieba": "FastJieba",
}


@cache
def fit_model(name):
    extra = ["产品 和 服务", "中华 人民 共和国 成立 了", "我 爱 北京", "湖北 大部分 地区 有 雨"] * 5
    model = getattr(segmenters, CLASS_NAMES[name])()
    return model.fit(SAMPLE.read_text("utf-8").splitlines() + extra)


@pytest.fixture(scope="module")
def general(general_directory):
    return segmenters.load(general_directory)


def meets_conditions(words, conditions):
    text, boundaries = "".join(words), set(accumulate(map(len, words)))
    splits = [text.index(left + right) + len(left) for left, right in conditions.get("split", ())]
    return (
        set(conditions.get("whole", ())) <= set(words)
        and all(any(part in word for word in words) for part in conditions.get("uncut", ()))
        and boundaries.issuperset(splits)
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_words_meet_conditions(case, request, tmp_path):
    name = case["segmenter"]
    model = copy.copy(request.getfixturevalue(name) if name == "general" else fit_model(name))
    model.keep_whole = case.get("keep_whole", ())
    if "user_dictionary" in case:
        (tmp_path / "words.txt").write_text(case["user_dictionary"], "utf-8")
        model.user_dictionary = tmp_path / "words.txt"
    words = model.cut(case["input"])
    assert meets_conditions(words, case) or meets_conditions(
        words, case.get("alternative", case)
    ), words
