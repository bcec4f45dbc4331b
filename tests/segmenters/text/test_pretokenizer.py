"""The default rules and `keep_whole`."""

import re
import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import segmenters
from segmenters import External, MaximumMatching, SegmenterError
from segmenters.adapters import JiebaTokenizer


def build_splitter(**settings):
    """Build a model that splits wherever the rules allow it."""
    return MaximumMatching(dictionary=[], **settings)


def build_joiner(**settings):
    """Build a model that splits only where the rules require it."""
    return External(function="builtins.str", normalize=True, **settings)


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "2.71828",
            "２．５",
            "2,350,000.75",
            "１５，８００",
            "192.168.10.254",
            "v3.11.7rc1",
            "٣٤٥",
        ),
        *(
            "12:30:05",
            "8：30",
            "Zürich",
            "Zu\u0308rich",
            "Москва",
            "Ελλάδα",
            "KN95",
            "ｉＰｈｏｎｅ15",
        ),
        *("don't", "한국어", "हिन्दी", "می\u200cخواهم"),
    ],
)
def test_number_or_letter_run_is_never_split(unit):
    assert build_splitter().cut(f"见{unit}。") == ["见", unit, "。"]
    assert build_splitter(normalize=False).cut(unit) == list(unit)


@pytest.mark.parametrize("factory", [build_splitter, build_joiner])
@pytest.mark.parametrize(
    "word",
    [
        *("https://example.org/a_b?c=1&d=%20", "HTTP://localhost:80/x", "www.example.de"),
        *("https://example.org/wiki/A_(b)", "example.com/a", "ｗｗｗ．ｅｘａｍｐｌｅ．ｃｎ"),
        *("li.ming+x@example.org", "123456@163.com", "😋", "❤️", "👍🏽", "🇨🇳", "1️⃣", "👨‍👩‍👧"),
        *"【】《》（）()“”「」，。、！？；：,.!?|★→#\u200b\u200d\u202a\ufeff",
    ],
)
def test_address_emoji_or_punctuation_is_isolated(factory, word):
    assert factory().cut(f"见{word}好") == ["见", word, "好"]


@pytest.mark.parametrize(
    "words",
    [
        "1 , 2 , 3",
        "1234 , 567",
        "共2 。 5个",
        "1． 洗手 ； 12. 共3 .",
        "( https://a.org/b ) .",
        "www.a.org ， OK",
        "a@b.cn , c@d.cn",
        "好 —— 吧 …… 啊 ！！！ 😋 😋",
        "涨50%的马克·吐温和C#",
        "第1 1️⃣ 🇨🇳 🇯🇵",
    ],
)
def test_rules_fix_these_boundaries_and_no_others(words):
    assert build_joiner().cut(words.replace(" ", "")) == words.split()


def test_dashes_and_per_cent_signs_follow_model():
    assert build_splitter().cut("——……50%") == [*"——……", "50", "%"]
    assert build_splitter(keep_whole=["number"]).cut("涨1,234.５%") == ["涨", "1,234.５%"]
    assert segmenters.FastJieba().cut("涨了50%和3.5%") == ["涨", "了", "50%", "和", "3.5%"]


@given(
    st.lists(st.sampled_from([*"春a1.กำ각\u1100\u1161\u0301\ufe0f\u20e3\U000e0100🇨🇳", "👨‍👩🏽"]))
)
def test_no_boundary_falls_inside_grapheme_cluster(parts):
    text = "".join(parts)
    stops = {match.end() for match in regex.finditer(r"\X", text)}
    assert set(build_splitter().spans(text)[:, 1].tolist()) <= stops


def test_long_flag_sequence_splits_in_pairs():
    assert build_splitter().cut("🇨🇳" * 200_000) == ["🇨🇳"] * 200_000


@given(
    st.text(st.characters() | st.sampled_from(" \n.,:1a@/—\u0301\u20e3\u200d\u0600"), max_size=40)
)
def test_rules_preserve_characters_and_whitespace(text):
    for model in (build_splitter(keep_whole=[r".\s.", "number"]), build_joiner()):
        words = model.cut(text)
        assert "".join(words) == "".join(text.split())
        assert [text[start:stop] for start, stop in model.spans(text)] == words
        assert model.segment([text]) == [words]
        assert model.delimit(text).split() == words


def test_keep_whole_accepts_regular_expressions(tmp_path):
    patterns = ["#[^#]+#", re.compile(r"sku-\d+", re.IGNORECASE), "（.）"]
    build_splitter(keep_whole=iter(patterns)).save(tmp_path)
    model = segmenters.load(tmp_path)
    assert model.cut("看#今日，话题#和ＳＫＵ-12（一）") == [
        "看",
        "#今日，话题#",
        "和",
        "ＳＫＵ-12",
        "（一）",
    ]
    assert model.segment(["#一", "二#"]) == [["#", "一"], ["二", "#"]]


@pytest.mark.parametrize("patterns", [["number"], ["latin"], ["url", "email"], [r"\d+"], "[A-Z]+"])
def test_keep_whole_never_splits_default_units(patterns):
    assert build_splitter(keep_whole=patterns).cut("KN95和www.A1.cn") == ["KN95", "和", "www.A1.cn"]


@pytest.mark.parametrize(
    ("patterns", "message"),
    [("urls", "url, email, number, latin"), ("(a", "not a valid regular"), (3, "text")],
)
def test_keep_whole_rejects_invalid_entry(patterns, message):
    with pytest.raises(SegmenterError, match=message):
        build_splitter(keep_whole=[patterns])


def test_new_model_normalizes_traditional_characters(tmp_path):
    MaximumMatching().fit(["喜欢 学习 电脑"]).save(tmp_path)
    assert segmenters.load(tmp_path).cut("喜歡學習電腦") == ["喜歡", "學習", "電腦"]
    assert build_splitter(user_dictionary=["電腦"]).cut("电脑電腦") == ["电脑", "電腦"]
    assert MaximumMatching(simplify=False).fit(["电脑"]).cut("電腦") == ["電", "腦"]


@pytest.mark.parametrize("factory", [build_splitter, build_joiner])
@pytest.mark.parametrize(
    "words",
    [
        *("2021-12-10", "40-77", "010-12345678", "2021/12/10", "1/3", "16:9", "４０－７７", "3–5"),
        *("GPT-4o", "COVID-19", "user_id", "max_retry_count", "Node.js", "AT&T", "25°C", "U—2"),
        *("Excel / Docker", "Vue.js / React", "ASP.NET / Java", "Rust + Word", "1 + 1", "a = b"),
        *("C++", "C#", "C / C++ / Java", "C# / F#", "Tom & Jerry", "1920 × 1080", "3 ~ 5"),
        *("` grep `", "* bold *", "_ name _", ".NET", "Live 드라마", "Cafe Москва", "Live の"),
        *("www.a.com , iPhone15", "a.cn ! OK", "https://a.org/x ; y", "s3://bucket/a.txt"),
        *("example.com?a=1", "b23.tv/aB3", "t.me/x", "10.0.0.1:8080/a", "a.com ? OK"),
        *("$ x $", "@ user", "a - > b", "# topic #", "5G +"),
        *("redd.it/a", "aka.ms/x", "example.store/a", "shop.example?id=1", "main.py / test.py"),
        *(
            "localhost:8080/a",
            "magnet:?xt=urn:btih:abc",
            "https://a.org/x ： Tom",
            "http：//a.org/x",
        ),
    ],
)
def test_symbol_between_alphanumerics_is_not_left_to_model(factory, words):
    assert factory().cut(f"“{words.replace(' ', '')}”") == ["“", *words.split(), "”"]


@pytest.mark.parametrize(
    "text",
    [
        *("3月-5月", "5分钟-8分钟", "50%-60%", "5℃-8℃", "周一-周五", "-第二项", "30分钟-1小时"),
        *("3.5公顷-10000.5公顷", "90平方米-120平方米", "3月1日-5日"),
    ],
)
def test_range_or_bullet_has_no_minus_sign(text):
    assert "-" in build_joiner().cut(text)


@pytest.mark.parametrize("text", ["从3到-5度", "-5至-1", "2023年-3.5%", "3日最低-5度"])
def test_minus_sign_after_another_number_is_left_to_model(text):
    assert build_joiner().cut(text) == [text]


@pytest.mark.parametrize("words", ["元 / 斤", "2024年 / 2025年", "https://a.org/ab # 话题 #"])
def test_symbol_beside_chinese_is_split(words):
    assert build_joiner().cut(words.replace(" ", "")) == words.split()


def test_url_after_ellipsis_is_found():
    assert build_splitter().cut("ok...example.com/a")[-1] == "example.com/a"


@pytest.mark.parametrize(
    "number",
    [
        *("二〇一五", "一九○○", "二零二四", "二O一O", "二0一五"),
        *("肆仟捌佰叁拾", "玖拾万", "伍万", "陸佰零貳", "參萬", "贰零壹伍"),
    ],
)
def test_chinese_number_is_never_split(number):
    assert build_splitter().cut(f"共{number}元") == ["共", number, "元"]


@pytest.mark.parametrize(
    "text", ["大陆万达", "队伍拾柴", "收拾陆地", "大陆万亿市场", "大陆零元购", "○一是", "周二零售"]
)
def test_common_words_are_not_numbers(text):
    assert build_splitter().cut(text) == list(text)


def test_radicals_and_variants_are_normalized_and_stored(tmp_path):
    words = ["用户", "青年", "长门", "你们", "随着", "显著", "理解"]
    MaximumMatching(dictionary=words).save(tmp_path)
    variants = ["\u2f64\u2f3e", "\u2fad年", "\u2ed3\u2fa8", "妳們", "隨著", "顯著", "\uf9e4解"]
    assert segmenters.load(tmp_path).cut("".join(variants)) == variants


def test_every_kangxi_radical_is_normalized_like_its_ideograph():
    radicals, normalize = "".join(map(chr, range(0x2F00, 0x2FD6))), build_splitter().normalize_text
    assert normalize(radicals) == normalize(unicodedata.normalize("NFKC", radicals))


@pytest.mark.parametrize("prefix", ["", "https://example.org/"])
@pytest.mark.parametrize(
    "unit", ["a/", "a.", "a@", "a-", "(", "a://", "1.", "+", "〇", "拾", "www.a..", "a.cn-."]
)
def test_long_repetition_takes_linear_time(prefix, unit):
    text = prefix + unit * 100_000
    assert "".join(build_splitter().cut(text)) == text


def test_pattern_across_whitespace_gives_same_words_in_every_form():
    model, text = build_splitter(keep_whole=["#[^#]+#"]), "#今日 话题#和#明日\n话题#"
    words, tokenizer = model.cut(text), JiebaTokenizer(model)
    assert words == ["#今日", "话题#", *"和#明日话题#"] == model.segment([text])[0]
    assert [word for word in tokenizer.lcut(text) if word.strip()] == words
    assert [word for word, _, _ in tokenizer.tokenize(text) if word.strip()] == words
