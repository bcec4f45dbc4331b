"""Logs finished run directories, with a parent run for each sweep among them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import yaml

from pipelines.config.plan import Tracking
from pipelines.messages.errors import InputError
from pipelines.runs.attempt import close_abandoned_runs
from pipelines.runs.naming import JobNames
from pipelines.runs.run_directory import CONFIG, Run, find_runs
from pipelines.runs.sweep_directory import Sweep, list_summary_files
from pipelines.tracking.logger import MlflowLogger

type Summarize = Callable[[Sequence[Run], Path], dict[str, float]]
"""Writes a sweep's report into its directory, and returns its best scores."""


def upload_runs(
    directories: Sequence[Path], uri: str | None, experiment: str | None, summarize: Summarize
) -> int:
    """Log the runs in some directory trees, and return their count.

    Args:
        directories: The roots of the trees.
        uri: The tracking URI; None selects `MLFLOW_TRACKING_URI` or `./mlflow.db`.
        experiment: The experiment's name; None selects the one in each run's config.
        summarize: Called for each sweep that has ended.

    Raises:
        InputError: If there is no run, or the store fails.
    """
    close_abandoned_runs(find_runs(directories), "killed", "its process was killed")
    runs = find_runs(directory.absolute() for directory in directories)
    if not runs:
        raise InputError(f"there is no run directory in {', '.join(map(str, directories))}")
    get_logger = cache(MlflowLogger)
    sweeps: dict[tuple[Path, MlflowLogger], Sweep] = {}
    names = {
        sweep: JobNames(run.job for run in runs if run.job.sweep == sweep)
        for sweep in {run.job.sweep for run in runs if run.job.sweep}
    }
    for run in runs:
        settings = _read_tracking_settings(run)
        logger = get_logger(
            replace(settings, uri=uri, experiment=experiment or settings.experiment)
        )
        directory, sweep = _find_sweep(run)
        if sweep:
            sweeps[directory, logger] = sweep
            run = replace(run, job=replace(run.job, name=names[sweep.id](run.job)))
        logger.log_run(run, sweep)
    for (directory, logger), sweep in sweeps.items():
        members = sweep.list_runs(directory)
        statuses = {run.status for run in members}
        worst = min(statuses, key=("unfinished", "killed", "failed", "finished").index)
        if worst != "unfinished":
            scores = summarize(members, directory)
            logger.close_sweep(sweep, worst, scores, list_summary_files(directory))
    return len(runs)


def _find_sweep(run: Run) -> tuple[Path, Sweep | None]:
    for directory in run.directory.parents if run.job.sweep else ():
        if (sweep := Sweep.read(directory)) and sweep.id == run.job.sweep:
            return directory, sweep
    return run.directory, None


def _read_tracking_settings(run: Run) -> Tracking:
    """The stored URI is ignored, since a run directory may come from anyone."""
    try:
        stored = yaml.safe_load((run.directory / CONFIG).read_bytes())["tracking"]
        return Tracking.from_mapping({key: stored[key] for key in ("experiment", "log_model")})
    except FileNotFoundError, yaml.YAMLError, KeyError, TypeError:
        return Tracking.from_mapping({})  # The job was killed before it wrote its config.
