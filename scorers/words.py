"""Word segmentation metrics: word F1, boundary F1 and the crossing rate."""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorers.alignment import Alignment, Positions, normalize_width, to_code_points
from scorers.base import (
    Counts,
    Floats,
    Score,
    Scorer,
    Setting,
    Tally,
    Totals,
    compute_digest,
    compute_precision_recall_f1,
    compute_ratio,
)
from scorers.errors import ScoreError

type Sentences = Iterable[str | Iterable[str]]
"""Each sentence is a whitespace-separated string, or a list of words that may contain spaces."""
_CONTEXT_LENGTH = 8
_MAX_EXAMPLES = 5
_ALIGN_HINT = (
    ". To score a tool that alters characters, use --align, segmenter.align=true in a run, "
    "or WordScorer(align=True)"
)


@dataclass(frozen=True)
class SegmentedText:
    """Segmented sentences, concatenated into one string without whitespace.

    Attributes:
        text: All words, concatenated.
        words: The words of all sentences, in order.
        word_stops: The exclusive end offset in `text` of each word.
        line_stops: The exclusive end offset in `text` of each sentence.
    """

    text: str
    words: list[str]
    word_stops: Positions
    line_stops: Positions

    @classmethod
    def from_sentences(cls, sentences: Sentences, name: str = "the text") -> SegmentedText:
        """Concatenate sentences.

        Args:
            sentences: The sentences. Blank ones keep their index.
            name: The name of the input in error messages.

        Raises:
            ScoreError: If `sentences` is not a collection of sentences.
        """
        require_collection(sentences, name, "sentences")
        lines = [
            line.split() if isinstance(line, str) else _clean_words(line, f"item {i} of {name}")
            for i, line in enumerate(sentences)
        ]
        words = list(chain.from_iterable(lines))
        edges = np.r_[0, np.cumsum(np.fromiter(map(len, words), np.int64, len(words)))]
        word_counts = np.fromiter(map(len, lines), np.int64, len(lines))
        return cls("".join(words), words, edges[1:], edges[np.cumsum(word_counts)])

    def locate_offset(self, position: int) -> tuple[int, int]:
        """Return the zero-based line index and the offset in that line of `position` in `text`."""
        line = int(np.searchsorted(self.line_stops, position, side="right"))
        return line, position - (int(self.line_stops[line - 1]) if line else 0)

    def match_words(self, other: SegmentedText) -> NDArray[np.bool_]:
        """Return, for each word, whether `other`, a segmentation of the same text, has its span."""
        on_edges, inner_counts = _compare_spans(np.r_[0, self.word_stops], other.word_stops)
        return on_edges & (inner_counts == 0)

    def align_to(self, gold: SegmentedText) -> Alignment:
        """Align this text, whose characters may be altered, to the text of `gold`."""
        return Alignment.from_texts(gold.text, self.text, gold.line_stops, self.line_stops)

    def project_onto(self, gold: SegmentedText) -> list[str]:
        """Return the lines of `gold`, segmented at the aligned boundaries of this text."""
        offsets = self.align_to(gold).gold_offsets
        starts = offsets[np.r_[0, self.word_stops][:-1]]
        stops = np.minimum(offsets[self.word_stops - 1] + 1, len(gold.text))
        edges = np.unique(np.r_[0, starts, stops, gold.line_stops])
        words = [gold.text[start:stop] for start, stop in pairwise(edges.tolist())]
        line_edges = [0, *np.searchsorted(edges, gold.line_stops).tolist()]
        return [" ".join(words[first:last]) for first, last in pairwise(line_edges)]


class WordScorer(Scorer[Sentences, Sentences]):
    """Scores words by their offsets in the whole text, so line breaks may differ.

    Args:
        vocabulary: The training words, which split recall into OOV and IV recall.
        align: Whether the prediction may alter characters. A word with an altered character is
            wrong, unless only its width changed.

    Raises:
        ScoreError: If `vocabulary` is not a collection of words.
    """

    task = "words"
    headline = ("precision", "recall", "f1", "oov_recall", "iv_recall")
    lower_is_better = ("crossing_rate",)

    def __init__(self, vocabulary: Iterable[str] | None = None, align: bool = False) -> None:
        self.vocabulary = None if vocabulary is None else _build_vocabulary(vocabulary)
        self.align = align

    def score(self, gold: Sentences, predicted: Sentences) -> Score:
        """Score `predicted` against `gold`. With `align`, also count the altered characters."""
        score = super().score(gold, predicted)
        altered = {f"altered/{name}": n for name, n in score.details.get("altered", {}).items()}
        return replace(score, metrics=score.metrics | altered)

    def count(self, gold: Sentences, predicted: Sentences) -> Tally:
        """Count the words and boundaries of `predicted` in each non-blank sentence of `gold`."""
        reference = SegmentedText.from_sentences(gold, "the gold")
        prediction = SegmentedText.from_sentences(predicted, "the prediction")
        if not reference.text:
            raise ScoreError("the gold contains no words", role="gold")
        gold_stops, predicted_stops = reference.word_stops, prediction.word_stops
        predicted_edges = np.r_[0, predicted_stops]
        if self.align:
            alignment = prediction.align_to(reference)
            is_correct = _match_aligned_words(reference, prediction, alignment)
            details = _describe_alterations(reference, prediction, alignment)
            offsets, length = alignment.gold_offsets, len(reference.text)
            predicted_stops = np.minimum(offsets[predicted_stops - 1] + 1, length)
            predicted_edges = np.unique(np.r_[0, offsets[predicted_edges[:-1]], length])
        else:
            require_same_text(reference, prediction, _ALIGN_HINT)
            is_correct, details = reference.match_words(prediction), {}
        sentence_edges = np.unique(np.r_[0, reference.line_stops])
        # Each column counts the offsets that fall into a sentence.
        columns = {
            "correct": gold_stops[is_correct],
            "gold": gold_stops,
            "predicted": predicted_stops,
            **_find_boundary_offsets(gold_stops, predicted_edges, sentence_edges),
        }
        identity: dict[str, Setting] = {
            "gold": compute_digest([" ".join(reference.words), str(sentence_edges.tolist())]),
            "oov": "none",
        }
        if self.vocabulary is not None:
            is_oov = ~np.fromiter(map(self.vocabulary.__contains__, reference.words), bool)
            columns |= {"oov": gold_stops[is_oov], "oov_correct": gold_stops[is_oov & is_correct]}
            # Two vocabularies give comparable figures exactly when their OOV words are the same.
            identity["oov"] = compute_digest([np.packbits(is_oov).tobytes().hex()])
        counts = {
            name: np.diff(np.searchsorted(stops, sentence_edges, side="right"))
            for name, stops in columns.items()
        }
        # Paired tests fill absent columns with 0. With a denominator of its own, the crossing
        # rate of a run that stored no crossing counts is undefined, and not a perfect 0.
        counts["crossing_gold"] = counts["gold"]
        return Tally(Counts.of(counts), identity, details, reference.words == prediction.words)

    def metrics(self, totals: Totals) -> dict[str, Floats]:
        """Compute the metrics from `totals`. Stored runs may lack the boundary columns."""
        correct, gold = totals["correct"], totals["gold"]
        undefined = np.full_like(gold, np.nan)
        oov, oov_correct = totals.get("oov", undefined), totals.get("oov_correct", undefined)
        metrics = {
            **compute_precision_recall_f1(correct, gold, totals["predicted"]),
            **{name: totals[name] for name in ("correct", "gold", "predicted")},
            "oov_rate": compute_ratio(oov, gold),
            "oov_recall": compute_ratio(oov_correct, oov),
            "iv_recall": compute_ratio(correct - oov_correct, gold - oov),
        }
        if "crossing" in totals:
            boundary_count = totals["boundary_gold"] + totals["boundary_predicted"]
            metrics["boundary_f1"] = compute_ratio(2 * totals["boundary_correct"], boundary_count)
            metrics["crossing_rate"] = compute_ratio(totals["crossing"], totals["crossing_gold"])
        return metrics


def _compare_spans(edges: Positions, stops: Positions) -> tuple[NDArray[np.bool_], Positions]:
    """For each span between `edges`: whether both ends are 0 or in `stops`; the stops inside."""
    is_boundary = np.zeros(edges[-1] + 1, bool)
    is_boundary[stops] = is_boundary[0] = True
    on_boundary = is_boundary[edges]
    inner_counts = np.diff(np.cumsum(is_boundary)[edges]) - on_boundary[1:]
    return on_boundary[:-1] & on_boundary[1:], inner_counts


def _find_boundary_offsets(
    gold_stops: Positions, predicted_edges: Positions, sentence_edges: Positions
) -> dict[str, Positions]:
    """Return the offsets of boundaries inside sentences, and the stops of crossing words."""
    is_inner = np.ones(gold_stops[-1] + 1, bool)
    is_inner[sentence_edges] = False
    gold, predicted = (stops[is_inner[stops]] for stops in (gold_stops, predicted_edges))
    on_edges, inner_counts = _compare_spans(predicted_edges, gold_stops)
    return {
        "boundary_correct": predicted[np.isin(predicted, gold, kind="table")],
        "boundary_gold": gold,
        "boundary_predicted": predicted,
        "crossing": predicted_edges[1:][~on_edges & (inner_counts > 0)],
    }


def require_collection(items: object, name: str, content: str) -> None:
    """Raise ScoreError if `items`, called `name`, is a string or table and no list of `content`."""
    if hasattr(items, "columns"):
        raise ScoreError(f"{name} is a whole table; pass the column that contains the {content}")
    if isinstance(items, Mapping):
        raise ScoreError(f"{name} must be a list of {content}, not a mapping")
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        actual = "one string" if isinstance(items, str) else f"{items!r:.40}"
        raise ScoreError(f"{name} must be a list of {content}, not {actual}")


def _build_vocabulary(vocabulary: Iterable[str]) -> frozenset[str]:
    if isinstance(vocabulary, str | os.PathLike | io.IOBase):
        raise ScoreError(
            "the vocabulary must be a collection of words, not a file or a path; read a file "
            "with segmenters.files.dictionary.read_dictionary(path)"
        )
    if not isinstance(vocabulary, Mapping):
        require_collection(vocabulary, "the vocabulary", "words")
    entries = list(vocabulary)
    words = frozenset(_clean_words(entries, "the vocabulary"))
    if 2 * sum(entry.count(" ") > 1 for entry in entries) > len(entries):
        raise ScoreError("the vocabulary contains sentences; pass their words")
    return words


def _clean_words(words: Iterable[str], name: str) -> list[str]:
    """Drop blank words, and remove the whitespace inside the others."""
    require_collection(words, name, "words")
    words = list(words)
    try:
        if " ".join(words).split() == words:
            return words
    except TypeError:
        index, word = next(item for item in enumerate(words) if not isinstance(item[1], str))
        raise ScoreError(f"word {index} in {name} must be a string, not {word!r:.40}") from None
    return ["".join(parts) for parts in map(str.split, words) if parts]


def _match_aligned_words(
    gold: SegmentedText, predicted: SegmentedText, alignment: Alignment
) -> NDArray[np.bool_]:
    """Mark the gold words that have an aligned predicted word with the same normalized text.

    One shared edge is sufficient: next to a deletion, the other edge has two valid alignments.
    """
    gold_edges, edges = np.r_[0, gold.word_stops], np.r_[0, predicted.word_stops]
    gold_words, words = (normalize_width(" ".join(t.words)).split(" ") for t in (gold, predicted))
    is_correct = np.zeros(len(gold.words), bool)
    is_used = np.zeros(len(predicted.words), bool)
    for gold_ends, ends in ((gold_edges[:-1], edges[:-1]), (gold_edges[1:] - 1, edges[1:] - 1)):
        candidates = np.flatnonzero(alignment.is_unchanged[ends] & ~is_used)
        offsets = alignment.gold_offsets[ends[candidates]]
        _, gold_indices, indices = np.intersect1d(
            gold_ends, offsets, assume_unique=True, return_indices=True
        )
        for i, j in zip(gold_indices.tolist(), candidates[indices].tolist(), strict=True):
            if gold_words[i] == words[j] and not is_correct[i]:
                is_correct[i] = is_used[j] = True
    return is_correct


def _describe_alterations(
    gold: SegmentedText, predicted: SegmentedText, alignment: Alignment
) -> dict[str, Any]:
    """Count the altered characters by edit type, and build a note with the first examples."""
    offsets, edits = alignment.gold_offsets, alignment.edits
    unchanged = np.flatnonzero(alignment.is_unchanged)
    gold_code_points = to_code_points(gold.text)[offsets[unchanged]]
    resized = unchanged[gold_code_points != to_code_points(predicted.text)[unchanged]]
    counts = {
        "replaced": sum(len(old) for old, new in edits if new),
        "dropped": sum(len(old) for old, new in edits if not new),
        "added": sum(len(new) for old, new in edits if not old),
        "width": len(resized),
    }
    spans = [(old.start, len(old), new.start, len(new)) for old, new in edits[:_MAX_EXAMPLES]]
    spans += [(offsets[index], 1, index, 1) for index in resized[:_MAX_EXAMPLES]]
    examples = [
        f"line {gold.locate_offset(min(start, len(gold.text) - 1))[0] + 1}: "
        f"{gold.text[start : start + min(length, _CONTEXT_LENGTH)]!r} became "
        f"{predicted.text[new_start : new_start + min(new_length, _CONTEXT_LENGTH)]!r}"
        for start, length, new_start, new_length in spans[:_MAX_EXAMPLES]
    ]
    note = (
        "the prediction alters characters: {replaced:,} replaced, {dropped:,} dropped, {added:,} "
        "added, and {width:,} changed in width only ({examples})"
    ).format(**counts, examples="; ".join(examples))
    return {"altered": counts, "notes": [note] if examples else []}


def require_same_text(gold: SegmentedText, predicted: SegmentedText, hint: str = "") -> None:
    """Raise ScoreError, ending in `hint`, where the text of `predicted` differs from `gold`."""
    if gold.text == predicted.text:
        return
    position = len(os.path.commonprefix([gold.text, predicted.text]))  # noqa: RUF071
    shorter, longer = sorted((gold, predicted), key=lambda text: len(text.text))
    line, offset = (longer if position == len(shorter.text) else predicted).locate_offset(position)
    message = f"text differs on line {line + 1} at character offset {offset}"
    if position == len(shorter.text):
        message += f": the {'gold' if shorter is gold else 'prediction'} ends there"
    else:
        gold_line = gold.locate_offset(position)[0] + 1
        expected, actual = (t.text[position:][:_CONTEXT_LENGTH] for t in (gold, predicted))
        message += (
            f": the prediction has {actual!r} where line {gold_line} of gold has {expected!r}"
        )
    if len(gold.line_stops) != len(predicted.line_stops):
        line_counts = len(gold.line_stops), len(predicted.line_stops)
        message += "; line counts differ: gold {}, prediction {}".format(*line_counts)
    raise ScoreError(message + hint, role="predicted", item=line)
