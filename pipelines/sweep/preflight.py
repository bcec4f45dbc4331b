"""Validates a run or a sweep before any job starts."""

import logging
from collections.abc import Iterator
from pathlib import Path

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from omegaconf import DictConfig, OmegaConf

from pipelines.config.plan import CONFIG_DIRECTORY, Plan
from pipelines.messages.errors import InputError
from pipelines.sweep.schema import make_plan
from pipelines.sweep.unused_overrides import reject_unused_overrides
from pipelines.tracking.address import strip_credentials

log = logging.getLogger(__name__)

_MAX_SWEEP_VALUES = 100_000
_CREDENTIAL_HINTS = {
    "tracking.uri": "the environment variable MLFLOW_TRACKING_URI",
    "hydra.sweeper.storage": "an environment variable, and write ${oc.env:NAME}",
}


def validate_jobs(config: DictConfig, *, is_sweep: bool) -> list[Plan]:
    """Validate a run, or each swept value with all other keys at their first value.

    Args:
        config: The driver's config.
        is_sweep: Whether Hydra is in MULTIRUN mode.

    Returns:
        The plans of the validated jobs. The first is that of the sweep's first job.

    Raises:
        InputError: A config is invalid, or an override has no effect.
    """
    _reject_stored_credentials(config)
    _validate_config_directories(config)
    job_configs = _compose_sample_jobs(config) if is_sweep else [config]
    plans = [make_plan(job, job.hydra.runtime.choices) for job in job_configs]
    if any(plan.tracking != plans[0].tracking for plan in plans):
        raise InputError("a sweep is logged to one experiment, so tracking.* cannot be swept")
    overrides = [*config.hydra.overrides.hydra, *config.hydra.overrides.task]
    reject_unused_overrides(overrides, plans, is_sweep=is_sweep)
    return plans


def _compose_sample_jobs(config: DictConfig) -> Iterator[DictConfig]:
    loader = GlobalHydra.instance().config_loader()
    params = OmegaConf.select(config, "hydra.sweeper.params") or {}
    lines = [*(f"{key}={value}" for key, value in params.items()), *config.hydra.overrides.task]
    overrides = OverridesParser.create(config_loader=loader).parse_overrides(lines)
    axes = {override.get_key_element(): _expand_override(override) for override in overrides}
    first_job = {key: values[0] for key, values in axes.items()}
    changes = [{}, *({key: value} for key, values in axes.items() for value in values[1:])]
    for change in changes:
        yield loader.load_sweep_config(config, [*(first_job | change).values()])


def _expand_override(override: Override) -> list[str]:
    """Return one override for each swept value; for a range or an interval, only its bounds."""
    key = override.get_key_element()
    if not override.is_sweep_override():
        return [override.input_line or key]
    if override.is_interval_sweep():
        interval = override.value()
        return [f"{key}={bound}" for bound in (interval.start, interval.end)]  # type: ignore[union-attr]
    values = []
    for value in override.sweep_iterator(Transformer.encode):
        values.append(f"{key}={value}")
        if len(values) > _MAX_SWEEP_VALUES:
            raise InputError(f"{override.input_line} has more than {_MAX_SWEEP_VALUES:,} values")
    if not values:
        raise InputError(f"{override.input_line} has no values")
    return [values[0], values[-1]] if override.is_range_sweep() else values


def _reject_stored_credentials(config: DictConfig) -> None:
    """Hydra copies the unresolved config into every output directory."""
    for full_key, hint in _CREDENTIAL_HINTS.items():
        parent, _, key = full_key.rpartition(".")
        node = OmegaConf.select(config, parent)
        unresolved = OmegaConf.to_container(node) if isinstance(node, DictConfig) else None
        uri = str(unresolved.get(key)) if isinstance(unresolved, dict) else ""
        if "${" not in uri and strip_credentials(uri) != uri:
            raise InputError(
                f"{full_key} holds credentials, which would be copied to every run directory; "
                f"put the URI in {hint}"
            )


def _validate_config_directories(config: DictConfig) -> None:
    """Hydra silently prefers a shipped config to a user's file of the same name."""
    sources = config.hydra.runtime.config_sources
    directories = [Path(source.path) for source in sources if source.schema == "file"]
    if CONFIG_DIRECTORY not in directories:
        return
    for directory in set(directories) - {CONFIG_DIRECTORY}:
        for file in sorted(directory.rglob("*.yaml")):
            if (CONFIG_DIRECTORY / file.relative_to(directory)).exists():
                raise InputError(f"{file} has the name of a config that segbench ships; rename it")
    local_directory = Path("conf").absolute()
    if local_directory not in directories and any(local_directory.glob("*/*.yaml")):
        log.info("conf/ in this directory is not read; to add its configs, pass --config-dir conf")
