"""Reads the jobs' directories in the driver's process, to report progress and log to MLflow."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.messages.errors import InputError
from pipelines.runs.run_directory import ATTEMPT, AUDIT, Run, is_run_directory
from pipelines.runs.sweep_directory import Sweep

if TYPE_CHECKING:
    from pipelines.tracking.logger import MlflowLogger

log = logging.getLogger(__name__)

_POLL_INTERVAL_SECONDS = 1.0


class JobMonitor:
    """Reports each job's result once, and copies its state to MLflow.

    Args:
        directory: The command's output directory.
        sweep: The sweep's record, or None for a single run.
        mlflow_logger: The MLflow logger, or None if tracking is disabled.

    Attributes:
        tracking_error: The error that stopped logging to MLflow. The jobs continue regardless.
    """

    def __init__(
        self, directory: Path, sweep: Sweep | None, mlflow_logger: MlflowLogger | None
    ) -> None:
        self._directory, self._sweep, self._mlflow_logger = directory, sweep, mlflow_logger
        self._lock = threading.Lock()
        self._ended_job_ids: set[str] = set()
        self._logged_warnings: set[str] = set()
        self.tracking_error: str | None = None

    def read_runs(self) -> list[Run]:
        """Return the current state of this command's runs."""
        if self._sweep:
            return self._sweep.list_runs(self._directory)
        has_started = is_run_directory(self._directory / ATTEMPT) or is_run_directory(
            self._directory
        )
        return [Run.open_latest(self._directory)] if has_started else []

    def update_run(self, directory: Path) -> None:
        """Process the current state of one run.

        Args:
            directory: The run directory.
        """
        self._process_run(Run.open_latest(directory), announce=True)

    def update_all_runs(self, *, announce: bool = True) -> None:
        """Process the current state of every run.

        Args:
            announce: Whether to log the results of the jobs that have ended.
        """
        for run in self.read_runs():
            self._process_run(run, announce=announce)

    def flush_runs(self) -> None:
        """Process every run for the last time, and retry MLflow once if it has failed."""
        self.update_all_runs()
        if self.tracking_error:
            self.tracking_error = None
            self._ended_job_ids.clear()
            self.update_all_runs(announce=False)

    def call_logger(self, action: Callable[[MlflowLogger], None]) -> None:
        """Log to MLflow, unless tracking is disabled or has failed.

        Args:
            action: Receives the logger. Its `InputError` is stored in `tracking_error`.
        """
        if self._mlflow_logger and not self.tracking_error:
            try:
                action(self._mlflow_logger)
            except InputError as error:
                self.tracking_error = str(error)
                log.warning("logging to MLflow has stopped; the run directories stay complete")

    @contextmanager
    def poll_in_background(self) -> Iterator[None]:
        """Poll the run directories in a thread, for jobs that run in other processes."""
        stop_event = threading.Event()

        def poll_runs() -> None:
            while not stop_event.wait(_POLL_INTERVAL_SECONDS):
                with suppress(OSError, InputError):  # A job is renaming its files.
                    self.update_all_runs()

        thread = threading.Thread(target=poll_runs, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()

    def _process_run(self, run: Run, *, announce: bool) -> None:
        with self._lock:
            if run.job.id in self._ended_job_ids:
                return
            if run.status != "unfinished":
                self._ended_job_ids.add(run.job.id)
                if announce:
                    self._log_result(run)
            self.call_logger(lambda mlflow_logger: mlflow_logger.log_run(run, self._sweep))

    def _log_result(self, run: Run) -> None:
        if self._sweep:
            log.info("%s: %s", format_job_label(run), _format_result(run))
        for message in (run.read_document(AUDIT) or {}).get("warnings", ()):
            if (warning := f"{run.job.dataset}: {message}") not in self._logged_warnings:
                self._logged_warnings.add(warning)
                log.warning("%s", warning)


def format_job_label(run: Run) -> str:
    """Return a label such as `#3 hmm-pku`.

    Args:
        run: A job of a sweep.
    """
    return f"#{run.run_directory.name} {run.job.name}"


def _format_result(run: Run) -> str:
    if run.status != "finished":
        return run.status
    metric = run.build_scorer().primary
    score = "undefined" if run.metrics[metric] is None else f"{run.metrics[metric]:.4f}"
    is_reused = bool(run.metadata.get("reused_model"))
    return f"{metric} {score}" + " (leaked)" * bool(run.leaks) + " (model reused)" * is_reused
