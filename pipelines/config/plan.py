"""One job's validated config."""

import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from pipelines.config.components import Component, validate_keys, validate_value

CONFIG_DIRECTORY = Path(__file__).parents[2] / "conf"


@dataclass(frozen=True, kw_only=True)
class Tracking:
    """The `tracking.*` settings.

    Attributes:
        enabled: Whether runs are logged to MLflow.
        uri: The tracking URI, or None for `MLFLOW_TRACKING_URI` or else `./mlflow.db`.
        experiment: The name of the MLflow experiment.
        log_model: Whether each segmenter is also logged as a pyfunc model.
    """

    enabled: bool
    uri: str | None
    experiment: str
    log_model: bool

    @classmethod
    def from_mapping(cls, settings: Any) -> Self:
        """Validate tracking settings.

        Args:
            settings: Any subset of the fields. `conf/tracking/mlflow.yaml` supplies the rest.

        Raises:
            InputError: A key is unknown, or a value has the wrong type.
        """
        defaults = yaml.safe_load((CONFIG_DIRECTORY / "tracking" / "mlflow.yaml").read_bytes())
        values = defaults | validate_value("tracking", settings, dict[str, Any])
        hints = typing.get_type_hints(cls)
        validate_keys("tracking", values, hints)
        return cls(
            **{key: validate_value(f"tracking.{key}", values[key], hints[key]) for key in hints}
        )


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Everything that one job needs.

    Attributes:
        pipeline_name: The option selected from the `pipeline` group.
        pipeline: The constructed pipeline.
        scorer: The scorer's config.
        tracking: Where the run is logged.
        cache: Whether the model cache is read and written.
        resume: Whether a finished run with the same fingerprint is kept.
        settings: Every setting that affects the result, by dotted key.
        config: The resolved config as YAML, without credentials.
        code: The dotted names of the classes and functions under each top-level key.
    """

    pipeline_name: str
    pipeline: Any
    scorer: Component
    tracking: Tracking
    cache: bool
    resume: bool
    settings: Mapping[str, Any]
    config: str
    code: Mapping[str, Sequence[str]]
