"""Entity-level precision, recall and F1: overall, per type, per language and by tokenization."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from scorers.base import Counts, Floats, Scorer, Segment, Setting, Tally, Totals, compute_ratio
from scorers.entities.extraction import ExtractedEntities
from scorers.entities.inputs import Annotation, Entities, Tagging, Tags
from scorers.entities.tags import Scheme, normalize_scheme
from scorers.entities.tokenization import Tokenization
from scorers.errors import ScoreError
from scorers.names import sanitize_metric_name
from scorers.spans.alignment import TextAlignment
from scorers.spans.comparison import ERROR_COLUMNS, Grouping, SpanComparison
from scorers.spans.error_analysis import ErrorAnalysis
from scorers.spans.metrics import (
    compute_averages,
    compute_group_metrics,
    compute_relaxed_metrics,
    list_groups,
)


@dataclass(kw_only=True)
class EntityScorer(Scorer[Tags | Annotation, Tags | Annotation]):
    """Scores named entities. An entity is correct if its type, start and end are.

    Attributes:
        mode: `strict` drops predicted entities that violate the scheme, and rejects such gold.
            `lenient` decodes tags as conlleval does.
        scheme: The tagging scheme. `auto` infers it from the gold.
        segment: A function from texts to their words. If given, entities that it splits are also
            scored apart from the others.
        list_sentences: Whether the details include every sentence that has an error.
    """

    mode: Literal["strict", "lenient"] = "strict"
    scheme: Literal["auto", "BIO", "IOE", "BIOES", "BIOUL", "BMEOS"] | Scheme = "auto"
    segment: Segment | None = None
    list_sentences: bool = False

    task = "ner"
    headline = ("precision", "recall", "f1", "macro_f1", "accuracy")

    def __post_init__(self) -> None:
        if self.mode not in ("strict", "lenient"):
            raise ScoreError(f"unknown mode {self.mode!r}; choose strict or lenient")
        normalize_scheme(self.scheme)

    def settings(self) -> dict[str, Setting]:
        """Return the mode and the canonical scheme name."""
        return {"mode": self.mode, "scheme": normalize_scheme(self.scheme)}

    def count(self, gold: Tags | Annotation, predicted: Tags | Annotation) -> Tally:
        """Count the entities of each sentence.

        Args:
            gold: The reference, as a `Tagging`, `Entities`, or a list of tags for each sentence.
            predicted: The prediction for the same sentences, in any of those forms.

        Returns:
            The counts, with the confusion matrix, error examples and notes as details.

        Raises:
            ScoreError: If an annotation is invalid, or the two have different texts.
        """
        gold, predicted = _wrap_tags(gold), _wrap_tags(predicted)
        strict, scheme = self.mode == "strict", normalize_scheme(self.scheme)
        entities = ExtractedEntities(gold, predicted, strict=strict, scheme=scheme)
        spans = SpanComparison(
            entities.text, entities.gold, entities.predicted, entities.type_names
        )
        tokenization = self._find_tokenization(gold, predicted, entities.alignment)
        counts = _build_counts(entities, spans, tokenization)
        analysis = ErrorAnalysis(spans, entities.absent_mentions)
        details: dict[str, object] = {
            "scheme": entities.scheme,
            "confusion": spans.build_confusion_matrix(),
            "examples": analysis.sample_errors(),
            "notes": entities.notes,
        }
        if self.list_sentences:
            details["sentences"] = analysis.list_error_sentences()
        equals_gold = (
            int(spans.matching.is_correct.sum()) == len(spans.gold) == len(spans.predicted)
        )
        identity = {"scheme": entities.scheme, "gold": entities.digest}
        return Tally(counts, identity, details, equals_gold)

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute all metrics from `totals`, the summed counts. An undefined ratio is NaN."""
        metrics = compute_group_metrics(totals, [""])
        metrics |= compute_averages(totals, list_groups(totals, "type/"))
        metrics["accuracy"] = compute_ratio(totals["correct_tokens"], totals["tokens"])
        metrics["ill_formed"] = totals["ill_formed"]
        if "unreachable" in totals:
            gold_count = totals["split/gold"] + totals["whole/gold"]
            metrics["unreachable_rate"] = compute_ratio(totals["unreachable"], gold_count)
        metrics |= compute_group_metrics(totals, list_groups(totals))
        metrics |= compute_relaxed_metrics(totals)
        return metrics | {name: totals[name] for name in ERROR_COLUMNS}

    def _find_tokenization(
        self, gold: Annotation, predicted: Annotation, alignment: TextAlignment
    ) -> Tokenization | None:
        """Use the segmenter's words, else the subwords, else the prediction's tokens."""
        if self.segment is not None:
            return Tokenization.from_segmenter(alignment.gold, self.segment)
        for annotation, text in ((predicted, alignment.predicted), (gold, alignment.gold)):
            if isinstance(annotation, Tagging) and annotation.word_ids is not None:
                return Tokenization.from_word_ids(annotation.word_ids, text, alignment)
        if isinstance(predicted, Entities) or alignment.is_by_token:
            return None
        starts, stops = alignment.project_tokens(alignment.predicted)
        return Tokenization(starts, stops, stops)


def _wrap_tags(value: Tags | Annotation) -> Annotation:
    return value if isinstance(value, Tagging | Entities) else Tagging(value)


def _build_counts(
    entities: ExtractedEntities, spans: SpanComparison, tokenization: Tokenization | None
) -> Counts:
    text, gold, predicted = spans.text, spans.gold, spans.predicted
    groupings = [spans.group_by_label("type")]
    if entities.language_names:
        prefixes = [f"language/{sanitize_metric_name(name)}/" for name in entities.language_names]
        ids = (entities.language_ids[text.find_sentences(s.starts)] for s in (gold, predicted))
        groupings.append(Grouping(prefixes, *ids))
    columns = {"ill_formed": spans.count_by_sentence(entities.ill_formed)}
    columns["tokens"] = columns["correct_tokens"] = np.zeros(len(text), np.intp)
    if entities.has_gold_tag is not None:
        error_counts = np.searchsorted(
            np.flatnonzero(~entities.has_gold_tag), text.first_token_indices
        )
        columns["tokens"] = np.diff(text.first_token_indices)
        columns["correct_tokens"] = np.diff(text.first_token_indices - error_counts)
    if tokenization:
        ids = (tokenization.is_split(s).astype(np.intp) for s in (gold, predicted))
        groupings.append(Grouping(["whole/", "split/"], *ids))
        columns["unreachable"] = spans.count_by_sentence(gold[tokenization.is_unreachable(gold)])
    return spans.build_counts(groupings, columns)
