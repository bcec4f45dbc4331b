import importlib.util
import itertools
from collections import Counter
from pathlib import Path

import pytest

from pipelines.messages.errors import InputError
from segmenters.files.dictionary import read_dictionary

ENTRIES = {"长江": 1200, "黄河": 30, "湖": 5}


@pytest.fixture
def parse_dictionary(tmp_path):
    def write_and_read(content, encoding="utf-8"):
        path = tmp_path / "words"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dictionary(path, encoding)

    return write_and_read


def format_rows(template):
    return "".join(template.format(*entry) + "\n" for entry in ENTRIES.items())


def test_cases_that_other_tools_misread(parse_dictionary, cases):
    with_boms, swallowed, repeated, spaced, encoded = (
        cases[f"dictionary_file-0{number}"] for number in range(1, 6)
    )
    assert list(parse_dictionary(with_boms["input"]["content"])) == with_boms["expect"]["words"]

    words, counts = swallowed["expect"]["words"], swallowed["expect"]["frequencies"]
    assert parse_dictionary(swallowed["input"]["content"]) == dict.fromkeys(words) | counts

    dictionary = parse_dictionary(repeated["input"]["content"])
    assert dictionary == repeated["expect"]["frequencies"]
    assert sum(dictionary.values()) == repeated["expect"]["total"]

    dictionary = parse_dictionary(spaced["input"]["content"])
    assert len(dictionary) == spaced["expect"]["entry_count"]
    assert dictionary.keys() >= set(spaced["expect"]["includes"])
    assert dictionary.keys().isdisjoint(spaced["expect"]["excludes"])

    for variant, result in zip(
        encoded["input"]["variants"], encoded["expect"]["results"], strict=True
    ):
        if "words" in result:
            assert (
                list(parse_dictionary(bytes.fromhex(variant["hex"]), variant["encoding"]))
                == result["words"]
            )
        else:
            with pytest.raises(InputError, match=result["error"].replace(" is ", ": ")):
                parse_dictionary(bytes.fromhex(variant["hex"]), variant["encoding"])


def test_bom_line_breaks_and_padding_are_stripped(parse_dictionary):
    for bom, end, padding, last, codec in itertools.product(
        ["", "\ufeff"],
        ["\n", "\r\n", "\r"],
        ["", " ", "\t\n", "\u3000\n\n"],
        [0, 1],
        ["utf-8", "utf-16"],
    ):
        text = bom + (padding + end).join(ENTRIES) + end * last
        assert parse_dictionary(text.encode(codec)) == dict.fromkeys(ENTRIES)


@pytest.mark.parametrize(
    "text",
    [
        *(
            format_rows(f"{{}}{separator}{{}}")
            for separator in [" ", "\t", "\u3000", "  ", ",", ", ", ";", "，", "|"]
        ),
        format_rows("{} {} ns"),
        format_rows("{}\t{}\t名词"),
        format_rows('"{}"\t{}'),
        format_rows("{} ,{}"),
        format_rows("{} ns {}"),
        format_rows("{}\tchang nan\t{}"),
        format_rows("{} {}.0"),
        format_rows("{} {:,}"),
        format_rows('"{}","{:,}","ns"'),
        format_rows("{} {}").replace("30", "３０"),
        "word,freq\n" + format_rows("{},{}") + ",\n",
        "我的词典\n\n词语\t词频\n" + format_rows("{}\t{}") + "合计\t1235\n",
        "词语 词频\n" + format_rows("{} {}"),
        "Count;Tag;Word\n" + format_rows("{1};ns;{0}"),
        "sep=;\n" + format_rows("{};{}"),
        "# 河流 和 湖泊 2024\n" + format_rows("{} {}"),
    ],
)
def test_the_frequency_never_joins_the_word(parse_dictionary, text):
    assert parse_dictionary(text) == ENTRIES


def test_repeated_entries_are_summed(parse_dictionary):
    for lines in itertools.permutations(["湖 3", "湖", "湖\t4\tn", "湖 n 1 ns 2"]):
        assert parse_dictionary("\n".join(lines)) == {"湖": 10}


@pytest.mark.parametrize(
    "word", ["New York", "Blue\u3000Whale", "1998", "3,000萬", "C#", "#", "word", "合计", '"']
)
def test_entry_may_contain_spaces_and_symbols(parse_dictionary, word):
    assert parse_dictionary(f"长江\n{word}") == {"长江": None, word: None}
    assert parse_dictionary(f"长江 1\n{word} 7") == {"长江": 1, word: 7}
    assert parse_dictionary(f"{word} 7 nz") == parse_dictionary(f"{word}\t7") == {word: 7}


@pytest.mark.parametrize(
    ("word", "codec", "names"),
    [("朱镕基", "gbk", ["gbk", "gb2312", "cp936", "gb18030"]), ("屋邨", "big5hkscs", ["big5"])],
)
def test_legacy_encodings_use_supersets_and_are_strict(parse_dictionary, word, codec, names):
    content = f"a\n{word}\n".encode(codec)
    for name in names:
        assert list(parse_dictionary(content, name)) == ["a", word]
        with pytest.raises(InputError, match="line 3: not valid"):
            parse_dictionary(content + b"\xff\n", name)
    with pytest.raises(InputError, match=r"line 2: not valid utf-8.*dictionary_encoding="):
        parse_dictionary(content)


@pytest.mark.parametrize("frequency", ["-3", "0.5", "1.000", "1,20", "1e99", "NaN", "#DIV/0!"])
@pytest.mark.parametrize("separator", [" ", "\t", ";"])
def test_invalid_frequency_is_rejected(parse_dictionary, separator, frequency):
    with pytest.raises(InputError, match="line 4: the frequency"):
        parse_dictionary(format_rows(f"{{}}{separator}{{}}") + f"海{separator}{frequency}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no words"),
        ("word,freq\n", "holds no words"),
        ("长江;1 200\n黄河;30", "line 1: two numbers"),
        ('长江,1\n湖,2\n"黄河,3', "line 3: not a row of a table"),
        ("word,freq\n,3", "line 2: the word's cell is empty"),
        ("长江 黄河 湖\n他 来 了", "line 1: most lines hold several words"),
        ("长江、黄河、湖", "line 1: most lines hold several words"),
        ("长江,黄河,湖", "line 1: most lines hold several words"),
        ('{\n  "长江": 1,\n  "黄河": 2,\n  "湖": 3\n}', "line 1: this looks like JSON"),
        ('["长江", "黄河"]', "line 1: this looks like JSON"),
    ],
)
def test_malformed_dictionary_is_rejected(parse_dictionary, text, message):
    with pytest.raises(InputError, match=message):
        parse_dictionary(text)


def test_jieba_dictionary_is_read_completely():
    path = Path(importlib.util.find_spec("jieba").origin).with_name("dict.txt")
    entries = [line.split() for line in path.read_text("utf-8").splitlines()]
    dictionary = read_dictionary(path)
    assert dictionary.keys() == {word for word, _, _ in entries}
    assert sum(dictionary.values()) == sum(int(count) for _, count, _ in entries)


def test_an_entry_that_resembles_a_header_drops_nothing(parse_dictionary):
    words = ["云计算", "区块链", "word count", "大模型"]
    assert list(parse_dictionary("\n".join(words))) == words
    for others in (words[2:], ["云计算", "word count", "New York", "宝马 X5"]):
        assert list(parse_dictionary("\n".join(others))) == others


def test_skipped_title_and_total_are_logged(parse_dictionary, caplog):
    assert parse_dictionary("我的词典\n词语,词频\n" + format_rows("{},{}") + "合计,1235") == ENTRIES
    assert "'我的词典'" in caplog.text
    assert "'合计'" in caplog.text


@pytest.mark.parametrize(
    "word",
    ["宝马 X5", "维生素 C", "华为 nova", "小米 14 Pro", "米/s", "TCP/IP", "chúng ta", "👨\u200d👩"],
)
def test_an_entry_is_never_shortened(parse_dictionary, word):
    assert parse_dictionary(f"长江\n{word}") == {"长江": None, word: None}
    for template in ("{} 0", "{}\t0", "{},0", "{} 0 nz"):
        assert parse_dictionary(template.format(word)) == {word: 0}


@pytest.mark.parametrize(
    "line",
    ["{}/TECH", "{}/n", "{} nz", "{}\tTECH", "{} ORG", "{}\u200b", "\u200d{}\u200c", "{}\ufeff"],
)
def test_tags_and_invisible_characters_are_stripped(parse_dictionary, line):
    assert (
        parse_dictionary(line.format("云原生"))
        == parse_dictionary("云\u200b原\u200d生")
        == {"云原生": None}
    )
    assert parse_dictionary(line.format("云原生") + " 3\u200b") == {"云原生": 3}


@pytest.mark.parametrize("name", ["animal", "medical"])
def test_real_term_lists_load_as_published(data, name):
    path = data / "terms" / f"THUOCL_{name}.txt"
    expected = Counter()
    for line in path.read_text("utf-8").splitlines():
        word, count = line.split("\t")
        expected[word.strip()] += int(count)
    assert read_dictionary(path) == dict(expected)


def test_space_before_slash_tag_is_stripped(parse_dictionary):
    assert parse_dictionary("云原生 /n") == {"云原生": None}
