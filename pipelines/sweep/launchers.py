"""Configures Hydra's launchers: threads, GPUs, preemption and the local Ray instance."""

import logging
import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from omegaconf import DictConfig, OmegaConf

from pipelines.config.components import PACKAGES
from pipelines.config.plan import CONFIG_DIRECTORY, Plan
from pipelines.messages.errors import InputError
from pipelines.sweep.overrides import set_hydra_value

log = logging.getLogger(__name__)

_SLURM_GPU_KEYS = ("gpus_per_node", "gpus_per_task", "gres")


class _Preempted(BaseException):
    """Wraps submitit's exception after a requeue, so that the job does not record a failure."""


def prepare_launcher(config: DictConfig, plans: Sequence[Plan], cleanup: ExitStack) -> bool:
    """Configure the launcher of a sweep, and start Ray if it is selected.

    Args:
        config: The driver's config, modified in place.
        plans: Jobs that together have every swept value.
        cleanup: Shuts Ray down when the command ends.

    Returns:
        Whether the jobs run in parallel.

    Raises:
        InputError: Ray cannot be started or reached.
    """
    launcher = config.hydra.launcher
    class_name = launcher._target_.rpartition(".")[2]
    if class_name == "BasicLauncher":
        return False
    if class_name == "JoblibLauncher":  # joblib limits the threads of its workers.
        return launcher.n_jobs != 1
    can_use_gpu = any(plan.settings.get("segmenter.device", "cpu") != "cpu" for plan in plans)
    if class_name == "RayLauncher":
        _prepare_ray(config, cleanup, can_use_gpu=can_use_gpu)
    elif "cpus_per_task" in launcher:
        _prepare_submitit(config, can_use_gpu=can_use_gpu)
    return True


@contextmanager
def propagate_preemption() -> Iterator[None]:
    """In a submitit worker, let the exception that follows a requeue terminate the process."""
    if "SUBMITIT_FOLDER" not in os.environ:
        yield
        return
    from submitit import JobEnvironment

    signal_number = getattr(signal, f"SIG{JobEnvironment.USR_SIG}")
    requeue_handler: Any = signal.getsignal(signal_number)

    def handle_signal(*arguments: Any) -> None:
        try:
            requeue_handler(*arguments)
        except (Exception, SystemExit) as error:
            raise _Preempted(error) from None

    signal.signal(signal_number, handle_signal if callable(requeue_handler) else requeue_handler)
    try:
        yield
    except _Preempted as preempted:
        raise preempted.args[0] from None
    finally:
        signal.signal(signal_number, requeue_handler)


def _prepare_submitit(config: DictConfig, *, can_use_gpu: bool) -> None:
    launcher = config.hydra.launcher
    os.environ.setdefault("OMP_NUM_THREADS", str(launcher.cpus_per_task or 1))
    os.environ["PYTHONSAFEPATH"] = "1"  # Else ./pipelines.py would shadow our package.
    extra_options = " ".join(map(str, launcher.get("additional_parameters") or ()))
    has_gpu_setting = any(launcher.get(key) is not None for key in _SLURM_GPU_KEYS)
    if can_use_gpu and not (has_gpu_setting or "gpu" in extra_options or "gres" in extra_options):
        if "partition" in launcher:
            set_hydra_value(config, "launcher.gpus_per_node", 1)
            log.info("each job requests a GPU; for none, add hydra.launcher.gpus_per_node=0")
        else:
            log.warning("these jobs get no GPU; for one, add hydra.launcher.gpus_per_node=1")
    elif launcher.gpus_per_node == 0 and "partition" in launcher:
        # A cluster without GPUs may reject the option.
        set_hydra_value(config, "launcher.gpus_per_node", None)


def _prepare_ray(config: DictConfig, cleanup: ExitStack, *, can_use_gpu: bool) -> None:
    settings = config.hydra.launcher.ray
    for package in PACKAGES:
        for path in (Path(package, "__init__.py"), Path(f"{package}.py")):
            if path.exists() and Path.cwd() != CONFIG_DIRECTORY.parent:
                raise InputError(
                    f"{path.absolute()} would replace segbench's own {package} package in Ray's "
                    "workers; rename it, or start the sweep from another directory"
                )
    resources = _start_ray(OmegaConf.to_container(settings.init, resolve=True), cleanup)
    if settings.remote.get("num_gpus") is None:
        # A job that requests a GPU from a cluster without one is never scheduled.
        set_hydra_value(
            config, "launcher.ray.remote.num_gpus", int(can_use_gpu and "GPU" in resources)
        )
        if can_use_gpu and "GPU" not in resources:
            log.warning("Ray has no GPU; hydra.launcher.ray.remote.num_cpus gives a job more cores")


def _start_ray(settings: Any, cleanup: ExitStack) -> dict[str, float]:
    """Start or join a cluster without usage reports or metadata probes; return its resources."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    address = settings.get("address") or os.environ.get("RAY_ADDRESS") or "local"
    environment = {}
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Binds to loopback only.
        environment["HOME"] = cleanup.enter_context(tempfile.TemporaryDirectory())
        # Ray skips its cloud metadata probes if this file exists.
        Path(environment["HOME"], "ray_bootstrap_config.yaml").write_text("{}")
    import ray

    try:
        with patch.dict(os.environ, environment):
            ray.init(**{"include_dashboard": False, **settings, "address": address})
    except ConnectionError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from None
    cleanup.callback(ray.shutdown)
    return ray.cluster_resources()
