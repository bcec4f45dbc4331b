"""Part-of-speech metrics: joint F1 of word and tag, word F1, tag accuracy and F1 per tag."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scorers.base import (
    Floats,
    Scorer,
    Tally,
    Totals,
    compute_digest,
    compute_precision_recall_f1,
    compute_ratio,
)
from scorers.errors import Role, ScoreError
from scorers.names import format_examples
from scorers.spans.comparison import SpanComparison
from scorers.spans.error_analysis import ErrorAnalysis
from scorers.spans.labelled import LabelledSpans
from scorers.spans.metrics import compute_averages, compute_group_metrics, list_groups
from scorers.spans.text import IndexedText
from scorers.words import SegmentedText, require_collection, require_same_text

type TaggedSentences = Iterable[Iterable[tuple[str, str]]]
"""Each sentence is a list of `(word, tag)` pairs."""
# Both annotations cover the whole text, so no word is missed or spurious.
_ERROR_COLUMNS = ("errors/type", "errors/boundary", "errors/both")


@dataclass(kw_only=True)
class PosScorer(Scorer[TaggedSentences, TaggedSentences]):
    """Scores tagged words by their offsets in the whole text, so sentence breaks may differ.

    Attributes:
        list_sentences: Whether the details include every sentence that has an error.
    """

    list_sentences: bool = False

    task = "pos"
    headline = ("precision", "recall", "f1", "word_f1", "accuracy")

    def count(self, gold: TaggedSentences, predicted: TaggedSentences) -> Tally:
        """Count the tagged words of each non-blank gold sentence.

        Args:
            gold: The reference. Whitespace has no offset, and blank words are ignored.
            predicted: The system's words and tags for the same text.

        Returns:
            The counts, with the confusion matrix, error examples and notes as details.

        Raises:
            ScoreError: If an item is not a pair of strings, or the two texts differ.
        """
        gold_words, gold_tags = _split_pairs(gold, "gold")
        predicted_words, predicted_tags = _split_pairs(predicted, "predicted")
        reference, prediction = map(SegmentedText.from_sentences, (gold_words, predicted_words))
        if not gold_tags:
            raise ScoreError("the gold contains no words", role="gold")
        require_same_text(reference, prediction)
        text = IndexedText.from_tokens(list(filter(None, gold_words)))
        lengths = text.token_stops - text.token_starts
        # The offset in `text` of each character of `reference.text`.
        offsets = np.repeat(text.token_stops - reference.word_stops, lengths)
        offsets += np.arange(len(offsets))
        tag_ids = {tag: index for index, tag in enumerate(sorted({*gold_tags, *predicted_tags}))}

        def build_spans(words: SegmentedText, tags: list[str]) -> LabelledSpans:
            starts, stops = np.append(0, words.word_stops[:-1]), words.word_stops
            labels = np.fromiter(map(tag_ids.__getitem__, tags), np.intp)
            return LabelledSpans(offsets[starts], offsets[stops - 1] + 1, labels)

        spans = build_spans(reference, gold_tags), build_spans(prediction, predicted_tags)
        comparison = SpanComparison(text, *spans, list(tag_ids))
        analysis = ErrorAnalysis(comparison)
        details: dict[str, object] = {
            "confusion": comparison.build_confusion_matrix(exact_boundaries=True),
            "examples": analysis.sample_errors(),
            "notes": _check_tag_sets(gold_tags, predicted_tags),
        }
        if self.list_sentences:
            details["sentences"] = analysis.list_error_sentences()
        counts = comparison.build_counts([comparison.group_by_label("tag")], {})
        digest = compute_digest([*map(" ".join, filter(None, gold_words)), *gold_tags])
        return Tally(counts, {"gold": digest}, details, bool(comparison.matching.is_correct.all()))

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute all metrics from `totals`, the summed counts. An undefined ratio is NaN."""
        aligned, tags = totals["paired/edges"], list_groups(totals, "tag/")
        word_metrics = compute_precision_recall_f1(aligned, totals["gold"], totals["predicted"])
        return {
            **compute_group_metrics(totals, [""]),
            **{f"word_{name}": value for name, value in word_metrics.items()},
            "accuracy": compute_ratio(totals["correct"], aligned),
            "macro_f1": compute_averages(totals, tags)["macro_f1"],
            **compute_group_metrics(totals, tags),
            **{name: totals[name] for name in _ERROR_COLUMNS},
        }


def _split_pairs(sentences: TaggedSentences, role: Role) -> tuple[list[list[str]], list[str]]:
    """Return each sentence's words without whitespace, and the tags of all words."""
    require_collection(sentences, role, "sentences")
    rows: list[list[str]] = []
    tags: list[str] = []
    for index, sentence in enumerate(sentences):
        require_collection(sentence, f"item {index} of {role}", "(word, tag) pairs")
        rows.append([])
        for pair in sentence:
            # jieba's pairs are iterables, and a two-character word would unpack as a pair.
            match tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else None:
                case (str(word), str(tag)):
                    if word := "".join(word.split()):
                        rows[-1].append(word)
                        tags.append(tag)
                case _:
                    message = f"item {index} of {role} has {pair!r:.40}, not a (word, tag) pair"
                    raise ScoreError(message, role=role, item=index)
    return rows, tags


def _check_tag_sets(gold_tags: list[str], predicted_tags: list[str]) -> list[str]:
    tag_set = set(gold_tags)
    unknown = [tag for tag in predicted_tags if tag not in tag_set]
    if 2 * len(unknown) <= len(predicted_tags):
        return []
    return [
        f"most predicted words have tags that the gold lacks ({format_examples(sorted({*unknown}))}"
        f"); check that both use one tag set. The gold has {format_examples(sorted(tag_set))}"
    ]
