"""Metrics from the summed counts of a `SpanComparison`."""

from collections.abc import Sequence

import numpy as np

from scorers.base import Floats, Totals, compute_precision_recall_f1, compute_ratio
from scorers.spans.comparison import GROUP_COLUMNS, PAIRED_COLUMNS


def list_groups(totals: Totals, prefix: str = "") -> list[str]:
    """Return the column prefix of each group in `totals` that starts with `prefix`."""
    names = (name for name in totals if name.startswith(prefix) and name.endswith("/gold"))
    return [name.removesuffix("gold") for name in names]


def compute_group_metrics(totals: Totals, groups: Sequence[str]) -> dict[str, Floats]:
    """Compute precision, recall and F1 for each group.

    Args:
        totals: Summed counts.
        groups: Column prefixes. The empty prefix gives the micro average.

    Returns:
        The three ratios and the three counts of each group, under its prefix.
    """
    counts = _stack_counts(totals, groups)
    metrics = compute_precision_recall_f1(*counts.values()) | counts
    return {
        group + name: values[index]
        for index, group in enumerate(groups)
        for name, values in metrics.items()
    }


def compute_averages(totals: Totals, groups: Sequence[str]) -> dict[str, Floats]:
    """Average precision, recall and F1 over groups, counting an undefined ratio as 0.

    Args:
        totals: Summed counts.
        groups: Column prefixes.

    Returns:
        `macro_*`, the mean over the groups that have a gold or predicted span, and `weighted_*`,
        the mean weighted by gold spans.
    """
    correct, gold, predicted = _stack_counts(totals, groups).values()
    ratios = compute_precision_recall_f1(correct, gold, predicted)
    return {
        f"{average}_{name}": compute_ratio(np.nansum(values * weights, axis=0), weights.sum(0))
        for average, weights in (("macro", gold + predicted > 0), ("weighted", gold))
        for name, values in ratios.items()
    }


def compute_relaxed_metrics(totals: Totals) -> dict[str, Floats]:
    """Compute the relaxed matching scores of SemEval 2013, task 9.1.

    Args:
        totals: Summed counts. Those stored without `PAIRED_COLUMNS` leave the scores undefined.

    Returns:
        Precision, recall and F1 under `partial/`, `type_only/` and `boundary_only/`.
    """
    if not totals.keys() >= set(PAIRED_COLUMNS):
        return {}
    by_label, by_boundaries, by_overlap = (
        np.where(totals[name] >= totals["correct"], totals[name], np.nan) for name in PAIRED_COLUMNS
    )
    # A pair with equal boundaries is in both terms, so a pair that only overlaps counts 0.5.
    matches = {
        "partial": (by_boundaries + by_overlap) / 2,
        "type_only": by_label,
        "boundary_only": by_boundaries,
    }
    gold, predicted = totals["gold"], totals["predicted"]
    return {
        f"{prefix}/{name}": value
        for prefix, correct in matches.items()
        for name, value in compute_precision_recall_f1(correct, gold, predicted).items()
    }


def _stack_counts(totals: Totals, groups: Sequence[str]) -> dict[str, Floats]:
    shape = len(groups), *np.shape(totals["gold"])
    return {
        name: np.array([totals[group + name] for group in groups], np.float64).reshape(shape)
        for name in GROUP_COLUMNS
    }
