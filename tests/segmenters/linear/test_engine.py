"""The engine trains a labeller with other tags and other keys than the segmenter's."""

from types import SimpleNamespace

import numba
import numpy as np

from segmenters.linear.engine.adagrad import gather_features, score_features, update_weights
from segmenters.linear.engine.epochs import run_epochs
from segmenters.linear.engine.index import ZERO_ROWS, FeatureIndex, KeyCounter
from segmenters.linear.engine.matrix import FeatureMatrix
from segmenters.linear.engine.weights import QuantizedWeights

TAG_COUNT, TEMPLATES = 45, {"word": [-1, 0]}


@numba.njit
def train_perceptron(first_rows, slots, sequences, gold, weights, squared_sums, seed):
    for start, stop in sequences:
        features = np.empty((len(slots), stop - start), np.uint32)
        scores = np.empty((stop - start, TAG_COUNT), np.float32)
        gather_features(first_rows, slots, start, stop - start, 0.0, seed, features)
        score_features(weights, features, TAG_COUNT, 1.0, scores)
        for i in range(stop - start):
            predicted = scores[i].argmax()
            for tag in range(TAG_COUNT):
                scores[i, tag] = int(tag == predicted) - int(tag == gold[start + i])
        update_weights(weights, squared_sums, features, scores, TAG_COUNT, 0.5, 1.0)
    return 0.0


def test_engine_learns_45_tags_from_the_previous_word():
    word_ids = np.random.default_rng(0).integers(200, size=3001)
    keys, gold, counter = word_ids << 40, np.roll(word_ids, 1) % TAG_COUNT, KeyCounter()
    counter.add_keys(keys)
    indexed = [counter.select_keys(1)]
    rows = FeatureIndex.from_keys(TEMPLATES, indexed, ["word"]).find_rows(0, keys.copy())
    sequences = np.arange(1, 3001, 10)[:, None] + [0, 10]
    matrix = FeatureMatrix(TEMPLATES, indexed, np.int32([rows]), sequences, np.ones(300))
    model = run_epochs(
        matrix,
        np.zeros((matrix.row_count, TAG_COUNT), np.float32),
        np.zeros((TAG_COUNT + 1, TAG_COUNT)),
        SimpleNamespace(epochs=12, patience=1, learning_rate=0.5, l2=0, seed=0),
        train_epoch=lambda state, order, seed: train_perceptron(
            matrix.first_rows, matrix.slots, sequences[order], gold, *state[:2], seed
        ),
        build_model=lambda *arrays: QuantizedWeights.from_floats(
            matrix, *arrays, prune=0, max_score=1 << 20
        ),
        evaluate=None,
        report=lambda point: None,
    )
    weights = np.pad(model.values.astype(int), ((ZERO_ROWS, 0), (0, 1)))
    predicted = weights[matrix.get_rows(1, 3001)].sum(axis=1).argmax(axis=1)
    assert (predicted == gold[1:]).mean() > 0.98
