"""MLflow stores that versions 0.1.0 and 0.2.0 wrote, each with its sweep directory and corpus.

An archive has the database as SQL. Only absolute paths were changed.
"""

import csv
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from pipelines.report import write_comparison
from pipelines.runs.run_directory import find_runs
from pipelines.tracking import download_runs
from pipelines.tracking.store import Store
from pipelines.tracking.upload import upload_runs


@pytest.fixture
def project(request, tmp_path, monkeypatch):
    format_version = getattr(request, "param", 1)
    with zipfile.ZipFile(Path(__file__).with_name(f"mlflow_{format_version}.zip")) as archive:
        archive.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database:
        database.executescript((tmp_path / "mlflow.sql").read_text("utf-8"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def list_logged_runs(experiment):
    store = Store.open(None)
    return store.client.search_runs([store.get_experiment_id(experiment)], order_by=["start_time"])


@pytest.mark.parametrize("project", [1, 2], indirect=True)
def test_stored_runs_and_models_load(project):
    import mlflow.pyfunc

    download_runs("segbench", None, project / "downloaded")
    downloaded, stored = find_runs([project / "downloaded"]), find_runs([project / "sweep"])
    contents = [
        [{file.name: file.read_bytes() for file in run.list_files()} for run in runs]
        for runs in (downloaded, stored)
    ]
    assert len(stored) == 2 and contents[0] == contents[1]

    client, run = Store.open(None).client, list_logged_runs("segbench")[1]
    model = client.get_logged_model(
        client.get_run(run.info.run_id).outputs.model_outputs[0].model_id
    )
    raw = [line.replace(" ", "") for line in stored[0].read_lines("gold.txt")]
    words = mlflow.pyfunc.load_model(model.artifact_location).predict(raw)
    # A rule now keeps this numeral whole.
    expected = [
        line.replace("二〇二 四年", "二〇二四 年")
        for line in stored[0].read_lines("predictions.txt")
    ]
    assert list(map(" ".join, words)) == expected


def test_upload_of_stored_sweep_is_idempotent_and_names_jobs(project):
    before = [run.info.run_id for run in list_logged_runs("segbench")]
    for experiment in (None, "again"):
        upload_runs(
            [project / "sweep"],
            None,
            experiment,
            lambda *args: write_comparison(*args).get_best_scores(),
        )
    assert [run.info.run_id for run in list_logged_runs("segbench")] == before
    parent, *jobs = list_logged_runs("again")
    names = [job.info.run_name for job in jobs]
    assert names == ["hmm-test normalize=true", "hmm-test normalize=false"]
    assert parent.data.metrics == list_logged_runs("segbench")[0].data.metrics


def test_stored_and_new_runs_are_ranked_together(project, segbench):
    corpus = "corpus=files", "corpus.train=train.txt", "corpus.test=test.txt"
    segbench("run", *corpus, "segmenter=dag")
    segbench("compare", "--experiment", "segbench", "--output", "both")
    with (project / "both" / "leaderboard.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["name"] for row in rows) == [
        "dag",
        "hmm normalize=false",
        "hmm normalize=true",
    ]
    assert {(row["section"], row["trained_on"]) for row in rows} == {("test", "train")}
    assert all(row["p_value"] for row in rows[1:])
    assert 'class="explorer"' in (project / "both" / "report.html").read_text("utf-8")
