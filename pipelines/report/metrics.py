"""Which metrics a section shows and tests, and how those of older runs are made comparable."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pipelines.messages.errors import InputError
from pipelines.report import naming
from pipelines.report.leaderboard import LEGACY_MEMORY, OOV_METRICS, Section
from pipelines.runs.run_directory import GOLD, PREDICTIONS, Run
from scorers.base import Counts, Scorer
from scorers.errors import ScoreError

CROSSING_RATE = "crossing_rate"
_SCORE_SUFFIXES = ("precision", "recall", "f1", "accuracy")
_EXTERNAL_SEGMENTERS = ("callable", "jieba")


def get_columns(counts: Counts) -> dict[str, np.ndarray]:
    """Return the columns of `counts` by name."""
    return dict(zip(counts.columns, counts.values.T, strict=True))


def load_metrics(run: Run) -> tuple[Run, Counts]:
    """Return a finished `run` with today's metrics and comparable costs, and its counts.

    The boundary metrics of an older segmentation run are computed from its stored predictions.
    The run directory is not modified.
    """
    counts, scorer, metrics = run.read_counts(), run.build_scorer(), dict(run.metrics)
    if scorer.task == "words" and CROSSING_RATE not in metrics:
        with suppress(FileNotFoundError, ScoreError):  # The tables then show no value.
            score = scorer.score(run.read_lines(GOLD), run.read_lines(PREDICTIONS))
            stored, recounted = get_columns(counts), get_columns(score.counts)
            if all(np.array_equal(stored[key], recounted[key]) for key in ("correct", "predicted")):
                counts, metrics = Counts.of(recounted | stored), score.metrics | metrics
    if "peak_memory_mb" in metrics and "memory_scope" not in run.metadata:
        metrics[LEGACY_MEMORY] = metrics.pop("peak_memory_mb")
        # Such runs also timed an empty `fit`, and sized a directory that lacks the tool's model.
        if not any(dataset.role in ("train", "raw") for dataset in run.datasets):
            metrics["train_seconds"] = None
            if run.job.settings.get("segmenter.name") in _EXTERNAL_SEGMENTERS:
                metrics["model_mb"] = None
    return replace(run, metrics=metrics), counts


def resolve_metrics(requested: Iterable[str], runs: Sequence[Run]) -> tuple[str, ...]:
    """Return the `requested` metric names as `runs` spell them, ignoring case.

    Raises:
        InputError: No run has one of the metrics.
    """
    available = dict.fromkeys(name for run in runs for name in run.metrics)
    spellings = {name.casefold(): name for name in available}
    for name in requested:
        if available and name.casefold() not in spellings:
            raise InputError(f"--metrics: no run has {name!r}; choose from {', '.join(available)}")
    names = (name if name in available else spellings.get(name.casefold()) for name in requested)
    return tuple(dict.fromkeys(filter(None, names)))


def is_score(metric: str, scorer: Scorer) -> bool:
    """Return whether `metric` of `scorer` measures quality, unlike a count, a cost or the bias."""
    declared = (scorer.primary, *scorer.lower_is_better, *scorer.scales)
    return metric in declared or metric.endswith(_SCORE_SUFFIXES)


def select_metrics(section: Section) -> Section:
    """Return `section` with its metric columns chosen, and its rows ranked.

    Each requested score is tested. The scorer's primary metric ranks the rows if it is among
    them, and otherwise the first does.
    """
    scorer, rows = section.scorer, section.rows
    requested = section.options.metrics
    metrics = [name for name in requested if any(name in row.run.metrics for row in rows)]
    excluded = () if section.has_shared_vocabulary else OOV_METRICS
    tested = [name for name in metrics if is_score(name, scorer) and name not in excluded]
    tested = sorted(tested, key=lambda name: name != scorer.primary) or [scorer.primary]
    if not metrics:
        metrics = list(scorer.headline)
        if scorer.task == "words" and not all(naming.is_in_domain(row.run) for row in rows):
            metrics.append(CROSSING_RATE)
    columns = tuple(dict.fromkeys([*metrics, *tested]))
    section = replace(section, metrics=columns, tested_metrics=tuple(tested))
    return replace(section, rows=tuple(section.sort_rows(section.primary)))
