"""The leaderboard's data types. `ranking` builds them, and the other modules render them."""

import re
import statistics
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pipelines.runs.run_directory import Run
from scorers.base import Scorer
from scorers.significance import Interval

ALPHA = 0.05
MAX_TESTED_ROWS = 20
VOCABULARY_KEY = "oov"
"""The entry of a run's identity that depends on the training vocabulary, not on the test set."""
OOV_METRICS = ("oov_recall", "iv_recall")
LEGACY_MEMORY = "legacy_peak_memory_mb"
"""The peak memory of a run of 0.1.0 or 0.2.0, which included training but not loading."""
DEFAULT_COSTS = ("train_seconds", "chars_per_second", "peak_memory_mb", "model_mb")
TIMINGS = DEFAULT_COSTS[:2]
COSTS = (*DEFAULT_COSTS, "train_memory_mb", LEGACY_MEMORY)

type RowStatus = Literal["best", "tied", "worse", "untested", "leaked"]


class TableOptions(NamedTuple):
    """The formatting options of `segbench compare`.

    Attributes:
        metrics: The metric columns; empty for the task's defaults.
        percent: Whether to show ratios as percentages.
        digits: Decimal places; None for 4 in a ratio and 2 in a percentage.
        labels: Pairs of a row's generated name and the label that replaces it.
    """

    metrics: tuple[str, ...] = ()
    percent: bool = False
    digits: int | None = None
    labels: tuple[tuple[str, str], ...] = ()


DEFAULT_OPTIONS = TableOptions()


@dataclass(frozen=True)
class Row:
    """One system on one test set.

    Attributes:
        system: The system's name, with the settings that distinguish it.
        runs: One run for each seed.
        segmenter: The name without data settings, which the points of a learning curve share.
        key: Equal for rows with the same parameters and training data, on any test set.
    """

    system: str
    runs: tuple[Run, ...]
    segmenter: str = ""
    key: Hashable = None

    @property
    def name(self) -> str:
        """The name in every output; unique in a section."""
        return self.mark_leak(self.system)

    @property
    def run(self) -> Run:
        """The first seed's run, which supplies everything but the metrics."""
        return self.runs[0]

    @property
    def is_leaked(self) -> bool:
        """Whether the system had seen the scored data."""
        return any(run.leaks for run in self.runs)

    @property
    def is_parallel(self) -> bool:
        """Whether other jobs were running while this one was timed."""
        return any(run.metadata.get("parallel") for run in self.runs)

    @property
    def notes(self) -> list[str]:
        """The leaks and warnings of all seeds, without duplicates."""
        leaks = (f"Leaked: {leak}" for run in self.runs for leak in run.leaks)
        return list(dict.fromkeys([*leaks, *(note for run in self.runs for note in run.notes)]))

    def mark_leak(self, text: str) -> str:
        """Return `text`, followed by "(leaked)" if this row is leaked."""
        return text + " (leaked)" * self.is_leaked

    def get_mean(self, metric: str) -> float | None:
        """Return the mean of `metric` over the seeds; None if it is undefined."""
        values = self._get_values(metric)
        return statistics.mean(values) if values else None

    def get_stdev(self, metric: str) -> float | None:
        """Return the sample standard deviation of `metric`; None for a single seed."""
        values = self._get_values(metric)
        return statistics.stdev(values) if len(values) > 1 else None

    def _get_values(self, metric: str) -> list[float]:
        return [value for run in self.runs if (value := run.metrics.get(metric)) is not None]


class Difference(NamedTuple):
    """The paired test of two rows on one metric.

    Attributes:
        value: The first row's mean minus the second's.
        interval: The 95% confidence interval of `value`.
        p_value: Holm-corrected over all pairs of the section.
        is_upper_bound: Whether `p_value` is the smallest that the resample count can give.
    """

    value: float
    interval: Interval | None
    p_value: float
    is_upper_bound: bool = False

    @property
    def is_significant(self) -> bool:
        """Whether `p_value` is below ALPHA."""
        return self.p_value < ALPHA


@dataclass(frozen=True, kw_only=True)
class Section:
    """Rows with the same gold and scorer.

    Attributes:
        title: The section's unique name.
        scorer: Turns the rows' counts into metrics.
        rows: Sorted by `primary`, best first, with leaked rows last.
        metrics: The metric columns.
        tested_metrics: The metrics with intervals and paired tests. The first ranks the rows.
        options: The formatting options.
        intervals: Confidence intervals, by metric and row name.
        differences: Paired tests, by metric and two row names in either order.
        resample_count: The number of resamples behind each interval and test.
        item_count: The number of sentences or documents that were resampled.
    """

    title: str
    scorer: Scorer
    rows: tuple[Row, ...]
    metrics: tuple[str, ...] = ()
    tested_metrics: tuple[str, ...] = ()
    options: TableOptions = DEFAULT_OPTIONS
    intervals: Mapping[tuple[str, str], Interval | None] = field(default_factory=dict)
    differences: Mapping[tuple[str, str, str], Difference] = field(default_factory=dict)
    resample_count: int = 0
    item_count: int = 0

    @property
    def primary(self) -> str:
        """The metric that ranks the rows."""
        return self.tested_metrics[0]

    @property
    def best(self) -> Row | None:
        """The top row; None if every score is leaked or undefined."""
        return self.find_best(self.primary)

    @property
    def run(self) -> Run:
        """One run, for the fields that all rows share."""
        return self.rows[0].run

    @property
    def has_shared_vocabulary(self) -> bool:
        """Whether the same words are OOV in every row that has a vocabulary."""
        runs = (row.run for row in self.rows if row.get_mean("oov_rate") is not None)
        return len({run.identity.get(VOCABULARY_KEY) for run in runs}) < 2

    def get_direction(self, metric: str) -> int:
        """Return -1 if a lower value of `metric` is better, and otherwise 1."""
        return -1 if metric in self.scorer.lower_is_better else 1

    def sort_rows(self, metric: str) -> list[Row]:
        """Return the rows by `metric`: best first, then undefined scores, then leaked rows."""

        def get_sort_key(row: Row) -> tuple[bool, bool, float, str]:
            mean = row.get_mean(metric)
            return row.is_leaked, mean is None, -self.get_direction(metric) * (mean or 0), row.name

        return sorted(self.rows, key=get_sort_key)

    def find_best(self, metric: str) -> Row | None:
        """Return the best row by `metric`; None if every score is leaked or undefined."""
        first = self.rows[0] if metric == self.primary else self.sort_rows(metric)[0]
        return None if first.is_leaked or first.get_mean(metric) is None else first

    def get_interval(self, row: Row, metric: str | None = None) -> Interval | None:
        """Return the interval of `row` for `metric`, which defaults to `primary`."""
        return self.intervals.get((metric or self.primary, row.name))

    def compare_with_best(self, row: Row, metric: str | None = None) -> Difference | None:
        """Return the best row's test against `row` on `metric`, which defaults to `primary`."""
        best = self.find_best(metric := metric or self.primary)
        return self.differences.get((metric, best.name, row.name)) if best else None

    def get_status(self, row: Row, metric: str | None = None) -> RowStatus:
        """Return how `row` compares with the best on `metric`, which defaults to `primary`."""
        if row.is_leaked:
            return "leaked"
        if metric not in (None, *self.tested_metrics):
            return "untested"
        if row is self.find_best(metric or self.primary):
            return "best"
        difference = self.compare_with_best(row, metric)
        return "untested" if not difference else "worse" if difference.is_significant else "tied"


class FailedRun(NamedTuple):
    """A run without a usable result: its `name`, its `status` and the error `message`."""

    name: str
    status: str
    message: str


@dataclass(frozen=True)
class Leaderboard:
    """Independently ranked `sections`, and the `failed_runs`, which belong to none."""

    sections: tuple[Section, ...]
    failed_runs: tuple[FailedRun, ...] = ()

    def get_best_scores(self) -> dict[str, float]:
        """Return MLflow metrics such as `best_f1`, or `best_f1/pku` for each of many sections."""
        scores: dict[str, float | None] = {}
        for section in self.sections:
            name = f"best_{section.primary}"
            if len(self.sections) > 1:
                name += "/" + re.sub(r"[^\w-]", "_", section.run.job.dataset)[:100]
            if name in scores:
                name += f".{len(scores) + 1}"
            scores[name] = section.best.get_mean(section.primary) if section.best else None
        return {name: score for name, score in scores.items() if score is not None}
