"""The searchable sentences that the page embeds as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, Literal, NamedTuple

import numpy as np

from pipelines.messages.errors import InputError
from pipelines.report.breakdowns import compute_item_scores
from pipelines.report.formatting import get_label
from pipelines.report.leaderboard import Row, Section
from pipelines.report.span_errors import SpanErrors
from pipelines.runs.run_directory import DETAILS, GOLD, PREDICTIONS, Run


class Sentence(NamedTuple):
    """A card's `heading` and `text`. The layout's script defines `gold` and `systems`."""

    heading: str
    text: str
    gold: Any
    systems: Sequence[Any]


@dataclass(frozen=True)
class Explorer:
    """The data of one section's explorer.

    Attributes:
        layout: The name of the script in templates/ that renders the sentences.
        sentences: One for each card.
        metric_label: The name of the per-sentence score of translations.
        error_types: The display name of each error type of spans.
    """

    layout: Literal["words", "spans", "translations"]
    sentences: Sequence[Sentence]
    metric_label: str = ""
    error_types: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def byte_count(self) -> int:
        """The approximate size in the page."""
        return len(json.dumps(self.sentences, ensure_ascii=False).encode("utf-8", "replace"))

    def take_fraction(self, fraction: float) -> Sequence[Sentence]:
        """Return the first `fraction` of the sentences, and at least one."""
        return self.sentences[: max(1, int(fraction * len(self.sentences)))]


def build_span_explorer(errors: Sequence[SpanErrors]) -> Explorer | None:
    """Return the passages in which any system has `errors`; None if there are none.

    A system's entry is its gold and predicted spans, or None if its run stored no text.
    """
    by_system = [{p.position: p for p in system.passages or ()} for system in errors]
    passages = {position: p for system in by_system for position, p in system.items()}
    sentences = []
    for position, passage in sorted(passages.items()):
        gold = [span._replace(error_type="correct") for span in passage.gold]
        correct = passage._replace(gold=gold, predicted=gold)
        entries = (system.get(position, correct) for system in by_system)
        systems = [
            None if system.passages is None else {"gold": entry.gold, "predicted": entry.predicted}
            for system, entry in zip(errors, entries, strict=True)
        ]
        sentences.append(Sentence(passage.heading, passage.text, gold, systems))
    error_types = next((system.error_types for system in errors if system.passages), None)
    return Explorer("spans", sentences, error_types=error_types) if error_types else None


def build_translation_explorer(section: Section, rows: Sequence[Row]) -> Explorer:
    """Return each segment's reference, and its translation and score for the `rows` of `section`.

    Raises:
        InputError: A run's stored predictions are missing or were edited.
    """
    metric = "chrf" if "chrf" in section.run.metrics else section.scorer.primary
    systems = []
    for row in rows:
        texts, scores = read_required_lines(row.run, PREDICTIONS), compute_item_scores(row, metric)
        if len(texts) != len(scores):
            message = f"have {len(texts)} lines, expected {len(scores)}"
            raise InputError(f"the predictions of {row.run.job.name} {message}")
        systems.append(zip(texts, np.nan_to_num(scores).round(1).tolist(), strict=True))
    stored = (row.run.read_lines(GOLD) for row in rows if (row.run.directory / GOLD).exists())
    references = dict(enumerate(next(stored, [])))
    skipped = set((section.run.read_document(DETAILS) or {}).get("skipped_segments", ()))
    numbers = (number for number in count(1) if number not in skipped)
    sentences = [
        Sentence(f"Sentence {next(numbers)}", references.get(index, ""), None, translations)
        for index, translations in enumerate(zip(*systems, strict=True))
    ]
    return Explorer("translations", sentences, get_label(metric))


def read_required_lines(run: Run, name: str) -> list[str]:
    """Return the lines of the file `name` of `run`; raise InputError if it is missing or blank."""
    lines = run.read_lines(name) if (run.directory / name).exists() else []
    if not any(map(str.strip, lines)):
        raise InputError(f"the directory of {run.job.name} has no {name}")
    return lines
