"""Connects to an MLflow store, with a short timeout, and finds and downloads its runs."""

import logging
import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.exceptions import MlflowException

from pipelines.messages.errors import InputError, format_user_error
from pipelines.runs.run_directory import JOB
from pipelines.tracking import sqlite
from pipelines.tracking.address import Address, strip_credentials

log = logging.getLogger(__name__)

ID_TAG, KIND_TAG, PARENT_TAG = "segbench.id", "segbench.kind", "mlflow.parentRunId"
_CONNECT_TIMEOUT_SECONDS = 4
_STORE_ERRORS = (MlflowException, OSError, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error)


class TrackingError(InputError):
    """The store is unreachable, or rejected a request."""


class ArtifactError(TrackingError):
    """The tracking store works, but its artifact store does not."""


@dataclass(frozen=True)
class Store:
    """A connection to a tracking store.

    Attributes:
        address: The address that messages show.
        client: The `MlflowClient`.
    """

    address: Address
    client: Any

    @classmethod
    def open(cls, uri: str | None, *, create: bool = True) -> Store:
        """Connect to a store.

        Args:
            uri: The tracking URI; None selects `MLFLOW_TRACKING_URI` or `./mlflow.db`.
            create: Whether to create a missing SQLite store.

        Raises:
            InputError: If the store is missing or unreachable.
        """
        address = Address.from_uri(uri)
        with _wrap_errors(address):
            if database := address.database:
                if not (create or database.exists()):
                    raise InputError(f"there is no {database}; `segbench run` creates it")
                sqlite.prepare_store(database)
                return cls(address, MlflowClient(sqlite.build_sqlite_uri(database)))
            if address.is_server:
                return cls(address, MlflowClient(_check_server_health(address)))
            if address.uri.startswith(("postgresql", "mysql")):
                _check_database_connection(address)
            return cls(address, MlflowClient(address.uri))

    def wrap_errors(self) -> AbstractContextManager[None]:
        """Return a context that converts the store's errors to TrackingError, without secrets."""
        return _wrap_errors(self.address)

    @contextmanager
    def wrap_artifact_errors(self, location: str) -> Iterator[None]:
        """Convert any error to ArtifactError, since artifact libraries share no error type.

        Args:
            location: The artifact URI for the message.
        """
        try:
            yield
        except Exception as error:
            message = _format_error(error, Address(location))
            raise ArtifactError(
                f"MLflow's artifacts at {Address(location)}: {self.address.mask_secrets(message)}"
            ) from None

    def get_experiment_id(self, name: str, *, create: bool = True) -> str:
        """Return an experiment's id.

        Args:
            name: The experiment's name.
            create: Whether to create a missing experiment.

        Raises:
            InputError: If the experiment is missing or deleted.
        """
        database = self.address.database
        with self.wrap_errors(), sqlite.create_store_lock(database) if database else nullcontext():
            if create and self.client.get_experiment_by_name(name) is None:
                self._create_experiment(name)
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                names = ", ".join(other.name for other in self.client.search_experiments())
                raise InputError(f"{self.address} has no experiment {name!r}; it has {names}")
            if create and database and self._needs_local_artifacts(experiment):
                sqlite.localize_artifacts(
                    database, experiment.experiment_id, experiment.artifact_location
                )
        if experiment.lifecycle_stage != "active":
            raise InputError(
                f"the MLflow experiment {name!r} was deleted: choose another name, or restore it "
                f"with `mlflow experiments restore -x {experiment.experiment_id}`"
            )
        return experiment.experiment_id

    def find_run(self, experiment_id: str, record_id: str) -> Any:
        """Return the MLflow run of a job or sweep, even a deleted one, or None.

        Args:
            experiment_id: The experiment to search.
            record_id: `Job.id` or `Sweep.id`.
        """
        _check_id(record_id)
        query = f"tags.`{ID_TAG}` = '{record_id}'"
        matches = self.client.search_runs([experiment_id], query, ViewType.ALL, max_results=1)
        return matches[0] if matches else None

    def download_runs(self, experiment: str, destination: Path) -> None:
        """Download the artifacts of each ended job of an experiment.

        Args:
            experiment: The experiment's name.
            destination: Receives one subdirectory for each job.
        """
        experiment_id = self.get_experiment_id(experiment, create=False)
        with self.wrap_errors():
            for run in self._search_ended_jobs(experiment_id, f"tags.`{KIND_TAG}` = 'job'"):
                if not self._download_job(run, destination / Path(run.info.run_id).name):
                    log.warning("%s is left out: MLflow lacks its files", run.info.run_name)

    def download_run(self, run_id: str, destination: Path) -> None:
        """Download the artifacts of a job, or of each ended job of a sweep.

        Args:
            run_id: The MLflow id of a job's run or of a sweep's parent run.
            destination: Receives a job's files, or a sweep's jobs as `0`, `1`, ... by start time.

        Raises:
            InputError: If segbench did not log the run, or MLflow lacks a job's files.
        """
        _check_id(run_id)
        with self.wrap_errors():
            run = self.client.get_run(run_id)
            if KIND_TAG not in run.data.tags:
                raise InputError(f"the MLflow run {run_id} was not logged by segbench")
            jobs = {destination: run}
            if run.data.tags[KIND_TAG] == "sweep":
                query = f"tags.`{PARENT_TAG}` = '{run_id}'"
                children = self._search_ended_jobs(run.info.experiment_id, query)
                jobs = {destination / str(index): job for index, job in enumerate(children)}
            if not jobs:
                raise InputError(f"the MLflow run {run_id} is a sweep in which no job has ended")
            for directory, job in jobs.items():
                if not self._download_job(job, directory):
                    raise InputError(f"MLflow lacks the files of the run {job.info.run_id}")

    def _search_ended_jobs(self, experiment_id: str, query: str) -> Iterator[Any]:
        query, token = f"{query} AND attributes.status != 'RUNNING'", None
        while True:
            page = self.client.search_runs(
                [experiment_id], query, order_by=["start_time"], page_token=token
            )
            yield from page
            if not (token := page.token):
                return

    def _download_job(self, run: Any, directory: Path) -> bool:
        """Return whether the artifacts include the job's record."""
        directory.mkdir(parents=True, exist_ok=True)
        with self.wrap_artifact_errors(run.info.artifact_uri):
            self.client.download_artifacts(run.info.run_id, "", str(directory))
        return (directory / JOB).exists()

    def _needs_local_artifacts(self, experiment: Any) -> bool:
        """Detect an unused experiment that MLflow's UI created with server-side artifacts."""
        if not experiment.artifact_location.startswith("mlflow-artifacts:"):
            return False
        runs = self.client.search_runs([experiment.experiment_id], run_view_type=ViewType.ALL)
        return all(ID_TAG in run.data.tags and run.info.status == "RUNNING" for run in runs)

    def _create_experiment(self, name: str) -> None:
        database = self.address.database
        location = database and f"{sqlite.get_artifact_root(database)}/{uuid.uuid4().hex[:8]}"
        try:
            self.client.create_experiment(name, location)
        except MlflowException:
            if self.client.get_experiment_by_name(name) is None:  # Not a concurrent creation.
                raise


def _check_id(identifier: str) -> None:
    """An id is interpolated into search queries."""
    if not identifier.isalnum():
        raise InputError(f"{identifier!r} is not the id of a run")


@contextmanager
def _wrap_errors(address: Address) -> Iterator[None]:
    try:
        yield
    except _STORE_ERRORS as error:
        raise TrackingError(f"MLflow at {address}: {_format_error(error, address)}") from None


def _format_error(error: Exception, address: Address) -> str:
    message = address.mask_secrets(format_user_error(error) or str(error)).strip().split("\n")[0]
    return message + "; install it with pip" * isinstance(error, ModuleNotFoundError)


def _check_server_health(address: Address) -> str:
    """Return the URI without credentials, which go to the environment so MLflow hides them."""
    uri = strip_credentials(address.uri).rstrip("/")
    if credentials := address.credentials:
        os.environ["MLFLOW_TRACKING_USERNAME"], os.environ["MLFLOW_TRACKING_PASSWORD"] = credentials
    try:
        requests.get(f"{uri}/health", timeout=_CONNECT_TIMEOUT_SECONDS, allow_redirects=False)
    except requests.exceptions.SSLError:
        pass  # The server responds, and MLflow has its own certificate settings.
    except requests.RequestException:
        raise TrackingError(f"the MLflow server at {address} does not answer") from None
    return uri


def _check_database_connection(address: Address) -> None:
    try:
        arguments = {"connect_timeout": _CONNECT_TIMEOUT_SECONDS}
        engine = sqlalchemy.create_engine(address.uri, connect_args=arguments)
    except (ImportError, ValueError) as error:
        raise TrackingError(f"MLflow at {address}: {_format_error(error, address)}") from None
    engine.connect().close()
    engine.dispose()
