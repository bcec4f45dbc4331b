"""Fits a model and measures the cost, or loads the same model from the cache."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipelines.messages.errors import format_user_error
from pipelines.runs.cache import CHECKPOINT, MODEL, CacheEntry
from pipelines.runs.meters import MemoryGauge, Stopwatch
from pipelines.runs.provenance import compute_fingerprint, get_versions
from pipelines.runs.workspace import Workspace
from segmenters.errors import SegmenterError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitResult[Model]:
    """A fitted model and the cost of its training.

    Attributes:
        model: The fitted model.
        costs: `train_seconds` and `train_memory_mb`, or None where they were not measured.
        was_parallel: Whether other jobs ran during the training.
        is_cached: Whether the model was loaded from the cache.
    """

    model: Model
    costs: Mapping[str, float | None] = field(
        default_factory=lambda: dict.fromkeys(("train_seconds", "train_memory_mb"))
    )
    was_parallel: bool = False
    is_cached: bool = False


def fit_model(
    model: Any,
    workspace: Workspace,
    *arguments: Any,
    load_model: Callable[[Path], Any],
    cache_key: str | None = None,
    label: str = "",
    record_curve: bool = True,
    is_resumable: bool = True,
    **options: Any,
) -> FitResult[Any]:
    """Call `model.fit(*arguments, **options, report=..., checkpoint=...)`.

    Args:
        model: Any object with the methods `fit` and `save`.
        workspace: The job's workspace, which determines whether the cache is used.
        *arguments: Positional arguments for `fit`.
        load_model: Loads a directory that `model.save` wrote.
        cache_key: A hash of all parameters and training data, or None to bypass the cache.
        label: The name of the cache entry in listings.
        record_curve: Whether to write the learning curve to the run directory.
        is_resumable: Whether `fit` accepts `checkpoint`.
        **options: Keyword arguments for `fit`.
    """
    curve: list[dict[str, float]] = []
    stopwatch = Stopwatch()

    def record_point(point: Mapping[str, float]) -> None:
        with stopwatch.exclude_time():
            curve.append({name: float(value) for name, value in point.items()})
            if record_curve:
                workspace.record_curve_point(point)

    def train_model(checkpoint: Path | None) -> FitResult[Any]:
        gauge = MemoryGauge()
        is_resumed = checkpoint is not None and any(checkpoint.glob("*"))
        resume_options = {"checkpoint": checkpoint} if is_resumable else {}
        with stopwatch.measure_time():
            model.fit(*arguments, **options, **resume_options, report=record_point)
        # After an interruption, the remaining time alone would understate the cost.
        seconds = None if is_resumed else stopwatch.seconds
        costs = {"train_seconds": seconds, "train_memory_mb": gauge.read_peak_megabytes()}
        return FitResult(model, costs, workspace.parallel)

    if cache_key is None or not workspace.reuses_models:
        return train_model(None)
    entry = CacheEntry.from_key(compute_fingerprint(cache_key, get_versions()))
    with entry.hold_lock():
        if record := entry.read_record():
            try:
                cached_model = load_model(entry.directory / MODEL)
            except (SegmenterError, FileNotFoundError) as error:
                log.warning("training again, since the cached model cannot be loaded: %s", error)
            else:
                for point in record["curve"]:
                    record_point(point)
                return FitResult(cached_model, record["costs"], record["parallel"], is_cached=True)
        entry.clear_result()
        result = train_model(entry.directory / CHECKPOINT)
        record = {"label": label, "costs": result.costs, "parallel": result.was_parallel}
        try:
            model.save(entry.directory / MODEL)
            entry.write_record(record | {"curve": curve})
        except OSError as error:  # The run directory may be on another disk, with free space.
            log.warning("the model is not cached: %s", format_user_error(error))
    return result
