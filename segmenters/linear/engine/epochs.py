"""The epoch loop: shuffling, weight decay, weight averaging and early stopping."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from segmenters.linear.engine.matrix import FeatureMatrix
from segmenters.training.progress import show_progress


class Schedule(Protocol):
    """The hyperparameters of `run_epochs`, which `FastCRF` documents."""

    epochs: int
    patience: int
    learning_rate: float
    l2: float
    seed: int


class AdaGradState(NamedTuple):
    """The arrays that an epoch updates in place.

    Attributes:
        weights: (rows, tags).
        squared_sums: (rows,): their accumulated squared gradients.
        transitions: (previous states, tags).
        transition_squared_sums: Their accumulated squared gradients, in the same shape.
    """

    weights: NDArray[np.float32]
    squared_sums: NDArray[np.float32]
    transitions: NDArray[np.float64]
    transition_squared_sums: NDArray[np.float64]


def run_epochs[Model](
    matrix: FeatureMatrix,
    weights: NDArray[np.float32],
    transitions: NDArray[np.float64],
    schedule: Schedule,
    *,
    train_epoch: Callable[[AdaGradState, NDArray[np.int64], int], float],
    build_model: Callable[[NDArray[np.float32], NDArray[np.float64]], Model],
    evaluate: Callable[[Model], float] | None,
    report: Callable[[Mapping[str, float]], None],
) -> Model:
    """Train weights, and average them over the epochs in proportion to their number.

    Args:
        matrix: The training set.
        weights: The initial weights, (`matrix.row_count`, tags). Updated in place.
        transitions: The initial transition scores, (previous states, tags). Updated in place.
        schedule: The hyperparameters.
        train_epoch: Takes the state, the order of the sequences and a dropout seed, and returns
            the summed loss.
        build_model: Takes the averaged weights and the transitions. It must copy what it keeps.
        evaluate: Computes a model's F1 on the dev split, or None without one.
        report: Receives each epoch's `epoch`, `loss` and `dev_f1`.

    Returns:
        The model of the epoch with the best dev F1, or else of the last epoch.
    """
    # RandomState's permutations are stable across NumPy versions.
    random = np.random.RandomState(np.random.PCG64(schedule.seed))
    squared_sums = np.ones(len(weights), np.float32)
    state = AdaGradState(weights, squared_sums, transitions, np.ones_like(transitions))
    average, best_f1, best_epoch = np.zeros_like(weights), -1.0, 0
    for epoch in show_progress(range(1, schedule.epochs + 1), "training", unit="epoch"):
        order = random.permutation(len(matrix.sequences))
        loss = train_epoch(state, order, int(random.randint(1 << 30)))
        if schedule.l2:
            weights /= (1 + schedule.l2 * schedule.learning_rate / np.sqrt(squared_sums))[:, None]
        average += (weights - average) * np.float32(2 / (epoch + 1))
        point = {"epoch": epoch, "loss": loss / np.diff(matrix.sequences).sum()}
        if evaluate or epoch == schedule.epochs:
            model = build_model(average, transitions)
            if evaluate:
                point["dev_f1"] = evaluate(model)
            if point.get("dev_f1", 0) >= best_f1:
                best_model, best_f1, best_epoch = model, point.get("dev_f1", 0), epoch
        report(point)
        if evaluate and epoch - best_epoch >= schedule.patience:
            break
    return best_model
