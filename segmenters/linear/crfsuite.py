"""The reference CRF: trained by sklearn-crfsuite, then converted to the linear model."""

import ctypes
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require, require_choice
from segmenters.kernels.code_points import BOUNDARY
from segmenters.kernels.viterbi import TAGS, build_neutral_transitions, to_tags
from segmenters.linear.engine.index import Templates
from segmenters.linear.engine.matrix import FeatureMatrix
from segmenters.linear.estimator import DEFAULT_TEMPLATES, Linear
from segmenters.linear.examples import Examples
from segmenters.linear.model import LinearModel
from segmenters.training.inputs import Training
from segmenters.training.progress import show_progress

_REGULARIZERS = {"lbfgs": ("c1", "c2"), "l2sgd": ("c2",), "pa": (), "ap": (), "arow": ()}
_TEMPERATURES = {"lbfgs": 1.0, "l2sgd": 1.0, "pa": 0.18, "ap": 7.4, "arow": 0.31}
"""Fitted on held-out text of GSDSimp."""
_C_LIBRARY = "ucrtbase" if sys.platform == "win32" else None  # None is this process.
_EXTRA_TEMPLATES = {"character": [-2, -1, 0, 1, 2], "skip_bigram": [0]}
"""The compiled trainers omit these for speed."""
_NAME_DIGITS = 10
_RECORD = np.dtype([("type", "<u4"), ("source", "<u4"), ("target", "<u4"), ("weight", "<f8")])


@dataclass(kw_only=True, eq=False, repr=False)
class CRF(Linear):
    """A conditional random field, trained by sklearn-crfsuite: a slow reference.

    It also takes `lexicons`, `templates`, `without`, `folds`, `min_count`, `prune` and `seed`,
    as `FastCRF` does, and the parameters of `Segmenter`.

    Args:
        algorithm: crfsuite's optimizer. `lbfgs` needs a few hundred epochs.
        epochs: The maximum number of iterations.
        c1: The strength of L1 regularization, for `lbfgs`.
        c2: The strength of L2 regularization, for `lbfgs` and `l2sgd`.
        base: A model whose probabilities are features: `"general"`, a model directory or a
            fitted segmenter.
    """

    algorithm: Literal["lbfgs", "l2sgd", "pa", "ap", "arow"] = "l2sgd"
    epochs: int = 10
    c1: float = 0.0
    c2: float = 1.0
    prune: float = 0.0
    templates: Templates = field(default_factory=lambda: {**DEFAULT_TEMPLATES, **_EXTRA_TEMPLATES})

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("algorithm", self.algorithm, _REGULARIZERS)
        self.check_ranges(epochs=(1, np.inf), c1=(0, np.inf), c2=(0, np.inf))
        require(self.c1 == 0 or self.algorithm == "lbfgs", "c1 needs algorithm=lbfgs")
        require(self.c2 > 0 or self.algorithm != "l2sgd", "l2sgd needs c2 above 0")

    def get_default_temperature(self) -> float:
        return _TEMPERATURES[self.algorithm]

    def optimize_weights(self, examples: Examples, training: Training) -> LinearModel:
        trained = self.train_crfsuite(examples, training)
        tags = np.array([TAGS.index(label) for label in trained.classes_])
        rows, records = _read_model(Path(trained.modelfile.name).read_bytes())
        states, edges = records[records["type"] == 0], records[records["type"] == 1]
        weights = np.zeros((examples.matrix.row_count, len(TAGS)), np.float32)
        weights[rows[states["source"]], tags[states["target"]]] = states["weight"]
        transitions = build_neutral_transitions()
        transitions[tags[edges["source"]], tags[edges["target"]]] = edges["weight"]
        return examples.build_model(weights, transitions, self.prune)

    def train_crfsuite(self, examples: Examples, training: Training) -> Any:
        """Return sklearn-crfsuite's model of `examples`, reporting epochs to `training`."""
        import pycrfsuite
        import sklearn_crfsuite

        bar = show_progress(None, "training", total=self.epochs, unit="epoch")

        class Trainer(pycrfsuite.Trainer):
            def message(self, message: str) -> None:
                if self.logparser.feed(message) == "iteration":
                    last = self.logparser.last_iteration
                    training.report({"epoch": last["num"], "loss": last["loss"]})
                    bar.update()

        trainer = sklearn_crfsuite.CRF(
            algorithm=self.algorithm,
            max_iterations=self.epochs,
            trainer_cls=Trainer,
            **{name: getattr(self, name) for name in _REGULARIZERS[self.algorithm]},
        )
        gold = to_tags(examples.boundary_labels >= BOUNDARY)
        tags = ([TAGS[tag] for tag in gold[a:b].tolist()] for a, b in examples.matrix.sequences)
        # crfsuite shuffles with the C library's generator, which an earlier fit has advanced.
        ctypes.CDLL(_C_LIBRARY).srand(self.seed + 1)
        with bar:
            return trainer.fit(iterate_feature_names(examples.matrix), tags)


def iterate_feature_names(matrix: FeatureMatrix) -> Iterator[list[list[bytes]]]:
    """Yield crfsuite's input for each sequence of `matrix`. A feature's name is its weight row."""
    names = np.array([b"%0*d" % (_NAME_DIGITS, row) for row in range(matrix.row_count)], object)
    for start, stop in show_progress(matrix.sequences, "features", unit="sentence"):
        rows = matrix.get_rows(start, stop)
        yield names[rows].tolist() if rows.all() else [names[row[row > 0]].tolist() for row in rows]


def _read_model(data: bytes) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """Parse crfsuite's model file into each attribute's weight row, and the weight records.

    The library's `state_features_` rounds the weights, and on PKU takes half a gigabyte.
    """
    weights_offset, _, names_offset = struct.unpack_from("<3I", data, 28)
    (count,) = struct.unpack_from("<I", data, weights_offset + 8)
    names, index_offset = struct.unpack_from("<2I", data, names_offset + 16)
    # Each name follows its number and its length, of four bytes each.
    starts = (
        np.frombuffer(data, "<u4", names, names_offset + index_offset).astype(np.int64)
        + names_offset
        + 8
    )
    octets, rows = np.frombuffer(data, np.uint8), np.zeros(names, np.int64)
    for digit in range(_NAME_DIGITS):
        rows = 10 * rows + octets[starts + digit] - ord("0")
    return rows, np.frombuffer(data, _RECORD, count, weights_offset + 12)
