"""No command overwrites, moves or deletes a file that segbench did not write."""

import json
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

import segmenters
from pipelines.cli import cache as cache_command
from pipelines.messages.errors import InputError
from pipelines.runs import attempt, cache, ownership
from pipelines.runs.run_directory import ATTEMPT, Run, find_runs
from segmenters.storage.atomic import move_files
from tests.conftest import ROOT, SEGBENCH

STORED = ROOT / "tests" / "stored" / "format_1"
BEST, OUT = ("hydra.run.dir=best",), ("-m", "hydra.sweep.dir=out")


def create_user_files(*names):
    paths = list(map(Path, names))
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('{"mine": 1}')
    return lambda: all(path.read_text() == '{"mine": 1}' for path in paths)


def read_tree(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def test_run_rejects_user_file_at_each_output_name(run_here):
    run_here(*BEST)
    names = read_tree("best")
    assert {"audit.json", ".hydra/config.yaml", "model/model.json", ".job.lock"} < names.keys()
    for index, name in enumerate(names):
        is_intact = create_user_files(f"{index}/{name}")
        with pytest.raises(InputError, match=f"would overwrite {index}/{name}"):
            run_here(f"hydra.run.dir=./{index}")
        assert is_intact(), name
        assert not list(Path(str(index)).rglob("segbench-attempt/model")), "it trained first"


@pytest.mark.parametrize(
    "name", ["multirun.yaml", "0/.hydra/config.yaml", "report.html", "sweep.json"]
)
def test_sweep_rejects_user_file_at_output_name(name, run_here):
    is_intact = create_user_files(f"out/{name}")
    with pytest.raises(InputError, match=f"would overwrite out/{name}"):
        run_here(*OUT)
    assert is_intact()


def test_failed_job_keeps_user_failure_file(run_here):
    is_intact = create_user_files("best/failure.json", "best/other/job.json")
    with pytest.raises(InputError, match=r"absent\.txt"):
        run_here(*BEST, "corpus=files", "corpus.train=absent.txt")
    run_here(*BEST)
    [run] = find_runs([Path("best")])
    assert is_intact() and run.status == "finished"
    assert "failure.json" not in [file.name for file in run.list_files()]


@pytest.mark.parametrize(("overrides", "directory"), [(BEST, "best"), (OUT, "out/0")])
def test_old_run_stays_until_new_run_succeeds(overrides, directory, run_here):
    run_here(*overrides, "segmenter=hmm")
    is_intact = create_user_files(f"{directory}/notes.txt", f"{directory}/model/notes.txt")
    before = read_tree(directory)
    Path("gbk.txt").write_bytes("我们 的 学校\n".encode("gbk") * 20)
    with pytest.raises(InputError, match=r"gbk\.txt"):
        run_here(*overrides, "corpus=files", "corpus.train=gbk.txt")
    del before[ownership.MANIFEST]
    assert before.items() <= read_tree(directory).items()
    assert [run.job.system for run in find_runs([Path(directory)])] == ["hmm"]

    run_here(*overrides, "segmenter=dag")
    assert type(segmenters.load(directory)).__name__ == "DAG" and is_intact()
    [old] = Path(directory).glob("replaced/*/result.json")
    assert type(segmenters.load(old.parent)).__name__ == "HMM"


def test_ctrl_c_does_not_interrupt_commit(run_here, monkeypatch):
    run_here(*BEST, "segmenter=hmm")
    Path("best").rename("old")
    run_here(*BEST, "segmenter=dag")
    attempt.prepare_attempt(Path("old"))
    shutil.copytree("best", f"old/{ATTEMPT}", ignore=shutil.ignore_patterns(".*"))

    def interrupt_and_move(*arguments):
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        move_files(*arguments)

    monkeypatch.setattr(attempt, "move_files", interrupt_and_move)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        attempt.commit_attempt(Path("old"))
    signal.signal(signal.SIGINT, previous_handler)
    assert attempt.find_finished_run(Path("old")).job.system == "dag"


@pytest.mark.parametrize("module", [ownership, attempt], ids=["archiving", "moving"])
@pytest.mark.parametrize("rename_count", [0, 3, -1])
def test_next_run_completes_a_killed_commit(module, rename_count, run_here, monkeypatch):
    run_here(*BEST, "segmenter=dag")
    Path("best").rename("new")
    run_here(*BEST, "segmenter=hmm")
    attempt.prepare_attempt(Path("best"))
    shutil.copytree("new", f"best/{ATTEMPT}", ignore=shutil.ignore_patterns(".*"))

    def move_some_files(names, *directories):
        move_files(list(names)[:rename_count], *directories)
        raise SystemExit  # Leaves the files as SIGKILL would.

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(module, "move_files", move_some_files)
        attempt.commit_attempt(Path("best"))
    with pytest.raises(ValueError, match=r"absent\.txt"):
        run_here(*BEST, "segmenter.dictionary=absent.txt")
    assert attempt.find_finished_run(Path("best")).job.system == "dag"
    assert type(segmenters.load("best")).__name__ == "DAG"


def test_second_failure_reports_only_archived_attempt(run_here, caplog):
    run_here(*BEST)
    caplog.set_level("INFO")
    for _ in range(2):
        with pytest.raises(InputError, match=r"absent\.txt"):
            run_here(*BEST, "corpus=files", "corpus.train=absent.txt")
    assert "unfinished job were moved" in caplog.text and "earlier results" not in caplog.text


def test_deleted_run_is_unregistered(run_here):
    run_here(*BEST)
    subprocess.run("rm -r best/*", shell=True, check=True)
    is_intact = create_user_files("best/audit.json")
    with pytest.raises(InputError, match="would overwrite"):
        run_here(*BEST)
    assert is_intact()


def test_run_never_replaces_its_input(run_here):
    run_here(*BEST)
    with pytest.raises(InputError, match="its input"):
        run_here(*BEST, "segmenter=saved", "segmenter.path=best/model")
    assert segmenters.load("best").cut("我们") == ["我们"]


def test_sweep_replaces_only_previous_sweep(run_here):
    run_here("segmenter=hmm", "hydra.run.dir=out/mine")
    run_here(*OUT, "segmenter=fmm,bmm")
    is_intact = create_user_files("out/1/notes.txt")
    shutil.copytree("out/1", "out/kept")
    run_here(*OUT, "segmenter=dag")
    assert [run.job.system for run in find_runs([Path("out")])] == ["hmm", "bmm", "dag"]
    assert not Path("out/1/result.json").exists() and is_intact()
    assert "mm" not in Path("out/leaderboard.md").read_text(encoding="utf-8")
    assert len(list(Path("out").glob("*/replaced/*/result.json"))) == 2


def test_format_1_ownership_excludes_user_files(run_here):
    shutil.copytree(STORED / "dag", "out/0")
    shutil.copy(STORED / "sweep.json", "out")
    Path("out/multirun.yaml").write_text("old")
    is_intact = create_user_files("out/0/failure.json", "out/0/model/notes.txt")
    run_here(*OUT, "segmenter=hmm")
    assert Run.open(Path("out/0")).job.system == "hmm" and is_intact()
    [old] = Path("out/0/replaced").iterdir()
    assert read_tree(old) == read_tree(STORED / "dag")


def test_write_files_preserves_user_files_and_edits(tmp_path):
    ownership.write_files(tmp_path, {"a": b"1", "b": b"1", "c": b"1"})
    (tmp_path / "b").write_text("edited")
    ownership.write_files(tmp_path, {"a": b"2", "b": b"2"})
    assert [path.read_text() for path in tmp_path.glob("replaced/*/*")] == ["edited"]
    assert not (tmp_path / "c").exists()
    is_intact = create_user_files(tmp_path / "c")
    with pytest.raises(InputError, match="would overwrite"):
        ownership.write_files(tmp_path, {"a": b"3", "c": b"3"})
    assert is_intact() and (tmp_path / "a").read_text() == "2"


def test_manifest_ignores_paths_outside_directory(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "link").symlink_to(tmp_path)
    names = ["../x", str(tmp_path / "x"), "link/x", ".", "fine"]
    manifest = {"segbench_files": dict.fromkeys(names, "run")}
    (tmp_path / "run" / ownership.MANIFEST).write_text(json.dumps(manifest))
    assert list(ownership.read_manifest(tmp_path / "run")) == ["fine"]


def test_clearing_the_cache_deletes_only_its_entries(run_here):
    run_here()
    entry, *_ = cache.list_entries()
    mine = ["2026-diary/day.txt", "2026-diary.lock", f"{'a' * 32}/entry.json"]
    is_intact = create_user_files(
        entry.directory / "notes.txt", *(cache.get_entries_directory() / name for name in mine)
    )
    cache_command.execute(type("Arguments", (), {"action": "clear"}))
    assert is_intact() and not cache.list_entries()
    assert not list(cache.get_entries_directory().glob("*/model"))


def test_full_disk_on_cache_hit_leaves_no_model(run_here):
    run_here("segmenter=hmm", *BEST)
    limit = Path("best/model/arrays.npz").stat().st_size // 2

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    command = [SEGBENCH, "run", "segmenter=hmm", "tracking=none", "hydra.run.dir=new"]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        command, env=env, preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert Run.open(Path("new")).status == "failed" and not list(Path("new").rglob("model.json"))


def test_file_name_may_start_with_tilde(run_here):
    Path("~draft.txt").write_text("我们 的 学校\n", encoding="utf-8")
    run_here(*BEST, "corpus=files", "corpus.train=~draft.txt", "corpus.test=~draft.txt")
    assert Run.open(Path("best")).metrics["f1"] == 1


def test_resume_reruns_incomplete_directory(run_here):
    sweep = *OUT, "segmenter=fmm,bmm,hmm"
    run_here(*sweep)
    before = {run.job.id for run in find_runs([Path("out")])}
    shutil.rmtree("out/0/model")
    Path("out/1/counts.npz").write_text("corrupt")
    run_here(*sweep, "resume=true")
    assert [run.job.system for run in find_runs([Path("out")]) if run.job.id in before] == ["hmm"]


def test_sweep_rejects_shared_job_directory(run_here):
    with pytest.raises(InputError, match="the directory of fmm-sample"):
        run_here(*OUT, "segmenter=fmm,hmm", "hydra.sweep.subdir=${corpus.name}")
    assert Run.open(Path("out/sample")).job.system == "fmm"


def test_run_rejects_file_as_directory(run_here):
    is_intact = create_user_files("best")
    with pytest.raises(InputError, match="best is a file"):
        run_here(*BEST)
    assert is_intact()
