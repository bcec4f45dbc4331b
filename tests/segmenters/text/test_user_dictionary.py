import copy
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import segmenters
from segmenters import HMM, MaximumMatching, SegmenterError

WORDS = ["产品", "服务", "发展中国家", "支付", "大学生"]


def build_matcher(entries, **settings):
    return MaximumMatching(dictionary=WORDS, user_dictionary=entries, **settings)


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        (["和服"], "产品 和 服务"),
        (["和服"], "穿 和服 的"),
        (["中国"], "发展中国家 和 中国"),
        (["5G"], "2.5G 和 5G"),
        (["支付宝"], "支付宝 都"),
        (["产品和服", "产品和"], "产品和 服务"),
        (["好吃😋", "《红楼》", "C++"], "好吃😋 《红楼》 C++"),
    ],
)
def test_entry_yields_to_known_word(entries, words):
    assert build_matcher(entries).cut(words.replace(" ", "")) == words.split()


def test_entry_splits_unknown_word():
    model = HMM().fit(["支付 宝石 首都 服务"] * 3)
    assert model.cut("支付宝都") == ["支付", "宝都"]
    model.user_dictionary = ["支付宝", "都服"]
    assert model.cut("支付宝都") == ["支付宝", "都"]
    assert model.cut("首都服务") == ["首都", "服务"]


@pytest.mark.parametrize("normalize", [True, False])
def test_forced_entry_overrides_model_except_inside_latin_word(normalize):
    settings = {"force_user_dictionary": True, "normalize": normalize}
    model = MaximumMatching(
        dictionary=["大学生", "MAIL"], user_dictionary=["生活", "AI"], **settings
    )
    assert model.cut("大学生活MAIL和AI") == ["大", "学", "生活", "MAIL", "和", "AI"]


def test_unusable_entries_are_logged(caplog, monkeypatch):
    monkeypatch.setattr(
        "logging.Logger.callHandlers", lambda _, record: caplog.handler.emit(record)
    )
    model = build_matcher({"宝马 X5": 1, "\u0301x": 1, "白鹳": 0, "春天\u200b": None, " 花开\n": 2})
    assert model.cut("白鹳春天花开宝马") == ["白鹳", "春天", "花开", "宝", "马"]
    assert all(entry in caplog.text for entry in ("宝马 X5", "\u0301x"))


@pytest.mark.parametrize("convert", [str, lambda path: path])
def test_dictionary_may_be_path(tmp_path, convert):
    (tmp_path / "words.txt").write_text("春天 3\n", "utf-8")
    path = convert(tmp_path / "words.txt")
    build_matcher(None).save(tmp_path / "plain")
    build_matcher(path).save(tmp_path / "own")
    MaximumMatching(dictionary=path).save(tmp_path / "main")
    assert segmenters.load(tmp_path / "plain", user_dictionary=path).cut("春天") == ["春天"]
    (tmp_path / "words.txt").unlink()
    for name in ("own", "main"):
        assert segmenters.load(tmp_path / name).cut("春天") == ["春天"]
    with pytest.raises(ValueError, match=r"^[^:]*words\.txt: no such file"):
        segmenters.load(tmp_path / "plain", user_dictionary=path)


def test_assignment_affects_only_that_model(tmp_path):
    model = build_matcher(None).fit()
    clone = copy.copy(model)
    model.user_dictionary = (word for word in ["春天"])
    assert (model.cut("春天"), clone.cut("春天")) == (["春天"], ["春", "天"])
    with pytest.raises(SegmenterError, match="item 1 of the user dictionary is None"):
        model.user_dictionary = ["花开", None]
    with pytest.raises(SegmenterError, match="direction cannot change"):
        model.direction = "backward"
    model.save(tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["settings"]["user_dictionary"] == {
        "春天": 1
    }


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("许浩然", "学校 批准 许浩然 请假"),
        ("周志成", "周志成 为 大家 唱歌"),
        ("何文国", "何文国 家里 有事"),
        ("张伟", "张伟 大 一 就 入党 了"),
        ("中国人", "中国 人民 万岁"),
        ("和服", "产品 和 服务"),
    ],
)
def test_entry_overrides_known_word_only_if_remainder_fits(entry, words):
    common_words = (
        "学校 批准 准许 请假 成为 大家 唱歌 国家 家里 有事 伟大 入党 中国 人民 万岁 产品 服务"
    )
    counts = dict.fromkeys(common_words.split(), 50) | dict.fromkeys("为大一就了和里", 2000)
    counts |= {"中国人": 2, "民": 2, "务": 1}
    model = segmenters.DAG(dictionary=counts, hmm=False, user_dictionary=[entry])
    assert model.cut(words.replace(" ", "")) == words.split()


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("中国人", "中国 人民"),
        ("研究生", "研究 生命"),
        ("心怡", "关 心怡"),
        ("彭飞", "彭飞 机票"),
        ("江大桥", "长江 大桥"),
        ("于波", "对 于波"),
    ],
)
def test_overlap_follows_word_frequencies(entry, words):
    counts = {"的": 1_000_000, "中国": 3000, "人民": 1500, "民": 200, "研究": 600, "生命": 150}
    counts |= {"命": 20, "关心": 150, "关": 90, "怡": 2, "彭": 20, "飞机票": 3, "机票": 9}
    counts |= {"长江": 120, "大桥": 40, "长": 600, "对于": 300, "对": 4000, "波": 25, "于波": 1}
    model = segmenters.DAG(dictionary=counts, hmm=False, user_dictionary=[entry])
    assert model.cut(words.replace(" ", "")) == words.split()


def test_tie_without_frequencies_goes_to_model():
    model = MaximumMatching(dictionary=["中国", "人民", "民"], user_dictionary=["中国人"])
    assert model.cut("中国人民") == ["中国", "人民"]


@pytest.mark.parametrize("entries", [["春天"], {"春天": 1}, {"春天"}])
def test_change_in_place_raises(entries):
    model = build_matcher(entries)
    assert model.user_dictionary == entries
    with pytest.raises((SegmenterError, AttributeError)):
        model.user_dictionary.clear()
    assert model.cut("春天") == ["春天"]


def test_augmented_assignment_takes_effect():
    model = build_matcher(["春天"])
    model.user_dictionary += ["花开"]
    assert model.cut("春天花开") == ["春天", "花开"]


def test_assignment_during_first_cut_is_not_lost():
    started, assigned = threading.Event(), threading.Event()

    class Slow(MaximumMatching):
        def get_decoder(self):
            started.set()
            assert assigned.wait(60)
            return super().get_decoder()

    model = Slow(dictionary=WORDS).fit()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(model.cut, "春天")
        assert started.wait(60)
        model.user_dictionary = ["春天"]
        assigned.set()
        assert first.result() == ["春", "天"]
    assert model.cut("春天") == ["春天"]
