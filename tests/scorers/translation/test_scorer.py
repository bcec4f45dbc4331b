import pytest

from scorers import ScoreError, TranslationScorer
from scorers.base import EQUALS_GOLD


@pytest.mark.parametrize(
    ("reference", "tokenize"),
    [
        ("今天天气很冷。", "zh"),
        ("用 Python 和 NumPy 写 的 程序", "zh"),
        ("𠮷𠀀", "zh"),
        ("The sign on the door of the shop read 开 in red.", "13a"),
        ("Hôm nay trời rất lạnh.", "13a"),
        ("今日はとても寒いです。", "char"),
        ("วันนี้อากาศหนาวมาก ฉันจึงอยู่บ้าน", "char"),
        ("ມື້ນີ້ອາກາດໜາວ", "char"),
        ("ថ្ងៃនេះអាកាសធាតុត្រជាក់", "char"),
        ("ဒီနေ့ ရာသီဥတု အေးတယ်", "char"),
        ("དེ་རིང་གནམ་གཤིས་གྲང་མོ་འདུག", "char"),
        ("In Thai, the word for hello is สวัสดี and it is polite.", "13a"),
        ("오늘은 날씨가 매우 춥습니다.", "13a"),
        ("आज बहुत ठंड है।", "13a"),
    ],
)
def test_auto_tokenizer_depends_on_references(reference, tokenize):
    assert f"|tokenize:{tokenize}|" in TranslationScorer().score([reference], ["x"]).signature


def test_error_rates_of_chinese_count_characters():
    metrics = TranslationScorer().score(["今天天气很冷"], ["今天天气很好"]).metrics
    assert [metrics["ter"] / 100, metrics["wer"], metrics["cer"]] == pytest.approx([1 / 6] * 3)


def test_segmenter_gives_word_level_scores():
    def cut(size):
        def segment(texts):
            return [
                [text[index : index + size] for index in range(0, len(text), size)]
                for text in texts
            ]

        return TranslationScorer(segment=segment).score(["今天天气非常寒冷"], ["今天天气非常寒凉"])

    assert (cut(2).metrics["1-gram/precision"], cut(2).metrics["wer"]) == (75, 0.25)
    assert cut(2).signature != cut(4).signature


def test_blank_reference_is_ignored_if_another_exists():
    metrics = TranslationScorer().score([["a b c d", ""]], ["a"]).metrics
    assert (metrics["reference_length"], metrics["wer"]) == (4, 0.75)


@pytest.mark.parametrize(
    ("references", "hypotheses", "message"),
    [
        ("ab", "ab", "not one string"),
        ([["a", "b"]], ["a", "b"], "2 hypotheses but 1 reference"),
        (["a"], [["a"]], "segment 1 needs a string"),
        ([[]], ["a"], "segment 1 needs a string"),
        ([""], ["a"], "contain no text"),
        (["a"], ["a" * 100_001], "limit of 100,000 characters"),
    ],
)
def test_score_rejects_invalid_segments(references, hypotheses, message):
    with pytest.raises(ScoreError, match=message):
        TranslationScorer().score(references, hypotheses)


@pytest.mark.parametrize("order", [0, 21, 2.5, True])
def test_invalid_max_order_is_rejected(order):
    with pytest.raises(ScoreError, match="from 1 to 20"):
        TranslationScorer(max_order=order)


def test_max_order_is_in_signature_and_settings():
    scorer = TranslationScorer(max_order=2)
    score = scorer.score(["a b c"], ["a b x"])
    assert score.metrics["bleu"] == pytest.approx(100 * (2 / 3 * 1 / 2) ** 0.5)
    assert "|max_order:2|" in score.signature
    assert TranslationScorer(**scorer.settings()).summarize(score.counts.totals()) == score.metrics


def test_score_notes_hypotheses_equal_to_references():
    def notes(*hypotheses):
        references = [["a b c d", "e f g h"], "i j k l"]
        return TranslationScorer().score(references, hypotheses).details["notes"]

    assert notes("e f g h ", "i j k l") == [EQUALS_GOLD]
    assert notes("e f g h", "i j k") == []


def test_score_rejects_mapping():
    scorer, text = TranslationScorer(), "one two three four"
    assert scorer.score(iter([text]), iter([text])).metrics["bleu"] == pytest.approx(100)
    for annotations in ({text: "a"}, {text: "b"}), ([{"ref": text}], [text]):
        with pytest.raises(ScoreError, match="scored by its keys"):
            scorer.score(*annotations)
