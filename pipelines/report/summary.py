"""The table for a paper: systems by test sets, with the mean over the test sets."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pipelines.report import naming
from pipelines.report.formatting import MISSING, format_list, format_metric, get_column_label
from pipelines.report.leaderboard import ALPHA, OOV_METRICS, Row, Section
from pipelines.report.significance import describe_small_sample
from pipelines.report.tables import INCOMPARABLE, TIED, format_mean

_EXPLANATION = (
    f"The best of each column is bold, and {TIED} marks scores not significantly different from it "
    f"(paired test, Holm-corrected, p ≥ {ALPHA}). The mean over the test sets is not tested, and "
    "is omitted if a score is missing or leaked."
)

type SystemRows = Sequence[Row | None]
"""One system's row in each section."""


class Cell(NamedTuple):
    """A cell's `text`, and whether it `is_best` in its column."""

    text: str
    is_best: bool = False


class Summary(NamedTuple):
    """One task's `columns`, the cells of its `rows` by system, best mean first, and a `caption`."""

    columns: list[str]
    rows: dict[str, list[Cell]]
    caption: str


def build_summaries(sections: Sequence[Section]) -> list[Summary]:
    """Return a summary for each task with several test sets in `sections`, dev splits apart."""
    groups = defaultdict(list)
    for section in sections:
        is_dev = section.run.metadata.get("split") == "dev"
        groups[naming.get_task_name(section.run), section.primary, is_dev].append(section)
    return [
        _build_summary(task, members)
        for (task, *_), members in groups.items()
        if len({section.run.identity.get("gold", section.title) for section in members}) > 1
    ]


def _build_summary(task: str, sections: Sequence[Section]) -> Summary:
    first, systems = sections[0], _match_systems(sections)
    metrics = first.metrics if first.options.metrics else (first.primary,)
    means = {
        metric: {name: _average_rows(rows, metric) for name, rows in systems.items()}
        for metric in metrics
    }
    ranked = _rank_systems(means[first.primary], first.get_direction(first.primary))
    columns: list[str] = []
    cells: dict[str, list[Cell]] = {name: [] for name in [*ranked, *systems]}
    for metric in metrics:
        suffix = f" {get_column_label(first, metric)}" * (len(metrics) > 1)
        columns += [title + suffix for title in (*(s.title for s in sections), "Mean")]
        order = _rank_systems(means[metric], first.get_direction(metric))
        has_best = len(order) > 1 and all(metric in s.tested_metrics for s in sections)
        for name, rows in systems.items():
            mean = means[metric][name]
            text = format_metric(mean, first, metric)
            if mean is not None:
                text += _format_stdev(_compute_mean_stdev(rows, metric), first, metric)
            cells[name] += [_build_cell(*pair, metric) for pair in zip(rows, sections, strict=True)]
            cells[name].append(Cell(text, has_best and mean == means[metric][order[0]]))
    return Summary(columns, cells, _build_caption(task, sections, metrics))


def _match_systems(sections: Sequence[Section]) -> dict[str, SystemRows]:
    """Match rows across sections by name, and then by parameters and training data."""
    systems: dict[str, list[Row | None]] = defaultdict(lambda: [None] * len(sections))
    for index, section in enumerate(sections):
        for row in section.rows:
            systems[row.system][index] = row
    for rows in systems.values():
        keys = {row.key for row in rows if row}
        for index, section in enumerate(sections):
            matches = [row for row in section.rows if keys == {row.key}]
            if rows[index] is None and len(matches) == 1:
                rows[index] = matches[0]
    # A name whose rows all appear under another name is redundant.
    row_ids = {name: {id(row) for row in rows if row} for name, rows in systems.items()}
    for name in sorted(systems, key=len):
        if any(row_ids[name] <= row_ids[other] for other in systems if other != name):
            del systems[name]
    return dict(systems)


def _average_rows(rows: SystemRows, metric: str) -> float | None:
    scores = [row.get_mean(metric) for row in rows if row and not row.is_leaked]
    defined = [score for score in scores if score is not None]
    return statistics.mean(defined) if len(defined) == len(rows) else None


def _rank_systems(means: dict[str, float | None], direction: int) -> list[str]:
    scores = {name: mean for name, mean in means.items() if mean is not None}
    return sorted(scores, key=lambda name: -direction * scores[name])


def _compute_mean_stdev(rows: SystemRows, metric: str) -> float | None:
    """Return the SD of each seed's mean over the test sets, if all have the same seeds."""
    seeds = defaultdict(list)
    for run in (run for row in rows if row for run in row.runs):
        if (value := run.metrics.get(metric)) is not None:
            seeds[naming.get_seed(run)].append(value)
    if len(seeds) < 2 or any(len(values) != len(rows) for values in seeds.values()):
        return None
    return statistics.stdev(map(statistics.mean, seeds.values()))


def _format_stdev(stdev: float | None, section: Section, metric: str) -> str:
    return "" if stdev is None else f" ± {format_metric(stdev, section, metric)}"


def _build_cell(row: Row | None, section: Section, metric: str) -> Cell:
    if row is None:
        return Cell(MISSING)
    status = section.get_status(row, metric)
    text = format_mean(row, metric, section) + _format_stdev(row.get_stdev(metric), section, metric)
    return Cell(row.mark_leak(text) + TIED * (status == "tied"), status == "best")


def _build_caption(task: str, sections: Sequence[Section], metrics: Sequence[str]) -> str:
    labels = format_list(get_column_label(sections[0], metric) for metric in metrics)
    parts = [f"{task}: {labels} on each test set."]
    seed_counts = {len(row.runs) for section in sections for row in section.rows}
    if repeated := sorted(seed_counts - {1}):
        count = format_list(map(str, repeated), "or")
        parts.append(f"Scores are mean ± sample SD over {count} seeds.")
        parts += ["A score without ± is from one seed."] * (1 in seed_counts)
    if {*metrics} & {*OOV_METRICS} and not all(s.has_shared_vocabulary for s in sections):
        parts.append(f"{INCOMPARABLE} Not comparable between rows.")
    return " ".join([*parts, _EXPLANATION, *filter(None, map(describe_small_sample, sections))])
