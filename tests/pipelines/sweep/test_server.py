"""A real MLflow server on a real PostgreSQL."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import requests

from pipelines.tracking.address import Address, strip_credentials
from pipelines.tracking.store import Store
from tests.pipelines.sweep.conftest import get_logged_runs, kill_tree, wait_until

MLFLOW = Path(sys.executable).with_name("mlflow")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_healthy(url):
    try:
        return requests.get(url, timeout=5).ok
    except requests.RequestException:
        return False


@pytest.fixture
def postgres(program):
    path = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])  # noqa: PTH207
    control, port = program("pg_ctl", path), find_free_port()
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_pg_ctl(*arguments):
            command = [control, "-D", f"{directory}/data", "-s", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True)

        run_pg_ctl("initdb", "-o", "--auth=trust --username=team --encoding=UTF8 --no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {directory} -F"
        run_pg_ctl("start", "-l", f"{directory}/log", "-o", options)
        yield f"postgresql://team@127.0.0.1:{port}/postgres"
        run_pg_ctl("stop", "-m", "immediate")


def test_sweep_survives_server_crash_and_uploads_once(
    postgres, segbench, background, tools, tmp_path
):
    port = find_free_port()
    plain, secret = f"http://127.0.0.1:{port}", f"http://ann:s3cret@127.0.0.1:{port}"

    def start_server():
        options = f"--backend-store-uri={postgres}", f"--port={port}", "--workers=1"
        server = background(
            MLFLOW, "server", *options, env={"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        )
        wait_until(lambda: is_healthy(f"{plain}/health"), server)
        return server

    server = start_server()
    (tmp_path / "hold").touch()
    arguments = (
        *tools("by_pair", "by_character", "held"),
        "launcher=joblib",
        f"tracking.uri={secret}",
    )
    sweep = background("segbench", "run", *arguments)
    wait_until(lambda: (tmp_path / "reached").exists(), sweep)
    wait_until(
        lambda: [job.info.status for job in get_logged_runs(plain)[2]].count("FINISHED") == 2, sweep
    )
    kill_tree(server)
    (tmp_path / "hold").unlink()
    output = sweep.communicate(timeout=180)[0]
    assert sweep.returncode == 1 and "segbench upload multirun/" in output, output
    assert len(list(tmp_path.glob("multirun/*/*/*/result.json"))) == 3

    start_server()
    for _ in range(2):
        output += segbench("upload", "multirun", "--tracking-uri", secret).stderr
    client, [parent], jobs = get_logged_runs(plain)
    assert [run.info.status for run in (parent, *jobs)] == ["FINISHED"] * 4
    assert all(len(client.get_metric_history(job.info.run_id, "f1")) == 1 for job in jobs)
    assert any(tmp_path.glob("mlartifacts/**/report.html"))
    for uri in (postgres, postgres.replace("postgresql:", "postgresql+psycopg2:")):
        assert len(Store.open(uri).client.search_runs([parent.info.experiment_id])) == 4
    assert "s3cret" not in output + repr(jobs)
    assert not [
        file for file in tmp_path.rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()
    ]


@pytest.mark.parametrize(
    "uri",
    [
        "https://ann:s3cret@host/path",
        "https://s3cret@host",
        "postgresql://ann:p@s3cret/#@host/db",
        "postgresql://host/db?user=ann&password=s3cret",
    ],
)
def test_address_hides_credentials(uri):
    address = Address(uri)
    shown = [
        strip_credentials(uri),
        str(address),
        repr(address),
        address.mask_secrets(f"no {uri}!"),
    ]
    assert "s3cret" not in "".join(shown) and "host" in str(address)


def test_credentials_in_config_file_are_rejected(segbench, tmp_path):
    (tmp_path / "mine" / "tracking").mkdir(parents=True)
    (tmp_path / "mine/tracking/team.yaml").write_text("uri: http://ann:s3cret@127.0.0.1:9")
    done = segbench("run", "--config-dir", "mine", "tracking=team", status=1)
    assert "MLFLOW_TRACKING_URI" in done.stderr and "s3cret" not in done.stderr
