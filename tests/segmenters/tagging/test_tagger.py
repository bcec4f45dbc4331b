import copy
import pickle
import pickletools
import random
from itertools import batched

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import segmenters
from segmenters import PosTagger, SegmenterError
from segmenters.loading import load_by_name

SENTENCES = [
    "他/r 研究/v 生命/n 。/w",
    "我们/r 研究/v 历史/n 。/w",
    "这/r 项/q 研究/vn 很/d 重要/a 。/w",
    "那/r 项/q 研究/vn 花/v 了/u 1/2/m 年/q 。/w",
] * 5


def fit_tagger(sentences=SENTENCES, **parameters):
    return PosTagger(segmenters.MaximumMatching(), **{"lexicons": []} | parameters).fit(sentences)


def parse_pairs(sentence):
    return [tuple(token.rsplit("/", 1)) for token in sentence.split()]


def to_labelled_spans(pairs):
    stops = np.cumsum([len(word) for word, _ in pairs])
    return {(stop, *pair) for stop, pair in zip(stops, pairs, strict=True)}


@pytest.fixture(scope="module")
def tagger():
    return fit_tagger()


def test_fit_trains_segmenter_and_tags_by_context(tagger):
    for sentence in SENTENCES[:3]:
        expected = parse_pairs(sentence)
        words = [word for word, _ in expected]
        assert tagger.tag_text("".join(words)) == tagger.tag_words(words) == expected
    assert tagger.track == "closed+norm"


def test_fit_gives_same_model_for_strings_and_pairs(tagger):
    arrays = fit_tagger([[], *map(parse_pairs, SENTENCES)]).model.to_arrays()
    np.testing.assert_equal(arrays, tagger.model.to_arrays())


@given(st.lists(st.text("他研究生命项很𠀀a1。 \n\r", max_size=200), max_size=5))
def test_all_output_forms_agree(tagger, texts):
    expected = list(map(tagger.tag_text, texts))
    assert [[word for word, _ in pairs] for pairs in expected] == tagger.segmenter.segment(texts)
    assert tagger.tag_texts(texts, jobs=2) == expected
    rows = tagger.tag_arrow(pa.array([*texts, None], pa.string())).to_pylist()
    assert rows == [*([{"word": w, "tag": t} for w, t in pairs] for pairs in expected), None]
    for text, pairs in zip(texts, expected, strict=True):
        spans, tag_ids = tagger.tag_spans(text)
        words = [text[start:stop] for start, stop in spans]
        assert list(zip(words, [tagger.tags[i] for i in tag_ids], strict=True)) == pairs
        assert [pair for line in text.split("\n") for pair in tagger.tag_text(line)] == pairs


def test_history_continues_across_windows_of_a_long_sentence():
    cycle = [("字", tag) for tag in "abcdefg"]
    tagger = fit_tagger([cycle * 20] * 10, dropout=0)
    assert tagger.tag_words(["字"] * 700) == cycle * 100


@pytest.mark.parametrize("tag_count", [2, 16, 17, 300])
def test_fit_learns_any_number_of_tags(tag_count):
    pairs = [(chr(0xAC00 + i), f"T{i}") for i in range(tag_count)]
    shuffle = random.Random(0).sample
    tagger = fit_tagger([shuffle(pairs, len(pairs)) for _ in range(12)])
    assert tagger.tag_words([word for word, _ in pairs]) == pairs


def test_tag_words_keeps_every_item(tagger):
    words = ["", " ", "New York", "\n", "\ud800", ""]
    assert [word for word, _ in tagger.tag_words(iter(words))] == words
    assert tagger.tag_words([]) == []


@pytest.mark.parametrize(
    "content",
    [
        "研究生命 5 nz\n",
        "\ufeff研究生命 nz\r\n",
        "研究生命/nz\n",
        "研究生命\tnz\t5\n",
        "研究生命 v 2 nz 7\n",
        "tag,count,word\nnz,5,研究生命\n",
        "word,count,source,tag\n研究生命,5,web,nz\n",
    ],
)
def test_user_dictionary_file_supplies_tags(tagger, tmp_path, content):
    (path := tmp_path / "words.txt").write_text(content, "utf-8", newline="")
    clone = copy.copy(tagger)
    clone.user_dictionary = path
    assert clone.tag_text("他研究生命")[1] == ("研究生命", "nz")
    assert tagger.tag_text("他研究生命")[1] == ("研究", "v")


def test_tags_come_from_the_dictionary_file_of_the_segmenter(tmp_path):
    (path := tmp_path / "words.txt").write_text("X5 nz\n", "utf-8")
    segmenter = segmenters.MaximumMatching(user_dictionary=path)
    tagger = PosTagger(segmenter, user_dictionary={"很重要": "i"}, lexicons=[]).fit(SENTENCES)
    assert tagger.tag_text("Ｘ５很重要") == [("Ｘ５", "nz"), ("很重要", "i")]
    assert tagger.tag_text("X3") != [("X3", "nz")]


def test_save_load_and_pickle_keep_tags_and_rules(tmp_path):
    tagger, text = fit_tagger(user_dictionary={"很重要": "i"}), "这项研究很重要，他研究AB-12。"
    tagger.save(tmp_path / "model")
    data = pickle.dumps(tagger, 2)
    for restored in (segmenters.load(tmp_path / "model"), pickle.loads(data)):
        assert restored.tag_text(text) == tagger.tag_text(text)
        assert ("很重要", "i") in restored.tag_text(text)
    names = [name for opcode, name, _ in pickletools.genops(data) if opcode.name == "GLOBAL"]
    assert {name for name in names if "segmenters" in name} == {"segmenters restore_model"}
    overridden = segmenters.load(
        tmp_path / "model", user_dictionary={"他": "x"}, keep_whole=["这项"]
    )
    assert overridden.tag_text(text)[0][0] == "这项"
    assert overridden.tag_words(["他"]) == [("他", "x")]
    assert "i" not in overridden.tags
    assert load_by_name(tmp_path / "model").cut(text) == tagger.segmenter.cut(text)


def test_model_stores_no_identifier():
    sentence = "他/r 的/u 13812345678/m 和/c zhangsan/nx @/w example.com/nx 。/w in/p 北京/ns"
    words = fit_tagger([sentence] * 3).model.words
    assert not any(secret in "".join(words) for secret in ("138", "zhangsan", "example"))
    assert "in" in words


@pytest.mark.parametrize("word_length", [1, 4])
def test_model_is_independent_of_identifier_split_into_words(word_length):
    def fit_arrays(identifier):
        words = ["".join(part) for part in batched(identifier, word_length, strict=False)]
        sentence = [("号码", "n"), *((word, "nx") for word in words), ("。", "w")]
        return fit_tagger([sentence] * 4).model.to_arrays()

    np.testing.assert_equal(fit_arrays("Zx81QpLm3100"), fit_arrays("Kd47WrTb5296"))


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (["他/r 研究"], "item 0 of the training sentences has the token '研究'"),
        (["他/r", "研究/"], "item 1 .* not `word/TAG`"),
        ([[("他", "r", "x")]], r"not a \(word, tag\) pair"),
        ([[("New York", "ns")]], "whitespace"),
        (["[中国/ns 政府/n]nt"], "remove the brackets"),
        ("他/r", "not one str"),
        (["他/_ 来/_"], "only the tag '_'"),
        ([""], "needs training sentences"),
        ([f"字/T{i}" for i in range(1001)], "over the limit of 1,000"),
    ],
)
def test_fit_rejects_invalid_sentences(sentences, message):
    with pytest.raises(SegmenterError, match=message):
        fit_tagger(sentences)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tagger: tagger.tag_text(None), "not text"),
        (lambda tagger: tagger.tag_texts("他"), "call tag_text"),
        (lambda tagger: tagger.tag_words("他研究"), "not one str"),
        (lambda tagger: tagger.tag_words(["他", 1]), "item 1 of the words"),
        (lambda tagger: tagger.tag_spans("他", [(0, 2)]), "within the text"),
        (lambda tagger: tagger.tag_spans("他", [(2**63 - 1, -(2**62))]), "within the text"),
        (lambda tagger: PosTagger().tag_text("他"), "call fit"),
        (lambda tagger: PosTagger(epochs=0), "epochs must be"),
        (lambda tagger: PosTagger(lexicons="jieba"), "must be a list"),
        (lambda tagger: fit_tagger(lexicons=[["他"]]), "has no tags"),
    ],
)
def test_invalid_call_raises_clear_error(tagger, call, message):
    with pytest.raises(SegmenterError, match=message):
        call(tagger)


def test_lexicon_tags_generalize_to_unseen_words():
    lexicon = {chr(0xAC00 + i): "ab"[i % 2] for i in range(200)}
    pairs = [(word, tag.upper()) for word, tag in lexicon.items()]
    tagger = fit_tagger([[pair] for pair in pairs[:100]], lexicons=[lexicon])
    assert [tagger.tag_words([word])[0] for word, _ in pairs[100:]] == pairs[100:]
    assert tagger.track == "open"


def test_joint_f1_on_ud2_reaches_target(data):
    train, test = (
        (data / "tagged" / f"ud2-{split}.txt").read_text("utf-8").splitlines()
        for split in ("train", "test")
    )
    gold = list(map(parse_pairs, test))
    predicted = PosTagger().fit(train).tag_texts("".join(w for w, _ in pairs) for pairs in gold)
    correct_count = sum(
        len(to_labelled_spans(expected) & to_labelled_spans(actual))
        for expected, actual in zip(gold, predicted, strict=True)
    )
    assert 2 * correct_count / sum(map(len, gold + predicted)) >= 0.902


def test_fit_reports_dev_accuracy_of_each_epoch():
    points = []
    tagger = PosTagger(segmenters.MaximumMatching(), lexicons=[], epochs=4)
    tagger.fit(SENTENCES, SENTENCES[:4], report=points.append)
    assert [point["epoch"] for point in points] == [1, 2, 3, 4]
    assert points[-1]["dev_f1"] == 1


def test_default_tagger_has_peoples_daily_tags(tagger_cached):
    expected = parse_pairs("李小明/nr 在/p 北京/ns 买/v 了/u 3/m 个/q 苹果/n 😀/w")
    text = "".join(word for word, _ in expected)
    for _ in range(2):  # The second load maps the cached tables.
        assert segmenters.load_default_tagger().tag_text(text) == expected
    segmenter = segmenters.general()
    assert segmenters.load_default_tagger(segmenter=segmenter).segmenter is segmenter
