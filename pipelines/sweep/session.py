"""The life cycle of one command's jobs: the output directory, monitoring and the summary."""

import logging
import shlex
import signal
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from pipelines.config.plan import Tracking
from pipelines.messages.errors import InputError, format_user_error
from pipelines.messages.terminal import format_relative_path
from pipelines.runs import attempt, ownership, sweep_directory
from pipelines.runs.run_directory import Failure, Run
from pipelines.runs.sweep_directory import Sweep
from pipelines.sweep.monitor import JobMonitor, format_job_label

if TYPE_CHECKING:
    from pipelines.tracking.logger import MlflowLogger

log = logging.getLogger(__name__)


class _Terminated(KeyboardInterrupt):
    """Raised on SIGTERM, so that it is handled like Ctrl-C."""


class Session:
    """Supervises the jobs of one command, in the process that the user started.

    Args:
        cleanup: Releases the lock and the signal handler when the command ends.
        is_resumable: Whether `resume=true` can continue the command after an interruption.

    Attributes:
        monitor: Reads the jobs' directories. It exists once `start` has been called.
    """

    monitor: JobMonitor

    def __init__(self, cleanup: ExitStack, *, is_resumable: bool = True) -> None:
        self._cleanup, self._is_resumable = cleanup, is_resumable
        self._polling = cleanup.enter_context(ExitStack())
        self._has_started = False
        self._mlflow_logger: MlflowLogger | None = None
        self._experiment = ""

    def connect_tracking(self, tracking: Tracking) -> None:
        """Open the MLflow store, if tracking is enabled.

        Args:
            tracking: The store and the experiment.

        Raises:
            InputError: The store is unreachable.
        """
        if not tracking.enabled:
            return
        from pipelines.tracking.logger import MlflowLogger

        try:
            self._mlflow_logger, self._experiment = MlflowLogger(tracking), tracking.experiment
        except InputError as error:
            hint = (
                "With tracking=none jobs run without MLflow, and `segbench upload` logs them later."
            )
            raise InputError(f"{error}\n{hint}") from None

    def lock_directory(self, directory: Path) -> None:
        """Create a directory, and lock it until the command ends.

        Args:
            directory: The command's output directory.

        Raises:
            InputError: Another command holds the lock.
        """
        directory.mkdir(parents=True, exist_ok=True)
        try:
            lock = ownership.create_lock(directory / ".command.lock")
            self._cleanup.enter_context(lock.acquire(blocking=False))
        except Timeout:
            raise InputError(f"another command is working in {directory}") from None

    def start(self, directory: Path, sweep: Sweep | None, *, is_parallel: bool = False) -> None:
        """Start monitoring, before the first job.

        Args:
            directory: The locked output directory.
            sweep: The sweep's record, or None for a single run.
            is_parallel: Whether the jobs run in other processes, and so must be polled.
        """
        self._directory, self._sweep = directory, sweep
        self.monitor = JobMonitor(directory, sweep, self._mlflow_logger)
        self._has_started = True
        attempt.close_abandoned_runs(self.monitor.read_runs(), "killed", "its process was killed")
        if sweep:
            self.monitor.call_logger(lambda mlflow_logger: mlflow_logger.open_sweep(sweep))
            self.monitor.update_all_runs(announce=False)
        if is_parallel:
            self._polling.enter_context(self.monitor.poll_in_background())

    def execute(self, run_jobs: Callable[[], None]) -> int:
        """Run the jobs, and summarize them even after an error or an interruption.

        Args:
            run_jobs: Calls `start`, and then runs all jobs.

        Returns:
            The exit status: 0, or 128 plus the number of the signal that interrupted the jobs.

        Raises:
            InputError: A job, the launcher, the report or logging to MLflow failed.
        """
        previous_handler = signal.signal(signal.SIGTERM, _raise_terminated)
        self._cleanup.callback(signal.signal, signal.SIGTERM, previous_handler)
        try:
            run_jobs()
        except KeyboardInterrupt as interrupt:
            self._finish("killed", "interrupted")
            return 128 + (signal.SIGTERM if isinstance(interrupt, _Terminated) else signal.SIGINT)
        except Exception as error:
            if not self._has_started:
                raise
            cause = format_user_error(error) or f"the launcher stopped: {error!r}"
            errors = list(dict.fromkeys([*self._finish("failed", cause), cause]))
        else:
            errors = self._finish(None, "its process died")
        if errors:
            raise InputError("\n".join(errors))
        return 0

    def _finish(self, failure: Failure | None, cause: str) -> list[str]:
        """Close unfinished runs, print the results, and return all error messages."""
        if not self._has_started:
            return []
        self._polling.close()
        attempt.close_abandoned_runs(self.monitor.read_runs(), failure or "failed", cause)
        self.monitor.flush_runs()
        runs = self.monitor.read_runs()
        errors = self._format_job_errors(runs)
        if self._sweep:
            status = failure or ("failed" if errors else "finished")
            errors += self._summarize_sweep(self._sweep, runs, status)
            if failure and self._is_resumable:
                log.info("to run the remaining jobs, repeat the command with resume=true")
        elif runs and not (errors or failure):
            from pipelines.report.terminal import print_run

            print_run(runs[0])
            log.info("run directory: %s", format_relative_path(self._directory))
        if tracking_error := self.monitor.tracking_error:
            command = ["segbench", "upload", format_relative_path(self._directory)]
            command += ["--experiment", self._experiment]
            errors.append(f"{tracking_error}\nwhen MLflow is back, run: {shlex.join(command)}")
        return errors

    def _summarize_sweep(self, sweep: Sweep, runs: list[Run], status: str) -> list[str]:
        from pipelines.report import REPORT, write_comparison
        from pipelines.report.terminal import print_leaderboard

        if status == "finished":
            sweep.archive_stale_runs(self._directory)
        leaderboard, errors = None, []
        try:
            leaderboard = write_comparison(runs, self._directory) if runs else None
        except InputError as error:
            errors.append(f"{error}\n`segbench compare` makes the report from the run directories")
        scores = leaderboard.get_best_scores() if leaderboard else {}
        files = sweep_directory.list_summary_files(self._directory)
        self.monitor.call_logger(
            lambda mlflow_logger: mlflow_logger.close_sweep(sweep, status, scores, files)
        )
        if leaderboard and leaderboard.sections:
            print_leaderboard(leaderboard)
            if len(leaderboard.sections) == 1 and (best := leaderboard.sections[0].best):
                log.info("best: %s, in %s", best.name, format_relative_path(best.runs[0].directory))
            log.info("report: %s", format_relative_path(self._directory / REPORT))
        return errors

    def _format_job_errors(self, runs: list[Run]) -> list[str]:
        """Return each distinct error once, after the labels of the jobs that had it."""
        labels: dict[str, list[str]] = {}
        for run in runs:
            if run.status != "finished":
                labels.setdefault(run.error_message or "still running", []).append(
                    format_job_label(run)
                )
        if not self._sweep:
            return list(labels)
        return [f"{', '.join(jobs)}: {message}" for message, jobs in labels.items()]


def _raise_terminated(signal_number: int, frame: object) -> None:
    raise _Terminated
