"""Confidence intervals, paired tests and breakdowns for any scorer, from its additive counts.

Intervals are percentile bootstraps over the rows. P-values come from approximate randomization,
which swaps two systems' rows at random and, unlike a bootstrap test, is valid for small test sets.
Both reduce to one matrix product per batch of resamples, which all systems share.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorers.base import Counts, Floats, Scorer, Totals
from scorers.errors import ScoreError

DEFAULT_RESAMPLES = 10_000
MAX_RESAMPLES = 1_000_000
_WEIGHTS_PER_BATCH = 1 << 20
_TOLERANCE = 1e-11


class Interval(NamedTuple):
    """The `low` and `high` bounds of a confidence interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """The result of a paired test. The numbers are None if either score is undefined.

    Attributes:
        metric: The name of the tested metric.
        difference: The first system's score minus the second's.
        interval: The bootstrap interval of the difference.
        p_value: The two-sided p-value.
        adjusted_p_value: The p-value after Holm's correction over all pairs tested together.
    """

    metric: str
    difference: float | None
    interval: Interval | None
    p_value: float | None
    adjusted_p_value: float | None


@dataclass(frozen=True)
class Comparison:
    """A comparison of several systems on one metric.

    Attributes:
        metric: The name of the metric.
        scores: Each system's score.
        intervals: Each system's bootstrap interval.
        pairs: The paired test of each pair of systems, in both orders.
    """

    metric: str
    scores: dict[str, float | None]
    intervals: dict[str, Interval | None]
    pairs: dict[tuple[str, str], Difference]


def intervals(
    scorer: Scorer,
    counts: Counts,
    metrics: Iterable[str] | None = None,
    *,
    level: float = 0.95,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
) -> dict[str, Interval | None]:
    """Compute bootstrap confidence intervals.

    Args:
        scorer: The scorer that produced `counts`.
        counts: One system's counts.
        metrics: The metric names; all by default.
        level: The confidence level.
        resamples: The number of resamples.
        seed: The random seed.

    Returns:
        Each metric's interval; None if the metric is undefined or there is a single row.
    """
    _validate_options(level, resamples, seed)
    observed = scorer.metrics(counts.totals())
    names = [_require_metric(name, observed) for name in (observed if metrics is None else metrics)]
    if len(counts.values) < 2:
        return dict.fromkeys(names)
    sums = _compute_weighted_sums(counts.values, _sample_bootstrap_weights, resamples, seed)
    resampled = scorer.metrics(_name_columns(counts.columns, sums))
    return {name: _compute_percentile_interval(resampled[name], level) for name in names}


def paired_test(
    scorer: Scorer,
    first: Counts,
    second: Counts,
    metric: str | None = None,
    *,
    level: float = 0.95,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
) -> Difference:
    """Test whether two systems differ on the same gold.

    Args:
        scorer: The scorer that produced the counts.
        first: The first system's counts.
        second: The second system's counts.
        metric: The metric to test; the scorer's primary metric by default.
        level: The confidence level.
        resamples: The number of resamples.
        seed: The random seed.
    """
    systems = {"first": first, "second": second}
    comparison = compare(scorer, systems, metric, level=level, resamples=resamples, seed=seed)
    return comparison.pairs["first", "second"]


def compare(
    scorer: Scorer,
    systems: Mapping[str, Counts],
    metric: str | None = None,
    *,
    level: float = 0.95,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Compute each system's interval and a paired test of every pair, on shared resamples.

    Args:
        scorer: The scorer that produced the counts.
        systems: Each system's counts on the same gold, by name.
        metric: The metric to test; the scorer's primary metric by default.
        level: The confidence level.
        resamples: The number of resamples.
        seed: The random seed.

    Raises:
        ScoreError: If the row counts differ, or an option is invalid.
    """
    _validate_options(level, resamples, seed)
    columns, values = _stack_counts(systems)

    def split_by_system(sums: Floats) -> dict[str, Floats]:
        return dict(zip(systems, np.split(sums, len(systems)), strict=True))

    totals = split_by_system(values.sum(axis=0)[:, None])
    available = scorer.metrics(_name_columns(columns, next(iter(totals.values()))))
    metric_name = _require_metric(metric or scorer.primary, available)

    def compute_metric(sums: Floats) -> Floats:
        return scorer.metrics(_name_columns(columns, sums))[metric_name]

    def compute_interval(samples: Floats) -> Interval | None:
        return _compute_percentile_interval(samples, level) if len(values) > 1 else None

    observed = {name: float(compute_metric(sums)[0]) for name, sums in totals.items()}
    bootstrap_sums = split_by_system(
        _compute_weighted_sums(values, _sample_bootstrap_weights, resamples, seed)
    )
    resampled = {name: compute_metric(sums) for name, sums in bootstrap_sums.items()}
    swapped = split_by_system(_compute_weighted_sums(values, _sample_swap_mask, resamples, seed))

    p_values = {}
    pairs = {}
    for a, b in itertools.combinations(systems, 2):
        difference = abs(observed[a] - observed[b])
        if math.isnan(difference):
            pairs[a, b] = pairs[b, a] = Difference(metric_name, None, None, None, None)
            continue
        delta = swapped[b] - swapped[a]
        null_differences = np.abs(
            compute_metric(totals[a] + delta) - compute_metric(totals[b] - delta)
        )
        # A resample on which the metric is undefined counts against significance.
        smaller_count = int(np.count_nonzero(null_differences < difference - _TOLERANCE))
        p_values[a, b] = (resamples - smaller_count + 1) / (resamples + 1)
    for ((a, b), p), adjusted in zip(
        p_values.items(), adjust_holm([*p_values.values()]), strict=True
    ):
        bounds = compute_interval(resampled[a] - resampled[b])
        mirrored = bounds and Interval(0.0 - bounds.high, 0.0 - bounds.low)
        pairs[a, b] = Difference(metric_name, observed[a] - observed[b], bounds, p, adjusted)
        pairs[b, a] = Difference(metric_name, observed[b] - observed[a], mirrored, p, adjusted)
    return Comparison(
        metric_name,
        {name: None if math.isnan(score) else score for name, score in observed.items()},
        {name: compute_interval(samples) for name, samples in resampled.items()},
        pairs,
    )


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's step-down correction to `p_values`, preserving their order."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


def breakdown[Group: Hashable](
    scorer: Scorer, counts: Counts, groups: Sequence[Group]
) -> dict[Group, dict[str, float | None]]:
    """Compute the metrics of each group of rows, in order of first appearance.

    Args:
        scorer: The scorer that produced `counts`.
        counts: One system's counts.
        groups: The group label of each row.
    """
    if len(groups) != len(counts.values):
        raise ScoreError(f"{len(counts.values)} rows of counts but {len(groups)} group labels")
    group_indices = {group: index for index, group in enumerate(dict.fromkeys(groups))}
    rows = np.array([group_indices[group] for group in groups], dtype=np.intp)
    sums = np.array(
        [np.bincount(rows, column, len(group_indices)) for column in counts.values.T], float
    )
    return {
        group: scorer.summarize(_name_columns(counts.columns, sums[:, index]))
        for group, index in group_indices.items()
    }


def _validate_options(level: float, resamples: int, seed: int) -> None:
    if not 0 < level < 1:
        raise ScoreError(f"the confidence level must be between 0 and 1, got {level}")
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise ScoreError(f"resamples must be from 1 to {MAX_RESAMPLES:,}, got {resamples}")
    if seed < 0:
        raise ScoreError(f"the seed must not be negative, got {seed}")


def _require_metric(metric: str, metrics: Mapping[str, Floats]) -> str:
    if metric not in metrics:
        raise ScoreError(f"there is no metric {metric!r}; choose from {', '.join(metrics)}")
    return metric


def _name_columns(columns: Sequence[str], sums: Floats) -> Totals:
    return dict(zip(columns, sums, strict=True))


def _stack_counts(systems: Mapping[str, Counts]) -> tuple[list[str], Floats]:
    """Concatenate the systems' columns. A column that a system lacks is filled with 0."""
    if not systems:
        raise ScoreError("there are no systems to compare")
    row_counts = {name: len(counts.values) for name, counts in systems.items()}
    if len(set(row_counts.values())) > 1:
        summary = ", ".join(f"{name} has {size}" for name, size in row_counts.items())
        raise ScoreError(f"only counts of the same items can be paired, but {summary}")
    columns = list(dict.fromkeys(name for counts in systems.values() for name in counts.columns))
    column_indices = {name: index for index, name in enumerate(columns)}
    values = np.zeros((max(row_counts.values()), len(systems) * len(columns)))
    for index, counts in enumerate(systems.values()):
        values[:, [index * len(columns) + column_indices[name] for name in counts.columns]] = (
            counts.values
        )
    return columns, values


def _compute_weighted_sums(
    values: Floats,
    sample_weights: Callable[[np.random.Generator, int, int], NDArray],
    resamples: int,
    seed: int,
) -> Floats:
    """Sum (rows, columns) `values` under random row weights; returns (columns, resamples)."""
    row_count = len(values)
    rng = np.random.default_rng(seed)
    sums = np.zeros((values.shape[1], resamples))
    batch_size = max(1, _WEIGHTS_PER_BATCH // max(row_count, 1))
    for start in range(0, resamples if row_count else 0, batch_size):
        weights = sample_weights(rng, min(batch_size, resamples - start), row_count)
        sums[:, start : start + batch_size] = (weights.astype(np.float64) @ values).T
    return sums


def _sample_bootstrap_weights(rng: np.random.Generator, resample_count: int, rows: int) -> NDArray:
    indices = rng.integers(rows, size=(resample_count, rows))
    indices += np.arange(resample_count)[:, None] * rows
    return np.bincount(indices.ravel(), minlength=resample_count * rows).reshape(
        resample_count, rows
    )


def _sample_swap_mask(rng: np.random.Generator, resample_count: int, rows: int) -> NDArray:
    octets = rng.integers(256, size=(resample_count, -(-rows // 8)), dtype=np.uint8)
    return np.unpackbits(octets, axis=1, count=rows)


def _compute_percentile_interval(samples: Floats, level: float) -> Interval | None:
    defined = samples[~np.isnan(samples)]
    if not len(defined):
        return None
    return Interval(*np.quantile(defined, [(1 - level) / 2, (1 + level) / 2]).tolist())
