"""The main job, through the real command and a real store."""

import json
import shutil

import pytest

import segmenters
from pipelines.messages.errors import InputError
from pipelines.runs.run_directory import find_runs
from tests.pipelines.sweep.conftest import get_logged_runs

FILE_CORPUS = "corpus=files", "corpus.train=a", "corpus.test=b"


def test_sweep_is_logged_to_mlflow_and_store_can_be_moved(segbench, tmp_path):
    first, moved = tmp_path / "第一 次?%20", tmp_path / "moved"
    first.mkdir()
    table = segbench("run", "-m", "segmenter=fmm,fastcrf", "segmenter.normalize=true", cwd=first)
    assert all(word in table.stdout for word in ("fmm", "fastcrf", "OOV", "closed+norm"))
    first.rename(moved)
    segbench("run", cwd=moved)
    assert not first.exists()

    client, [parent], [fmm, crf, single] = get_logged_runs(moved)
    run = find_runs([moved / "multirun"])[1]
    assert [job.info.run_name for job in (fmm, crf)] == ["fmm-sample", "fastcrf-sample"]
    assert {job.data.tags["mlflow.parentRunId"] for job in (fmm, crf)} == {parent.info.run_id}
    assert "mlflow.parentRunId" not in single.data.tags
    assert {item.info.status for item in (parent, fmm, crf, single)} == {"FINISHED"}
    assert parent.data.metrics["best_f1"] == crf.data.metrics["f1"] == run.metrics["f1"]
    assert crf.data.params.items() >= {"seed": "0", "system": "fastcrf"}.items()
    assert crf.data.tags["track"] == "closed+norm" and crf.data.tags["version.numba"]
    assert (
        len(client.get_metric_history(crf.info.run_id, "curve/dev_f1")) == len(run.read_curve()) > 1
    )
    assert {item.dataset.name for item in crf.inputs.dataset_inputs} == {
        "sample-train",
        "sample-dev",
        "sample-test",
    }
    artifacts = [
        {file.path for file in client.list_artifacts(item.info.run_id)} for item in (parent, crf)
    ]
    assert artifacts[0] >= {"report.html", "leaderboard.csv"}
    assert artifacts[1] >= {"config.yaml", "predictions.txt", "result.json"}

    raw = [line.replace(" ", "") for line in run.read_lines("gold.txt")]
    assert segmenters.load(run.directory).delimit("\n".join(raw)).split("\n") == run.read_lines(
        "predictions.txt"
    )
    assert "fastcrf" in segbench("compare", "--experiment", "segbench", cwd=moved).stdout


def test_special_characters_in_paths_need_no_quoting(segbench, tmp_path):
    directory = tmp_path / "语料 (1) [新]"
    directory.mkdir()
    texts = {
        "训练#a=b": "春天 来 了\n花 开 了\n",
        "测试,1": "春天 花 开\n",
        "甲": "春天 花开\n",
        "乙": "春 天花 开\n",
    }
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")
    corpus = "corpus=files", f"corpus.train={directory}/训练#a=b", f"corpus.test={directory}/测试,1"
    sweep_options = "tracking=none", "hydra.sweep.dir=out/扫描"
    segbench("run", *corpus, "tracking=none", "hydra.run.dir=out/one")
    files = f"segmenter.path={directory}/甲,{directory}/乙"
    segbench("run", *corpus, "-m", *sweep_options, "segmenter=precomputed", files)
    saved = "segmenter=saved", "segmenter.path=out/one", "hydra.run.dir=out/saved"
    segbench("run", *corpus, "tracking=none", *saved)
    runs = find_runs([tmp_path / "out"])
    assert [run.metrics["correct"] for run in runs] == [3, 1, 1, 3]
    assert [run.metadata["track"] for run in runs] == ["closed+norm", "open", "open", "open"]
    assert "could not be compared" in " ".join(runs[-1].notes)
    assert len({run.signature for run in runs}) == 1
    assert not (tmp_path / "mlflow.db").exists()


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["segmenter=fmn"], "the choices are bert"),
        (["segmenter.max_lenght=3"], "did you mean max_length"),
        (["-m", "segmenter.index=trie,btree"], "'trie' or 'hash'"),
        (["corpus.train=train.txt"], "add corpus=files"),
        (["-m", "hydra.run.dir=out"], "hydra.sweep.dir"),
        (["segmenter=saved"], "needs segmenter.path"),
        (["segmenter=fmm,bmm"], "--multirun"),
        (["pipeline=ner", "corpus=pku"], "no effect"),
        (["seed=(1"], "valid integer"),
        (["~seed"], "has no seed"),
        (["-m", "--cfg", "job"], "Only one of"),
        (["corpus@train_corpus=mrs"], "the choices are as"),
        (["experiment=bakoff"], "the choices are ablation"),
        (["-m", "launcher=slrum"], "the choices are joblib"),
        (["nonsense"], "cannot read 'nonsense'"),
        (["launcher=joblib"], "add -m"),
        (["experiment=bakeoff", "corpus=pku,msr", "sede=1"], "did you mean seed"),
        (["experiment=tune", "hydra.sweeper.storage=sqlite:///absent/a.db"], "cannot open"),
        (["experiment=tune", "corpus.split=test"], "trials are scored on dev"),
        (["experiment=tune", "hydra.sweeper.storage=postgresql://a:b@127.0.0.1/c"], "credentials"),
        ([*FILE_CORPUS, "corpus@train_corpus=sample"], "corpus.train=a has no effect"),
        ([*FILE_CORPUS, "corpus.folds=2"], "corpus.test=b has no effect"),
        ([*FILE_CORPUS, "corpus.test_fraction=0.2"], "no effect with corpus.test"),
        (
            ["corpus@train_corpus=sample", "corpus.train_fraction=0.5"],
            "train_corpus.train_fraction",
        ),
        (["corpus@train_corpus=sample", "train_corpus.split=dev"], "corpus.split chooses"),
    ],
)
def test_invalid_command_fails_before_writing_files(argv, message, run_here, tmp_path):
    with pytest.raises(InputError, match=message):
        run_here(*argv)
    assert not list(tmp_path.iterdir())


def test_help_lists_config_groups(segbench):
    text = segbench("run", "--help").stdout
    assert all(word in text for word in ("segmenter: bert", "corpus: as", "experiment: ablation"))


def test_model_cache_is_invalidated_by_input_changes(segbench, tmp_path):
    def run_with_files(train, words):
        (tmp_path / "train.txt").write_text(train, encoding="utf-8")
        (tmp_path / "words.txt").write_text(words, encoding="utf-8")
        files = (
            "corpus.train=train.txt",
            "corpus.test=test.txt",
            "segmenter.user_dictionary=words.txt",
        )
        segbench("run", "corpus=files", *files, "tracking=none", "hydra.run.dir=out")
        result = json.loads((tmp_path / "out" / "result.json").read_text(encoding="utf-8"))
        return result["provenance"]["facts"]["reused_model"], result["metrics"]["correct"]

    (tmp_path / "test.txt").write_text("春天 花朵 河流\n", encoding="utf-8")
    assert run_with_files("春天 来\n", "小鸟\n") == (False, 1)
    assert run_with_files("春天 来\n", "小鸟\n") == (True, 1)
    assert run_with_files("春天 河流\n", "小鸟\n") == (False, 2)
    assert run_with_files("春天 河流\n", "花朵\n") == (False, 3)
    assert len(list((tmp_path / "out" / "replaced").glob("*/result.json"))) == 3
    assert segbench("cache").stdout.count("fmm on train-train") == 3
    segbench("cache", "clear")
    assert segbench("cache").stdout.startswith("0 entries")


def test_run_succeeds_with_unwritable_cache(segbench, tmp_path):
    (tmp_path / "file").touch()
    result = segbench("run", "tracking=none", env={"SEGBENCH_CACHE": "file/cache"})
    assert "no model is cached" in result.stderr and "fmm" in result.stdout


EXTERNAL_SEGMENTER = """
from dataclasses import dataclass
import numpy as np
from segmenters import Segmenter

@dataclass(kw_only=True)
class Every(Segmenter):
    size: int = 2

    def word_ends(self, codes, marks):
        return np.full(len(codes), self.size == 1)
"""


def test_config_dir_adds_options_and_cannot_shadow_shipped_ones(segbench, tmp_path):
    files = {
        "mine.py": EXTERNAL_SEGMENTER,
        "text.txt": "".join(f"第 {index} 天\n" for index in range(10)),
        "conf/__init__.py": "",
        "conf/segmenter/every.yaml": "_target_: mine.Every\nsize: 2",
        "conf/corpus/days.yaml": "defaults: [files, _self_]\nname: days\ntrain: text.txt",
        "conf/experiment/sizes.yaml": "# @package _global_\n"
        "defaults: [{override /segmenter: every}, {override /corpus: days}]\n"
        "hydra: {mode: MULTIRUN, sweeper: {params: {segmenter.size: '1,2'}}}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command, env = ("run", "--config-dir", "conf", "tracking=none"), {"PYTHONPATH": "."}
    assert "Warning" not in segbench(*command, "experiment=sizes", env=env).stderr
    runs = find_runs([tmp_path / "multirun"])
    assert [(run.job.name, run.metrics["f1"]) for run in runs] == [
        ("every-days size=1", 1),
        ("every-days size=2", 0),
    ]
    shutil.copy(tmp_path / "conf/segmenter/every.yaml", tmp_path / "conf/segmenter/fmm.yaml")
    assert "rename it" in segbench(*command, env=env, status=1).stderr


def test_scoring_training_text_is_reported_as_leak(segbench, tmp_path):
    for name, separator in (("a.txt", " "), ("b.txt", "")):
        text = "".join(f"春天{separator}来 {index} 天\n" for index in range(9))
        (tmp_path / name).write_text(text, encoding="utf-8")
    files = "corpus=files", "corpus.train=a.txt", "corpus.test=b.txt"
    result = segbench("run", "-m", "tracking=none", *files)
    assert "(leaked)" in result.stderr and "best:" not in result.stderr
    assert "inflates the scores" in result.stdout


def test_cross_corpus_run_is_open_track_and_excludes_dev(segbench, tmp_path):
    (tmp_path / "own.txt").write_text("".join(f"春天 {n}\n" for n in range(40)), encoding="utf-8")
    common = "run", "tracking=none", "corpus.split=dev"
    segbench(*common, "corpus@train_corpus=sample")
    segbench(*common, "corpus@train_corpus=files", "train_corpus.train=own.txt")
    same, other = find_runs([tmp_path / "outputs"])
    assert "inflates" not in " ".join(same.notes)
    assert same.metrics["oov_rate"] > 0.05 and same.metadata["track"] == "closed+norm"
    assert (other.metadata["track"], other.metadata["train_dataset"]) == ("open", "own")
