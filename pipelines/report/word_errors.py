"""The error analysis of a section's segmenters, computed from their run directories."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pipelines.analysis.recall import build_word_groupings
from pipelines.analysis.segmentation_errors import (
    CAUSES,
    ERROR_TYPES,
    ErrorPattern,
    SegmentationErrors,
)
from pipelines.messages.errors import InputError
from pipelines.report.breakdowns import ERRORS_TITLE, Breakdown
from pipelines.report.explorer import Explorer, Sentence, read_required_lines
from pipelines.report.leaderboard import Row
from pipelines.runs.run_directory import AUDIT, GOLD, PREDICTIONS, TRAINING_COUNTS
from scorers.words import SegmentedText

_MAX_PATTERNS = 12
# The explorer gets one ASCII character for each character of text: these bit fields, plus an
# offset that avoids everything that JSON or HTML escapes. templates/words.js decodes them.
_CODE_OFFSET, _WORD_END_BIT, _ERROR_TYPE_SHIFT, _CAUSE_SHIFT = ord("]"), 1, 1, 3
_CAUSE_COLORS = ("#6b4fbb", "#a893e0", "#2f9e8f", "#aab3c0")
_TYPE_CAPTION = (
    "Over-split: one gold word is split. Under-split: several are joined. "
    "Crossing: gold and system each have a boundary inside a word of the other."
)
_CAUSE_CAPTION = (
    "In an ambiguity, both readings consist of known words, which cross (overlapping) or nest "
    "(combination). Otherwise the gold has an OOV word, or only the system's reading has one. "
    "Each row is judged by its own training vocabulary."
)
_RECALL_CAPTION = "Gold word counts are in parentheses."


class WordErrors(NamedTuple):
    """The error analysis of a section.

    Attributes:
        breakdowns: Errors by type and cause, and recall by word group.
        patterns: The most frequent errors of each row.
        explorer: Every sentence, with each row's boundaries and errors.
        audit: The corpus audit of the first row.
        has_causes: Whether every row has a training vocabulary, which causes require.
    """

    breakdowns: list[Breakdown]
    patterns: list[list[ErrorPattern]]
    explorer: Explorer
    audit: Mapping[str, Any] | None
    has_causes: bool


def analyze_word_errors(rows: Sequence[Row]) -> WordErrors:
    """Analyze the first seed of each of `rows`.

    Raises:
        InputError: A run's stored gold or predictions are missing or were edited.
    """
    gold = SegmentedText.from_sentences(read_required_lines(rows[0].run, GOLD))
    audits = [row.run.read_document(AUDIT) for row in rows]
    vocabularies = [row.run.read_document(TRAINING_COUNTS) or {} for row in rows]
    # Frequency bins are comparable only between rows with the same training text.
    is_shared = all(vocabulary == vocabularies[0] for vocabulary in vocabularies)
    groupings = build_word_groupings(gold, vocabularies[0] if is_shared else {})
    types, causes, patterns, recalls, codes = [], [], [], [], []
    for row, audit, vocabulary in zip(rows, audits, vocabularies, strict=True):
        predicted = SegmentedText.from_sentences(read_required_lines(row.run, PREDICTIONS))
        if predicted.text != gold.text:
            raise InputError(f"the predictions of {row.run.job.name} differ from the gold's text")
        known_words = {*vocabulary, *(audit["rival_words"] if audit else ())}
        errors = SegmentationErrors.from_texts(gold, predicted, known_words)
        is_correct = gold.match_words(predicted)
        types.append(errors.count_by_type())
        causes.append(errors.count_by_cause())
        patterns.append(errors.find_most_common(_MAX_PATTERNS))
        recalls.append([grouping.compute_recall(is_correct) for grouping in groupings])
        codes.append(_encode_characters(predicted, _compute_error_bits(errors)))

    breakdowns = [Breakdown(ERRORS_TITLE, ERROR_TYPES, types, "stacked", caption=_TYPE_CAPTION)]
    if has_causes := all(vocabularies):
        by_cause = Breakdown("Errors by cause", CAUSES, causes, "stacked", caption=_CAUSE_CAPTION)
        breakdowns.append(by_cause._replace(colors=_CAUSE_COLORS))
    for grouping, values in zip(groupings, zip(*recalls, strict=True), strict=True):
        title = f"Recall by {grouping.title}"
        sizes = zip(grouping.labels, grouping.count_words(), strict=True)
        labels = [f"{label}\n({size:,})" for label, size in sizes]
        breakdown = Breakdown(title, labels, values, "bars", "Recall", _RECALL_CAPTION)
        breakdowns.append(breakdown._replace(style="lines") if grouping.is_ordered else breakdown)
    return WordErrors(breakdowns, patterns, _build_explorer(gold, codes), audits[0], has_causes)


def _build_explorer(gold: SegmentedText, systems: Sequence[str]) -> Explorer:
    gold_codes = _encode_characters(gold, np.zeros(len(gold.text), np.int64))
    edges = np.unique(np.r_[0, gold.line_stops]).tolist()
    sentences = [
        Sentence(f"Sentence {number}", gold.text[a:b], gold_codes[a:b], [s[a:b] for s in systems])
        for number, (a, b) in enumerate(pairwise(edges), 1)
    ]
    return Explorer("words", sentences)


def _compute_error_bits(errors: SegmentationErrors) -> np.ndarray:
    """Return the error type and cause at each character; 0 outside errors."""
    bits = (errors.error_types + 1) << _ERROR_TYPE_SHIFT | errors.causes << _CAUSE_SHIFT
    deltas = np.zeros(len(errors.gold.text) + 1, np.int64)
    deltas[errors.starts] += bits
    deltas[errors.stops] -= bits
    return np.cumsum(deltas[:-1])


def _encode_characters(text: SegmentedText, error_bits: np.ndarray) -> str:
    codes = (_CODE_OFFSET + error_bits).astype(np.uint8)
    codes[text.word_stops - 1] += _WORD_END_BIT
    return codes.tobytes().decode("ascii")
