"""`segbench run pipeline=tagging`."""

import pickle
from pathlib import Path

import pytest

import segmenters
from pipelines.cli.main import main
from pipelines.formats.words.tagged import format_sentence, get_pairs, read_tagged
from pipelines.messages.errors import InputError
from pipelines.runs.run_directory import Run, find_runs
from tests.conftest import ROOT
from tests.pipelines.sweep.conftest import get_logged_runs, run_here  # noqa: F401
from tests.pipelines.tasks.segmentation.conftest import evaluate, write_lines  # noqa: F401

SAMPLE = ROOT / "pipelines" / "samples" / "tagging"
TRAIN, TEST = (read_tagged(SAMPLE / f"{name}.txt") for name in ("train", "test"))
TAGGING = "pipeline=tagging tagger.lexicons=[]"
FILES = f"{TAGGING} corpus=files corpus.train=train.pos corpus.test=test.pos"


@pytest.fixture(autouse=True)
def tagged_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, sentences in {"train": TRAIN, "test": TEST}.items():
        write_lines(f"{name}.pos", map(format_sentence, sentences))
        rows = [
            f"{number}\t{word}\t_\t{tag[0].upper()}\t{tag}\t_"
            for sentence in sentences
            for number, (word, tag) in enumerate(get_pairs(sentence), 1)
        ]
        write_lines(f"{name}.conllu", rows)


def test_run_directory_loads_as_tagger_and_reruns(run_here, capsys):  # noqa: F811
    run_here(*TAGGING.split(), "hydra.run.dir=run")
    run = Run.open(Path("run"))
    tagged = segmenters.load("run").tag_texts([line.replace(" ", "") for line in TEST])
    assert tagged == list(map(get_pairs, read_tagged("run/predictions.txt")))
    assert run.metrics["word_f1"] > run.metrics["f1"] > 0.6 and not run.leaks
    assert run.metadata["track"] == "closed+norm"
    assert main(["rerun", "run"]) == 0
    assert "the predictions are identical" in capsys.readouterr().out
    corpus = "corpus=files", "corpus.test=test.pos", "corpus.format=pos"
    run_here(*corpus, "segmenter=saved", "segmenter.path=run", "hydra.run.dir=words")
    assert Run.open(Path("words")).metrics["f1"] == run.metrics["word_f1"]


def test_sweep_names_settings_pools_seeds_and_reports_confusion(run_here):  # noqa: F811
    run_here("-m", *TAGGING.split(), "tagger.epochs=1,4", "seed=0,1", "hydra.sweep.dir=sweep")
    names = [run.job.name for run in find_runs([Path("sweep")])]
    assert names == [f"fmm-sample seed={s} tagger.epochs={e}" for e in (1, 4) for s in (0, 1)]
    assert len(Path("sweep/leaderboard.csv").read_text("utf-8").splitlines()) == 3
    page = Path("sweep/report.html").read_text("utf-8")
    assert all(
        text in page for text in ("Confusion between tags", "Wrong tag", "fmm tagger.epochs=4")
    )


def test_mlflow_gets_metrics_and_tagger(run_here, tmp_path):  # noqa: F811
    import mlflow.pyfunc

    assert main(["run", *TAGGING.split(), "tracking.log_model=true", "hydra.run.dir=run"]) == 0
    client, _, [job] = get_logged_runs(tmp_path)
    assert job.data.metrics["tag/n/f1"] == Run.open(Path("run")).metrics["tag/n/f1"]
    [model] = client.search_logged_models([job.info.experiment_id])
    output = mlflow.pyfunc.load_model(model.artifact_location).predict(["我们的学校", ""])
    assert (model.name, output) == ("tagger", [[["我们", "r"], ["的", "u"], ["学校", "n"]], []])


def test_conllu_columns_are_separate_tasks(evaluate):  # noqa: F811
    conllu = FILES.replace(".pos", ".conllu")
    upos, xpos, pos = map(evaluate, (conllu, f"{conllu} pipeline.tags=xpos", FILES))
    assert xpos.texts == pos.texts and xpos.score.signature == pos.score.signature
    assert "tag/N/f1" in upos.score.metrics and upos.score.signature != pos.score.signature


def test_cache_key_covers_tags_and_settings(evaluate):  # noqa: F811
    def is_reused(overrides=""):
        return evaluate(f"{FILES} {overrides}", cache=True).metadata["reused_model"]

    assert [is_reused(), is_reused(), is_reused("tagger.epochs=1")] == [False, True, False]
    write_lines("train.pos", [format_sentence(line).replace("/ns", "/n") for line in TRAIN])
    assert not is_reused()


@pytest.mark.parametrize("segmenter", ["fmm", "callable segmenter.function=rjieba.cut"])
def test_leak_through_tagger_is_detected_and_folds_avoid_it(evaluate, segmenter):  # noqa: F811
    overrides = f"{TAGGING} corpus=files corpus.train=train.pos segmenter={segmenter}"
    leaked, folds = (
        evaluate(f"{overrides} corpus.test=train.pos"),
        evaluate(f"{overrides} corpus.folds=3"),
    )
    assert "100% of the scored text is in the training text" in leaked.leaks[0]
    assert not folds.leaks and folds.score.metrics["accuracy"] < leaked.score.metrics["accuracy"]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_tagger_dictionary_is_applied_and_checked_for_leaks(evaluate, encoding):  # noqa: F811
    write_lines("tags.txt", [f"{w} 9 nz" for line in TEST for w in line.split()], encoding)
    overrides = f"{FILES} pipeline.dictionary_encoding={encoding}"
    assert (
        "科学家/nz"
        in evaluate(f"{overrides} tagger.user_dictionary=tags.txt").texts["predictions.txt"]
    )
    result = evaluate(f"{overrides} tagger.lexicons=[tags.txt]")
    assert result.metadata["track"] == "open" and result.metadata["dictionary_oov_coverage"] == 1


def test_precomputed_output_is_scored(evaluate):  # noqa: F811
    overrides = f"{FILES} segmenter=precomputed segmenter.path=test.conllu pipeline.tags=xpos"
    assert evaluate(overrides).score.metrics["f1"] == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("corpus.train=train.txt", "train.txt, line 1: '今年' is neither word/POS"),
        ("corpus.format=bmes", "the format bmes has no tags"),
        ("pipeline.tags=feats", "'upos' or 'xpos'"),
        ("tagger.lexicons=jieba", "valid list"),
    ],
)
def test_invalid_setting_is_rejected(evaluate, overrides, message):  # noqa: F811
    with pytest.raises(InputError, match=message):
        evaluate(f"{FILES} {overrides}")


def test_tagged_sentence_survives_pickling():
    assert get_pairs(pickle.loads(pickle.dumps(TEST[0]))) == get_pairs(TEST[0])
