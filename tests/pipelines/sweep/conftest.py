import os
import subprocess
import time
from contextlib import suppress
from unittest.mock import patch

import psutil
import pytest

from pipelines.sweep.application import run_application
from tests.conftest import SEGBENCH, heed_ctrl_c

TOOLS = """
import os, pathlib, time

def by_character(line):
    return list(line)

def by_pair(line):
    return [line[i : i + 2] for i in range(0, len(line), 2)]

def held(line):
    '''Waits for as long as the file `hold` exists.'''
    pathlib.Path(f"reached-{os.getpid()}").touch()
    pathlib.Path("reached").touch()
    while os.path.exists("hold"):
        time.sleep(0.05)
    return [line]

def exits(line):
    raise SystemExit(3)

def crashes(line):
    os._exit(9)
"""


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Overrides that sweep over some small external tools."""
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "tools.py").write_text(TOOLS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))

    def build_overrides(*names):
        functions = ",".join(f"tools.{name}" for name in names)
        return "-m", "segmenter=callable", f"segmenter.function={functions}"

    return build_overrides


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    """`segbench run` in this process and the test's directory, without MLflow."""
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ):
        yield lambda *argv: run_application(["tracking=none", *argv])


@pytest.fixture
def held_sweep(tools, tmp_path):
    """A sweep whose second job waits for as long as the file `hold` exists."""
    option = tmp_path / "lib" / "segmenter" / "held.yaml"
    option.parent.mkdir()
    option.write_text("defaults: [callable, _self_]\nfunction: tools.held")
    (tmp_path / "hold").touch()
    return "-m", "--config-dir", "lib", "segmenter=hmm,held"


@pytest.fixture
def background(tmp_path):
    """Starts a command, and kills whatever is left of it after the test."""
    processes = []

    def start_process(*command, env=None):
        command = [SEGBENCH if word == "segbench" else str(word) for word in command]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        options = {"cwd": tmp_path, "env": os.environ | (env or {}), "preexec_fn": heed_ctrl_c}
        processes.append(psutil.Popen(command, **options, **pipes))
        return processes[-1]

    yield start_process
    for process in processes:
        kill_tree(process)
        process.stdout.close()
        process.wait()


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for child in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                child.kill()


def wait_until(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


def get_logged_runs(store):
    """The parents and the jobs in a store, which is a URI or the directory of mlflow.db."""
    from mlflow import MlflowClient

    client = MlflowClient(store if isinstance(store, str) else f"sqlite:///{store}/mlflow.db")
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(experiments, order_by=["start_time"])
    runs_by_kind = [
        [run for run in runs if run.data.tags["segbench.kind"] == kind] for kind in ("sweep", "job")
    ]
    return client, *runs_by_kind
