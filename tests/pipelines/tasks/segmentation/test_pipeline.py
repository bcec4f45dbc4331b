import pytest

import segmenters
from pipelines.messages.errors import InputError
from tests.pipelines.sweep.test_configs import plan
from tests.pipelines.tasks.segmentation.conftest import TEST, TRAIN, write_lines


@pytest.fixture
def evaluate_on_pku(evaluate, tmp_path, monkeypatch):
    """The sample in PKU's layout, whose training file then has too few lines."""
    monkeypatch.setenv("SEGBENCH_DATA", str(tmp_path))
    (tmp_path / "icwb2-data").mkdir()
    write_lines("icwb2-data/training/pku_training.utf8", TRAIN)
    write_lines("icwb2-data/gold/pku_test_gold.utf8", TEST)
    write_lines("icwb2-data/gold/pku_training_words.utf8", sorted(set(" ".join(TRAIN).split())))
    return lambda overrides: evaluate(f"corpus=pku {overrides}")


def test_official_word_list_keeps_closed_track(evaluate_on_pku):
    listed, trained = (
        evaluate_on_pku(f"segmenter.dictionary={name}") for name in ("official", "train")
    )
    assert listed.score.metrics == trained.score.metrics
    assert (listed.metadata["track"], listed.leaks) == ("closed+norm", ())
    assert [dataset.name for dataset in listed.datasets] == ["pku-words", "pku-test"]
    with pytest.raises(InputError, match="no official word list"):
        evaluate_on_pku("segmenter.dictionary=official corpus.split=dev")


@pytest.mark.parametrize(
    ("overrides", "is_used"),
    [
        ("segmenter=hmm", True),
        ("segmenter=hmm corpus@train_corpus=sample corpus.split=dev", True),
        ("segmenter=hmm corpus@train_corpus=sample", False),
        ("segmenter=fmm", False),
    ],
)
def test_file_note_is_reported_only_if_file_is_used(evaluate_on_pku, overrides, is_used):
    assert any("PKU training file" in note for note in evaluate_on_pku(overrides).notes) == is_used


def test_training_files_may_be_list(evaluate):
    write_lines("news.txt", TRAIN[:100])
    write_lines("mine/more.txt", TRAIN[100:])
    files = "segmenter=dag corpus=files corpus.test=test.txt corpus.train="
    joined, whole = evaluate(f"{files}[news.txt,'~/mine']"), evaluate(f"{files}train.txt")
    assert joined.score.metrics == whole.score.metrics
    metadata = [joined.metadata[name] for name in ("train_dataset", "train_sentences", "track")]
    assert metadata == ["news + mine", len(TRAIN), "closed+norm"]


def test_raw_text_is_rejected_if_segmenter_cannot_use_it(evaluate):
    with pytest.raises(InputError, match=r"segmenter=dag cannot learn from corpus\.raw"):
        evaluate("segmenter=dag corpus.raw=test.txt")


class RawTextRecorder(segmenters.Segmenter):
    """Accepts any training data, and records two passes over the raw text."""

    learns_raw_text = learns_standards = True

    def learn(self, training):
        RawTextRecorder.passes = [list(training.raw or ()) for _ in range(2)]

    def word_ends(self, code_points, constraints):
        return code_points > 0


RECORDER = (
    f"segmenter=hmm segmenter._target_={__name__}.RawTextRecorder ~segmenter.smoothing corpus=files"
)


@pytest.mark.parametrize("raw", ["site", "site/reviews.csv"])
def test_raw_text_in_a_table_is_rejected(evaluate, raw):
    write_lines("site/reviews.csv", ["id,text", "1,春天来了"])
    with pytest.raises(InputError, match=r"reviews\.csv is a table \(csv\), but corpus\.raw"):
        evaluate(f"{RECORDER} corpus.test=test.txt corpus.raw={raw}")


def test_raw_text_is_recorded_and_is_no_leak(evaluate):
    lines = [sentence.replace(" ", "") for sentence in TEST]
    write_lines("site/a.txt", lines[:9], "gb18030")
    write_lines("site/b.txt", lines[9:], "gb18030")
    write_lines("gold.txt", TEST, "gb18030")
    evaluation = evaluate(
        f"{RECORDER} corpus.test=gold.txt corpus.raw=site corpus.encoding=gb18030"
    )
    assert RawTextRecorder.passes == [lines, lines]
    metadata = [
        evaluation.metadata[name] for name in ("raw_characters", "raw_holds_scored", "track")
    ]
    assert metadata == [len("".join(lines)), True, "open"] and not evaluation.leaks
    assert [dataset.role for dataset in evaluation.datasets] == ["raw", "test"]
    other = evaluate(f"{RECORDER} corpus.test=test.txt corpus.raw=train.txt")
    assert not other.metadata["raw_holds_scored"]


def test_additional_standard_is_named_and_checked_for_leaks(evaluate):
    standard = "+corpus@standards.more=files standards.more.train=test.txt"
    evaluation = evaluate(f"{RECORDER} corpus.train=train.txt corpus.test=test.txt {standard}")
    assert evaluation.leaks and evaluation.metadata["train_dataset"] == "train + test"


def test_inputs_lists_only_path_parameters():
    def list_inputs(overrides):
        return [str(path) for path in plan(*overrides.split()).pipeline.inputs()[2:]]

    assert list_inputs("segmenter.dictionary=train segmenter.user_dictionary=train") == ["train"]
    assert list_inputs("segmenter=fastcrf segmenter.lexicons=[jieba,a] segmenter.base=b") == [
        "a",
        "b",
    ]
    assert list_inputs("segmenter=fastcrf segmenter.base=general segmenter.teacher=t") == ["t"]
    assert list_inputs("segmenter=bert segmenter.encoder=e") == ["e"]
    assert list_inputs("segmenter=huggingface segmenter.model=m") == ["m"]
    assert list_inputs("segmenter=general segmenter.user_dictionary=u") == ["u"]
    assert list_inputs("segmenter=precomputed segmenter.path=auto segmenter.separator=/") == [
        "auto"
    ]


@pytest.mark.parametrize("split", ["test", "dev"])
def test_training_corpus_holds_nothing_out(evaluate, split):
    write_lines("news.txt", [f"第 {index} 句" for index in range(100)])
    evaluation = evaluate(
        f"{RECORDER} corpus.train=train.txt corpus.split={split} corpus@train_corpus=files "
        "train_corpus.train=news.txt +corpus@standards.more=files standards.more.train=news.txt"
    )
    assert evaluation.metadata["train_sentences"] == 100
    assert len({dataset.digest for dataset in evaluation.datasets if dataset.role == "train"}) == 1
    assert not any("news has no test set" in note for note in evaluation.notes)


@pytest.mark.parametrize("split", ["test", "dev"])
def test_training_corpus_holds_out_scored_sentences_of_same_text(evaluate, split):
    overrides = f"segmenter=dag corpus=files corpus.train=train.txt corpus.split={split}"
    expected = evaluate(overrides)
    actual = evaluate(f"{overrides} corpus@train_corpus=files train_corpus.train=train.txt")
    assert (actual.datasets, actual.leaks) == (expected.datasets, ())
    assert actual.metadata["track"] == "closed+norm"


def test_compute_digests_includes_recorded_datasets(evaluate):
    overrides = f"{RECORDER} corpus.train=train.txt corpus.raw=test.txt"
    recorded = {dataset.digest for dataset in evaluate(overrides).datasets}
    assert len(recorded) == 3 and recorded <= plan(*overrides.split()).pipeline.compute_digests()


def test_peak_memory_includes_loading_for_trained_cached_and_saved_models(evaluate):
    words = [
        chr(0x4E00 + index // 500) + chr(0x6000 + index % 500) + "词" for index in range(200_000)
    ]
    write_lines("words.txt", words)
    overrides = "segmenter=dag segmenter.dictionary=words.txt"
    small = evaluate("segmenter=dag").costs["peak_memory_mb"]
    trained, cached = (evaluate(overrides, name, cache=True) for name in ("trained", "cached"))
    saved = evaluate("segmenter=saved segmenter.path=trained")
    peaks = [evaluation.costs["peak_memory_mb"] for evaluation in (trained, cached, saved)]
    assert min(peaks) > max(small + 5, max(peaks) / 2)
    assert cached.metadata["reused_model"]
    assert cached.costs["train_memory_mb"] == trained.costs["train_memory_mb"] > 0
    assert saved.costs["train_seconds"] is saved.costs["train_memory_mb"] is None


def test_dag_with_official_word_list_reaches_its_best_score(evaluate, data, monkeypatch):
    monkeypatch.setenv("SEGBENCH_DATA", str(data))
    evaluation = evaluate("corpus=pku segmenter=dag segmenter.dictionary=official")
    assert evaluation.score.metrics["f1"] > 0.91
