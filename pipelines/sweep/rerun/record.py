"""Reads the jobs to repeat from a run directory, a sweep directory or MLflow."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pipelines.config.plan import Plan
from pipelines.config.recorded import find_external_code, migrate_config
from pipelines.messages.errors import InputError
from pipelines.runs.provenance import compute_fingerprint
from pipelines.runs.run_directory import CONFIG, PREDICTIONS, Run, find_runs, is_run_directory
from pipelines.runs.sweep_directory import Sweep
from pipelines.sweep.monitor import format_job_label
from pipelines.sweep.schema import build_plan

log = logging.getLogger(__name__)

_MLFLOW_RUN_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class RecordedJob:
    """A finished run, ready to be repeated.

    Attributes:
        run: The recorded run.
        config: Its `config.yaml`, not migrated.
        plan: The plan for the new run.
        subdirectory: The run directory, relative to the sweep's; `.` for a single run.
    """

    run: Run
    config: dict[str, Any]
    plan: Plan
    subdirectory: Path


@dataclass(frozen=True)
class Record:
    """A recorded run or sweep.

    Attributes:
        jobs: The finished jobs, in the order in which they started.
        sweep_name: The sweep's name, or None for a single run.
    """

    jobs: list[RecordedJob]
    sweep_name: str | None


def read_record(
    source: str, download_directory: Path, *, trust: bool, tracking_uri: str | None
) -> Record:
    """Read a record, and validate its configs.

    Args:
        source: A run or sweep directory, a file in one such as `config.yaml`, or an MLflow run id.
        download_directory: An empty directory for the artifacts of an MLflow run.
        trust: Whether to import external code that the record names.
        tracking_uri: The MLflow store in which to look up a run id.

    Raises:
        InputError: `source` has no finished run, or names external code and `trust` is false.
    """
    path = Path(source).absolute()
    if _MLFLOW_RUN_ID.fullmatch(source) and not path.exists():
        directory = download_directory
        runs, sweep_name = _download_runs(source, tracking_uri, directory)
    elif tracking_uri:
        raise InputError(f"--tracking-uri needs an MLflow run id, and {source} is not one")
    else:
        directory = path.parent if path.is_file() else path
        runs, sweep_name = _read_runs(directory, source)
    finished = [run for run in runs if run.status == "finished"]
    if not finished:
        raise InputError(f"{source} has no finished run to compare a rerun with")
    for run in runs:
        if run.status != "finished":
            log.warning("%s is skipped, because it has no result", format_job_label(run))
    jobs = [_prepare_job(run, directory, trust=trust) for run in finished]
    return Record(jobs, sweep_name)


def _read_runs(directory: Path, source: str) -> tuple[list[Run], str | None]:
    if sweep := Sweep.read(directory):
        return sweep.list_runs(directory), sweep.name
    if is_run_directory(directory):
        return [Run.open(directory)], None
    raise InputError(f"{source} is not a run directory, a sweep directory or an MLflow run id")


def _download_runs(run_id: str, uri: str | None, directory: Path) -> tuple[list[Run], str | None]:
    from pipelines.tracking import download_run

    download_run(run_id, uri, directory)
    if is_run_directory(directory):
        return [Run.open(directory)], None
    # MLflow keeps every attempt of a resumed sweep's jobs. The last one counts.
    latest = {compute_fingerprint(run.job.settings): run for run in find_runs([directory])}
    return list(latest.values()), run_id


def _prepare_job(run: Run, root: Path, *, trust: bool) -> RecordedJob:
    path = run.directory / CONFIG
    try:
        config = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is corrupt: {' '.join(str(error).split())}") from error
    if not isinstance(config, dict):
        raise InputError(f"{path} is corrupt: it is not a mapping")
    if not (run.directory / PREDICTIONS).is_file():
        raise InputError(f"{run.directory / PREDICTIONS} is missing, so a rerun cannot be compared")
    values = migrate_config(config)
    if not trust and (names := find_external_code(values)):
        raise InputError(
            f"{run.job.name} runs code from outside segbench: {', '.join(names)}; "
            "if you trust the record, add --trust"
        )
    # A cached model would prove nothing, and a record must not choose a server to contact.
    values |= {"cache": False, "resume": False, "tracking": {"enabled": False}}
    choices = {"pipeline": run.job.pipeline, "segmenter": run.job.system}
    try:
        plan = build_plan(values, choices)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return RecordedJob(run, config, plan, run.directory.relative_to(root))
