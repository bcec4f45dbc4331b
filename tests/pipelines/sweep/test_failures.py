import os
import signal
import socket
import subprocess

import pytest

from pipelines.runs.run_directory import find_runs
from pipelines.runs.sweep_directory import create_unique_directory
from tests.conftest import SEGBENCH
from tests.pipelines.sweep.conftest import get_logged_runs, wait_until


def get_statuses(runs):
    return [run.info.status for run in runs]


def test_sweep_continues_after_failed_jobs_and_names_them(segbench, tools, tmp_path):
    result = segbench("run", *tools("absent", "by_pair", "exits", "by_character"), status=1)
    assert "#0 tools.absent-sample: cannot import" in result.stderr
    assert "#2 tools.exits-sample" in result.stderr
    assert " character  0." in result.stdout  # Row names omit their shared prefix, tools.by_.
    [report] = tmp_path.glob("multirun/*/*/report.html")
    assert "tools.absent" in report.read_text(encoding="utf-8")
    _, parents, jobs = get_logged_runs(tmp_path)
    assert get_statuses(parents + jobs) == ["FAILED", "FAILED", "FINISHED", "FAILED", "FINISHED"]


@pytest.mark.parametrize(
    ("stop_signal", "launcher"),
    [(signal.SIGINT, ()), (signal.SIGTERM, ("launcher=joblib",)), (signal.SIGKILL, ())],
)
def test_interrupted_sweep_resumes_unfinished_jobs(
    stop_signal, launcher, segbench, background, held_sweep, tmp_path
):
    process = background("segbench", "run", *held_sweep, *launcher)
    wait_until(lambda: (tmp_path / "reached").exists(), process)
    wait_until(lambda: any(tmp_path.glob("multirun/*/*/0/result.json")), process)
    process.send_signal(stop_signal)
    output = process.communicate(timeout=180)[0]
    finished = next(run for run in find_runs([tmp_path / "multirun"]) if run.status == "finished")
    if stop_signal != signal.SIGKILL:
        assert process.returncode == 128 + stop_signal and "Traceback" not in output, output
        _, parents, jobs = get_logged_runs(tmp_path)
        assert sorted(get_statuses(parents + jobs)) == ["FINISHED", "KILLED", "KILLED"]

    (tmp_path / "hold").unlink()
    segbench("run", *held_sweep, "resume=true")
    first, second = find_runs([tmp_path / "multirun"])
    assert (first.job.id, second.status) == (finished.job.id, "finished")
    _, parents, jobs = get_logged_runs(tmp_path)
    assert get_statuses(parents) == ["FINISHED"]
    assert sorted(get_statuses(jobs)) == ["FINISHED", "FINISHED", "KILLED"]


def test_resume_repeats_job_whose_input_changed(run_here, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("我们\n", encoding="utf-8")
    sweep = "-m", "segmenter.dictionary=a.txt,b.txt", "resume=true"
    run_here(*sweep)
    a, b = find_runs([tmp_path / "multirun"])
    (tmp_path / "b.txt").write_text("他们\n", encoding="utf-8")
    run_here(*sweep)
    kept, new = find_runs([tmp_path / "multirun"])
    assert kept.job.id == a.job.id and new.job.id != b.job.id and new.directory == b.directory


def test_worker_crash_is_reported(segbench, tools):
    argv = *tools("crashes"), "launcher=joblib", "hydra.launcher.n_jobs=2", "tracking=none"
    result = segbench("run", *argv, status=1)
    assert "#0 tools.crashes-sample" in result.stderr and "resume=true" in result.stderr


def test_concurrent_commands_share_a_new_store(background, tmp_path):
    for process in [background("segbench", "run") for _ in range(3)]:
        output = process.communicate(timeout=180)[0]
        assert process.returncode == 0, output
    assert get_statuses(get_logged_runs(tmp_path)[2]) == ["FINISHED"] * 3
    assert len(find_runs([tmp_path / "outputs"])) == 3


def test_output_directories_are_unique(tmp_path):
    assert len({create_unique_directory(tmp_path / "12-00-00") for _ in range(3)}) == 3


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_unresponsive_server_fails_before_training(scheme, segbench, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        result = segbench("run", f"tracking.uri={scheme}://ann:s3cret@{address}/runs", status=1)
    assert address in result.stderr and "s3cret" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_full_disk_error_has_no_traceback(program, tmp_path):
    script = f'mount -t tmpfs -o size=64k none out && "{SEGBENCH}" run "$@"'
    argv = "segmenter=fastcrf", "tracking=none", "hydra.run.dir=out/run"
    (tmp_path / "out").mkdir()
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, "-", *argv]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and "the disk is full" in result.stderr, result.stderr
    assert "Traceback" not in result.stderr


def test_non_utf8_file_name_is_rejected(segbench):
    name = os.fsdecode("训练.txt".encode("gbk"))
    assert "UTF-8 name" in segbench("run", "corpus=files", f"corpus.train={name}", status=1).stderr
