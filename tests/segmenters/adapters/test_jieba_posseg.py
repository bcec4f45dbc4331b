import pickle

import pytest

from segmenters import MaximumMatching
from segmenters.adapters import JiebaTokenizer, jieba
from segmenters.adapters.jieba import analyse, posseg

pytestmark = pytest.mark.usefixtures("tagger_cached")


@pytest.fixture
def tagger():
    model = MaximumMatching(dictionary=["江泽民", "上海", "学生"])
    return posseg.POSTokenizer(JiebaTokenizer(model))


def test_spelling_decides_flag_of_other_scripts(tagger):
    items = tagger.lcut("ＡＩ\r\n3.5\u3000★www.example.com")
    assert [flag for _, flag in items] == ["eng", "x", "m", "x", "x", "eng"]
    assert tagger.lcut("") == []


def test_particle_flag_needs_particle_tag(tagger):
    tagger.add_word("高兴")
    assert dict(tagger.cut("学生 高兴地笑了"))["地"] == "uv"
    assert dict(tagger.cut("种了 一亩地"))["地"] == "n"


def test_pairs_are_independent_instances(tagger):
    first, _, second = tagger.lcut("上海 上海")
    first.flag = "city"
    assert (vars(first), second) == ({"word": "上海", "flag": "city"}, posseg.pair("上海", "ns"))


def test_textrank_uses_its_tokenizer(tagger):
    extractor = analyse.TextRank()
    extractor.tokenizer = tagger
    tagger.add_word("上海学生", tag="n")
    assert sorted(extractor.textrank("上海学生的学生")) == ["上海学生", "学生"]


def test_paddle_flags_need_enable_paddle(tagger, monkeypatch):
    def get_flags():
        return [item.flag for item in tagger.cut("江泽民在上海。", use_paddle=True)]

    monkeypatch.setattr(jieba, "is_paddle_enabled", False)
    assert get_flags() == ["nr", "p", "ns", "x"]
    jieba.enable_paddle()
    assert get_flags() == ["PER", "p", "LOC", "w"]


def test_extractor_follows_its_attributes_and_pickles(tagger):
    extractor, text = analyse.TFIDF(), "上海的学生"
    extractor.tokenizer, extractor.postokenizer = tagger.tokenizer, tagger
    assert sorted(extractor.extract_tags(text)) == ["上海", "学生"]
    assert extractor.extract_tags(text, allowPOS=["ns"]) == ["上海"]
    extractor.stop_words.add("上海")
    assert pickle.loads(pickle.dumps(extractor)).extract_tags(text) == ["学生"]
    assert extractor.extract_tags("") == []
