import gzip

import pytest

from pipelines.formats.words.reader import read_segmented
from pipelines.messages.errors import InputError

SENTENCES = ["中央 人民 广播 电台 报道", "他 来 了"]
TAGS = [
    *zip("中央人民广播电台报道", "BE" * 5, strict=True),
    None,
    *zip("他来了", "SSS", strict=True),
]


def tag_rows(template, tags=TAGS):
    return "\n".join(template.format(*pair) if pair else "" for pair in tags)


def word_rows(template):
    return "\n\n".join(
        "\n".join(template.format(word, index) for index, word in enumerate(sentence.split(), 1))
        for sentence in SENTENCES
    )


FORMS = [
    ("plain", "  中央  人民\t广播\u3000电台\xa0报道 \n他 来 了"),
    ("pos", "中央/n 人民/n 广播/vn 电台/n 报道/v\n他/r 来/v 了/y"),
    ("pos", "中央_NN 人民_NN 广播_NN 电台_NN 报道_VV\n\n他_PN 来_VV 了_AS"),
    (
        "pos",
        "19980101-01-001-001/m  [中央/n  人民/n  广播/vn  电台/n]nt  报道/v\n"
        "19980101-01-001-002/m  他/r  来/v  了{le5}/y",
    ),
    ("pos", "[[中央/n 人民/n]/nt 广播/vn 电台/n]/nt 报道/v\n他/r 来/v 了/y"),
    ("pos", "<S ID=1>\n中央_NN 人民_NN 广播_NN 电台_NN 报道_VV\n</S>\n他_PN 来_VV 了_AS"),
    ("bmes", tag_rows("{}\t{}")),
    ("bmes", tag_rows("{} {}").lower()),
    ("bmes", tag_rows("{} {}").replace("E", "I").replace("S", "B")),
    ("bmes", tag_rows("{} {}-NN")),
    ("bmes", tag_rows("{} CN {}")),
    ("bmes", tag_rows("{}\t{}\t0.9")),
    ("bmes", "char,tag\n" + tag_rows("{},{}").replace("\n\n", "\n,\n")),
    ("bmes", "字;标签\n" + tag_rows('"{}";"{}"')),
    ("bmes", "# sent_id = 1\n" + tag_rows('"{}"\t"{}"').replace("\n\n", "\n \n\n")),
    ("bmes", "中/B 央/E 人/B 民/E 广/B 播/E 电/B 台/E 报/B 道/E\n他/S 来/S 了/S"),
    ("bmes", "中 央 人 民 广 播 电 台 报 道\tB E B E B E B E B E\n他 来 了\tS S S"),
    ("columns", word_rows("{}\tNN")),
    ("columns", "-DOCSTART- O\n\n" + word_rows("{} NN O")),
    ("columns", "word,pos\n" + word_rows("{},NN")),
    ("columns", word_rows('"{}","NN"').replace("\n\n", '\n"",""\n')),
    ("conllu", "# sent_id = 1\n" + word_rows("{1}\t{0}\t{0}\tNOUN\tNN\t_\t0\troot\t_\t_")),
    ("conllu", word_rows("{1} {0} _ NN NN _ 0 ROOT").replace("\n\n", "\n")),
    ("conllu", word_rows("{1}\t{0}\tO\t-\t-")),
    ("jsonl", '["中央","人民","广播","电台","报道"]\n\n["他","来","了"]'),
    (
        "jsonl",
        '{"text": "中央 人民 广播 电台 报道"}\n{"text": "他来了", "Words": ["他","来","了"]}',
    ),
    ("jsonl", '{"tokens": "中央 人民 广播 电台 报道"}\n[["他","r"],{"form":"来"},"\\u4e86"]'),
    (
        "jsonl",
        '{"text": "中央人民广播电台报道", "tags": ["B","E","B","E","B","E","B","E","B","E"]}\n'
        '{"tokens": ["他","来","了"], "tags": ["m","e","s"]}',
    ),
    (
        "ctb",
        "<DOC>\n<DOCID>X.1</DOCID>\n<HEADER>\n<DATE>1996-02-01</DATE>\n</HEADER>\n<BODY>\n"
        "<HEADLINE>\n<S ID=1>\n中央 人民 广播 电台 报道 \n</S>\n</HEADLINE>\n<TEXT>\n<P>\n"
        "<S ID=2> 他 来 了 </S>\n</P>\n</TEXT>\n</BODY>\n</DOC>",
    ),
]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, format=None, **options):
        (tmp_path / "file").write_bytes(text.encode())
        return read_segmented(tmp_path / "file", format, **options)

    return write_and_read


@pytest.mark.parametrize(("format", "text"), FORMS)
def test_every_form_gives_the_same_sentences(read, format, text):
    assert read(text, format) == SENTENCES
    assert read("\ufeff" + text.replace("\n", " \r\n"), format) == SENTENCES


@pytest.mark.parametrize("gold", [True, False])
@pytest.mark.parametrize(("format", "text"), FORMS[1:])
def test_tags_are_never_read_as_words(read, format, text, gold):
    group = "corpus" if gold else "segmenter"
    with pytest.raises(InputError, match=rf"file, line \d+: .* {group}.format={format} "):
        read(text, gold=gold)


@pytest.mark.parametrize(
    "markup",
    [
        "<ENDTIME> 2005-03-01 12:00 </ENDTIME>",
        "<DATETIME>\n2005-03-01\n</DATETIME>",
        "< DATE_TIME > 昨天 < / DATE_TIME >",
        "< HEADLINE >",
        "< /HEADLINE >",
        '< QUOTE PREVIOUSPOST = " 他 说 " >',
        '<QUOTE PREVIOUSPOST="\n他 说\n">',
        "<POSTER> 小王 </POSTER>",
    ],
)
def test_treebank_markup_in_any_spelling_is_not_text(read, markup):
    text = f"{markup}\n< 红楼梦 >\n<DATE>1996</DATE> 他 来 了 {markup}"
    assert read(text, "ctb") == ["< 红楼梦 >", "他 来 了"]


def test_bom_token_is_read_as_in_plain_text(read):
    assert read("他\tS\n\n\ufeff\tS\n\n来\tS", "bmes") == read("他\n\ufeff\n来")


def test_forum_bmes_equals_plain_text(data):
    directory = data / "domains" / "forum"
    assert read_segmented(directory / "test.bmes", "bmes") == read_segmented(directory / "test.txt")


def test_skipped_title_and_selected_column_are_logged(read, caplog):
    assert read("我的 语料\nchar,tag\n他,S,B\n来,S,E\n了,S,S", "bmes") == ["他来 了"]
    assert "'我的 语料'" in caplog.text
    assert "column 3 is read" in caplog.text


def test_plain_text_keeps_its_line_numbers(read):
    assert read("他 来 了\n\n \t\n好") == ["他 来 了", "", "", "好"]


def test_slashes_and_brackets_that_are_text_stay(read):
    text = "1/2/m //w [/w 注/v ]/w a_b/nx [大/a"
    assert read(text, "pos") == ["1/2 / [ 注 ] a_b [大"]


def test_tagged_punctuation_is_preserved(read):
    assert read('#\tS\n"\tS\n,\tS\n \tS\nS\tB\nB\tE', "bmes") == ['# " , SB']


def test_tagged_space_stays_inside_word(read):
    (sentence,) = read("ô\tB\n \tM\nt\tM\nô\tE\n \tS\nở\tS", "bmes")
    assert sentence.words == ["ô tô", "ở"]


def test_conllu_gives_surface_tokens(read):
    rows = ["1-2\t咱们", "1\t咱", "2\t们", "2.1\t都", "3\t#", "4\tNew York"]
    (sentence,) = read("\n".join(rows), "conllu")
    assert sentence.words == ["咱们", "#", "New York"]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("pos", "他/r 来/v\n他/r 来 了/y", "line 2: '来' is neither"),
        ("bmes", "他 S\n\n来 S\n了 O", "line 4: expected a character.* not '了 O'"),
        ("bmes", "他 S\n来\n", "line 2: expected a character"),
        ("bmes", "他 S\nS\n", "line 2: expected a character"),
        ("bmes", "他 S\n来 E", "line 2: .* no B"),
        ("bmes", "他 B\n\n来 B\n了 E", "line 1: .* no E"),
        ("bmes", "他/S 来/S\n他/S 来", "line 2: expected a character"),
        ("columns", "My corpus\n" + word_rows("{}\tNN"), "line 1: .* not 'My corpus'"),
        ("columns", word_rows("NN\t{}"), "line 1: the words must be in the first column"),
        ("columns", "华为 Mate Pro\n苹果 iPhone X\n维生素 C", "line 3: expected 2 labels"),
        ("conllu", "1\t他\n3\t来", "line 2: expected token 2, got 3"),
        ("conllu", "他 来 了", "line 1: expected a CoNLL-U row"),
        ("jsonl", '["他"]\n[\n', "line 2: not JSON"),
        ("jsonl", '{"content": "他 来"}', "line 1: .* keys words, tokens"),
        ("columns", "My corpus\n\n" + word_rows("{}\tNN"), "line 1: .* not 'My corpus'"),
        ("columns", "他,PN\n,VV\n了,AS", "line 2: .* not ',VV'"),
        ("jsonl", '[{"text": "他 来"}, {"text": "好"}]', "line 1: this is a JSON array"),
        ("jsonl", '["\\ud800"]', "line 1: .* surrogate"),
        ("jsonl", "[" * 100_000, "line 1: not JSON"),
        ("ctb", "<S ID=1>\n他 来\n<HEADER>\n了", "line 3: .* never closed"),
        ("xml", "", "unknown format 'xml'; choose from plain, pos"),
    ],
    ids=lambda value: value[:20],
)
def test_error_reports_line(read, format, text, message):
    with pytest.raises(InputError, match=message):
        read(text, format)


def test_prediction_may_have_invalid_tag_sequence(read):
    assert read("他 E\n来 B\n了 B\n吗 E\n呢 M", "bmes", gold=False) == ["他 来 了吗 呢"]


def test_directory_is_sorted_and_skips_non_data_files(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "1.txt.gz").write_bytes(gzip.compress(SENTENCES[0].encode()))
    (tmp_path / "b.txt").write_bytes(SENTENCES[1].encode("utf-16"))
    for clutter in (".DS_Store", "README.md", "b.txt~", "Thumbs.db"):
        (tmp_path / clutter).write_bytes(b"\0")
    assert read_segmented(tmp_path) == SENTENCES


def test_empty_directory_is_rejected(tmp_path):
    with pytest.raises(InputError, match="no data files"):
        read_segmented(tmp_path)
