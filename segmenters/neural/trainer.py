"""The training loop of the neural segmenters."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.kernels.code_points import Constraints
from segmenters.neural.checkpoint import CHECKPOINT_FILE, History, TrainingState
from segmenters.neural.symbols import Ids
from segmenters.neural.tagger import Tagger
from segmenters.neural.windows import Indices, Windows
from segmenters.training.inputs import Training
from segmenters.training.progress import show_progress

WARMUP_FRACTION = 0.06
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
CHECKPOINT_INTERVAL_SECONDS = 300
MIN_CURVE_POINTS = 10
# A small corpus gets smaller batches, so that an epoch still has enough steps.
TARGET_STEPS_PER_EPOCH, MIN_BATCH_TOKENS = 100, 256
_IGNORED_TAG = -100


@dataclass(kw_only=True)
class Trainer:
    """Minimizes cross-entropy with AdamW, with linear warm-up and linear decay.

    Each step is seeded from `seed` and its index, so resuming does not change the final weights.
    `NeuralSegmenter` documents the hyperparameters.

    Attributes:
        tagger: The network to train.
        ids: The ids of the training text, (n, ...).
        constraints: Its constraints, (n,).
        tags: Its BMES tags, (n,).
        standard_ids: The standard of each position, (n,).
        compute_dev_f1: Evaluates the current weights. None without a dev split.
        fingerprint: The hash of the parameters and the data, which a checkpoint must match.
    """

    tagger: Tagger
    ids: Ids
    constraints: Constraints
    tags: NDArray[np.uint8]
    standard_ids: Ids
    compute_dev_f1: Callable[[], float] | None
    fingerprint: str
    epochs: int
    learning_rate: float
    label_smoothing: float
    batch_tokens: int
    patience: int
    seed: int

    def __post_init__(self) -> None:
        network = self.tagger.network
        self._windows = Windows.from_constraints(
            self.constraints, self.tagger.window, overlap=False
        )
        scaled_tokens = max(MIN_BATCH_TOKENS, len(self.tags) // TARGET_STEPS_PER_EPOCH)
        self._batch_tokens = min(self.batch_tokens, scaled_tokens)
        self._steps_per_epoch = len(self._build_batches(0))
        self._step_count = self.epochs * self._steps_per_epoch
        sparse = [module.weight for module in network.modules() if getattr(module, "sparse", False)]
        self._dense = [p for p in network.parameters() if not any(p is table for table in sparse)]
        decayed = {m.weight for m in network.modules() if isinstance(m, torch.nn.Linear)}
        groups = [
            {"params": [p for p in self._dense if p in decayed], "weight_decay": WEIGHT_DECAY},
            {"params": [p for p in self._dense if p not in decayed], "weight_decay": 0.0},
        ]
        optimizers = [torch.optim.AdamW(groups, fused=True)]
        if sparse:
            optimizers.append(torch.optim.SparseAdam(sparse))
        self._state = TrainingState(network, optimizers, History(self.fingerprint))

    def train_network(self, training: Training) -> None:
        """Train, and keep the weights of the best epoch on dev, or else of the last epoch.

        Args:
            training: Provides the checkpoint directory and the callback for the learning curve.

        Raises:
            SegmenterError: The loss is not finite, or the checkpoint cannot be used.
        """
        state, directory = self._state, training.checkpoint
        if directory:
            state.read_checkpoint(directory)
        history, checkpoint_time = state.history, time.monotonic()
        for point in history.curve:
            training.report(point)
        interval = math.ceil(self._steps_per_epoch / math.ceil(MIN_CURVE_POINTS / self.epochs))
        with show_progress(None, "Training", total=self._step_count, initial=history.step) as bar:
            while not self._is_finished():
                epoch, start = divmod(history.step, self._steps_per_epoch)
                for step, batch in enumerate(self._build_batches(epoch)[start:], start + 1):
                    self._train_batch(*batch)
                    bar.update()
                    ends_epoch = step == self._steps_per_epoch
                    if ends_interval := ends_epoch or step % interval == 0:
                        history.curve.append(self._compute_curve_point(ends_epoch))
                        bar.set_postfix(history.curve[-1], refresh=False)
                    is_due = time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS
                    if directory and (ends_epoch or is_due) and not self._is_finished():
                        state.write_checkpoint(directory)
                        checkpoint_time = time.monotonic()
                    if ends_interval:
                        training.report(history.curve[-1])
        if state.best_weights:
            state.network.load_state_dict(state.best_weights)
        if directory:
            (directory / CHECKPOINT_FILE).unlink(missing_ok=True)

    def _build_batches(self, epoch: int) -> list[tuple[Indices, int]]:
        generator = np.random.default_rng([self.seed, epoch])
        return self._windows.shuffle_batches(self._batch_tokens, generator)

    def _train_batch(self, batch: Indices, length: int) -> None:
        history = self._state.history
        torch.manual_seed(np.random.SeedSequence([self.seed, history.step]).generate_state(1)[0])
        ids, is_output, positions = self._windows.gather_inputs(batch, length, self.ids)
        tags = np.full(is_output.shape, _IGNORED_TAG)
        tags[is_output] = self.tags[positions]
        standard_ids = self.standard_ids[self._windows.starts[batch]]
        warmup = (history.step + 1) / math.ceil(WARMUP_FRACTION * self._step_count)
        decay = (1 - history.step / self._step_count) / (1 - WARMUP_FRACTION)
        for optimizer in self._state.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.learning_rate * min(warmup, decay, 1)
        self.tagger.network.train()
        loss = self._update_weights(*self.tagger.copy_to_device(ids, standard_ids, tags)).item()
        require(math.isfinite(loss), f"training diverged; lower learning_rate={self.learning_rate}")
        history.losses.append(loss)
        history.step += 1

    def _update_weights(
        self, ids: torch.Tensor, standard_ids: torch.Tensor, tags: torch.Tensor
    ) -> torch.Tensor:
        with self.tagger.enable_autocast():
            logits = self.tagger.compute_logits(self.tagger.network(ids, standard_ids))
        loss = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1),
            tags.flatten(),
            ignore_index=_IGNORED_TAG,
            label_smoothing=self.label_smoothing,
        )
        # Each character has the same weight, however full its batch is.
        (loss * ((tags != _IGNORED_TAG).sum() / self._batch_tokens)).backward()
        torch.nn.utils.clip_grad_norm_(self._dense, MAX_GRADIENT_NORM, foreach=True)
        for optimizer in self._state.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return loss.detach()

    def _compute_curve_point(self, ends_epoch: bool) -> dict[str, float]:
        network, history = self.tagger.network, self._state.history
        epoch = history.step / self._steps_per_epoch
        point = {"epoch": epoch, "loss": float(np.mean(history.losses))}
        history.losses.clear()
        if ends_epoch and self.compute_dev_f1:
            network.eval()
            with self.tagger.enable_autocast():
                point["dev_f1"] = self.compute_dev_f1()
            if point["dev_f1"] >= max(self._get_dev_scores(), default=0):
                self._state.best_weights = {
                    name: value.to("cpu", copy=True) for name, value in network.state_dict().items()
                }
        return point

    def _get_dev_scores(self) -> list[float]:
        return [point["dev_f1"] for point in self._state.history.curve if "dev_f1" in point]

    def _is_finished(self) -> bool:
        scores = self._get_dev_scores()
        stops_early = bool(scores) and max(scores[-self.patience :]) < max(scores)
        return stops_early or self._state.history.step >= self._step_count
