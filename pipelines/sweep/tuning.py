"""Hyperparameter search with Optuna. Trials are scored on dev, and only the best one on test."""

import itertools
import logging
from collections.abc import Iterable
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from hydra.utils import UNSAFE_DISABLE_EXECUTION_CHECKS
from omegaconf import DictConfig, read_write

from pipelines.messages.errors import InputError
from pipelines.runs.run_directory import Run
from pipelines.runs.sweep_directory import BEST_TRIAL
from pipelines.sweep.overrides import add_job_override, set_hydra_value
from pipelines.sweep.task import Task
from pipelines.tracking.address import Address

log = logging.getLogger(__name__)

_DEV_SPLIT, _TEST_SPLIT = "corpus.split=dev", "corpus.split=test"


def uses_optuna(config: DictConfig) -> bool:
    """Return whether Optuna is the sweeper.

    Args:
        config: The driver's config.
    """
    return config.hydra.sweeper._target_.endswith("OptunaSweeper")


def is_tuning(config: DictConfig) -> bool:
    """Return whether Optuna searches over jobs that have a corpus, and so a dev split.

    Args:
        config: The driver's config.
    """
    pipeline = config.hydra.runtime.choices.get("pipeline")
    return uses_optuna(config) and (
        pipeline in ("segmentation", "tagging") if pipeline else "corpus" in config
    )


def select_dev_split(config: DictConfig) -> None:
    """Make the trials maximize the score on the dev split.

    Args:
        config: The driver's config, modified in place.

    Raises:
        InputError: The user asked for the test split.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if _TEST_SPLIT in config.hydra.overrides.task:
        raise InputError(f"drop {_TEST_SPLIT}: trials are scored on dev, and the best one on test")
    with read_write(config.hydra):
        config.hydra.overrides.task.append(_DEV_SPLIT)
    set_hydra_value(config, "sweeper.direction", "maximize")


def count_stored_trials(config: DictConfig) -> int:
    """Return the number of trials that the configured study has in Optuna's storage.

    Args:
        config: The driver's config. Without Optuna, a storage or a study name, the count is 0.

    Raises:
        InputError: The storage cannot be opened.
    """
    sweeper = config.hydra.sweeper
    if not (uses_optuna(config) and isinstance(sweeper.storage, str)):
        return 0
    import optuna

    try:
        if sweeper.study_name not in optuna.get_all_study_names(sweeper.storage):
            return 0
        return len(optuna.load_study(study_name=sweeper.study_name, storage=sweeper.storage).trials)
    except Exception as error:  # The database driver may be missing, or raise anything.
        message = Address(sweeper.storage).mask_secrets(str(error)).partition("\n")[0]
        raise InputError(f"cannot open hydra.sweeper.storage: {message}") from None


def continue_stored_study(config: DictConfig, stored_count: int, runs: Iterable[Run]) -> None:
    """Make a study in Optuna's storage continue after its last trial.

    Without storage, a resumed search replays its seeded trials instead. With storage, the sweeper
    would suggest the first trials again and overwrite their directories.

    Args:
        config: The driver's config, modified in place.
        stored_count: The number of trials in the storage.
        runs: The runs that the sweep has already; none unless it is being resumed.
    """
    sweeper = config.hydra.sweeper
    if (seed := sweeper.sampler.get("seed")) is not None:
        set_hydra_value(config, "sweeper.sampler.seed", (seed + stored_count) % 2**32)
    finished = {run.run_directory.name for run in runs if run.status == "finished"}
    trial_count = next(index for index in itertools.count() if str(index) not in finished)
    if trial_count:
        set_hydra_value(config, "sweeper.n_trials", max(sweeper.n_trials - trial_count, 0))
        subdirectory = f"${{segbench.add:${{hydra.job.num}},{trial_count}}}"
        add_job_override(config, f"hydra.sweep.subdir='{subdirectory}'")


def score_best_trial(config: DictConfig, task: Task, runs: Iterable[Run]) -> None:
    """Run the settings of the best trial on the test split, with the sweep's launcher.

    Args:
        config: The driver's config.
        task: The sweep's task function.
        runs: The sweep's runs. Failed and leaked trials are ignored.
    """
    trials = [run for run in runs if run.metadata.get("split") == "dev"]
    trials.sort(key=lambda run: run.directory.name.zfill(9))
    if not (candidates := [run for run in trials if not run.leaks]):
        log.warning("no trial has a dev score that is free of leaks, so none is scored on test")
        return
    best_trial = max(candidates, key=lambda run: run.metrics[run.build_scorer().primary] or 0)
    overrides = [override for override in best_trial.job.overrides if override != _DEV_SPLIT]
    log.info("best on dev: #%s, %s", best_trial.directory.name, " ".join(overrides))
    add_job_override(config, f"hydra.sweep.subdir={BEST_TRIAL}")
    no_callbacks: Any = Callback()
    loader = GlobalHydra.instance().config_loader()
    context = HydraContext(loader, no_callbacks, UNSAFE_DISABLE_EXECUTION_CHECKS)
    launcher = Plugins.instance().instantiate_launcher(context, task, config)
    # The best trial may come from an earlier command, which had other values for these.
    overrides += [f"resume={config.resume}", f"cache={config.cache}", _TEST_SPLIT]
    [result] = launcher.launch([overrides], initial_job_idx=len(trials))
    _ = result.return_value  # Re-raises the job's exception.
