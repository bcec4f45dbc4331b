"""`segbench rerun`, and a run's `config.yaml` as a primary config."""

import json
import os
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml

from pipelines.cli.main import main
from pipelines.runs.run_directory import PREDICTIONS, Run, find_runs
from tests.conftest import ROOT
from tests.pipelines.sweep.conftest import get_logged_runs

STORED = ROOT / "tests" / "stored"
FILES = {
    "train.txt": "春天 来 了\n花 开 了\n小鸟 在 唱歌\n",
    "test.txt": "春天 花朵 开 了\n河流 在 唱歌\n",
    "words.txt": "花朵\n",
}
CORPUS = "corpus=files", "corpus.train=train.txt", "corpus.test=test.txt"


@pytest.fixture
def rerun(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, checks its exit status, and returns its output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*argv, status=0):
        capsys.readouterr()
        with patch.dict(os.environ):
            actual_status = main(["rerun", *argv])
        output = "".join(capsys.readouterr())
        assert actual_status == status, output
        return output

    return run_command


@pytest.fixture
def recorded_run(run_here):
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    run_here(*CORPUS, "segmenter.user_dictionary=words.txt", "hydra.run.dir=first")
    return Run.open(Path("first").absolute())


def extract_project(format_version):
    with zipfile.ZipFile(STORED / f"mlflow_{format_version}.zip") as archive:
        archive.extractall()


def edit_config(directory, node, **values):
    path = Path(directory, "config.yaml")
    config = yaml.safe_load(path.read_bytes())
    config[node] |= values
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")


def test_rerun_trains_again_in_a_new_directory(recorded_run, rerun):
    output = rerun("first/config.yaml")
    [run] = find_runs([Path("outputs/reruns")])
    assert "the predictions are identical" in output and "versions that differ: none" in output
    assert run.job.settings == recorded_run.job.settings and not run.metadata["reused_model"]
    assert "is not empty" in rerun("first", "--output", "first", status=1)


def test_rerun_repeats_a_sweep_and_skips_failed_jobs(run_here, rerun):
    with pytest.raises(ValueError, match="absent"):
        run_here("-m", "segmenter.dictionary=train,absent.txt", "seed=0,1", "hydra.sweep.dir=first")
    output = rerun("first", "--output", "second")
    assert "2 of 2 runs have identical predictions" in output and output.count("is skipped") == 2
    assert [run.directory.name for run in find_runs([Path("second")])] == ["0", "1"]
    assert Path("second/report.html").exists()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("is_deleted", [False, True])
def test_changed_input_is_named_before_any_job(name, is_deleted, recorded_run, rerun):
    Path(name).write_text(FILES[name] + "春风\n", encoding="utf-8")
    if is_deleted:
        Path(name).unlink()
    output = rerun("first", status=1)
    assert [file for file in FILES if file in output] == [name]
    assert not Path("outputs").exists()


def test_relative_paths_resolve_from_another_directory_and_after_a_move(
    recorded_run, rerun, monkeypatch
):
    Path("other").mkdir()
    monkeypatch.chdir("other")
    Path("train.txt").write_text("另 一 个 文件\n", encoding="utf-8")
    rerun("../first")
    Path("../moved").mkdir()
    for name in ("first", *FILES):
        shutil.move(f"../{name}", "../moved")
    rerun("../moved/first")


def test_different_predictions_fail_and_list_metric_changes(recorded_run, rerun):
    edit_config("first", "segmenter", max_length=1)
    output = rerun("first", "--output", "second", status=1)
    old, new = recorded_run.metrics["f1"], Run.open(Path("second")).metrics["f1"]
    assert "the predictions differ in 2 of 2 lines" in output
    assert f"  f1: {old:.4f} -> {new:.4f} ({new - old:+.3g})" in output
    assert "chars_per_second" not in output and "default rules" not in output


def test_external_function_is_imported_only_with_trust(run_here, rerun, tmp_path, monkeypatch):
    Path("my_tool.py").write_text("__version__ = '1'\ncut = list", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    run_here("segmenter=callable", "segmenter.function=my_tool.cut", "hydra.run.dir=first")
    del sys.modules["my_tool"]
    assert "my_tool.cut; if you trust the record, add --trust" in rerun("first", status=1)
    assert "my_tool" not in sys.modules
    Path("my_tool.py").write_text("__version__ = '2.0'\ncut = list", encoding="utf-8")
    assert "my_tool 1 -> 2.0" in rerun("first", "--trust")
    del sys.modules["my_tool"]


@pytest.mark.parametrize(
    ("node", "values"),
    [
        ("scorer", {"_target_": "my_module.Scorer"}),
        ("corpus", {"_target_": "pipelines.config.paths.Path"}),
        ("segmenter", {"trust": True}),
    ],
)
def test_other_external_code_requires_trust(node, values, recorded_run, rerun):
    edit_config("first", node, **values)
    assert "add --trust" in rerun("first", status=1)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["absent"], "absent is not a run directory"),
        (["."], "is not a run directory"),
        (["0" * 32], "mlflow.db"),
        ([".", "--tracking-uri", "sqlite:///a.db"], "needs an MLflow run id"),
    ],
)
def test_invalid_source_is_rejected(argv, message, rerun):
    assert message in rerun(*argv, status=1)


@pytest.mark.parametrize(
    ("format_version", "release", "identical_count"), [(1, "0.1.0", 2), (2, "0.2.0", 0)]
)
def test_sweep_of_earlier_release_runs_with_recorded_settings(
    format_version, release, identical_count, rerun
):
    extract_project(format_version)
    # The sweep of 0.2.0 has numerals, whose rules have changed since.
    output = rerun("sweep", "--output", "second", status=int(identical_count < 2))
    assert f"segbench {release} -> " in output and f"{identical_count} of 2 runs" in output
    assert output.count(f"changed between {release} and") == 2 - identical_count
    for old, new in zip(find_runs([Path("sweep")]), find_runs([Path("second")]), strict=True):
        assert old.job.settings.items() <= new.job.settings.items()
        assert new.job.settings["segmenter.simplify"] == (format_version > 1)
        assert new.job.settings["segmenter.force_user_dictionary"] == (format_version == 1)
    with Path("train.txt").open("a", encoding="utf-8") as file:
        file.write("新 的 句子\n")
    output = rerun("sweep", status=1)
    assert "has changed since that run: train.txt" in output and "test.txt" not in output


@pytest.mark.parametrize("format_version", [1, 2])
@pytest.mark.parametrize("index", [0, 1])
def test_stored_model_repeats_its_predictions_under_current_rules(format_version, index, run_here):
    extract_project(format_version)
    run_here(*CORPUS, "segmenter=saved", f"segmenter.path=sweep/{index}", "hydra.run.dir=second")
    old, new = Run.open(Path(f"sweep/{index}")), Run.open(Path("second"))
    pairs = zip(old.read_lines(PREDICTIONS), new.read_lines(PREDICTIONS), strict=True)
    changed = [line.split()[0] for recorded, line in pairs if line != recorded]
    assert changed == ["二〇二四"] * (format_version == 2)  # A rule now keeps this numeral whole.


def test_changed_dictionary_is_named_without_per_file_hashes(recorded_run, rerun):
    result = json.loads(Path("first/result.json").read_bytes())
    del result["provenance"]["job"]["input_hashes"]
    Path("first/result.json").write_text(json.dumps(result), encoding="utf-8")
    Path("words.txt").write_text("河流\n", encoding="utf-8")
    assert "has changed since that run: words.txt" in rerun("first", status=1)


def test_format_1_run_warns_about_files_without_hashes(rerun):
    shutil.copytree(STORED / "format_1" / "gap", "first")
    shutil.copytree(ROOT / "pipelines" / "samples" / "gap", "s/gap")
    assert "the record has no hash of s/gap/system-a.tsv" in rerun("first")
    gold = Path("s/gap/gold.tsv")
    gold.write_text(gold.read_text("utf-8").replace("TRUE", "FALSE", 1), encoding="utf-8")
    assert "has changed since that run: s/gap/gold.tsv" in rerun("first", status=1)


def test_mlflow_run_id_selects_a_job_or_a_sweep(rerun):
    extract_project(2)
    shutil.rmtree("sweep")
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.executescript(Path("mlflow.sql").read_text("utf-8"))
    _, [parent], jobs = get_logged_runs(Path.cwd())
    for mlflow_run, systems in ((parent, ["hmm", "fastcrf"]), (jobs[0], ["hmm"])):
        run_id = mlflow_run.info.run_id
        output = rerun(run_id, "--output", f"rerun-{run_id}", status=1)
        assert output.count(": the predictions ") == len(systems)
        assert [run.job.system for run in find_runs([Path(f"rerun-{run_id}")])] == systems


@pytest.mark.parametrize(
    "flags",
    [
        ["--config-path", "first"],
        ["--config-dir", "first", "--config-name", "config"],
        ["-cp", "first/.hydra"],
        ["-cn", "first/config.yaml"],
    ],
)
def test_recorded_config_is_a_primary_config(flags, recorded_run):
    assert main(["run", *flags, "seed=3", "hydra.run.dir=second"]) == 0
    run = Run.open(Path("second"))
    assert run.job.settings == {**recorded_run.job.settings, "seed": 3}
    assert (run.job.pipeline, run.job.name) == ("segmentation", recorded_run.job.name)
    assert not list(Path("second").glob("*.log"))
