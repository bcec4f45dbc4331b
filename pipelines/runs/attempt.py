"""A job writes to an attempt subdirectory, which is committed to its run directory when it ends.

An earlier run therefore stays until the new one is complete. A failed attempt is committed only
if that replaces no result. The manifest records the phase of a commit, so that the next run in the
directory completes one that was killed.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, Timeout

from pipelines.messages.errors import InputError
from pipelines.messages.terminal import format_relative_path
from pipelines.runs import ownership, recording
from pipelines.runs.run_directory import (
    ATTEMPT,
    CONFIG,
    COUNTS,
    FAILURE,
    GOLD,
    JOB,
    PREDICTIONS,
    RESULT,
    Failure,
    Run,
)
from segmenters.storage.atomic import list_files, move_files

_TAG = "run"
_ARCHIVING, _MOVING = "attempt: archiving", "attempt: moving"


def create_job_lock(directory: Path) -> BaseFileLock:
    """Return the lock that a job holds while it runs.

    Args:
        directory: The run directory.
    """
    return ownership.create_lock(directory / ".job.lock")


def check_run_directory(
    directory: Path, inputs: Iterable[Path] = (), outputs: Iterable[str] = ()
) -> None:
    """Detect, before a job starts, the conflicts that would prevent its commit.

    Args:
        directory: The run directory.
        inputs: The files and directories that the job reads.
        outputs: The names of the files that it writes, besides those of every run.

    Raises:
        InputError: If the run would overwrite a foreign file or replace one of `inputs`.
    """
    names = ATTEMPT, JOB, CONFIG, RESULT, COUNTS, GOLD, PREDICTIONS, *outputs
    ownership.check_names_available(directory, names)
    files = map(Path, _list_run_files(directory))
    replaced = {(directory / path).resolve() for file in files for path in (file, *file.parents)}
    for path in inputs:
        if path.resolve() in replaced:
            raise InputError(f"the run would replace its input {path}; choose another directory")


def find_finished_run(directory: Path) -> Run | None:
    """Return a directory's finished run, or None if it has none or a file of it is missing.

    Args:
        directory: The run directory.
    """
    names = ownership.list_tagged_files(directory, _TAG)
    is_complete = RESULT in names and all((directory / name).exists() for name in names)
    return Run.open(directory) if is_complete else None


def prepare_attempt(directory: Path) -> None:
    """Register the attempt subdirectory, and archive an earlier attempt.

    Args:
        directory: The run directory.
    """
    _resume_commit(directory)
    if not ((directory / JOB).exists() or (directory / ATTEMPT / JOB).exists()):
        # The run was deleted, so files with its names may be the user's.
        ownership.unregister_files(directory, _TAG)
    ownership.register_files(directory, [ATTEMPT], "attempt")
    ownership.archive_files(directory, [ATTEMPT], "the files of an unfinished job")


def commit_attempt(directory: Path) -> None:
    """Replace a directory's earlier run with its finished attempt.

    Args:
        directory: The run directory.

    Raises:
        InputError: If that would overwrite a foreign file. The attempt then stays.
    """
    try:
        _promote_attempt(directory)
    except InputError as error:
        location = format_relative_path(directory / ATTEMPT)
        raise InputError(f"{error}. The new run is in {location}") from None


def fail_attempt(directory: Path, status: Failure, message: str) -> None:
    """Record why a directory's latest job has no result.

    Args:
        directory: The run directory.
        status: How the job ended.
        message: The error message.
    """
    attempt, has_result = directory / ATTEMPT, RESULT in _list_run_files(directory)
    if (attempt / JOB).exists() and not has_result:
        with suppress(InputError, OSError):
            check_run_directory(directory, outputs=[FAILURE, *list_files(attempt)])
            (attempt / RESULT).unlink(missing_ok=True)
            _promote_attempt(directory)
    if (attempt / JOB).exists():
        recording.write_failure(attempt, status, message)
    elif not has_result:
        ownership.register_files(directory, [FAILURE], _TAG)
        recording.write_failure(directory, status, message)


def close_abandoned_runs(runs: Iterable[Run], status: Failure, message: str) -> None:
    """Write a failure record for each unfinished run whose process no longer holds its lock.

    Args:
        runs: Runs in any state.
        status: The status to record.
        message: The error message to record.
    """
    for run in (run for run in runs if run.status == "unfinished"):
        with suppress(Timeout), create_job_lock(run.run_directory).acquire(blocking=False):
            _resume_commit(run.run_directory)
            if run.directory.exists() and Run.open(run.directory).status == "unfinished":
                fail_attempt(run.run_directory, status, message)


def archive_run(directory: Path) -> None:
    """Archive a directory's run. Its result moves first, so a partial run never looks finished.

    Args:
        directory: The run directory.
    """
    ownership.archive_files(directory, reversed(_list_run_files(directory)))


def _resume_commit(directory: Path) -> None:
    """Complete a commit whose process was killed. The caller holds the job lock."""
    phase = ownership.read_manifest(directory).get(ATTEMPT)
    if phase in (_ARCHIVING, _MOVING) and (directory / ATTEMPT).is_dir():
        _promote_attempt(directory, phase)


def _promote_attempt(directory: Path, phase: str = _ARCHIVING) -> None:
    def replace_run() -> None:
        names = _sort_records_last(list_files(directory / ATTEMPT))
        ownership.register_files(directory, names, _TAG)
        if phase == _ARCHIVING:
            ownership.register_files(directory, [ATTEMPT], _ARCHIVING)
            archive_run(directory)
            ownership.register_files(directory, [ATTEMPT], _MOVING)
        move_files(names, directory / ATTEMPT, directory)
        with suppress(OSError):
            ownership.delete_files(directory, [ATTEMPT])
            ownership.unregister_files(directory)

    # Only the main thread receives KeyboardInterrupt, so Ctrl-C cannot stop the renames midway.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(replace_run).result()


def _list_run_files(directory: Path) -> list[str]:
    names = ownership.list_tagged_files(directory, _TAG)
    return _sort_records_last(name for name in names if (directory / name).exists())


def _sort_records_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == RESULT, name == JOB))
