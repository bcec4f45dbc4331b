"""Prepares a Hydra run or sweep: validation, the launcher and the output directory."""

import logging
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf, read_write

from pipelines.messages.terminal import format_relative_path
from pipelines.runs import attempt, sweep_directory
from pipelines.runs.naming import JobNames
from pipelines.runs.sweep_directory import Sweep
from pipelines.sweep import tuning
from pipelines.sweep.arguments import Arguments
from pipelines.sweep.launchers import prepare_launcher
from pipelines.sweep.overrides import set_hydra_value
from pipelines.sweep.preflight import validate_jobs
from pipelines.sweep.session import Session
from pipelines.sweep.task import Task

log = logging.getLogger(__name__)

_TIMESTAMP_SUFFIX = "/${now:%Y-%m-%d}/${now:%H-%M-%S}"
# These overrides affect no result, so a sweep can be resumed with other values.
_EXECUTION_OVERRIDE = re.compile(r"[+~]*(?:resume|cache|launcher|tracking(?:\.\w+)?)=")


class Driver:
    """Handles Hydra's events in the process that the user started.

    Args:
        arguments: The command line.
        session: Supervises the jobs once they have been validated.
        cleanup: Shuts the launcher down when the command ends.

    Attributes:
        task: The task function to give to Hydra.
    """

    def __init__(self, arguments: Arguments, session: Session, cleanup: ExitStack) -> None:
        self.task = Task()
        self._arguments, self._session, self._cleanup = arguments, session, cleanup

    def start(self, config: DictConfig, *, is_sweep: bool) -> None:
        """Validate the jobs, connect to MLflow and lock the output directory, in that order.

        Args:
            config: The composed config. It is modified to name the output directory.
            is_sweep: Whether Hydra is in MULTIRUN mode.

        Raises:
            InputError: The config is invalid, or the store or the directory is unavailable.
        """
        with read_write(config.hydra):
            del config.hydra.overrides.task[: len(self._arguments.initial_choices)]
        if is_sweep and tuning.is_tuning(config):
            tuning.select_dev_split(config)
        plans = validate_jobs(config, is_sweep=is_sweep)
        resume, mode = plans[0].resume, "sweep" if is_sweep else "run"
        stored_count = tuning.count_stored_trials(config) if is_sweep else 0
        self._session.connect_tracking(plans[0].tracking)
        task = self.task
        task.is_parallel = is_sweep and prepare_launcher(config, plans, self._cleanup)
        overrides = [o for o in config.hydra.overrides.task if not _EXECUTION_OVERRIDE.match(o)]
        directory = _select_directory(config.hydra[mode], overrides, resume=resume)
        sweep = None
        if is_sweep:
            sweep = self._open_sweep(config, directory, overrides, resume=resume)
            task.sweep_id = sweep.id
        else:
            attempt.check_run_directory(directory)
            self._session.lock_directory(directory)
        subdirectory = config.hydra.output_subdir
        task.hydra_subdirectory = subdirectory and Path(subdirectory).name
        set_hydra_value(config, f"{mode}.dir", str(directory))
        set_hydra_value(config, "output_subdir", None)
        self._session.start(directory, sweep, is_parallel=task.is_parallel)
        task.job_names, task.on_run_update = JobNames(plans), self._session.monitor.update_run
        if stored_count:
            tuning.continue_stored_study(config, stored_count, self._session.monitor.read_runs())

    def score_best_trial(self, config: DictConfig) -> None:
        """After a hyperparameter search, score its best trial on the test split.

        Args:
            config: The sweep's config.
        """
        if tuning.is_tuning(config):
            tuning.score_best_trial(config, self.task, self._session.monitor.read_runs())

    def _open_sweep(
        self, config: DictConfig, directory: Path, overrides: list[str], *, resume: bool
    ) -> Sweep:
        uses_optuna = tuning.uses_optuna(config)
        sweeper_file = "optimization_results.yaml" if uses_optuna else "multirun.yaml"
        sweep_directory.check_sweep_directory(directory, sweeper_file)
        self._session.lock_directory(directory)
        sweep = Sweep.read(directory) if resume else None
        if sweep and sweep.overrides == overrides:
            log.info("resuming %s", format_relative_path(directory))
        else:
            if resume:
                log.info("no earlier sweep has these overrides, so all jobs run")
            sweep = Sweep.begin(directory, " ".join(overrides) or "sweep", overrides)
        sweep_directory.register_sweeper_file(directory, sweeper_file)
        return sweep


def _select_directory(node: DictConfig, overrides: list[str], *, resume: bool) -> Path:
    """Return the configured directory. A timestamped one is new, or that of the resumed sweep."""
    directory = Path(str(node.dir)).absolute()
    unresolved: Any = OmegaConf.to_container(node)
    if not str(unresolved["dir"]).endswith(_TIMESTAMP_SUFFIX):
        return directory
    previous = (
        sweep_directory.find_latest_sweep(directory.parents[1], overrides) if resume else None
    )
    return previous or sweep_directory.create_unique_directory(directory)
