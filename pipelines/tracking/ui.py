"""Starts MLflow's UI on loopback, and prints the link to the runs table."""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from pipelines.messages.errors import InputError
from pipelines.tracking.sqlite import build_sqlite_uri, get_artifact_root
from pipelines.tracking.store import Store

log = logging.getLogger(__name__)

_HOST, _DEFAULT_PORT = "127.0.0.1", 5000
_LOG_LINES_SHOWN = 5


def serve_ui(uri: str | None, experiment: str | None, port: int | None) -> int:
    """Serve the UI until interrupted, and return the exit status.

    Args:
        uri: The tracking URI. For an HTTP server, only its link is printed.
        experiment: The experiment to link to; None selects that of the latest run.
        port: None selects 5000, or a free port if that is in use.

    Raises:
        InputError: If the store is missing, the port is in use, or the server exits.
    """
    store = Store.open(uri, create=False)
    experiment_id = _choose_experiment_id(store, experiment)
    page = f"#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    if store.address.is_server:
        print(f"{str(store.address).rstrip('/')}/{page}")
        return 0
    port = _find_free_port(port)
    database = store.address.database
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": build_sqlite_uri(database) if database else store.address.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # 14 processes that a viewer does not need
    }
    command = [sys.executable, "-P", "-m", "mlflow", "ui", "--workers=1"]
    # Otherwise an experiment created in the UI would be writable only through this server.
    root = get_artifact_root(database or Path.cwd() / "mlflow.db")
    command.append(f"--default-artifact-root={root}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log.info("starting MLflow; Ctrl-C stops it")
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        server = subprocess.Popen(
            [*command, f"--host={_HOST}", f"--port={port}"],
            env=environment,
            stdout=output,
            stderr=output,
        )
        try:
            while server.poll() is None and not _is_healthy(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"http://{_HOST}:{port}/{page}", flush=True)
            server.wait()
        except KeyboardInterrupt:
            _stop_server(server)
            return 0
        output.seek(0)
        log_tail = "".join(output.readlines()[-_LOG_LINES_SHOWN:])
    raise InputError(f"MLflow's UI stopped:\n{store.address.mask_secrets(log_tail)}")


def _choose_experiment_id(store: Store, name: str | None) -> str:
    if name:
        return store.get_experiment_id(name, create=False)
    with store.wrap_errors():
        experiments = [experiment.experiment_id for experiment in store.client.search_experiments()]
        latest = store.client.search_runs(experiments, max_results=1)
    return latest[0].info.experiment_id if latest else "0"


def _find_free_port(requested: int | None) -> int:
    for port in (_DEFAULT_PORT, 0) if requested is None else (requested,):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    raise InputError(f"port {requested} is not free; choose another with --port")


def _is_healthy(port: int) -> bool:
    try:
        build_opener(ProxyHandler({})).open(f"http://{_HOST}:{port}/health", timeout=5).close()
    except OSError:
        return False
    return True


def _stop_server(server: subprocess.Popen[bytes]) -> None:
    """MLflow's command runs the web server as a child, which would outlive it."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(server.pid).children(recursive=True):
            child.terminate()
    server.terminate()
    server.wait()
