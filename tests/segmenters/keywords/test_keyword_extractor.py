"""`KeywordExtractor`: its results, parameters, document frequencies and storage."""

import pickle
import pickletools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import segmenters
from benchmarks.keywords import compute_f1, read_abstracts
from segmenters import KeywordExtractor, SegmenterError
from segmenters.errors import InputError
from segmenters.keywords.extractor import METHODS
from segmenters.keywords.idf import read_idf

TAGGED = [
    "神经/n 网络/n 是/v 机器/n 学习/v 的/u 模型/n 。/w",
    "我们/r 训练/v 神经/n 网络/n ，/w 并且/c 压缩/v 模型/n 。/w",
    "苹果/n 和/c 香蕉/n 2023年/t 维生素/n 自然/n 语言/n 处理/v",
]
TEXT = "神经网络是机器学习的模型。我们训练神经网络，并且压缩模型。"


@pytest.fixture(scope="module")
def tagger():
    return segmenters.PosTagger(segmenters.MaximumMatching(), lexicons=[]).fit(TAGGED * 5)


@pytest.fixture(scope="module")
def create_extractor(tagger):
    return lambda **parameters: KeywordExtractor(segmenter=tagger.segmenter, **parameters)


def list_phrases(extractor, text, top_k=None):
    return [phrase for phrase, _ in extractor.extract_keywords(text, top_k)]


def test_default_extractor_reaches_the_target_f1_on_held_out_abstracts(data, general_cached):
    texts, gold = read_abstracts(data)
    keywords = KeywordExtractor().extract_keywords_batch(texts[1::2])
    assert compute_f1(gold[1::2], keywords) >= 0.26


def test_repeated_phrase_replaces_its_words(create_extractor):
    phrases = list_phrases(create_extractor(), TEXT)
    assert phrases[0] == "神经网络" and not {"神经", "网络"} & set(phrases)
    assert not set("".join(phrases)) & set("是的我们并且，。")


def test_phrase_keeps_the_spelling_and_spaces_of_its_first_occurrence(create_extractor):
    text = "Machine Learning is useful, and we like machine learning. 神經網絡和神经网络。"
    phrases = list_phrases(create_extractor(), text)
    assert set(phrases[:2]) == {"Machine Learning", "神經網絡"}
    assert not {"machine learning", "神经网络"} & set(phrases)
    assert "machine learning" in list_phrases(
        create_extractor(normalize=False), "Machine Learning. machine learning"
    )


@pytest.mark.parametrize("text", ["苹果 香蕉", "苹果\n香蕉", "deep\nlearning", "苹果，香蕉"])
def test_phrase_does_not_cross_a_separator(create_extractor, text):
    assert sorted(list_phrases(create_extractor(), text)) == sorted(text.replace("，", " ").split())


def test_content_word_that_jieba_tags_as_an_adverb_starts_a_phrase(create_extractor):
    assert list_phrases(create_extractor(), "自然语言", 1) == ["自然语言"]


def test_acronym_is_not_a_stop_word(create_extractor):
    assert list_phrases(create_extractor(), "WHO, who, IT, It, A, 维生素A", 3) == [
        "维生素A",
        "WHO",
        "IT",
    ]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "text", ["", " \n", "……！？", "2023年 3.14 50%", "😀😀", "的我们", "https://example.com/a"]
)
def test_text_without_content_words_has_no_keywords(create_extractor, method, text):
    assert create_extractor(method=method).extract_keywords(text) == []


@pytest.mark.parametrize("method", METHODS)
@given(texts=st.lists(st.text("神经网络的模型，aB 1\n\ud800𠀀", max_size=30), max_size=4))
def test_batch_equals_single_calls_and_top_k_is_a_prefix(create_extractor, method, texts):
    extractor = create_extractor(method=method)
    expected = [extractor.extract_keywords(text, None) for text in texts]
    assert extractor.extract_keywords_batch(texts, 2) == [keywords[:2] for keywords in expected]
    for text, keywords in zip(texts, expected, strict=True):
        scores = [score for _, score in keywords]
        assert scores == sorted(scores, reverse=True)
        assert len(dict(keywords)) == len(keywords)
        assert all(phrase in text and phrase == phrase.strip() for phrase, _ in keywords)


def test_texts_keep_their_order_across_batches(create_extractor):
    extractor, texts = create_extractor(), [TEXT * 600, "", "苹果", TEXT * 700, "香蕉"]
    assert extractor.extract_keywords_batch(texts) == list(map(extractor.extract_keywords, texts))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stop_word_file_excludes_words_and_phrases(create_extractor, tmp_path, encoding):
    path = tmp_path / "stop.txt"
    path.write_bytes("神经网络\r\n\r\n PYTHON \r\n机器\r\n".encode(encoding))
    phrases = list_phrases(create_extractor(stop_words=path), "训练神经网络模型，机器，Python")
    assert sorted(phrases) == ["模型", "训练"]


@pytest.mark.parametrize("method", METHODS)
def test_allowed_tags_filter_every_word(tagger, method):
    extractor = KeywordExtractor(method=method, allowed_tags=["n"], tagger=tagger)
    phrases = list_phrases(extractor, TEXT)
    assert "模型" in phrases and not set("".join(phrases)) & set("学习训练压缩")
    assert extractor.extract_keywords_batch(["苹果", TEXT])[1] == extractor.extract_keywords(TEXT)


def test_allowed_tags_can_select_function_words_and_quantities(tagger):
    extractor = KeywordExtractor(method="tfidf", allowed_tags=["r", "t"], tagger=tagger)
    assert sorted(list_phrases(extractor, TEXT + "香蕉2023年维生素")) == ["2023年", "我们"]


@pytest.mark.parametrize("method", ["phrases", "tfidf"])
@pytest.mark.parametrize(("common", "rare"), [("苹果", "香蕉"), ("香蕉", "苹果")])
def test_fit_lowers_the_rank_of_common_words(create_extractor, method, common, rare):
    extractor = create_extractor(method=method)
    extractor.extract_keywords("")
    extractor.fit([f"{common}和{common}", f"{common}和{rare}", "", common])
    assert extractor.document_count == 3
    assert extractor.document_frequencies == {common: 3, rare: 1, "和": 2}
    assert list_phrases(extractor, "苹果和香蕉") == [rare, common]


def test_fit_stores_no_identifiers(create_extractor):
    extractor = create_extractor().fit(["Model 7 13800138000 li@example.com"])
    assert extractor.document_frequencies == {"model": 1, "7": 1}


@pytest.mark.parametrize("uses_tagger", [False, True])
def test_saved_and_pickled_extractors_need_no_other_file(tagger, tmp_path, uses_tagger):
    (path := tmp_path / "stop.txt").write_text("压缩", "utf-8")
    parameters = {"tagger": tagger, "allowed_tags": ["n", "v"]}
    parameters = parameters if uses_tagger else {"segmenter": tagger.segmenter}
    extractor = KeywordExtractor(stop_words=path, **parameters).fit([TEXT, "神经", "模型"])
    expected = extractor.extract_keywords(TEXT, None)
    path.unlink()
    for _ in range(2):
        extractor.save(tmp_path / "saved")
    serialized = pickle.dumps(extractor)
    for clone in KeywordExtractor.load(tmp_path / "saved"), pickle.loads(serialized):
        assert clone.extract_keywords(TEXT, None) == expected
    strings = [argument for _, argument, _ in pickletools.genops(serialized)]
    assert not [name for name in strings if str(name).startswith("segmenters.")]


def test_generic_load_names_the_method_that_opens_an_extractor(tmp_path):
    KeywordExtractor().save(tmp_path)
    with pytest.raises(SegmenterError, match=r"open it with KeywordExtractor\.load"):
        segmenters.load(tmp_path)


def test_load_rejects_other_directories(tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    for name in ("tagger", "missing"):
        with pytest.raises(SegmenterError, match="is not a saved KeywordExtractor"):
            KeywordExtractor.load(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    ["苹果 1.5\n香蕉 9\n", "\ufeffword,IDF\r\n苹果,1.5\r\n,\r\n香蕉,9", "苹果\t1.5\n\n香蕉\t9"],
)
def test_idf_file_sets_the_weights(create_extractor, tmp_path, content):
    (path := tmp_path / "idf.txt").write_bytes(content.encode())
    keywords = create_extractor(method="tfidf", idf=path).extract_keywords("苹果和香蕉")
    assert keywords == [("香蕉", 4.5), ("苹果", 0.75)]


@pytest.mark.parametrize("line", ["香蕉", "香蕉 nan", "香蕉 -1", "香蕉 1 2"])
def test_malformed_idf_line_is_reported_with_its_number(tmp_path, line):
    (path := tmp_path / "idf.txt").write_text(f"苹果 1\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=r"idf\.txt, line 2"):
        read_idf(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: KeywordExtractor(method="rake"), "choose from phrases"),
        (lambda _: KeywordExtractor(window=1), "window must be"),
        (lambda _: KeywordExtractor(allowed_tags="nv"), "allowed_tags must be several"),
        (lambda _: KeywordExtractor(allowed_tags=[]), "allowed_tags is empty"),
        (lambda _: KeywordExtractor(idf={"苹果": float("nan")}), "idf maps '苹果' to nan"),
        (lambda t: KeywordExtractor(tagger=t.segmenter), "tagger must be a PosTagger"),
        (lambda t: KeywordExtractor(segmenter=t), "segmenter must be a Segmenter"),
        (lambda t: KeywordExtractor(segmenter=t.segmenter, tagger=t), "the tagger finds"),
        (lambda t: KeywordExtractor(tagger=t, allowed_tags=["NN"]).extract_keywords(""), "'NN'"),
        (lambda t: KeywordExtractor(tagger=t).extract_keywords(b"text"), "decode it"),
        (lambda t: KeywordExtractor(tagger=t).extract_keywords("", -1), "top_k must be"),
        (lambda t: KeywordExtractor(tagger=t).extract_keywords_batch(TEXT), "several texts"),
        (lambda t: KeywordExtractor(tagger=t).fit([" "]), "at least one document"),
        (lambda _: KeywordExtractor().rank_words(["苹果"]), "tfidf or textrank"),
        (lambda _: KeywordExtractor(method="tfidf").rank_words(["苹果"], []), "must have shape"),
    ],
)
def test_invalid_argument_is_rejected(tagger, call, message):
    with pytest.raises(SegmenterError, match=message):
        call(tagger)
