"""Feature extraction for training: the input of every trainer of the linear model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.kernels.code_points import BOUNDARY, UNCONSTRAINED, WHITESPACE, Constraints
from segmenters.kernels.viterbi import TAGS, E, S, Transitions
from segmenters.linear.base_features import BIN_LOGITS, BaseBins, compute_base_bins
from segmenters.linear.decoder import MAX_SCORE, compute_padding
from segmenters.linear.engine.index import ZERO_ROWS, FeatureIndex, KeyCounter, Keys, Templates
from segmenters.linear.engine.matrix import FeatureMatrix
from segmenters.linear.engine.weights import QuantizedWeights
from segmenters.linear.features import (
    FEATURE_FUNCTIONS,
    POSITION_ROW,
    Context,
    build_feature_context,
    compute_keys,
)
from segmenters.linear.lexicon import (
    BIN_BITS,
    BinnedLexicon,
    Lexicon,
    collect_training_words,
    compute_jackknife_bins,
)
from segmenters.linear.model import LinearModel
from segmenters.linear.word_lists import WordLists
from segmenters.text.identifiers import find_identifiers
from segmenters.text.vocabulary import Vocabulary
from segmenters.training.folds import assign_line_folds
from segmenters.training.privacy import (
    MIN_RAW_COUNT,
    RAW_SOURCE,
    find_inner_positions,
    redact_code_points,
)
from segmenters.training.text import TrainingText

_SEQUENCE_LENGTH = 256
_CHUNK_SIZE = 1 << 18
"""The characters in one feature context, which takes several times the memory of their rows."""


class _Chunk(NamedTuple):
    text: TrainingText
    line_weights: NDArray[np.float64]
    base_bins: BaseBins
    is_raw: bool


@dataclass(frozen=True)
class Examples:
    """A training set with its features.

    Attributes:
        matrix: The features. Each sentence is a sequence, and long ones are split between words.
        boundary_labels: The label of each position of `matrix`, with WHITESPACE as padding.
        lexicon: The training words and the word lists.
        base: The model whose probabilities are features, if any.
        base_weight: The factor on the base's logits in the initial weights.
    """

    matrix: FeatureMatrix
    boundary_labels: Constraints
    lexicon: Lexicon
    base: Segmenter | None
    base_weight: float = 0.0

    def build_initial_weights(self) -> NDArray[np.float32]:
        """Return weights (rows, 4) that give `base_weight` times the base's boundary logits."""
        matrix, start = self.matrix, ZERO_ROWS
        weights = np.zeros((matrix.row_count, len(TAGS)), np.float32)
        for (name, offsets), keys in zip(matrix.templates.items(), matrix.keys, strict=True):
            block = weights[start : start + len(keys) * len(offsets)]
            start += len(block)
            for slot, offset in enumerate(offsets if name == "base_gaps" else ()):
                # A key has two bins, so two templates see each position and back each other up.
                if offset in (0, 1):
                    logits = BIN_LOGITS[keys >> BIN_BITS * offset & (1 << BIN_BITS) - 1]
                    block[slot :: len(offsets), [E, S]] = self.base_weight / 2 * logits[:, None]
        return weights

    def build_model(
        self, weights: NDArray[np.float32], transitions: Transitions, prune: float
    ) -> LinearModel:
        """Build the model with `weights` (rows, 4) and `transitions`, pruned at `prune`."""
        quantized = QuantizedWeights.from_floats(
            self.matrix, weights, transitions, prune=prune, max_score=MAX_SCORE
        )
        return LinearModel(quantized, self.lexicon, self.base)


def build_examples(
    texts: Sequence[TrainingText],
    templates: Templates,
    word_lists: WordLists,
    base: Segmenter | None,
    *,
    normalize: bool,
    fold_count: int,
    min_count: int,
) -> Examples:
    """Extract and index features. The rare features of raw text are left out.

    Args:
        texts: The normalized training texts.
        templates: The feature functions with their offsets.
        word_lists: The word lists for lexicon features.
        base: The model whose probabilities are features, if any.
        normalize: Whether characters have classes, and identifiers are redacted.
        fold_count: The number of jackknife folds.
        min_count: The minimum number of occurrences of a feature key.
    """
    folds, vocabulary = _split_folds(texts, base, fold_count, redacts=normalize)
    if not any(name.startswith("lexicon") for name in templates):
        vocabulary = Vocabulary.from_text("")
    fold_texts = [[chunk.text for chunk in fold] for fold in folds]
    *fold_bins, all_bins = compute_jackknife_bins(vocabulary.text, fold_texts, normalize)
    training_words = BinnedLexicon(vocabulary.text, all_bins, vocabulary.frequencies)
    lexicon = Lexicon({"training": training_words, **word_lists}, normalize)

    def iterate_contexts() -> Iterator[tuple[_Chunk, Context]]:
        for fold, bins in zip(folds, fold_bins, strict=True):
            lexicon.set_training_bins(bins)
            for chunk in fold:
                batch = chunk.text.code_points, chunk.text.constraints, chunk.base_bins
                padding = compute_padding(templates)
                yield chunk, build_feature_context(*batch, padding, normalize, lexicon.trie)
        lexicon.set_training_bins(all_bins)

    function_ids = [FEATURE_FUNCTIONS.index(name) for name in templates]
    has_raw = any(text.source == RAW_SOURCE for text in texts)
    keys, length = _select_keys(iterate_contexts(), function_ids, min_count, has_raw=has_raw)
    index = FeatureIndex.from_keys(templates, keys, FEATURE_FUNCTIONS)
    rows, labels = np.empty((len(keys), length), np.int32), np.full(length, WHITESPACE, np.uint8)
    sequences, sample_weights, start = [], [], 0
    for chunk, context in iterate_contexts():
        stop, is_character = start + context.shape[1], chunk.text.boundary_labels != WHITESPACE
        for position, function_id in enumerate(function_ids):
            chunk_keys = compute_keys(context, function_id)
            rows[position, start:stop] = index.find_rows(position, chunk_keys)
        columns = context[POSITION_ROW, : len(chunk.text)][is_character]
        labels[start:stop][columns] = chunk.text.boundary_labels[is_character]
        spans, line_indices = _split_sequences(labels[start:stop])
        sequences.append(start + spans)
        sample_weights.append(chunk.line_weights[line_indices])
        start = stop
    arrays = rows, np.concatenate(sequences), np.concatenate(sample_weights)
    return Examples(FeatureMatrix(templates, keys, *arrays), labels, lexicon, base)


def _split_folds(
    texts: Sequence[TrainingText], base: Segmenter | None, fold_count: int, *, redacts: bool
) -> tuple[list[list[_Chunk]], Vocabulary]:
    """Return the redacted chunks of each fold, and the training words."""
    original, line_counts = TrainingText.joined(texts), [text.line_count for text in texts]
    is_raw = np.repeat([text.source == RAW_SOURCE for text in texts], line_counts)
    weights = np.repeat([float(text.weight) for text in texts], line_counts)
    weights /= min(weights.max(), 1)  # If all were small, every feature would be pruned.
    is_identifier = find_identifiers(original.code_points) & redacts
    code_points = redact_code_points(original.code_points, is_identifier)
    redacted = TrainingText(code_points, original.boundary_labels)
    hidden = TrainingText(code_points, original.boundary_labels.copy())
    hidden.boundary_labels[find_inner_positions(original, is_identifier)] = UNCONSTRAINED
    gold, pseudo_labelled = (hidden.take_lines(np.flatnonzero(mask)) for mask in (~is_raw, is_raw))
    line_folds, line_lengths = assign_line_folds(texts, fold_count), np.diff(original.line_offsets)

    def iterate_chunks(fold: int) -> Iterator[_Chunk]:
        for is_raw_chunk in (False, True):
            lines = np.flatnonzero((line_folds == fold) & (is_raw == is_raw_chunk))
            chunk_count = line_lengths[lines].sum() // _CHUNK_SIZE + 1
            for indices in filter(len, np.array_split(lines, chunk_count)):
                text = redacted.take_lines(indices)
                base_bins = compute_base_bins(base, text.code_points, text.constraints)
                yield _Chunk(text, weights[indices], base_bins, is_raw_chunk)

    folds = [list(iterate_chunks(fold)) for fold in range(fold_count)]
    return folds, collect_training_words(gold, pseudo_labelled)


def _select_keys(
    contexts: Iterator[tuple[_Chunk, Context]],
    function_ids: list[int],
    min_count: int,
    *,
    has_raw: bool,
) -> tuple[list[Keys], int]:
    """Return the keys to index for each function, and the total length of the contexts."""
    counters, length = [(KeyCounter(), KeyCounter()) for _ in function_ids], 0
    for chunk, context in contexts:
        length += context.shape[1]
        for function_id, (total, gold) in zip(function_ids, counters, strict=True):
            keys = compute_keys(context, function_id)
            total.add_keys(keys)
            if has_raw and not chunk.is_raw:
                gold.add_keys(keys)
    # A bigram key spells a word as well as a lexicon entry does.
    min_raw_count = max(min_count, MIN_RAW_COUNT) if has_raw else min_count
    return [
        total.select_keys(np.where(np.isin(total.keys, gold.keys), min_count, min_raw_count))
        for total, gold in counters
    ], length


def _split_sequences(labels: Constraints) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the start and stop of each sequence, and the index of its line."""
    starts, stops = (np.flatnonzero(np.diff(labels != WHITESPACE)) + 1).reshape(-1, 2).T
    word_stops = np.flatnonzero(labels == BOUNDARY) + 1
    lines = np.searchsorted(stops, word_stops)
    blocks = (word_stops - starts[lines]) // _SEQUENCE_LENGTH
    cuts = word_stops[1:][(np.diff(blocks) > 0) & (word_stops != stops[lines])[1:]]
    spans = np.stack([np.union1d(starts, cuts), np.union1d(stops, cuts)], axis=1)
    return spans, np.searchsorted(stops, spans[:, 1])
