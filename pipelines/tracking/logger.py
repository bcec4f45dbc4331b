"""Logs run directories to MLflow, idempotently."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import time

from mlflow.entities import Metric, RunTag

from pipelines.config.plan import Tracking
from pipelines.runs.run_directory import MODEL, Run
from pipelines.runs.sweep_directory import Sweep
from pipelines.tracking import entities
from pipelines.tracking.store import ID_TAG, KIND_TAG, PARENT_TAG, ArtifactError, Store

_STATUS = {"finished": "FINISHED", "failed": "FAILED", "killed": "KILLED", "unfinished": "RUNNING"}
_INCOMPLETE_TAG = "segbench.incomplete"


@dataclass
class _RunState:
    """An MLflow run, and how much of its directory has been logged."""

    run_id: str
    artifact_uri: str
    status: str
    is_deleted: bool
    is_incomplete: bool
    curve_length: int = 0


class MlflowLogger:
    """Logs to one experiment of one store. Every method may raise TrackingError.

    Args:
        settings: The store, the experiment and whether to log models.
    """

    def __init__(self, settings: Tracking) -> None:
        self._store = Store.open(settings.uri)
        self._client = self._store.client
        self._experiment_id = self._store.get_experiment_id(settings.experiment)
        self._log_models = settings.log_model
        self._states: dict[str, _RunState] = {}

    def open_sweep(self, sweep: Sweep) -> None:
        """Create a sweep's parent run, or reopen it.

        Args:
            sweep: The sweep's record.
        """
        with self._store.wrap_errors():
            parent = self._get_parent_state(sweep)
            if parent.status != "RUNNING" and not parent.is_deleted:
                self._client.update_run(parent.run_id, "RUNNING")
                parent.status = "RUNNING"

    def close_sweep(
        self, sweep: Sweep, status: str, scores: Mapping[str, float], files: list[Path]
    ) -> None:
        """Log a sweep's summary to its parent run, and end that run.

        Args:
            sweep: The sweep's record.
            status: A value of `Run.status`.
            scores: The best scores, by metric name.
            files: The report and the leaderboards.
        """
        with self._store.wrap_errors():
            parent = self._get_parent_state(sweep)
            if parent.is_deleted:
                return
            logged = self._client.get_run(parent.run_id).data.metrics
            metrics = entities.build_metrics(scores, time())
            changed = [metric for metric in metrics if logged.get(metric.key) != metric.value]
            self._client.log_batch(parent.run_id, metrics=changed)
            with self._terminate_on_exit(parent, _STATUS[status], time()):
                for file in files:
                    self._client.log_artifact(parent.run_id, str(file))

    def log_run(self, run: Run, sweep: Sweep | None) -> None:
        """Create or update a job's MLflow run to match its directory.

        Args:
            run: A run in any state.
            sweep: The sweep whose parent run it belongs to, if any.
        """
        with self._store.wrap_errors():
            job = run.job
            tags = {KIND_TAG: "job"}
            if sweep:
                tags[PARENT_TAG] = self._get_parent_state(sweep).run_id
            is_new = job.id not in self._states
            state = self._get_state(job.id, job.name, job.started, tags)
            status = _STATUS[run.status]
            if state.is_deleted or (
                status == state.status != "RUNNING" and not state.is_incomplete
            ):
                return
            points, length = entities.build_curve_metrics(run, state.curve_length)
            if status != "RUNNING":
                self._log_ended_run(state, run, points, with_parameters=is_new)
            elif is_new or points:
                self._client.log_batch(
                    state.run_id, points, entities.build_parameters(job) * is_new
                )
            state.status, state.curve_length = status, length

    def _log_ended_run(
        self, state: _RunState, run: Run, points: list[Metric], *, with_parameters: bool
    ) -> None:
        ended = run.ended or time()
        self._client.log_batch(
            state.run_id,
            [*points, *entities.build_metrics(run.metrics, ended)],
            entities.build_parameters(run.job) * with_parameters,
            [RunTag(*tag) for tag in entities.build_tags(run).items()],
        )
        if run.datasets:
            self._client.log_inputs(state.run_id, entities.build_inputs(run))
        with self._terminate_on_exit(state, _STATUS[run.status], ended):
            for file in run.list_files():
                self._client.log_artifact(state.run_id, str(file))
            if self._log_models and run.status == "finished" and (run.directory / MODEL).is_dir():
                from pipelines.tracking.pyfunc import log_model

                log_model(self._client, self._experiment_id, state.run_id, run.directory / MODEL)

    @contextmanager
    def _terminate_on_exit(self, state: _RunState, status: str, ended: float) -> Iterator[None]:
        """End a run after the block has logged its artifacts, so a finished run is complete."""
        try:
            with self._store.wrap_artifact_errors(state.artifact_uri):
                yield
        except ArtifactError as error:
            self._fail_running_runs(str(error))
            raise
        if state.is_incomplete:
            self._client.delete_tag(state.run_id, _INCOMPLETE_TAG)
        self._client.set_terminated(state.run_id, status, entities.to_milliseconds(ended))
        state.status, state.is_incomplete = status, False

    def _fail_running_runs(self, message: str) -> None:
        """Logging stops, so no run may stay running. A later upload completes them."""
        for state in self._states.values():
            if state.status == "RUNNING" and not state.is_deleted:
                self._client.set_tag(state.run_id, _INCOMPLETE_TAG, message)
                self._client.set_terminated(state.run_id, "FAILED")
                state.status, state.is_incomplete = "FAILED", True

    def _get_parent_state(self, sweep: Sweep) -> _RunState:
        return self._get_state(sweep.id, sweep.name, sweep.started, {KIND_TAG: "sweep"})

    def _get_state(
        self, record_id: str, name: str, started: float, tags: dict[str, str]
    ) -> _RunState:
        if record_id not in self._states:
            run = self._store.find_run(self._experiment_id, record_id) or self._client.create_run(
                self._experiment_id,
                entities.to_milliseconds(started),
                {ID_TAG: record_id, "mlflow.source.name": "segbench", **tags},
                name[: entities.MAX_RUN_NAME_LENGTH],
            )
            self._states[record_id] = _RunState(
                run.info.run_id,
                run.info.artifact_uri,
                run.info.status,
                is_deleted=run.info.lifecycle_stage != "active",
                is_incomplete=_INCOMPLETE_TAG in run.data.tags,
            )
        return self._states[record_id]
