"""Per-sentence counts and the confusion matrix of gold and predicted spans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorers.base import Counts
from scorers.errors import ScoreError
from scorers.names import sanitize_metric_name
from scorers.spans.labelled import Integers, LabelledSpans
from scorers.spans.matching import CORRECT, OUTCOMES, SPURIOUS, WRONG_LABEL, SpanMatching
from scorers.spans.text import IndexedText

MAX_COUNTS = 500_000_000
"""Limit on sentences times columns. Each group has three columns."""
GROUP_COLUMNS = ("correct", "gold", "predicted")
ERROR_COLUMNS = tuple(f"errors/{outcome}" for outcome in OUTCOMES[1:])
PAIRED_COLUMNS = ("paired/type", "paired/edges", "paired/overlap")
_NO_LABEL = "(none)"


class Grouping(NamedTuple):
    """A partition of the spans into groups that are scored separately.

    Attributes:
        prefixes: Column prefix of each group, such as `type/PER/`.
        gold_groups: Group index of each gold span.
        predicted_groups: Group index of each predicted span.
    """

    prefixes: Sequence[str]
    gold_groups: Integers
    predicted_groups: Integers


@dataclass(frozen=True)
class SpanComparison:
    """Gold and predicted spans of one text. A span is correct if its boundaries and label are.

    Attributes:
        text: The text that the offsets refer to.
        gold: Distinct reference spans.
        predicted: Distinct predicted spans.
        label_names: Name of each label id.
    """

    text: IndexedText
    gold: LabelledSpans
    predicted: LabelledSpans
    label_names: Sequence[str]

    @cached_property
    def matching(self) -> SpanMatching:
        """The outcome of each span."""
        return SpanMatching(self.gold, self.predicted)

    def group_by_label(self, prefix: str) -> Grouping:
        """Make one group for each label, with the column prefix `prefix/LABEL/`."""
        prefixes = [f"{prefix}/{sanitize_metric_name(name)}/" for name in self.label_names]
        return Grouping(prefixes, self.gold.labels, self.predicted.labels)

    def count_by_sentence(self, spans: LabelledSpans) -> Integers:
        """Return how many of `spans` each sentence has."""
        return np.bincount(self.text.find_sentences(spans.starts), minlength=len(self.text))

    def build_counts(
        self, groupings: Sequence[Grouping], extra_columns: Mapping[str, Integers]
    ) -> Counts:
        """Build one row of additive counts for each sentence.

        Args:
            groupings: Groups to count in addition to the total.
            extra_columns: Further columns by name, each with one value per sentence.

        Returns:
            `GROUP_COLUMNS` for the total and for each group, `ERROR_COLUMNS`, `PAIRED_COLUMNS`
            and `extra_columns`.

        Raises:
            ScoreError: If there would be more than `MAX_COUNTS` values.
        """
        gold, predicted, matching = self.gold, self.predicted, self.matching
        errors = [gold[matching.gold_outcomes == outcome] for outcome in range(1, SPURIOUS)]
        errors.append(predicted[matching.predicted_outcomes == SPURIOUS])
        paired = [
            gold[matching.is_paired_by_label],
            gold[matching.is_paired_by_boundaries],
            gold[matching.is_paired_by_overlap],
        ]
        subsets = zip((*ERROR_COLUMNS, *PAIRED_COLUMNS), (*errors, *paired), strict=True)
        ungrouped = {name: self.count_by_sentence(spans) for name, spans in subsets}
        ungrouped.update(extra_columns)
        groupings = [Grouping([""], 0 * gold.labels, 0 * predicted.labels), *groupings]
        prefixes = [prefix for grouping in groupings for prefix in grouping.prefixes]
        columns = (*(prefix + name for prefix in prefixes for name in GROUP_COLUMNS), *ungrouped)
        row_count = len(self.text)
        if row_count * len(columns) > MAX_COUNTS:
            raise ScoreError(
                f"{row_count:,} sentences with {len(columns):,} columns need more than the limit "
                f"of {MAX_COUNTS:,} counts; score them in parts"
            )
        values = np.zeros((len(columns), row_count))
        values[-len(ungrouped) :] = list(ungrouped.values())
        gold_rows, predicted_rows = map(self.text.find_sentences, (gold.starts, predicted.starts))
        first_column, stride = 0, len(GROUP_COLUMNS) * row_count
        for group_prefixes, gold_groups, predicted_groups in groupings:
            gold_cells = gold_groups * stride + gold_rows
            predicted_cells = predicted_groups * stride + predicted_rows
            cells = gold_cells[matching.is_correct], gold_cells, predicted_cells
            for column, indices in enumerate(cells, first_column):
                np.add.at(values[column:].reshape(-1), indices, 1.0)
            first_column += len(GROUP_COLUMNS) * len(group_prefixes)
        return Counts(columns, values.T)

    def build_confusion_matrix(
        self, *, exact_boundaries: bool = False
    ) -> dict[str, dict[str, int]]:
        """Count the pairs of a gold label and its counterpart's label.

        Args:
            exact_boundaries: Whether a counterpart needs the gold span's boundaries. Otherwise
                any overlap suffices.

        Returns:
            Non-zero counts by gold label and predicted label. `(none)` stands for no counterpart.
        """
        names, matching = [*self.label_names, _NO_LABEL], self.matching
        no_label, labels = len(self.label_names), self.predicted.labels
        counterparts, is_unmatched = matching.counterparts, matching.predicted_outcomes == SPURIOUS
        if exact_boundaries:
            is_aligned = np.isin(matching.gold_outcomes, (CORRECT, WRONG_LABEL))
            counterparts = np.where(is_aligned, counterparts, -1)
            is_unmatched = matching.predicted_outcomes > WRONG_LABEL
        cells = np.append(
            self.gold.labels * len(names) + np.append(labels, no_label)[counterparts],
            no_label * len(names) + labels[is_unmatched],
        )
        matrix: dict[str, dict[str, int]] = {}
        for cell, count in zip(*np.unique(cells, return_counts=True), strict=True):
            row, column = divmod(cell, len(names))
            matrix.setdefault(names[row], {})[names[column]] = int(count)
        return matrix
