"""Confidence intervals and paired tests for the rows of a section."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from pipelines.report.formatting import get_item_noun
from pipelines.report.leaderboard import ALPHA, MAX_TESTED_ROWS, Difference, Row, Section
from pipelines.report.metrics import get_columns
from scorers.base import Counts
from scorers.significance import DEFAULT_RESAMPLES, Interval, adjust_holm, compare

# Holm's method multiplies a p-value by up to the pair count, and none is below 1 / resamples.
_RESAMPLES_PER_PAIR = 100
_MIN_RELIABLE_ITEMS = 20


def add_significance(section: Section, counts: Mapping[str, Counts], min_resamples: int) -> Section:
    """Return a section with intervals and paired tests for its best rows that are not leaked.

    Args:
        section: Ranked rows.
        counts: The per-item counts of each run, by job id.
        min_resamples: The resample count, unless the number of pairs requires more.
    """
    candidates = [row for row in section.rows[:MAX_TESTED_ROWS] if not row.is_leaked]
    required = _RESAMPLES_PER_PAIR * math.comb(len(candidates), 2)
    resample_count = min(DEFAULT_RESAMPLES, max(min_resamples, required))
    pooled = {row.name: _average_counts([counts[r.job.id] for r in row.runs]) for row in candidates}
    intervals: dict[tuple[str, str], Interval | None] = {}
    differences = {}
    for metric in section.tested_metrics:
        rows = {row.name: row for row in candidates if row.get_mean(metric) is not None}
        if not rows:
            continue
        systems = {name: pooled[name] for name in rows}
        comparison = compare(section.scorer, systems, metric, resamples=resample_count)
        intervals |= {(metric, name): value for name, value in comparison.intervals.items()}
        p_values = {
            (a, b): max(p_value, _compute_seed_p_value(rows[a], rows[b], metric))
            for a, b in combinations(rows, 2)
            if (p_value := comparison.pairs[a, b].p_value) is not None
        }
        resolution = len(p_values) / (resample_count + 1)
        for pair, p_value in zip(p_values, adjust_holm([*p_values.values()]), strict=True):
            for a, b in (pair, pair[::-1]):
                differences[metric, a, b] = Difference(
                    (rows[a].get_mean(metric) or 0) - (rows[b].get_mean(metric) or 0),
                    comparison.pairs[a, b].interval,
                    p_value,
                    is_upper_bound=math.isclose(p_value, resolution),
                )
    return replace(
        section,
        intervals=intervals,
        differences=differences,
        resample_count=resample_count if intervals else 0,
        item_count=len(counts[section.run.job.id].values),
    )


def describe_small_sample(section: Section) -> str:
    """Return a warning if `section` has too few items for resampling, or else an empty string."""
    if not section.resample_count or (item_count := section.item_count) >= _MIN_RELIABLE_ITEMS:
        return ""
    noun = get_item_noun(section) + "s" * (item_count != 1)
    prefix = f"The sample is too small: {section.title} has only {item_count} {noun}"
    pair_count = sum(metric == section.primary for metric, *_ in section.differences) // 2
    # Two of the 2 ** item_count permutations are always as extreme as the observed one.
    if pair_count * 2 / 2**item_count >= ALPHA:
        return f"{prefix}, so no difference can be significant and intervals are unreliable."
    return f"{prefix}, so intervals are unreliable and tests have little power."


def _average_counts(seeds: Sequence[Counts]) -> Counts:
    """Average each item's counts over the seeds. A missing column counts as zero."""
    sums: dict[str, np.ndarray] = {}
    for counts in seeds:
        for name, column in get_columns(counts).items():
            sums[name] = sums.get(name, 0) + column
    return Counts.of({name: column / len(seeds) for name, column in sums.items()})


def _compute_seed_p_value(first: Row, second: Row, metric: str) -> float:
    """Run a z-test against the variance over seeds; a t-test has no power with two or three."""
    variance = sum((row.get_stdev(metric) or 0) ** 2 / len(row.runs) for row in (first, second))
    difference = abs((first.get_mean(metric) or 0) - (second.get_mean(metric) or 0))
    return math.erfc(difference / math.sqrt(2 * variance)) if variance else 0.0
