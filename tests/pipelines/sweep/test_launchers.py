import os
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest
from hydra.errors import MissingConfigException

from pipelines.corpora.sample import Sample
from pipelines.messages.errors import InputError
from pipelines.runs.run_directory import find_runs
from pipelines.sweep import launchers
from pipelines.sweep.arguments import Arguments
from pipelines.sweep.config_errors import format_config_error
from pipelines.sweep.launchers import prepare_launcher
from pipelines.sweep.schema import make_plan
from scorers.words import WordScorer
from segmenters import HMM, FastCRF
from tests.conftest import ROOT
from tests.pipelines.sweep.conftest import get_logged_runs, wait_until
from tests.pipelines.sweep.test_configs import compose_config, plan

SWEEP = "run", "-m", "segmenter=hmm,fastcrf"

# Ray reports usage and probes metadata addresses, so both are disabled and it gets no network.
OFFLINE_RAY_SCRIPT = """
ip link set lo up
export RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 RAY_TMPDIR="$HOME"
echo '{}' > "$HOME/ray_bootstrap_config.yaml"
ray get-auth-token --generate >/dev/null
exec "$@"
"""
TWO_NODE_SCRIPT = """
import os, subprocess, sys
from ray.cluster_utils import Cluster

directory = os.getcwd()
os.chdir("/")
node_options = {"object_store_memory": 80_000_000, "include_dashboard": False}
cluster = Cluster(True, head_node_args={"num_cpus": 0, **node_options})
cluster.add_node(num_cpus=2, **node_options)
address = f"hydra.launcher.ray.init.address={cluster.address}"
sys.exit(subprocess.call(["segbench", *sys.argv[1:], "launcher=ray", address], cwd=directory))
"""


def assert_sweep_matches_library(directory):
    """The scores of the library alone, under one parent run with one report."""
    splits = Sample().load()
    models = {
        "hmm": HMM().fit(splits.whole_train),
        "fastcrf": FastCRF().fit(splits.train, splits.dev),
    }
    raw = [sentence.replace(" ", "") for sentence in splits.scored]
    expected = {
        f"{name}-sample": WordScorer().score(splits.scored, model.segment(raw)).metrics["f1"]
        for name, model in models.items()
    }
    _, [parent], jobs = get_logged_runs(directory)
    assert {job.info.run_name: job.data.metrics["f1"] for job in jobs} == expected
    assert {job.data.tags["mlflow.parentRunId"] for job in jobs} == {parent.info.run_id}
    assert {job.data.tags["parallel"] for job in jobs} == {"true"}
    assert parent.info.status == "FINISHED"
    assert len(list(directory.rglob("multirun/**/report.html"))) == 1


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_local_launcher_matches_library(launcher, segbench, tmp_path):
    assert "Warning" not in segbench(*SWEEP, f"launcher={launcher}").stderr
    assert_sweep_matches_library(tmp_path)


def test_ray_launcher_runs_jobs_on_a_worker_node(program, tmp_path):
    program("ip")
    # The head has no cores, so the jobs run on the other node. The namespaces end with the shell.
    isolated = [program("unshare"), "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    cluster = sys.executable, "-c", TWO_NODE_SCRIPT, *SWEEP
    with tempfile.TemporaryDirectory() as home:  # Short, since Ray puts sockets in it.
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        result = subprocess.run(
            [*isolated, "--kill-child", "sh", "-ec", OFFLINE_RAY_SCRIPT, "-", *cluster],
            cwd=tmp_path,
            env=os.environ | {"HOME": home, "PATH": path},
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert result.returncode == 0 and "hydra" not in result.stderr.lower(), (
        result.stdout + result.stderr
    )
    assert_sweep_matches_library(tmp_path)


def test_ray_launcher_rejects_shadowing_module(run_here):
    Path("pipelines.py").touch()
    with pytest.raises(InputError, match="would replace segbench's own pipelines"):
        run_here("-m", "launcher=ray")


def test_preempted_job_is_requeued_with_same_id(background, tools, tmp_path):
    (tmp_path / "hold").touch()
    (tmp_path / "pipelines.py").write_text("raise RuntimeError")  # Workers must not import it.
    process = background(
        "segbench", "run", *tools("held"), "launcher=submitit_local", "tracking=none"
    )
    wait_until(lambda: (tmp_path / "reached").exists(), process)
    [first], [marker_file] = find_runs([tmp_path / "multirun"]), tmp_path.glob("reached-*")
    os.kill(int(marker_file.name.removeprefix("reached-")), signal.SIGUSR2)
    wait_until(lambda: len(list(tmp_path.glob("reached-*"))) == 2, process)
    (tmp_path / "hold").unlink()
    output = process.communicate(timeout=180)[0]
    [run] = find_runs([tmp_path / "multirun"])
    assert (process.returncode, run.status, run.job.id) == (0, "finished", first.job.id), output


@pytest.mark.parametrize(
    ("overrides", "gpu_count"),
    [
        (["segmenter=bilstm"], 1),
        (["segmenter=bilstm", "segmenter.device=cpu"], None),
        (["segmenter=bilstm", "hydra.launcher.gpus_per_node=0"], None),
        (["segmenter=bilstm", "hydra.launcher.gres=gpu:2"], None),
        (["segmenter=hmm"], None),
    ],
)
def test_slurm_requests_gpu_for_neural_segmenter(overrides, gpu_count):
    overrides = [*overrides, "hydra.sweep.dir=sweep"]  # The default has the current time.
    config = compose_config("launcher=slurm", *overrides)
    with patch.dict(os.environ), ExitStack() as cleanup:
        prepare_launcher(config, [make_plan(config, config.hydra.runtime.choices)], cleanup)
    assert config.hydra.launcher.gpus_per_node == gpu_count
    # Hydra rejects a job whose launcher node differs from the driver's.
    job_config = compose_config("launcher=slurm", *overrides, *config.hydra.overrides.hydra)
    assert job_config.hydra.launcher == config.hydra.launcher


@pytest.mark.parametrize(("cluster", "gpu_count"), [({"CPU": 8, "GPU": 2}, 1), ({"CPU": 8}, 0)])
def test_ray_requests_gpu_if_cluster_has_one(cluster, gpu_count, monkeypatch):
    monkeypatch.setattr(launchers, "_start_ray", lambda settings, cleanup: cluster)
    config = compose_config("launcher=ray")
    prepare_launcher(config, [plan("segmenter=bilstm")], ExitStack())
    assert config.hydra.launcher.ray.remote.num_gpus == gpu_count


def test_command_and_workers_ignore_shadowing_modules(tmp_path):
    for name in ("pipelines.py", "scorers.py", "segmenters/__init__.py", "conf/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise RuntimeError")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    module, function = project["scripts"]["segbench"].split(":")
    script = f"import sys, {module}; sys.exit({module}.{function}())"
    overrides = "run", "-m", "launcher=joblib", "hydra.launcher.n_jobs=2", "tracking=none"
    env = os.environ | {"PYTHONPATH": "."}
    result = subprocess.run(
        [sys.executable, "-c", script, *overrides], cwd=tmp_path, env=env, capture_output=True
    )
    assert result.returncode == 0 and b"fmm" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("version", "message"), [((3, 14), '.[ray]"'), ((3, 15), "Ray has no build for Python 3.15")]
)
def test_missing_ray_launcher_error_names_the_fix(version, message):
    error = MissingConfigException("not found", "hydra/launcher/ray", ["basic", "joblib"])
    arguments = Arguments.parse(["-m", "launcher=ray"])
    with patch.object(sys, "version_info", version):
        assert message in format_config_error(error, arguments)
