"""Hydra's task function, which a launcher calls for each job, locally or on another machine."""

import contextlib
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from pipelines.corpora.download import get_data_directory
from pipelines.messages.errors import InputError
from pipelines.runs.naming import JobNames
from pipelines.runs.workspace import Workspace
from pipelines.sweep.launchers import propagate_preemption
from pipelines.sweep.schema import make_plan
from pipelines.tasks.job import run_job
from segmenters.pretrained.cache import get_cache_directory


def _get_shared_environment() -> dict[str, str]:
    return {
        "HOME": str(Path.home()),
        "SEGBENCH_DATA": str(get_data_directory().absolute()),
        "SEGBENCH_CACHE": str(get_cache_directory()),
    }


@dataclass
class Task:
    """A picklable task function that carries the driver's context. Jobs never contact MLflow.

    Attributes:
        working_directory: The base of relative paths.
        environment: Environment variables that every job shares with the driver.
        job_names: Names each job. None until the driver has started.
        sweep_id: The id of the sweep, or None for a single run.
        is_parallel: Whether other jobs run at the same time.
        hydra_subdirectory: Where the job stores Hydra's config dumps. Hydra itself would
            overwrite existing files.
        on_run_update: Callback that receives the run directory. Not pickled, so None in workers.
    """

    working_directory: Path = field(default_factory=Path.cwd)
    environment: dict[str, str] = field(default_factory=_get_shared_environment)
    job_names: JobNames | None = None
    sweep_id: str | None = None
    is_parallel: bool = False
    hydra_subdirectory: str | None = None
    on_run_update: Callable[[Path], None] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"on_run_update": None}

    def __call__(self, config: DictConfig) -> float:
        """Run one job.

        Args:
            config: The job's config.

        Returns:
            The primary metric, for a sweeper to maximize; minus infinity if the job failed.
        """
        if self.job_names is None:
            raise InputError("hydra.callbacks.segbench is missing; every run needs that callback")
        hydra = HydraConfig.get()
        os.environ.update(self.environment)
        workspace = Workspace(
            directory=Path(hydra.runtime.output_dir),
            sweep=self.sweep_id,
            parallel=self.is_parallel,
            on_run_update=self.on_run_update or (lambda directory: None),
        )
        overrides: Any = OmegaConf.to_container(hydra.overrides.task)
        dumps = {"config": config, "hydra": {"hydra": hydra}, "overrides": overrides}
        files = {
            f"{self.hydra_subdirectory}/{name}.yaml": OmegaConf.to_yaml(node)
            for name, node in dumps.items()
            if self.hydra_subdirectory
        }
        with contextlib.chdir(self.working_directory), propagate_preemption():
            plan = make_plan(config, hydra.runtime.choices)
            run = run_job(plan, workspace, names=self.job_names, overrides=overrides, files=files)
        score = run.metrics.get(run.build_scorer().primary) if run.status == "finished" else None
        return -math.inf if score is None else score
