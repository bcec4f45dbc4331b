"""A run's wrong entities or mentions as labelled character spans, read from details.json."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from pipelines.runs.run_directory import DETAILS, Run
from scorers.coreference.assignment import select_best_pairs

ENTITY_ERRORS = {
    "type": "Wrong type",
    "boundary": "Wrong boundary",
    "both": "Both wrong",
    "missed": "Missed",
    "spurious": "Spurious",
}
TAG_ERRORS = {"type": "Wrong tag", "boundary": "Wrong boundary", "both": "Both wrong"}
_MENTION_ERRORS = {
    "cluster": "Wrong cluster",
    "missed": "Missed mention",
    "spurious": "Spurious mention",
}
_PRONOUN_ERRORS = {"missed": "Missed link", "spurious": "Wrong link"}
MAX_CONFUSION_TYPES = 20
_MIN_PASSAGE_TOKENS, _MAX_PASSAGE_TOKENS = 20, 80
_SENTENCE_ENDS = frozenset(".!?。！？")
_MAX_LABEL_LENGTH = 16

type Mention = tuple[int, int]
"""The indexes of a mention's first and last token."""


class Span(NamedTuple):
    """Character offsets `start` and `stop`, a `label`, an `error_type` or "correct", and `text`."""

    start: int
    stop: int
    label: str
    error_type: str
    text: str | None = None


class Passage(NamedTuple):
    """A sortable `position`, a `heading`, a `text`, and its `gold` and `predicted` spans."""

    position: tuple[int, ...]
    heading: str
    text: str
    gold: list[Span]
    predicted: list[Span]


class SpanErrors(NamedTuple):
    """One run's errors.

    Attributes:
        error_types: The display name of each error type.
        passages: The passages with an error; None if the run stored no text.
        confusion: Counts by gold label and then by predicted label.
        examples: A few errors of each type, for runs without passages.
    """

    error_types: Mapping[str, str]
    passages: Sequence[Passage] | None
    confusion: Mapping[str, Mapping[str, int]] = {}
    examples: Mapping[str, Sequence[Any]] = {}

    @property
    def labels(self) -> list[str]:
        """The most frequent labels of `confusion`, in one order for both axes."""
        counts = {label: sum(row.values()) for label, row in self.confusion.items()}
        labels = {*counts, *(label for row in self.confusion.values() for label in row)}
        by_count = sorted(labels, key=lambda label: (-counts.get(label, 0), label))
        return sorted(by_count[:MAX_CONFUSION_TYPES], key=lambda x: (x.startswith("("), x))


def read_span_errors(run: Run) -> SpanErrors:
    """Return the errors that `run` stored. Its data decides the layout, whatever its task."""
    details = run.read_document(DETAILS) or {}
    if any(document["tokens"] for document in details.get("clusters", ())):
        documents = enumerate(zip(details["documents"], details["clusters"], strict=True))
        passages = (p for index, pair in documents for p in _iter_mention_passages(index, *pair))
        return SpanErrors(_MENTION_ERRORS, list(filter(_has_error, passages)))
    if "answers" in details:
        passages = (_build_pronoun_passage(*pair) for pair in enumerate(details["answers"]))
        return SpanErrors(_PRONOUN_ERRORS, list(filter(_has_error, passages)))
    sentences = list(map(_build_entity_passage, details.get("sentences", ())))
    # A run has no sentences if it has format 1, if its files had only tags, or if it is perfect.
    is_perfect = "confusion" in details and run.metrics.get("f1", 0) in (1, None)
    confusion, examples = details.get("confusion", {}), details.get("examples", {})
    error_types = TAG_ERRORS if "word_f1" in run.metrics else ENTITY_ERRORS
    return SpanErrors(error_types, sentences or ([] if is_perfect else None), confusion, examples)


def _has_error(passage: Passage) -> bool:
    return any(span.error_type != "correct" for span in (*passage.gold, *passage.predicted))


def _build_entity_passage(sentence: Mapping[str, Any]) -> Passage:
    gold, predicted = (
        [Span(*map(span.get, ("start", "stop", "type", "kind", "text"))) for span in sentence[role]]
        for role in ("gold", "predicted")
    )
    number = sentence["sentence"]
    return Passage((number,), f"Sentence {number}", sentence["text"], gold, predicted)


def _build_pronoun_passage(index: int, example: Mapping[str, Any]) -> Passage:
    start, stop = example["pronoun"]
    pronoun = Span(start, stop, "pronoun", "correct")
    gold, predicted = [pronoun], [pronoun]
    decisions = zip(example["names"], "AB", example["gold"], example["predicted"], strict=True)
    for (start, stop), label, is_gold, is_predicted in decisions:
        if is_gold:
            gold.append(Span(start, stop, label, "correct" if is_predicted else "missed"))
        if is_predicted:
            predicted.append(Span(start, stop, label, "correct" if is_gold else "spurious"))
    return Passage((index,), f"Example {example['id']}", example["text"], gold, predicted)


def _iter_mention_passages(
    document_index: int, name: str, document: Mapping[str, Any]
) -> Iterator[Passage]:
    """Yield a document's passages. A wrong mention's label also quotes its cluster."""
    tokens = document["tokens"]
    gold, predicted = (
        {(first, last): n for n, cluster in enumerate(document[role]) for first, last in cluster}
        for role in ("gold", "predicted")
    )
    alignment = _align_clusters(gold, predicted)
    offsets = [0, *accumulate(len(token) + 1 for token in tokens)]
    edges = _find_passage_edges(tokens, gold)

    def get_text(mention: Sequence[int]) -> str:
        return " ".join(tokens[mention[0] : mention[1] + 1])

    @cache
    def describe_cluster(role: str, cluster: int) -> str:
        if role == "predicted" and cluster in alignment:
            return describe_cluster("gold", alignment[cluster])
        # The longest mention that fits is likelier to be a name than a pronoun.
        texts = map(get_text, sorted(document[role][cluster]))
        text = max(texts, key=lambda text: len(text) * (len(text) <= _MAX_LABEL_LENGTH))
        text = text if len(text) <= _MAX_LABEL_LENGTH else text[: _MAX_LABEL_LENGTH - 1] + "…"
        return f"{'#' if role == 'gold' else 'extra '}{cluster + 1} {text}"

    def get_label(role: str, mention: Mention, error_type: str) -> str:
        if role == "gold" or error_type == "correct":
            return f"#{gold[mention] + 1}"
        label = describe_cluster("predicted", predicted[mention])
        return (
            f"{label}; gold: {describe_cluster('gold', gold[mention])}"
            if mention in gold
            else label
        )

    def classify_mention(mention: Mention) -> str:
        if mention not in gold or mention not in predicted:
            return "missed" if mention in gold else "spurious"
        return "correct" if alignment.get(predicted[mention]) == gold[mention] else "cluster"

    passages = [
        Passage((document_index, n), f"{name}, passage {n}", get_text((start, stop - 1)), [], [])
        for n, (start, stop) in enumerate(pairwise(edges), 1)
    ]
    passage_indexes = [n for n, bounds in enumerate(pairwise(edges)) for _ in range(*bounds)]
    for role, mentions in (("gold", gold), ("predicted", predicted)):
        for mention in sorted(mention for mention in mentions if mention[1] < len(tokens)):
            index = passage_indexes[mention[0]]
            origin = offsets[edges[index]]
            start, stop = offsets[mention[0]] - origin, offsets[mention[1] + 1] - 1 - origin
            error_type = classify_mention(mention)
            span = Span(
                start, stop, get_label(role, mention, error_type), error_type, get_text(mention)
            )
            getattr(passages[index], role).append(span)
    yield from passages


def _align_clusters(
    gold: Mapping[Mention, int], predicted: Mapping[Mention, int]
) -> dict[int, int]:
    """Map predicted to gold clusters one to one, maximizing the shared mentions as CEAF-m does."""
    shared = [(predicted[mention], gold[mention]) for mention in gold if mention in predicted]
    if not shared:
        return {}
    pairs, counts = np.unique(shared, axis=0, return_counts=True)
    return dict(pairs[select_best_pairs(pairs[:, 0], pairs[:, 1], counts.astype(float))].tolist())


def _find_passage_edges(tokens: Sequence[str], gold: Mapping[Mention, int]) -> list[int]:
    """Return token indexes that split a document after sentences, and outside gold mentions."""
    inside_mention = {index for first, last in gold for index in range(first, last)}
    edges = [0]
    for index, token in enumerate(tokens):
        limit = _MIN_PASSAGE_TOKENS if token in _SENTENCE_ENDS else _MAX_PASSAGE_TOKENS
        is_complete = index not in inside_mention and index + 1 - edges[-1] >= limit
        if is_complete or index + 1 == len(tokens):
            edges.append(index + 1)
    return edges
