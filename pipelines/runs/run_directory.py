"""Reads the run directory: the record of one job, which MLflow mirrors and comparisons use.

`job.json` is written first. `result.json` or `failure.json` is written last, atomically, so a
directory with neither belongs to a job that is still running or was killed by SIGKILL.
"""

import json
import os
import pkgutil
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pipelines.messages.errors import InputError
from pipelines.runs.evaluation import Dataset
from pipelines.runs.migration import migrate_format_1_result
from pipelines.runs.ownership import REPLACED, read_manifest
from scorers.base import Counts, Scorer

FORMAT_VERSION = 3
JOB, RESULT, FAILURE = "job.json", "result.json", "failure.json"
CONFIG, COUNTS, CURVE, MODEL = "config.yaml", "counts.npz", "curve.jsonl", "model"
GOLD, PREDICTIONS, DETAILS = "gold.txt", "predictions.txt", "details.json"
AUDIT, TRAINING_COUNTS = "audit.json", "training_counts.json"
ATTEMPT = "segbench-attempt"
"""The subdirectory to which a running job writes. See `attempt`."""

type Failure = Literal["failed", "killed"]
type Status = Literal["finished", "unfinished", Failure]


@dataclass(frozen=True, kw_only=True)
class Job:
    """A job's record, written before it starts and again with its result.

    Attributes:
        id: A random identifier.
        name: The display name, with the settings that differ within its sweep.
        pipeline: The pipeline's name.
        system: A short name for what is scored.
        dataset: A short name for the gold data.
        started: The start time, in seconds since the epoch.
        settings: The resolved config, by dotted key.
        overrides: The command-line overrides.
        versions: The versions of Python, libraries and tools.
        fingerprint: A hash of the settings, the inputs and segbench's code. Finished jobs only.
        sweep: The id of its sweep, if any.
        input_hashes: `hash_files` of each input, by path. Finished jobs of format 3 only.
        working_directory: The base of relative paths in `settings`. Format 3 only.
    """

    id: str
    name: str
    pipeline: str
    system: str
    dataset: str
    started: float
    settings: Mapping[str, Any] = field(default_factory=dict)
    overrides: Sequence[str] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    fingerprint: str = ""
    sweep: str | None = None
    input_hashes: Mapping[str, str] = field(default_factory=dict)
    working_directory: str = ""


@dataclass(frozen=True, kw_only=True)
class Run:
    """A run directory's records. The fields from `metrics` on are empty unless it has finished.

    Attributes:
        directory: The directory that holds the files, which may be an attempt subdirectory.
        job: The job's record.
        status: The job's state.
        ended: The end time, in seconds since the epoch.
        error_message: Why the job failed or was killed.
        metrics: Scores and costs; None if undefined.
        signature: The scorer's signature.
        identity: The values that must be equal for two runs to be comparable.
        notes: Caveats to show with the metrics.
        leaks: How the scored data reached the system.
        metadata: Properties of the run, such as its track.
        datasets: The data that the run read.
        extra_files: The names of the files that its pipeline added.
        scorer_class: The scorer's dotted name.
        scorer_settings: The scorer's constructor arguments.
    """

    directory: Path
    job: Job
    status: Status
    ended: float | None = None
    error_message: str | None = None
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    signature: str = ""
    identity: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    leaks: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    datasets: tuple[Dataset, ...] = ()
    extra_files: tuple[str, ...] = ()
    scorer_class: str = ""
    scorer_settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def open(cls, directory: Path) -> Run:
        """Read a run in any state.

        Args:
            directory: A run directory or its attempt subdirectory.

        Raises:
            InputError: If a record is corrupt or has a newer format.
        """
        try:
            if directory.name != ATTEMPT and (directory / RESULT).exists():
                return cls._from_result(directory, read_record(directory / RESULT))
            job = Job(**read_record(directory / JOB)["job"])
            if not (directory / FAILURE).exists():
                return cls(directory=directory, job=job, status="unfinished")
            failure = read_record(directory / FAILURE)["failure"]
            status, ended, message = failure["status"], failure["ended"], failure["problem"]
            return cls(
                directory=directory, job=job, status=status, ended=ended, error_message=message
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{directory}: the run directory is corrupt ({error!r})") from error

    @classmethod
    def open_latest(cls, directory: Path) -> Run:
        """Read a directory's latest job, even if it has not replaced an earlier run.

        Args:
            directory: The run directory.
        """
        return cls.open(directory / ATTEMPT if is_run_directory(directory / ATTEMPT) else directory)

    @classmethod
    def _from_result(cls, directory: Path, result: Mapping[str, Any]) -> Run:
        if result["format_version"] == 1:
            details = directory / DETAILS
            result = migrate_format_1_result(
                result, _read_json(details) if details.exists() else {}
            )
        provenance = result["provenance"]
        return cls(
            directory=directory,
            job=Job(**provenance["job"]),
            status="finished",
            ended=provenance["ended"],
            metrics=result["metrics"],
            signature=result["signature"],
            identity=result["identity"],
            notes=tuple(result["notes"]),
            leaks=tuple(result["leaks"]),
            metadata=provenance["facts"],
            datasets=tuple(Dataset(**dataset) for dataset in provenance["datasets"]),
            extra_files=tuple(provenance["files"]),
            scorer_class=provenance["scorer"]["class"],
            scorer_settings=provenance["scorer"]["settings"],
        )

    @property
    def run_directory(self) -> Path:
        """The job's run directory, which is the parent of `directory` for an attempt."""
        return self.directory.parent if self.directory.name == ATTEMPT else self.directory

    def list_files(self) -> list[Path]:
        """Return the files that the job wrote, except the model."""
        final_files = (
            (COUNTS, *self.extra_files, RESULT) if self.status == "finished" else (FAILURE,)
        )
        names = (CONFIG, CURVE, *final_files, JOB)
        return [path for name in names if (path := self.directory / Path(name).name).is_file()]

    def read_counts(self) -> Counts:
        """Return the additive counts of each sentence or document."""
        try:
            with (self.directory / COUNTS).open("rb") as file:
                stored = np.load(file, allow_pickle=False)
                return Counts(tuple(stored["columns"].tolist()), stored["values"])
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.directory / COUNTS} is corrupt ({error!r})") from error

    def build_scorer(self) -> Scorer:
        """Return a scorer that computes this run's metrics from its counts."""
        try:
            is_program = "__main__" in self.scorer_class
            scorer_class = None if is_program else pkgutil.resolve_name(self.scorer_class)
        except ImportError, AttributeError, ValueError:
            scorer_class = None
        if not (isinstance(scorer_class, type) and issubclass(scorer_class, Scorer)):
            raise InputError(f"{self.directory}: its scorer {self.scorer_class} is not installed")
        return scorer_class(**self.scorer_settings)

    def read_lines(self, name: str) -> list[str]:
        """Return the lines of one of the run's text files.

        Args:
            name: The file's name, such as `GOLD`.
        """
        return (self.directory / name).read_bytes().decode("utf-8", "replace").split("\n")[:-1]

    def read_document(self, name: str) -> Any:
        """Return the content of one of the run's JSON files, or None if it has no such file.

        Args:
            name: The file's name, such as `DETAILS`.
        """
        path = self.directory / name
        return _read_json(path) if name in self.extra_files and path.exists() else None

    def read_curve(self) -> list[dict[str, float]]:
        """Return the learning curve so far, without a partly written last line."""
        # The attempt may have been committed since this run was opened.
        directory = self.directory if self.directory.exists() else self.run_directory
        try:
            return list(map(json.loads, (directory / CURVE).read_bytes().split(b"\n")[:-1]))
        except FileNotFoundError:
            return []


def find_runs(directories: Iterable[Path]) -> list[Run]:
    """Return the distinct runs in some directory trees, by start time.

    Args:
        directories: The roots of the trees.
    """
    runs = {
        run.job.id: run
        for directory in directories
        for run in map(Run.open, find_run_directories(directory))
    }
    return sorted(runs.values(), key=lambda run: run.job.started)


def find_run_directories(directory: Path) -> list[Path]:
    """Return the run directories in a tree. An attempt counts only if its parent has no run.

    Args:
        directory: The root of the tree.

    Raises:
        InputError: If `directory` does not exist.
    """
    if not directory.is_dir():
        raise InputError(f"{directory}: no such directory")
    run_directories = []
    for parent, children, files in os.walk(directory):
        excluded = {REPLACED}
        if JOB in files and is_run_directory(Path(parent)):
            run_directories.append(Path(parent))
            excluded.add(ATTEMPT)
        children[:] = sorted(set(children) - excluded)
    return run_directories


def is_run_directory(directory: Path) -> bool:
    """Check for a `job.json` that segbench wrote, even a corrupt one. Other tools use the name.

    Args:
        directory: Any path.
    """
    try:
        return b'"format_version"' in (directory / JOB).read_bytes() or JOB in read_manifest(
            directory
        )
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return False


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is corrupt: {error}") from error


def read_record(path: Path) -> dict[str, Any]:
    """Read a file that `recording.write_record` wrote.

    Args:
        path: The file.

    Raises:
        InputError: If it is not JSON or has a newer format.
    """
    record = _read_json(path)
    if (version := record["format_version"]) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format {version}, which is newer than this segbench; upgrade it"
        )
    return record
