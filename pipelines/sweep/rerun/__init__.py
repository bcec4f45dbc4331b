"""Repeats a recorded run or sweep, and compares the new results with the recorded ones."""

import logging
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, chdir
from pathlib import Path

from pipelines.messages.errors import InputError
from pipelines.runs.naming import JobNames
from pipelines.runs.provenance import get_versions
from pipelines.runs.sweep_directory import Sweep, create_unique_directory
from pipelines.runs.workspace import Workspace
from pipelines.sweep.rerun.differences import list_version_changes, print_comparison
from pipelines.sweep.rerun.inputs import find_working_directory, verify_inputs
from pipelines.sweep.rerun.record import Record, read_record
from pipelines.sweep.session import Session
from pipelines.tasks.job import run_job

log = logging.getLogger(__name__)


def rerun_record(
    source: str,
    output_directory: Path | None = None,
    *,
    trust: bool = False,
    tracking_uri: str | None = None,
) -> int:
    """Train and score again with the recorded settings, without the model cache or MLflow logging.

    Args:
        source: A run directory, a sweep directory or an MLflow run id.
        output_directory: A new or empty directory. By default, a new one in `outputs/reruns`.
        trust: Whether to import external code that the record names.
        tracking_uri: The MLflow store in which to look up a run id.

    Returns:
        The exit status: 0 if all predictions are identical, 1 if any differ, or 128 plus the
        number of the signal that interrupted the jobs.

    Raises:
        InputError: The record is unusable, an input file has changed, or a job failed.
    """
    if output_directory and output_directory.exists() and any(output_directory.iterdir()):
        raise InputError(f"--output {output_directory} is not empty; a rerun needs a new directory")
    with ExitStack() as cleanup:
        download_directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        record = read_record(source, download_directory, trust=trust, tracking_uri=tracking_uri)
        working_directories = [find_working_directory(job) for job in record.jobs]
        for directory in set(working_directories) - {Path.cwd()}:
            log.info("relative paths are resolved against %s", directory)
        for job, directory in zip(record.jobs, working_directories, strict=True):
            with chdir(directory):
                verify_inputs(job)
        version_changes = list_version_changes((job.run, get_versions()) for job in record.jobs)
        log.info("the input files match the recorded hashes")
        log.info("versions that differ: %s", ", ".join(version_changes) or "none")
        default_directory = Path("outputs", "reruns", time.strftime("%Y-%m-%d_%H-%M-%S"))
        output = (output_directory or create_unique_directory(default_directory)).absolute()
        session = Session(cleanup, is_resumable=False)
        try:
            status = session.execute(
                lambda: _run_jobs(record, working_directories, output, session)
            )
        except InputError:
            print_comparison(record.jobs, output, version_changes)
            raise
        return status or int(not print_comparison(record.jobs, output, version_changes))


def _run_jobs(
    record: Record, working_directories: Sequence[Path], output: Path, session: Session
) -> None:
    session.lock_directory(output)
    name = record.sweep_name
    sweep = None if name is None else Sweep.begin(output, f"rerun of {name}", [f"rerun of {name}"])
    session.start(output, sweep)
    job_names = JobNames(job.plan for job in record.jobs)
    for job, working_directory in zip(record.jobs, working_directories, strict=True):
        workspace = Workspace(
            directory=output / job.subdirectory,
            sweep=sweep.id if sweep else None,
            on_run_update=session.monitor.update_run,
        )
        workspace.directory.mkdir(parents=True, exist_ok=True)
        with chdir(working_directory):
            run_job(job.plan, workspace, names=job_names, overrides=job.run.job.overrides)
