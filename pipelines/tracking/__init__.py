"""MLflow tracking. Importing this package does not import MLflow."""

import os
from pathlib import Path

# MLflow reads these when it is imported. Its default timeouts block a run for four minutes.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
# Otherwise a logged model gets the working directory's uv.lock, which may require segbench.
os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")


def download_runs(experiment: str, uri: str | None, destination: Path) -> None:
    """Download an experiment's run directories, without their models.

    Args:
        experiment: The experiment's name.
        uri: The tracking URI; None selects `MLFLOW_TRACKING_URI` or `./mlflow.db`.
        destination: Receives one subdirectory for each run.
    """
    from pipelines.tracking.store import Store

    Store.open(uri, create=False).download_runs(experiment, destination)


def download_run(run_id: str, uri: str | None, destination: Path) -> None:
    """Download a job's run directory, or those of a sweep's ended jobs, without their models.

    Args:
        run_id: The MLflow id of a job's run or of a sweep's parent run.
        uri: The tracking URI; None selects `MLFLOW_TRACKING_URI` or `./mlflow.db`.
        destination: Receives a job's files, or a sweep's jobs as `0`, `1`, ... by start time.

    Raises:
        InputError: If the store or the run does not exist, or segbench did not log the run.
    """
    from pipelines.tracking.store import Store

    Store.open(uri, create=False).download_run(run_id, destination)
