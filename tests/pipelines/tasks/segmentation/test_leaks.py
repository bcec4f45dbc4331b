import random
import unicodedata

import pytest

import segmenters
from segmenters.pretrained.people_daily import find_corpus_file
from tests.conftest import ROOT
from tests.pipelines.tasks.segmentation.conftest import TEST, TRAIN, write_lines

FILES = "corpus=files corpus.train=train.txt corpus.test=test.txt"
TEST_WORDS = sorted(set(" ".join(TEST).split()))


def shuffle_and_rewrap(sentences):
    shuffled = random.Random(0).sample(sentences, len(sentences))
    return [
        unicodedata.normalize("NFKC", " ".join(shuffled[index : index + 2]))
        for index in range(0, 80, 2)
    ]


def test_rewrapped_test_set_in_training_is_leak(evaluate):
    assert evaluate(f"{FILES} segmenter=dag").leaks == ()
    write_lines("train.txt", TRAIN + shuffle_and_rewrap(TEST))
    leaked = evaluate(f"{FILES} segmenter=dag")
    assert leaked.leaks[0].startswith("100% of the scored text is in the training text")
    assert leaked.documents["audit.json"]["overlap"]["share"] == 1
    assert evaluate(f"{FILES} segmenter=callable segmenter.function=rjieba.cut").leaks == ()


def test_small_overlap_is_note(evaluate):
    write_lines("train.txt", TRAIN + TEST[:20])
    evaluation = evaluate(f"{FILES} segmenter=dag")
    assert not evaluation.leaks and "% of the scored text is in the training" in evaluation.notes[0]


def test_dev_split_is_checked_unless_it_is_scored(evaluate):
    write_lines("other.txt", ["花 开 了"])
    other = "train_corpus.train=train.txt train_corpus.dev=test.txt train_corpus.test=other.txt"
    assert evaluate(f"segmenter=fastcrf corpus@train_corpus=files {other}").leaks
    assert not evaluate("segmenter=fastcrf corpus.split=dev").leaks


def test_saved_model_is_checked_by_fingerprint(evaluate):
    segmenters.DAG().fit(TRAIN).save("clean")
    segmenters.DAG().fit(TRAIN + shuffle_and_rewrap(TEST)).save("leaked")
    clean = evaluate("segmenter=saved segmenter.path=clean", "output")
    assert not clean.leaks and "could not be compared" not in " ".join(clean.notes)
    assert clean.metadata["track"] == "open" and segmenters.load("output").track == "closed+norm"
    assert evaluate("segmenter=saved segmenter.path=leaked").leaks
    old = evaluate(f"segmenter=saved segmenter.path='{ROOT}/tests/stored/format_1/dag'")
    assert not old.leaks and "could not be compared" in " ".join(old.notes)


@pytest.mark.parametrize("setting", ["dictionary", "user_dictionary"])
def test_dictionary_of_test_words_is_leak_also_when_saved(evaluate, setting):
    write_lines("words.txt", sorted({*TEST_WORDS, *" ".join(TRAIN).split()}))
    (leak,) = evaluate(f"segmenter=fmm segmenter.{setting}=words.txt", "output").leaks
    assert leak.startswith(f"The {setting.replace('_', ' ')} contains")
    assert evaluate("segmenter=saved segmenter.path=output").leaks == (leak,)


def test_dictionary_coverage_is_always_reported(evaluate):
    oov_words = sorted(
        word
        for word in set(TEST_WORDS) - set(" ".join(TRAIN).split())
        if word[1:] and word.isalpha()
    )
    write_lines("words.txt", [oov_words[0], "云计算"])
    evaluation = evaluate("segmenter=dag segmenter.user_dictionary=words.txt")
    assert (
        not evaluation.leaks
        and f"contains 1 of the {len(oov_words)} distinct OOV" in evaluation.notes[0]
    )
    assert evaluation.metadata["dictionary_oov_coverage"] == 1 / len(oov_words)
    write_lines("words.txt", oov_words[: round(0.86 * len(oov_words))])
    (leak,) = evaluate("segmenter=dag segmenter.user_dictionary=words.txt").leaks
    assert "(86%). Chance cannot explain" in leak


def test_format_1_model_is_checked_by_vocabulary(evaluate):
    model = segmenters.DAG().fit(TRAIN + TEST)
    model.fingerprint = None
    model.save("old")
    assert "model's vocabulary contains" in evaluate("segmenter=saved segmenter.path=old").leaks[0]


def test_lexicons_are_decoded_and_checked(evaluate):
    write_lines("words.txt", TEST_WORDS, "gb18030")
    encoding = "pipeline.dictionary_encoding=gb18030"
    linear = f"segmenter=fastcrf segmenter.lexicons=['~/words.txt'] {encoding}"
    assert "lexicon contains" in evaluate(linear, "output", cache=True).leaks[0]
    assert "base model's lexicon" in evaluate("segmenter=fastcrf segmenter.base=output").leaks[0]
    write_lines("words.txt", ["云计算"], "gb18030")
    edited = evaluate(linear, cache=True)
    assert (edited.leaks, edited.metadata["reused_model"]) == ((), False)


def test_base_model_training_text_is_checked(evaluate):
    adapted = "segmenter=fastcrf segmenter.base='~/base'"
    segmenters.DAG().fit(TRAIN).save("base")
    clean = evaluate(adapted, cache=True)
    assert (clean.leaks, clean.metadata["base"]) == ((), "base")
    segmenters.DAG().fit(shuffle_and_rewrap(TEST)).save("base")
    assert evaluate(adapted, "output", cache=True).leaks
    assert evaluate("segmenter=saved segmenter.path=output").leaks


def test_general_model_leaks_people_daily(evaluate, general_cached):
    tagged = find_corpus_file("this test").read_text("utf-8").split("\n")
    write_lines("news.txt", tagged[::500])
    assert evaluate("segmenter=general corpus=files corpus.test=news.txt corpus.format=pos").leaks
    assert not evaluate("segmenter=general").leaks


@pytest.mark.parametrize("added", [TEST_WORDS, [" ".join(TEST_WORDS)]])
def test_test_words_in_training_text_are_leak(added, evaluate):
    write_lines("train.txt", TRAIN * 10 + added)
    [leak] = evaluate(f"{FILES} segmenter=dag").leaks
    assert leak.startswith("The training text has nearly all the rare words")
    write_lines("train.txt", TRAIN * 10 + TEST_WORDS[::2])
    assert evaluate(f"{FILES} segmenter=dag").leaks == ()


def test_teacher_training_text_is_checked_but_pseudo_labels_are_not(evaluate):
    write_lines("raw.txt", [sentence.replace(" ", "") for sentence in TEST])
    distilled = "segmenter=fastcrf corpus.raw=raw.txt segmenter.teacher=teacher"
    segmenters.DAG().fit(TRAIN).save("teacher")
    clean = evaluate(distilled)
    assert (clean.leaks, clean.metadata["raw_holds_scored"]) == ((), True)
    segmenters.DAG().fit(TEST).save("teacher")
    assert evaluate(distilled).leaks
