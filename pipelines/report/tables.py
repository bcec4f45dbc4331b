"""The leaderboard as text cells, shared by the terminal, the exports and the page."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pipelines.messages.terminal import escape_control_characters
from pipelines.report import naming
from pipelines.report.footnotes import Footnotes
from pipelines.report.formatting import (
    LOWER_IS_BETTER,
    MISSING,
    format_interval,
    format_metric,
    get_column_label,
    get_multiplier,
)
from pipelines.report.leaderboard import (
    ALPHA,
    COSTS,
    DEFAULT_COSTS,
    LEGACY_MEMORY,
    MAX_TESTED_ROWS,
    OOV_METRICS,
    TIMINGS,
    Leaderboard,
    Row,
    Section,
)
from pipelines.report.metrics import CROSSING_RATE
from pipelines.report.references import SOURCE_URL, find_reference
from pipelines.report.significance import describe_small_sample

TIED, PARALLEL, INCOMPARABLE = "*", "~", "†"
_LABELS = {
    "interval": "95% interval",
    "stdev": "SD (seeds)",
    "training": "Trained on",
    "track": "Track",
}


class Column(NamedTuple):
    """A column's `content`, which is "mean" or a key of `_LABELS`, and its `metric` if any."""

    content: str
    metric: str = ""


class TableRow(NamedTuple):
    """A row or a published result: its `name`, `status`, significance `marker` and `cells`."""

    name: str
    status: str
    marker: str
    cells: dict[Column, str]


class Block(NamedTuple):
    """The `title` and the `rows` of one `section` in a table."""

    section: Section
    title: str
    rows: list[TableRow]


class Table(NamedTuple):
    """`blocks` that share their `columns`, which map to their headings."""

    columns: dict[Column, str]
    blocks: list[Block]


def build_tables(sections: Sequence[Section]) -> list[Table]:
    """Return one table for each task of `sections`. Empty columns are omitted."""
    tasks = defaultdict(list)
    for section in sections:
        tasks[section.tested_metrics, section.scorer.headline].append(section)
    return [_build_table(members, Footnotes(sections)) for members in tasks.values()]


def build_legend(sections: Sequence[Section]) -> list[str]:
    """Return the explanations of the markers and special rows that occur in `sections`."""
    rows = [row for section in sections for row in section.rows]
    metrics = {metric for section in sections for metric in section.metrics}
    error_rates = {metric for section in sections for metric in section.scorer.lower_is_better}
    has_costs = any("peak_memory_mb" in _get_metrics(section) for section in sections)
    conditions = {
        f"{TIED} The best, and those not significantly different from it (paired test, "
        f"Holm-corrected, p ≥ {ALPHA}).": any(section.differences for section in sections),
        **{warning: bool(warning) for warning in map(describe_small_sample, sections)},
        "A leaked system had seen the scored data, so it is neither ranked nor tested.": any(
            row.is_leaked for row in rows
        ),
        f"{INCOMPARABLE} Not comparable between rows, whose training vocabularies differ.": (
            metrics & {*OOV_METRICS} and not all(s.has_shared_vocabulary for s in sections)
        ),
        f"{LOWER_IS_BETTER} An error rate: lower is better.": metrics & error_rates,
        "The crossing rate counts errors that no difference in word granularity explains.": (
            CROSSING_RATE in metrics
        ),
        "Bias is feminine F1 over masculine F1: closer to 1 is better.": "bias" in metrics,
        "Scores are means over the seeds; SD is the sample standard deviation.": any(
            len(row.runs) > 1 for row in rows
        ),
        f"{PARALLEL} Timed while other jobs ran.": any(
            row.is_parallel for s in sections if {*TIMINGS} & {*_get_metrics(s)} for row in s.rows
        ),
        "Peak MB is omitted for runs of segbench 0.2.0 or older, which measured it differently.": (
            has_costs and any(LEGACY_MEMORY in row.run.metrics for row in rows)
        ),
        f"Only the best {MAX_TESTED_ROWS} rows of a section have intervals and tests.": any(
            len(section.rows) > MAX_TESTED_ROWS for section in sections
        ),
        "Sections differ in test set or scorer, so each is ranked alone.": len(sections) > 1,
        f"Published figures: {SOURCE_URL}": any(map(find_reference, sections)),
    }
    return [text for text, applies in conditions.items() if applies]


def build_footer(leaderboard: Leaderboard) -> list[str]:
    """Return the lines below the tables of `leaderboard`: notes, legend and failed runs."""
    failures = (f"{run.name} ({run.status}): {run.message}" for run in leaderboard.failed_runs)
    notes = Footnotes(leaderboard.sections).format_notes()
    return [*notes, *build_legend(leaderboard.sections), *map(escape_control_characters, failures)]


def _get_metrics(section: Section) -> tuple[str, ...]:
    return section.metrics + (() if section.options.metrics else DEFAULT_COSTS)


def _build_table(sections: Sequence[Section], footnotes: Footnotes) -> Table:
    first, columns = sections[0], []
    for metric in dict.fromkeys(metric for section in sections for metric in section.metrics):
        contents = ("mean", "interval", "stdev") if metric in first.tested_metrics else ("mean",)
        columns += [Column(content, metric) for content in contents]
    columns += [Column("training"), Column("track")]
    columns += [Column("mean", metric) for metric in _get_metrics(first) if metric in COSTS]
    blocks = [_build_block(section, columns, footnotes) for section in sections]
    rows = [row for block in blocks for row in block.rows]
    filled = [key for key in columns if any(row.cells[key] not in (MISSING, "") for row in rows)]
    headings = {
        column: _LABELS.get(column.content) or get_column_label(first, column.metric)
        for column in filled or [Column("mean", first.primary)]
    }
    return Table(headings, blocks)


def _build_block(section: Section, columns: Sequence[Column], footnotes: Footnotes) -> Block:
    rows = []
    for row in section.rows:
        status = section.get_status(row)
        cells = {column: _format_cell(row, column, section) for column in columns}
        marker = TIED if section.differences and status in ("best", "tied") else ""
        rows.append(TableRow(footnotes.format_name(section, row), status, marker, cells))
    if reference := find_reference(section):
        multiplier, digits = get_multiplier(section, "f1"), section.options.digits
        published_digits = 3 if multiplier == 1 else 1
        digits = published_digits if digits is None else min(digits, published_digits)
        cells = dict.fromkeys(columns, "") | {
            Column("mean", "f1"): f"{reference.f1 * multiplier:.{digits}f}",
            Column("training"): reference.corpus,
            Column("track"): reference.track,
        }
        rows.append(TableRow(reference.name, "published", "", cells))
    return Block(section, footnotes.format_title(section), rows)


def format_mean(row: Row, metric: str, section: Section) -> str:
    """Format the mean of `metric` for `row` of `section`, with the markers that qualify it."""
    if (mean := row.get_mean(metric)) is None:
        return MISSING
    prefix = PARALLEL * (row.is_parallel and metric in TIMINGS)
    suffix = INCOMPARABLE * (metric in OOV_METRICS and not section.has_shared_vocabulary)
    return prefix + format_metric(mean, section, metric) + suffix


def _format_cell(row: Row, column: Column, section: Section) -> str:
    match column:
        case "interval", metric:
            return format_interval(section.get_interval(row, metric), section, metric)
        case "stdev", metric:
            text = format_metric(row.get_stdev(metric), section, metric)
            return text if text == MISSING else f"{text} ({len(row.runs)})"
        case "training", _:
            return naming.describe_training(row.run) or MISSING
        case "track", _:
            return escape_control_characters(row.run.metadata.get("track") or MISSING)
    return format_mean(row, column.metric, section)
