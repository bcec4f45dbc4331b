"""Output directories: a new one for each command, or the previous one for a resumed sweep."""

import itertools
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from time import time

from pipelines.messages.errors import InputError
from pipelines.runs import attempt, ownership
from pipelines.runs.migration import COMPARISON
from pipelines.runs.recording import write_record
from pipelines.runs.run_directory import ATTEMPT, Run, find_runs, is_run_directory, read_record

SWEEP, BEST_TRIAL, _TAG = "sweep.json", "winner", "sweep"


@dataclass(frozen=True)
class Sweep:
    """A sweep's record.

    Attributes:
        id: A random identifier, which its jobs record as `Job.sweep`.
        name: The name of its parent run in MLflow.
        started: The start time, in seconds since the epoch.
        overrides: The command-line overrides that determine its jobs.
    """

    id: str
    name: str
    started: float
    overrides: list[str]

    @classmethod
    def read(cls, directory: Path) -> Sweep | None:
        """Return a directory's sweep, or None if it has none.

        Args:
            directory: A possible sweep directory.

        Raises:
            InputError: If the record is corrupt.
        """
        if not (directory / SWEEP).is_file() or SWEEP not in ownership.read_manifest(directory):
            return None
        try:
            return cls(**read_record(directory / SWEEP)["sweep"])
        except (KeyError, TypeError) as error:
            raise InputError(f"{directory / SWEEP} is corrupt ({error!r})") from error

    @classmethod
    def begin(cls, directory: Path, name: str, overrides: Sequence[str]) -> Sweep:
        """Record a new sweep. An earlier sweep's runs stay until new ones replace them.

        Args:
            directory: The sweep directory.
            name: The sweep's name.
            overrides: The overrides that determine its jobs.
        """
        previous = ownership.list_tagged_files(directory, _TAG)
        ownership.register_files(directory, [SWEEP], _TAG)
        ownership.archive_files(directory, [*ownership.list_written_files(directory), *previous])
        sweep = cls(uuid.uuid4().hex, name, time(), list(overrides))
        write_record(directory / SWEEP, {"sweep": asdict(sweep)})
        return sweep

    def list_runs(self, directory: Path) -> list[Run]:
        """Return the latest state of this sweep's jobs, by start time.

        Args:
            directory: The sweep directory, which may hold other runs too.
        """
        runs = find_runs([directory])
        runs += map(Run.open, filter(is_run_directory, [run.directory / ATTEMPT for run in runs]))
        latest = {run.run_directory: run for run in runs if run.job.sweep == self.id}
        return sorted(latest.values(), key=lambda run: run.job.started)

    def archive_stale_runs(self, directory: Path) -> None:
        """Archive the runs that remain from an earlier sweep with more jobs.

        Args:
            directory: The sweep directory.
        """
        for path in directory.iterdir():
            is_job = (path.name.isdigit() or path.name == BEST_TRIAL) and is_run_directory(path)
            if is_job and Run.open(path).job.sweep not in (None, self.id):
                attempt.archive_run(path)


def check_sweep_directory(directory: Path, sweeper_file: str) -> None:
    """Detect, before the jobs start, the conflicts that would prevent writing the summaries.

    Args:
        directory: The sweep directory.
        sweeper_file: The name of the file that Hydra's sweeper writes.

    Raises:
        InputError: If the sweep would overwrite a foreign file.
    """
    ownership.check_names_available(directory, (SWEEP, sweeper_file, *COMPARISON))


def register_sweeper_file(directory: Path, name: str) -> None:
    """Take ownership of the file that Hydra's sweeper is about to write.

    Args:
        directory: The sweep directory.
        name: The file's name.
    """
    ownership.register_files(directory, [name], _TAG)


def list_summary_files(directory: Path) -> list[Path]:
    """Return the paths of a sweep's report and leaderboards.

    Args:
        directory: The sweep directory.
    """
    return [directory / name for name in ownership.list_written_files(directory)]


def create_unique_directory(requested: Path) -> Path:
    """Create a directory that no other command uses, and return it.

    Args:
        requested: The preferred path. If it exists, `_2`, `_3` and so on are appended.
    """
    directory, suffixes = requested, itertools.count(2)
    while True:
        with suppress(FileExistsError):
            directory.mkdir(parents=True)
            return directory
        directory = requested.with_name(f"{requested.name}_{next(suffixes)}")


def find_latest_sweep(root: Path, overrides: Sequence[str]) -> Path | None:
    """Return the newest sweep directory with the given overrides, or None.

    Args:
        root: The directory that holds sweeps as `DATE/TIME`.
        overrides: The expected value of `Sweep.overrides`.
    """
    start_times = {
        record.parent: sweep.started
        for record in root.glob(f"*/*/{SWEEP}")
        if (sweep := Sweep.read(record.parent)) and sweep.overrides == list(overrides)
    }
    return max(start_times, key=start_times.__getitem__, default=None)
