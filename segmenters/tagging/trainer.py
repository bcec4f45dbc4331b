"""Trains a `TaggingModel` by averaged AdaGrad on a softmax-margin loss."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    NormalizationTable,
    find_word_spans,
    scan_whitespace,
    to_code_points,
)
from segmenters.kernels.compiler import kernel
from segmenters.linear.engine.adagrad import Floats, gather_features, score_features, update_weights
from segmenters.linear.engine.epochs import AdaGradState, Schedule, run_epochs
from segmenters.linear.engine.weights import QuantizedWeights
from segmenters.tagging.corpus import TaggedCorpus
from segmenters.tagging.decoder import predict_tags
from segmenters.tagging.examples import build_examples
from segmenters.tagging.features import merge_digits
from segmenters.tagging.lexicon import TaggedDictionary, load_lexicons
from segmenters.tagging.model import TaggingModel

_MAX_SCORE = 2**15 - 1
_MIN_LOGIT = -8.0
"""A tag this far below the best one gets no probability, which saves most calls of exp."""


class Hyperparameters(Schedule, Protocol):
    """The parameters of training, which `PosTagger` documents."""

    lexicons: Sequence[TaggedDictionary]
    margin: float
    dropout: float
    prune: float


def train_model(
    corpus: TaggedCorpus,
    dev: TaggedCorpus,
    table: NormalizationTable,
    parameters: Hyperparameters,
    report: Callable[[Mapping[str, float]], None],
) -> TaggingModel:
    """Train a model on gold words, with gold tags as the history.

    Args:
        corpus: The training sentences.
        dev: Sentences for early stopping, or none.
        table: The segmenter's normalization table.
        parameters: The hyperparameters.
        report: Receives each epoch's `epoch`, `loss` and `dev_f1`, the accuracy on gold words.
    """
    lexicon = load_lexicons(parameters.lexicons, merge_digits(table))
    examples = build_examples(corpus, merge_digits(table), lexicon)
    matrix, tags = examples.matrix, examples.tags
    rates = float(parameters.learning_rate), float(parameters.margin), float(parameters.dropout)

    def train_in_order(state: AdaGradState, order: NDArray[np.int64], seed: int) -> float:
        inputs = matrix.first_rows, matrix.slots, examples.labels, matrix.sequences[order]
        return _train_epoch(*inputs, state.weights, state.squared_sums, *rates, seed)

    def build_model(weights: Floats, transitions: NDArray[np.float64]) -> TaggingModel:
        quantized = QuantizedWeights.from_floats(
            matrix, weights, transitions, prune=parameters.prune, max_score=_MAX_SCORE
        )
        vocabulary = examples.words, examples.statistics, examples.fixed_tags
        return TaggingModel(tags, table, *vocabulary, lexicon, quantized)

    def compute_dev_accuracy(model: TaggingModel) -> float:
        text, constraints = scan_whitespace(to_code_points("\n".join(dev.sentences)))
        spans = find_word_spans(constraints, np.zeros(len(text), np.bool_))
        tag_ids = predict_tags(model.tables, model.build_user_tables({}), text, spans)
        return float(np.mean(np.array(tags)[tag_ids] == np.array(dev.tags)))

    return run_epochs(
        matrix,
        np.zeros((matrix.row_count, len(tags)), np.float32),
        np.zeros((len(tags) + 1, len(tags))),  # The previous tags are features instead.
        parameters,
        train_epoch=train_in_order,
        build_model=build_model,
        evaluate=compute_dev_accuracy if dev.tags else None,
        report=report,
    )


@kernel
def _train_epoch(
    first_rows: NDArray[np.int32],
    slots: NDArray[np.int64],
    labels: NDArray[np.int32],
    sequences: NDArray[np.int64],
    weights: Floats,
    squared_sums: Floats,
    learning_rate: float,
    margin: float,
    dropout: float,
    seed: int,
) -> float:
    """Update the weights after each position that has a label, and return the summed loss."""
    tag_count, loss = weights.shape[1], 0.0
    features = np.empty((len(slots), 1), np.uint32)
    scores = np.empty((1, tag_count), np.float32)
    for sequence in range(len(sequences)):
        for position in range(sequences[sequence, 0], sequences[sequence, 1]):
            label = labels[position]
            if label < 0:
                continue
            gather_features(first_rows, slots, position, 1, dropout, seed, features)
            score_features(weights, features, tag_count, 1 / (1 - dropout), scores)
            scores[0, label] -= margin
            gold_score = best_score = scores[0, label]
            for tag in range(tag_count):
                best_score = max(best_score, scores[0, tag])
            total = np.float32(0)
            for tag in range(tag_count):
                logit = scores[0, tag] - best_score
                scores[0, tag] = math.exp(logit) if logit > _MIN_LOGIT else 0
                total += scores[0, tag]
            for tag in range(tag_count):
                scores[0, tag] /= total
            scores[0, label] -= 1
            loss += math.log(total) + best_score - gold_score
            update_weights(weights, squared_sums, features, scores, tag_count, learning_rate, 1.0)
    return loss
