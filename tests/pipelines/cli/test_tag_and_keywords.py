import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from segmenters import KeywordExtractor, MaximumMatching, PosTagger

SEGMENTER = MaximumMatching(dictionary=["春天", "大学生", "喜欢", "研究", "生命", "起源"])
SENTENCES = ["大学生/n 喜欢/v 春天/t 。/w", "大学生/n 研究/v 生命/n 起源/n 。/w"] * 5
TEXTS = ["大学生喜欢春天。", "", "大学生研究生命起源。 machine learning"]


@pytest.fixture
def tagger(tmp_path):
    model = PosTagger(SEGMENTER.fit(), lexicons=[]).fit(SENTENCES)
    model.save(tmp_path / "model")
    (tmp_path / "a.txt").write_text("\n".join(TEXTS), "utf-8")
    return model


def test_tag_writes_words_with_tags(tagger, segbench):
    output = segbench("tag", "--model=model", stdin="大学生喜欢春天。\n\n").stdout
    assert output == "大学生/n 喜欢/v 春天/t 。/w\n\n"


def test_tag_jsonl_equals_library(tagger, run_main):
    output = run_main("tag", "--model=model", "a.txt", "--jsonl", "--offset-unit=utf8").out
    for text, record in zip(TEXTS, map(json.loads, output.splitlines()), strict=True):
        assert list(zip(record["words"], record["tags"], strict=True)) == tagger.tag_text(text)
        assert [text.encode()[i:j].decode() for i, j in record["offsets"]] == record["words"]


def test_tag_takes_tags_from_user_dictionary(tagger, run_main):
    Path("words.txt").write_text("生命起源 5 term\n", "gbk")
    options = "--user-dictionary=words.txt", "--dictionary-encoding=gbk"
    assert " 生命起源/term " in run_main("tag", "--model=model", "a.txt", *options).out


def test_tag_pairs_default_tagger_with_a_segmenter(tagger_cached, run_main):
    MaximumMatching(dictionary=["我们在"]).save("segmenter")
    Path("a.txt").write_text("我们在北京", "utf-8")
    assert run_main("tag", "a.txt").out == "我们/r 在/p 北京/ns\n"
    assert run_main("tag", "a.txt", "--model=segmenter").out.startswith("我们在/")


@pytest.mark.parametrize("method", ["phrases", "tfidf", "textrank"])
def test_keywords_equal_library(method, tagger, run_main):
    Path("stop.txt").write_text("喜欢\n", "utf-8-sig")
    extractor = KeywordExtractor(method=method, stop_words=["喜欢"], segmenter=SEGMENTER)
    expected = extractor.extract_keywords_batch(TEXTS, top_k=2)
    command = "keywords", "a.txt", "--model=model", "--top-k=2", "--stop-words=stop.txt"
    lines = run_main(*command, "--method", method).out.splitlines()
    assert lines == [";".join(dict(pairs)) for pairs in expected] and lines[2]
    records = map(json.loads, run_main(*command, "--method", method, "--jsonl").out.splitlines())
    assert [list(zip(r["keywords"], r["scores"], strict=True)) for r in records] == expected


def test_keywords_filter_by_allowed_tags(tagger, run_main):
    command = "keywords", "a.txt", "--model=model", "--method=tfidf"
    first_line = run_main(*command, "--allowed-tags=t,v").out.splitlines()[0]
    assert set(first_line.split(";")) == {"春天", "喜欢"}
    assert "choose from" in run_main(*command, "--allowed-tags=noun", status=1).err
    assert "--top-k" in run_main(*command, "--top-k=0", status=1).err


@pytest.mark.parametrize(("command", "name"), [("tag", "tags"), ("keywords", "keywords")])
def test_table_formats_agree(command, name, tagger, run_main):
    texts = ["大学生\n喜欢 machine\nlearning", None, ""]
    pq.write_table(pa.table({"text": texts}), "a.parquet")
    Path("a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    Path("a.csv").write_text(f'text\n"{texts[0]}"', "utf-8")
    arguments = command, "--model=model", "--column=text"
    run_main(*arguments, "a.parquet", "--output=b.parquet")
    rows = list(map(json.loads, run_main(*arguments, "a.jsonl").out.splitlines()))
    assert pq.read_table("b.parquet").to_pylist() == rows
    items, *others = (row[name] for row in rows)
    assert items and others == [None, []]
    cell = " ".join("/".join(i.values()) for i in items) if command == "tag" else ";".join(items)
    assert run_main(*arguments, "a.csv").out == f'text,{name}\n"{texts[0]}",{cell}\n'
