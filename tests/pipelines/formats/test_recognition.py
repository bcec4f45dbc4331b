import random

import pytest

from pipelines.formats.words.reader import read_segmented
from pipelines.messages.errors import InputError
from segmenters.files.lines import read_lines
from tests.conftest import ROOT

SAMPLE = read_lines(ROOT / "pipelines" / "samples" / "segmentation" / "train.txt")


@pytest.fixture
def read(tmp_path):
    def write_and_read(lines, format=None, **options):
        (tmp_path / "file").write_bytes("\n".join(lines).encode())
        return read_segmented(tmp_path / "file", format, **options)

    return write_and_read


@pytest.mark.parametrize(
    "lines",
    [
        ["维生素 B"],
        ["他 买 了 A/B 两 股", "速度 是 5 米/s"],
        ["见 http://example.org/a 和 my_file"],
        ["Hello world", "a b c"],
        ["[ 1 ] 参考 文献", '{ " 好 " }', "# 话题 #", "< 红楼梦 >"],
        ["中华人民共和国"],
        ["华为 Mate Pro", "苹果 iPhone X", "小米 Redmi Note", "维生素 C"],
        [*SAMPLE[:49], "米/s 千米/h 升/min"],
        ["中华人民共和国国务院新闻办公室 发布 中华人民共和国个人所得税法"] * 20,
        ["1 月 1 日", "2 月 2 日", "3 月 3 日"],
    ],
)
def test_text_that_only_resembles_a_format_is_read(read, lines):
    assert read(lines) == lines


@pytest.mark.parametrize(
    "lines", [["米/s 千米/h 升/min"], ["维生素 A", "维生素 B", "维生素 C"], ["国务院新闻办公室"]]
)
def test_explicit_format_disables_detection(read, lines):
    with pytest.raises(InputError, match=r"corpus.format=plain"):
        read(lines)
    assert read(lines, "plain") == lines


def test_each_sample_sentence_is_read_alone(read):
    for sentence in SAMPLE:
        assert read([sentence]) == [sentence]


@pytest.mark.parametrize("count", [1, 5, 300])
@pytest.mark.parametrize("separator", ["", "/", "|", ",", " / "])
def test_gold_without_spaces_is_rejected(read, separator, count):
    with pytest.raises(InputError, match=r"not segmented|separated by|corpus.format"):
        read([line.replace(" ", separator) for line in SAMPLE[:count]])


def test_unsegmented_text_is_valid_only_as_prediction(read):
    raw = [line.replace(" ", "") for line in SAMPLE]
    assert read(raw, gold=False) == raw
    with pytest.raises(InputError, match="not segmented"):
        read([f'{{"text": "{line}"}}' for line in raw], "jsonl")
    with pytest.raises(InputError, match="every character stands alone"):
        read([" ".join(line) for line in raw])


def test_tagged_lines_at_end_of_file_are_detected(read):
    tagged = [line.replace(" ", "/n ") + "/w" for line in SAMPLE[:30]]
    with pytest.raises(InputError, match=r"line 32\d: .* corpus.format=pos"):
        read(SAMPLE + tagged)


def test_word_per_line_is_detected(read):
    rows = "\n\n".join(line.replace(" ", "\n") for line in SAMPLE).split("\n")
    with pytest.raises(InputError, match=r"corpus.format=columns"):
        read(rows)
    assert read(rows, "columns") == SAMPLE


def test_bracketed_trees_are_rejected(read):
    with pytest.raises(InputError, match="bracketed trees"):
        read(["( (IP (NP (PN 他)) (VP (VV 来))))"])


@pytest.mark.parametrize("name", ["pku_test", "msr_test", "cityu_test", "as_testing"])
def test_gold_extracts_are_accepted_only_with_spaces(read, data, name):
    lines = read_segmented(data / "icwb2-data" / "gold" / f"{name}_gold.utf8")
    for start in random.Random(0).sample(range(len(lines) - 21), 25):
        extract = lines[start : start + 20]
        assert read([*extract, ""]) == extract
        with pytest.raises(InputError, match="not segmented"):
            read([line.replace(" ", "") for line in extract])


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("ud/zh_gsd-ud-test.conllu", "conllu"),
        ("ner/uner-zh/zh_gsdsimp-ud-dev.iob2", "conllu"),
        ("ner/weibo/weiboNER_2nd_conll.test", "columns"),
    ],
)
def test_real_columns_given_as_plain_text_name_their_format(data, name, format):
    with pytest.raises(InputError, match=f"corpus.format={format}"):
        read_segmented(data / name)
