"""Converts a run's records to MLflow's parameters, metrics, tags and inputs."""

import json
import re
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

from pipelines.runs.run_directory import Job, Run

MAX_RUN_NAME_LENGTH = 200
_MAX_KEY_LENGTH, _MAX_VALUE_LENGTH = 250, 6000


def to_milliseconds(seconds: float) -> int:
    """Convert a timestamp to MLflow's unit.

    Args:
        seconds: Seconds since the epoch.
    """
    return int(seconds * 1000)


def build_parameters(job: Job) -> list[Param]:
    """Return the settings, with `pipeline`, `system` and `dataset` for MLflow's compare view.

    Args:
        job: The job's record.
    """
    shared = {"pipeline": job.pipeline, "system": job.system, "dataset": job.dataset}
    return [
        Param(key, _format_value(value))
        for key, value in _sanitize_keys({**job.settings, **shared}).items()
    ]


def build_metrics(
    values: Mapping[str, float | None], seconds: float, step: int = 0
) -> list[Metric]:
    """Return the defined values as metrics.

    Args:
        values: Metric values by name; None is skipped.
        seconds: The timestamp. A fixed one makes logging idempotent.
        step: The index on a learning curve.
    """
    return [
        Metric(name, value, to_milliseconds(seconds), step)
        for name, value in _sanitize_keys(values).items()
        if value is not None
    ]


def build_curve_metrics(run: Run, start: int) -> tuple[list[Metric], int]:
    """Return the new points of the learning curve as metrics, and the total point count.

    Args:
        run: A run in any state.
        start: The number of points that are already logged.
    """
    points = run.read_curve()
    metrics = [
        metric
        for step, point in enumerate(points[start:], start + 1)
        for metric in build_metrics(
            {f"curve/{name}": value for name, value in point.items()}, run.job.started, step
        )
    ]
    return metrics, len(points)


def build_tags(run: Run) -> dict[str, str]:
    """Return the metadata, signature, versions, hashes, notes, leaks and error as tags.

    Args:
        run: A run that has ended.
    """
    versions = {f"version.{name}": version for name, version in run.job.versions.items()}
    hashes = {f"hash.{dataset.name}": dataset.digest for dataset in run.datasets}
    tags = {
        **run.metadata,
        **versions,
        **hashes,
        "signature": run.signature,
        "problem": run.error_message,
        "note": " ".join(run.notes),
        "leak": " ".join(run.leaks),
    }
    if run.leaks:
        tags |= {"leaked": True, "mlflow.runName": f"{run.job.name[:MAX_RUN_NAME_LENGTH]} (leaked)"}
    return {
        key: _format_value(value)
        for key, value in _sanitize_keys(tags).items()
        if value not in (None, "")
    }


def build_inputs(run: Run) -> list[DatasetInput]:
    """Return the datasets that a run read.

    Args:
        run: A finished run.
    """
    return [
        DatasetInput(
            Dataset(
                dataset.name, dataset.digest[:32], "local", json.dumps({"uri": dataset.source})
            ),
            [InputTag("mlflow.data.context", dataset.role)],
        )
        for dataset in run.datasets
    ]


def _format_value(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "")[:_MAX_VALUE_LENGTH]


def _sanitize_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """Make keys valid and unique, since MLflow rejects a whole batch for one invalid key."""
    sanitized: dict[str, Any] = {}
    for name, value in values.items():
        parts = (re.sub(r"[^\w.\- ]|^\.+", "_", part) or "_" for part in name.split("/"))
        unique = valid = "/".join(parts)[: _MAX_KEY_LENGTH - 10].rstrip("/")
        while unique in sanitized:
            unique = f"{valid}_{len(sanitized)}" if unique == valid else f"{unique}_"
        sanitized[unique] = value
    return sanitized
