"""Error examples as JSON values. Sentence numbers start at 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorers.spans.comparison import SpanComparison
from scorers.spans.labelled import Integers, LabelledSpans, Mask
from scorers.spans.matching import (
    CORRECT,
    MISSED,
    OUTCOMES,
    SPURIOUS,
    WRONG_BOTH,
    WRONG_BOUNDARY,
    WRONG_LABEL,
)

type JsonObject = dict[str, Any]
_EXAMPLE_COUNT = 5


@dataclass(frozen=True)
class ErrorAnalysis:
    """Serializes the errors of a comparison.

    Attributes:
        comparison: The gold and predicted spans.
        absent_texts: The texts of the last predicted spans, which do not occur in their sentences.
    """

    comparison: SpanComparison
    absent_texts: Sequence[str] = ()

    def sample_errors(self) -> dict[str, list[JsonObject]]:
        """Return, by error type, up to five evenly spaced `sentence`, `gold` and `predicted`."""
        gold, predicted = self.comparison.gold, self.comparison.predicted
        matching = self.comparison.matching
        examples: dict[str, list[JsonObject]] = {}
        for outcome in (WRONG_BOUNDARY, WRONG_LABEL, WRONG_BOTH, MISSED):
            indices = _sample_indices(matching.gold_outcomes == outcome)
            rows = examples[OUTCOMES[outcome]] = [
                {"sentence": sentence + 1, "gold": span, "predicted": None}
                for sentence, span in self._serialize_spans(gold, indices)
            ]
            if outcome != MISSED:
                others = self._serialize_spans(predicted, matching.counterparts[indices])
                for row, (_, span) in zip(rows, others, strict=True):
                    row["predicted"] = span
        indices = _sample_indices(matching.predicted_outcomes == SPURIOUS)
        examples["spurious"] = [
            {"sentence": sentence + 1, "gold": None, "predicted": span}
            for sentence, span in self._serialize_spans(predicted, indices)
        ]
        return examples

    def list_error_sentences(self) -> list[JsonObject]:
        """Return `sentence`, `text`, `gold` and `predicted` for each known text with an error."""
        text, matching = self.comparison.text, self.comparison.matching
        if (sentences := text.sentences) is None:
            return []
        roles = {
            "gold": (self.comparison.gold, matching.gold_outcomes),
            "predicted": (self.comparison.predicted, matching.predicted_outcomes),
        }
        has_error = np.zeros(len(text), bool)
        for spans, outcomes in roles.values():
            has_error[text.find_sentences(spans.starts[outcomes != CORRECT])] = True
        rows: dict[int, JsonObject] = {
            index: {"sentence": index + 1, "text": sentences[index], "gold": [], "predicted": []}
            for index in np.flatnonzero(has_error).tolist()
        }
        for role, (spans, outcomes) in roles.items():
            indices = np.flatnonzero(has_error[text.find_sentences(spans.starts)])
            serialized = self._serialize_spans(spans, indices)
            for (index, span), outcome in zip(serialized, outcomes[indices].tolist(), strict=True):
                span["kind"] = OUTCOMES[outcome]
                rows[index][role].append(span)
        return list(rows.values())

    def _serialize_spans(
        self, spans: LabelledSpans, indices: Integers
    ) -> list[tuple[int, JsonObject]]:
        """Return the sentence index of each selected span, with its label, offsets and text."""
        selected, text = spans[indices], self.comparison.text
        sentences = text.find_sentences(selected.starts)
        offsets = text.sentence_offsets[sentences]
        absent = self.absent_texts if spans is self.comparison.predicted else ()
        columns = [sentences, selected.labels, selected.starts - offsets, selected.stops - offsets]
        columns.append(indices - (len(spans) - len(absent)))
        rows = []
        for sentence, label, start, stop, absent_index in np.transpose(columns).tolist():
            span = {"type": self.comparison.label_names[label], "start": start, "stop": stop}
            if absent_index >= 0:
                span["text"] = absent[absent_index]
            elif text.sentences is not None:
                span["text"] = text.sentences[sentence][start:stop]
            rows.append((sentence, span))
        return rows


def _sample_indices(mask: Mask) -> Integers:
    indices = np.flatnonzero(mask)
    return indices[:: max(1, len(indices) // _EXAMPLE_COUNT)][:_EXAMPLE_COUNT]
