import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmenters import FastJieba, Jieba, MaximumMatching, SegmenterError
from segmenters.adapters import JiebaTokenizer
from segmenters.adapters.jieba import Tokenizer
from segmenters.errors import InputError
from segmenters.files.jieba_package import import_jieba

FRAGMENTS = [
    *["中华人民共和国", "中国科学院计算所", "小明", "硕士毕业于", "C++", "3.5%", "T恤", "\r\n"],
    *"杭研 \n\t\u3000，😋é",
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS)).map("".join)
BRIDGE = "江州市长江大桥参加了长江大桥的通车仪式"


@pytest.fixture(scope="module")
def fastjieba():
    return FastJieba(normalize=False).fit()


@pytest.fixture(scope="module")
def stock_jieba():
    return Jieba(normalize=False).fit().get_tokenizer()


@pytest.fixture
def oracle(stock_jieba, monkeypatch):
    """A `jieba.Tokenizer` that a test may change."""
    monkeypatch.setattr(import_jieba().finalseg, "Force_Split_Words", set())
    tokenizer = import_jieba().Tokenizer()
    tokenizer.FREQ, tokenizer.total = dict(stock_jieba.FREQ), stock_jieba.total
    tokenizer.initialized = True
    return tokenizer


@pytest.fixture
def model():
    return MaximumMatching(dictionary=["北京", "大学", "北京大学"], user_dictionary=["春天"])


def call_methods(tokenizer, text, hmm=True):
    return [
        list(tokenizer.cut(text, False, hmm)),
        tokenizer.lcut(text.encode(), HMM=hmm),
        tokenizer.lcut(text, cut_all=True),
        list(tokenizer.cut_for_search(text, hmm)),
        tokenizer.lcut_for_search(text, HMM=hmm),
        *(list(tokenizer.tokenize(text, mode, hmm)) for mode in ("default", "search")),
    ]


@pytest.fixture(scope="module", params=["unchanged", "changed"])
def shared_tokenizer(fastjieba, request):
    tokenizer = JiebaTokenizer(fastjieba)
    if request.param == "changed":
        tokenizer.add_word("云原生")
        tokenizer.del_word("春天")
    return tokenizer


@given(TEXTS, st.booleans())
def test_methods_equal_jieba_with_fastjieba(shared_tokenizer, stock_jieba, text, hmm):
    assert call_methods(shared_tokenizer, text, hmm) == call_methods(stock_jieba, text, hmm)


@pytest.mark.parametrize(
    ("method", "arguments", "text"),
    [
        ("add_word", ("江大桥", 20000), BRIDGE),
        ("add_word", ("江大桥", 3), BRIDGE),
        ("add_word", ("和服", 1000), "穿和服介绍产品和服务"),
        ("add_word", ("石墨烯",), "石墨烯电池"),
        ("add_word", ("云原生", "5", "n"), "研究 云原生"),
        ("del_word", ("iPhone",), "买iPhone手机"),
        ("del_word", ("C++",), "学C++"),
        ("del_word", ("清华大学",), "我来到清华大学"),
        ("del_word", ("中华人民共和国",), "中华人民共和国成立"),
        ("del_word", ("人民",), "中华人民共和国的人民"),
        ("suggest_freq", ("台中", True), "「台中」正确应该不会被切开"),
        ("suggest_freq", ("台中",), "「台中」正确应该不会被切开"),
        ("suggest_freq", ("北京", True), "北京"),
        ("suggest_freq", (("中", "将"), True), "如果放到post中将出错。"),
        ("suggest_freq", (["今天", "天气"], True), "今天天气不错"),
    ],
)
def test_dictionary_change_equals_jieba(method, arguments, text, fastjieba, oracle):
    tokenizer = JiebaTokenizer(fastjieba)
    assert getattr(tokenizer, method)(*arguments) == getattr(oracle, method)(*arguments)
    assert call_methods(tokenizer, text) == call_methods(oracle, text)


@pytest.mark.parametrize("word", ["江", "iPhone", "360"])
def test_entry_that_has_no_split_needs_no_frequency(word, fastjieba):
    tokenizer = JiebaTokenizer(fastjieba)
    tokenizer.load_userdict([word, "江大桥 20000"])
    assert tokenizer.lcut(f"{word}，江州市长江大桥")[-1] == "江大桥"
    assert tokenizer.suggest_freq(word) >= tokenizer.FREQ[word] >= 1


def test_check_initialized_loads_the_predictor(model):
    tokenizer = JiebaTokenizer(model)
    assert not tokenizer.initialized
    tokenizer.check_initialized()
    assert tokenizer.initialized


def test_frequency_decides_each_occurrence_with_default_model(general_cached):
    tokenizer = Tokenizer()
    tokenizer.add_word("江大桥", 20000)
    for text, name in ((BRIDGE, "江大桥"), (BRIDGE.replace("桥", "橋"), "江大橋")):
        tokens = list(tokenizer.tokenize(text))
        assert [start for word, start, _ in tokens if word == name] == [4]
        assert "".join(word for word, _, _ in tokens) == text


def test_frequency_decides_between_overlapping_entries(model, oracle):
    tokenizer = JiebaTokenizer(model)
    for each_tokenizer in (tokenizer, oracle):
        each_tokenizer.load_userdict(["到北 3", "北京大学堂 900"])
    assert tokenizer.lcut("到北京大学堂") == oracle.lcut("到北京大学堂") == ["到", "北京大学堂"]


def test_full_mode_equals_jieba_with_default_model(general_cached, oracle):
    tokenizer, text = Tokenizer(), "我来到北京清华大学，研究云原生  and AI。"
    for each_tokenizer in (tokenizer, oracle):
        each_tokenizer.add_word("云原生")
        each_tokenizer.del_word("华大")
    assert tokenizer.lcut(text, cut_all=True) == oracle.lcut(text, cut_all=True)


def test_full_mode_uses_vocabulary_of_given_model(model):
    words = JiebaTokenizer(model).lcut("北京大學的春天", cut_all=True)
    assert words == ["北京", "北京大學", "大學", "的", "春天"]


def test_set_dictionary_equals_jieba(oracle, tmp_path):
    path, text = tmp_path / "dict.txt", "北京大学生 研究云原生和杭研"
    path.write_text("北京 50 ns\n大学生 40 n\n北京大学 2 nt\n大学 9 n\n研究 7 v\n", "utf-8")
    tokenizer, oracle.tmp_dir = Tokenizer(), str(tmp_path)
    for each_tokenizer in (tokenizer, oracle):
        each_tokenizer.add_word("生研")
        each_tokenizer.set_dictionary(str(path))
        each_tokenizer.add_word("云原生")
    for copy in (tokenizer, pickle.loads(pickle.dumps(tokenizer))):
        assert call_methods(copy, text) == call_methods(oracle, text)
    assert (tokenizer.FREQ["北京"], Tokenizer(path).total) == (50, 108)
    assert "生研" not in tokenizer.FREQ


LINES = ["雨水 3 weather", "云朵 mytag", "", "花开 5", "北京大学 5", "北京大学 0"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n".join(LINES).replace(" ", "\t"),
        "\n".join(["# terms", *LINES, "Edu Trust认证 2000"]),
        "\n".join(["word,freq,tag", "雨水,3,weather", "云朵,,mytag", "花开,5,", "北京大学,0,"]),
    ],
    ids=["plain", "tabs", "comment", "csv"],
)
def test_load_userdict_reads_all_sources(content, model, tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes(content.encode())
    files = io.BytesIO(content.encode()), io.StringIO(content)
    for source in (path, str(path), *files, content.split("\n"), iter(io.StringIO(content))):
        tokenizer = JiebaTokenizer(model)
        tokenizer.load_userdict(source)
        assert tokenizer.lcut("北京大学花开雨水云朵") == ["北京", "大学", "花开", "雨水", "云朵"]
        assert tokenizer.user_word_tag_tab == {"雨水": "weather", "云朵": "mytag"}


def test_load_userdict_accepts_empty_source(model, tmp_path):
    tokenizer = JiebaTokenizer(model)
    (tmp_path / "empty.txt").touch()
    for source in (tmp_path / "empty.txt", [], ["\n"], io.StringIO()):
        tokenizer.load_userdict(source)
    assert tokenizer.lcut("北京大学") == ["北京大学"]


def test_invalid_arguments_raise_errors(model, tmp_path):
    tokenizer = JiebaTokenizer(model)
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        tokenizer.load_userdict(tmp_path / "absent.txt")
    with pytest.raises(InputError, match=r"^the dictionary, line 2: not valid utf-8"):
        tokenizer.load_userdict([b"abc", "雨水".encode("gbk")])
    with pytest.raises(SegmenterError, match=r"freq must be a number .* got 'n'"):
        tokenizer.add_word("雨水", "n")
    with pytest.raises(SegmenterError, match="is nan, not text"):
        tokenizer.lcut(float("nan"))
    with pytest.raises(SegmenterError, match="neither UTF-8 nor GBK"):
        tokenizer.lcut(bytearray(b"\xff"))


def test_changes_affect_one_tokenizer(model):
    tokenizer, other, text = JiebaTokenizer(model), JiebaTokenizer(model), "北京大学 春天花开"
    assert tokenizer.lcut(text.encode("gbk")) == ["北京大学", " ", "春天", "花", "开"]
    tokenizer.add_word("花开", 5, "v")
    tokenizer.suggest_freq(("北", "京大学"), tune=True)
    tokenizer.add_word("春天", 0)
    pickled = pickle.dumps(tokenizer)
    assert b"segmenters.adapters.jieba." not in pickled
    expected = ["北", "京大学", " ", "春", "天", "花开"]
    assert tokenizer.lcut(text) == pickle.loads(pickled).lcut(text) == expected
    assert other.lcut(text) == ["北京大学", " ", "春天", "花", "开"]
    assert model.cut("春天花开") == ["春天", "花", "开"]
    tokenizer.add_word("北京大学")
    assert tokenizer.lcut("北京大学") == ["北京大学"]


def test_add_word_is_thread_safe(model):
    tokenizer = JiebaTokenizer(model)
    with ThreadPoolExecutor(1) as pool:
        results = pool.map(tokenizer.lcut, ["北京大学春天"] * 200)
        for number in range(10_000):
            tokenizer.add_word(f"词{number}号")
        assert all(words == ["北京大学", "春天"] for words in results)
    assert tokenizer.lcut("词9999号") == ["词9999号"]
