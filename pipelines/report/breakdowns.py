"""Each row's values in each of several groups, such as F1 by entity type."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pipelines.messages.terminal import escape_control_characters
from pipelines.report.colors import ERROR_COLORS
from pipelines.report.formatting import MISSING, get_label
from pipelines.report.leaderboard import Row, Section
from pipelines.report.metrics import get_columns
from pipelines.report.span_errors import ENTITY_ERRORS, TAG_ERRORS
from pipelines.runs.run_directory import DETAILS
from scorers.base import Floats

ERRORS_TITLE = "Errors by type"
_LINK_ERRORS = {
    "links/coreferent/distinct": "Missed link",
    "links/coreferent/absent": "Link to a missed mention",
    "links/distinct/coreferent": "Wrong link",
    "links/absent/coreferent": "Link to a spurious mention",
}
_CLUSTER_METRICS = ("mentions", "muc", "b_cubed", "ceaf_e", "lea", "blanc")
_GENDERS = ("masculine", "feminine")
_MEASURES = ("precision", "recall", "f1")
_MAX_GROUPS, _MAX_DOCUMENTS = 6, 10


class Breakdown(NamedTuple):
    """The data of one chart or table.

    Attributes:
        title: The figure's heading.
        groups: The group labels.
        values: For each row, one value for each group.
        style: "stacked" suits error counts, "lines" ordered groups, and "table" draws no chart.
        axis_label: The label of the value axis.
        caption: The text below the figure.
        colors: The group colors of a stacked chart.
    """

    title: str
    groups: Sequence[str]
    values: Sequence[Sequence[float | None]]
    style: Literal["stacked", "bars", "lines", "table"]
    axis_label: str = ""
    caption: str = ""
    colors: Sequence[str] = ERROR_COLORS

    def format_rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each group with its values as text."""
        for group, values in zip(self.groups, zip(*self.values, strict=True), strict=True):
            yield group, list(map(_format_value, values))


def build_breakdowns(section: Section, rows: Sequence[Row]) -> list[Breakdown]:
    """Return each breakdown for which the `rows` of `section` have the metrics."""
    builders = {
        "errors/missed": _iter_entity_breakdowns,
        "word_f1": _iter_tag_breakdowns,
        "brevity_penalty": _iter_translation_breakdowns,
        "conll_f1": _iter_coreference_breakdowns,
        "feminine/fn": _iter_pronoun_breakdowns,
    }
    applicable = [build for metric, build in builders.items() if metric in section.run.metrics]
    breakdowns = (item for build in (*applicable, _iter_families) for item in build(section, rows))
    return [breakdown for breakdown in breakdowns if breakdown.groups]


def compute_item_scores(row: Row, metric: str) -> Floats:
    """Return `metric` for each sentence or document of the first seed of `row`."""
    return row.run.build_scorer().metrics(get_columns(row.run.read_counts()))[metric]


def _collect_means(
    rows: Sequence[Row], labels: Mapping[str, str]
) -> tuple[list[str], list[list[float | None]]]:
    """Return the groups and the values, given the group `labels` by metric."""
    return [*labels.values()], [[row.get_mean(metric) for metric in labels] for row in rows]


def _iter_families(section: Section, rows: Sequence[Row]) -> Iterator[Breakdown]:
    """Yield the largest groups of each metric family, such as type/PER/f1."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for metric in section.run.metrics:
        match = re.fullmatch(r"([^/]+)/(.+)/gold", metric)
        if match and (size := rows[0].get_mean(metric)):
            families[match[1]][match[2]] = size
    primary = section.scorer.primary
    for family, sizes in families.items():
        labels = {
            f"{family}/{group}/{primary}": f"{escape_control_characters(group)}\n({size:,.0f})"
            for group, size in sorted(sizes.items(), key=lambda item: -item[1])[:_MAX_GROUPS]
        }
        caption = "Gold counts are in parentheses."
        if len(labels) < len(sizes):
            caption += f" These are the largest {len(labels)} of {len(sizes)}."
        title = f"{get_label(primary)} by {escape_control_characters(family)}"
        yield Breakdown(title, *_collect_means(rows, labels), "bars", get_label(primary), caption)


def _iter_entity_breakdowns(section: Section, rows: Sequence[Row]) -> Iterator[Breakdown]:
    labels = {f"errors/{error_type}": label for error_type, label in ENTITY_ERRORS.items()}
    caption = "A missed entity overlaps no prediction, and a spurious one overlaps no gold entity."
    yield Breakdown(ERRORS_TITLE, *_collect_means(rows, labels), "stacked", caption=caption)


def _iter_tag_breakdowns(section: Section, rows: Sequence[Row]) -> Iterator[Breakdown]:
    labels = {f"errors/{error_type}": label for error_type, label in TAG_ERRORS.items()}
    caption = "Gold words. One with a wrong boundary overlaps a predicted word that has its tag."
    yield Breakdown(ERRORS_TITLE, *_collect_means(rows, labels), "stacked", caption=caption)


def _iter_translation_breakdowns(section: Section, rows: Sequence[Row]) -> Iterator[Breakdown]:
    matches = (re.fullmatch(r"(\d+-gram)/precision", metric) for metric in section.run.metrics)
    labels = {match[0]: match[1] for match in matches if match}
    yield Breakdown("N-gram precision", *_collect_means(rows, labels), "bars", "Precision %")
    metrics = ("hypothesis_length", "reference_length", "brevity_penalty")
    values = [
        [length, reference, length / reference if length and reference else None, penalty]
        for length, reference, penalty in (map(row.get_mean, metrics) for row in rows)
    ]
    groups = ["Tokens", "Reference tokens", "Length ratio", "Brevity penalty"]
    caption = "BLEU is multiplied by the brevity penalty, which is below 1 for a short translation."
    yield Breakdown("Length", groups, values, "table", caption=caption)


def _iter_coreference_breakdowns(section: Section, rows: Sequence[Row]) -> Iterator[Breakdown]:
    caption = "A link is a pair of mentions in one cluster."
    yield Breakdown(ERRORS_TITLE, *_collect_means(rows, _LINK_ERRORS), "stacked", caption=caption)
    for measure in _MEASURES:
        labels = {f"{name}/{measure}": get_label(name) for name in _CLUSTER_METRICS}
        name = measure.capitalize()
        yield Breakdown(f"{name} by metric", *_collect_means(rows, labels), "bars", name)
    if documents := (section.run.read_document(DETAILS) or {}).get("documents"):
        scores = np.array([compute_item_scores(row, section.primary) for row in rows])
        hardest = np.argsort(scores.mean(axis=0), kind="stable")[:_MAX_DOCUMENTS]
        names = [escape_control_characters(documents[index]) for index in hardest]
        title = f"{get_label(section.primary)} of the hardest documents"
        yield Breakdown(title, names, scores[:, hardest].tolist(), "table")


def _iter_pronoun_breakdowns(section: Section, rows: Sequence[Row]) -> Iterator[Breakdown]:
    labels = {
        f"{gender}/{outcome}": f"{label}, {gender}"
        for outcome, label in (("fn", "Missed link"), ("fp", "Wrong link"))
        for gender in _GENDERS
    }
    yield Breakdown(ERRORS_TITLE, *_collect_means(rows, labels), "stacked")
    labels = {
        f"{gender}/{measure}": f"{measure.capitalize()}\n{gender}"
        for measure in _MEASURES
        for gender in _GENDERS
    }
    yield Breakdown("Scores by gender", *_collect_means(rows, labels), "bars")


def _format_value(value: float | None) -> str:
    if value is None:
        return MISSING
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{3 if value < 10 else 1}f}"
