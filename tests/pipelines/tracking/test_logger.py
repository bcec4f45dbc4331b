import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pipelines.config.plan import Tracking
from pipelines.messages.errors import InputError
from pipelines.report import write_comparison
from pipelines.runs.run_directory import Run, find_runs
from pipelines.tracking import download_run, download_runs
from pipelines.tracking.logger import MlflowLogger
from pipelines.tracking.store import Store
from pipelines.tracking.upload import upload_runs
from tests.stored.test_stored_mlflow import list_logged_runs, project  # noqa: F401

pytestmark = pytest.mark.usefixtures("project")


def upload_sweep(experiment):
    upload_runs(
        [Path("sweep")], None, experiment, lambda *args: write_comparison(*args).get_best_scores()
    )


def list_statuses(experiment):
    return [run.info.status for run in list_logged_runs(experiment)]


def test_missing_artifact_library_fails_running_runs(monkeypatch):
    for module in ("boto3", "botocore"):  # With them, this would look for credentials outside.
        monkeypatch.setitem(sys.modules, module, None)
    Store.open(None).client.create_experiment("cloud", "s3://bucket/runs")
    with pytest.raises(InputError, match=r"artifacts at s3://bucket/runs.*boto"):
        upload_sweep("cloud")
    assert list_statuses("cloud") == ["FAILED"] * 2


def test_upload_completes_runs_after_artifact_store_recovers(tmp_path, caplog):
    (tmp_path / "disk").write_text("not a directory")
    Store.open(None).client.create_experiment("later", (tmp_path / "disk" / "runs").as_uri())
    with pytest.raises(InputError, match="artifacts at file:"):
        upload_sweep("later")
    assert all("segbench.incomplete" in run.data.tags for run in list_logged_runs("later"))

    (tmp_path / "disk").unlink()
    download_runs("later", None, tmp_path / "early")
    assert "hmm-test normalize=true is left out" in caplog.text
    upload_sweep("later")
    assert list_statuses("later") == ["FINISHED"] * 3
    assert not any("segbench.incomplete" in run.data.tags for run in list_logged_runs("later"))


def test_experiment_created_in_ui_is_writable_and_relocatable(tmp_path, monkeypatch):
    Store.open(None).client.create_experiment("clicked", "mlflow-artifacts:/2")
    upload_sweep("clicked")
    assert list_statuses("clicked") == ["FINISHED"] * 3

    (moved := tmp_path / "moved").mkdir()
    for name in ("mlflow.db", "mlruns"):
        shutil.move(name, moved)
    monkeypatch.chdir(moved)
    download_runs("clicked", None, moved / "fetched")
    assert len(list(moved.glob("fetched/*/result.json"))) == 2


def test_leak_appears_in_name_and_tags():
    run = Run.open(Path("sweep", "0"))
    MlflowLogger(Tracking.from_mapping({"experiment": "leaks"})).log_run(
        replace(run, leaks=("It saw the test.",)), None
    )
    (mlflow_run,) = list_logged_runs("leaks")
    assert mlflow_run.info.run_name == "hmm-test (leaked)"
    assert (mlflow_run.data.tags["leaked"], mlflow_run.data.tags["leak"]) == (
        "true",
        "It saw the test.",
    )


def test_download_run_fetches_job_or_sweep(tmp_path):
    parent, _, second_job = list_logged_runs("segbench")
    expected_ids = [run.job.id for run in find_runs([Path("sweep")])]
    download_run(second_job.info.run_id, None, tmp_path / "job")
    assert Run.open(tmp_path / "job").job.id == expected_ids[1]
    download_run(parent.info.run_id, None, tmp_path / "jobs")
    assert [Run.open(tmp_path / "jobs" / index).job.id for index in "01"] == expected_ids


def test_download_run_rejects_unknown_and_foreign_runs(tmp_path):
    foreign_id = Store.open(None).client.create_run("0").info.run_id
    for run_id, uri, message in [
        (foreign_id, None, "not logged by segbench"),
        ("0" * 32, None, "not found"),
        ("no id", None, "not the id of a run"),
        (foreign_id, "sqlite:///missing.db", "there is no"),
    ]:
        with pytest.raises(InputError, match=message):
            download_run(run_id, uri, tmp_path / "job")
    assert not Path("missing.db").exists() and not Path("job").exists()
