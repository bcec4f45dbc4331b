"""The compiled online trainer, for the log loss of a CRF and the hinge loss of an SVM."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.kernels.viterbi import build_neutral_transitions
from segmenters.linear.base_features import compute_base_bins
from segmenters.linear.decoder import decode_word_ends
from segmenters.linear.engine.epochs import AdaGradState, run_epochs
from segmenters.linear.estimator import Linear
from segmenters.linear.examples import Examples
from segmenters.linear.losses import train_epoch
from segmenters.linear.model import LinearModel
from segmenters.training.inputs import Training
from segmenters.training.text import TrainingText


@dataclass(kw_only=True, eq=False, repr=False)
class OnlineLinear(Linear):
    """A linear segmenter trained by averaged AdaGrad. `FastCRF` documents the parameters."""

    epochs: int = 8
    patience: int = 3
    learning_rate: float = 0.4
    margin: float = 4.0
    dropout: float = 0.25
    l2: float = 0.0

    learns_partial_text: ClassVar[bool] = True
    uses_hinge_loss: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_ranges(epochs=(1, np.inf), patience=(1, np.inf), margin=(0, 100), l2=(0, 1000))
        rate, dropout = self.learning_rate, self.dropout
        require(0 < rate <= 10, f"learning_rate must be above 0 and at most 10, got {rate!r}")
        require(0 <= dropout < 1, f"dropout must be at least 0 and below 1, got {dropout!r}")

    def get_default_temperature(self) -> float:
        return 0.28 + 0.55 * self.margin if self.uses_hinge_loss else 1.4 + 0.53 * self.margin

    def optimize_weights(self, examples: Examples, training: Training) -> LinearModel:
        matrix, dev = examples.matrix, TrainingText.of(training.dev)
        batch = dev.code_points, dev.constraints
        base_bins = compute_base_bins(examples.base if dev else None, *batch)
        scalars = (
            self.uses_hinge_loss,
            float(self.learning_rate),
            float(self.margin),
            float(self.dropout),
        )

        def train_in_order(state: AdaGradState, order: NDArray[np.int64], seed: int) -> float:
            features = matrix.first_rows, matrix.slots, examples.boundary_labels
            sequences = matrix.sequences[order], matrix.sample_weights[order]
            arguments: tuple[Any, ...] = *features, *sequences, *state, *scalars, seed
            return train_epoch(*arguments)

        def compute_dev_f1(model: LinearModel) -> float:
            return dev.f1(decode_word_ends(*batch, base_bins, model.tables))

        return run_epochs(
            matrix,
            examples.build_initial_weights(),
            build_neutral_transitions(),
            self,
            train_epoch=train_in_order,
            build_model=partial(examples.build_model, prune=self.prune),
            evaluate=compute_dev_f1 if dev else None,
            report=training.report,
        )
