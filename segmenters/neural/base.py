"""The base classes of the neural segmenters: parameters, standards, training and saving."""

import hashlib
import importlib.util
import json
import re
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import require, require_choice
from segmenters.kernels.code_points import UNCONSTRAINED, CodePoints, Constraints, WordEnds
from segmenters.kernels.viterbi import Scores, build_neutral_transitions, decode, to_tags
from segmenters.neural import calibration
from segmenters.neural.symbols import Ids
from segmenters.storage.model_directory import SavedModel, encode_text
from segmenters.training.inputs import Training
from segmenters.training.text import TrainingText

Precision = Literal["auto", "bfloat16", "float32"]
_WEIGHTS_FILE = "weights.safetensors"
_DEFAULT_STANDARD = "main"


@dataclass(kw_only=True, eq=False, repr=False)
class TorchSegmenter(Segmenter):
    """A segmenter that runs on PyTorch.

    Attributes:
        device: `cpu`, `cuda`, `cuda:N`, or `auto` for CUDA if it is available.
        precision: `float32`, or `bfloat16` or `auto` for bfloat16 if the hardware supports it.
    """

    device: str = "auto"
    precision: Precision = "auto"

    adjustable = (*Segmenter.adjustable, "device", "precision")
    batch_characters = 1 << 18
    libraries: ClassVar[tuple[str, ...]] = ("torch", "safetensors")
    """The optional dependencies that the class imports."""

    def __post_init__(self) -> None:
        for library in self.libraries:
            require(
                importlib.util.find_spec(library),
                f"{type(self).__name__} needs {library}, which comes with the extra neural: "
                'run pip install -e ".[neural]" in a clone of segbench',
            )
        super().__post_init__()
        require_choice("precision", self.precision, get_args(Precision))
        require(
            re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", str(self.device)),
            f"device is {self.device!r}; choose from auto, cpu, cuda, cuda:N",
        )

    def get_stored_settings(self) -> dict[str, Any]:
        """Return the parameters to save, with `device="auto"` so that the model loads anywhere."""
        return super().get_stored_settings() | {"device": "auto"}

    def _require_positive(self, *names: str) -> None:
        for name in names:
            require((value := getattr(self, name)) > 0, f"{name} must be above 0, got {value}")

    def _require_fraction(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            require(0 <= value < 1, f"{name} must be at least 0 and below 1, got {value}")


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralSegmenter(TorchSegmenter):
    """Trains a network to score BMES tags, and decodes them with constrained Viterbi.

    Attributes:
        epochs: The maximum number of passes over the corpus.
        learning_rate: The peak learning rate of AdamW.
        dropout: The dropout rate.
        label_smoothing: The label smoothing of the cross-entropy loss.
        patience: Early stopping: the number of epochs without a higher dev F1.
        batch_tokens: The maximum number of positions in a training batch.
        window: The maximum number of characters per input; longer text is read in windows.
        seed: The seed of initialization, shuffling and dropout.
        standard: In training, the name of the main corpus's segmentation standard. In a fitted
            model, the one of `standards` to segment by.
    """

    epochs: int
    learning_rate: float
    dropout: float
    label_smoothing: float
    patience: int
    batch_tokens: int = 2048
    window: int = 128
    seed: int = 0
    standard: str | None = None

    uses_dev = True
    learns_standards = True
    assignable = (*Segmenter.assignable, "standard")
    adjustable = (*TorchSegmenter.adjustable, "standard")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_positive("epochs", "learning_rate", "patience", "batch_tokens", "window")
        self._require_fraction("dropout", "label_smoothing")
        require(self.seed >= 0, f"seed must be at least 0, got {self.seed}")
        self.standards = [self.standard or _DEFAULT_STANDARD]
        """The standards that the model was trained on, that of the main corpus first."""
        self._calibration_curve = calibration.SIGMOID_CURVE

    @abstractmethod
    def _build_network(self, text: TrainingText) -> Any:
        """Build the symbol tables for `text`, and an untrained network."""

    @abstractmethod
    def _restore_network(self, saved: SavedModel) -> Any:
        """Restore the symbol tables, and build a network for the saved weights."""

    @abstractmethod
    def _get_ids(self, code_points: CodePoints, constraints: Constraints) -> Ids:
        """Return the embedding ids of each position, (n, ...)."""

    def learn(self, training: Training) -> None:
        """Train on the texts of `training`, and calibrate on its dev split."""
        import torch

        from segmenters.neural.devices import select_device
        from segmenters.neural.tagger import Tagger
        from segmenters.neural.trainer import Trainer

        device = select_device(self.device)
        corpora = self._group_by_standard(training)
        self.standards = list(corpora)
        text, dev = TrainingText.joined([*corpora.values()]), TrainingText.of(training.dev)
        sizes = list(map(len, corpora.values()))

        def compute_dev_f1() -> float:
            return dev.f1(self.word_ends(dev.code_points, dev.constraints))

        # The caller's random state is preserved.
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(self.seed)
            network = self._build_network(text)
            self._tagger = Tagger(network, self.window, self.device, self.precision)
            Trainer(
                tagger=self._tagger,
                ids=self._get_ids(text.code_points, text.constraints),
                constraints=text.constraints,
                tags=to_tags(text.ends),
                standard_ids=np.repeat(np.arange(len(sizes)), sizes),
                compute_dev_f1=compute_dev_f1 if training.dev else None,
                fingerprint=self._hash_training_inputs(sizes, text, dev),
                epochs=self.epochs,
                learning_rate=self.learning_rate,
                label_smoothing=self.label_smoothing,
                batch_tokens=self.batch_tokens,
                patience=self.patience,
                seed=self.seed,
            ).train_network(training)
        self._tagger.freeze_weights()
        if (mask := dev.constraints == UNCONSTRAINED).any():
            scores = self._compute_scores(dev.code_points, dev.constraints)
            logits = calibration.compute_boundary_logits(scores)
            self._calibration_curve = calibration.fit_calibration_curve(
                logits[mask], dev.ends[mask]
            )

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        """Return which of `code_points` end a word, subject to `constraints`."""
        scores = self._compute_scores(code_points, constraints)
        return decode(scores, build_neutral_transitions(), constraints)

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]:
        """Return the probability that each of `code_points` ends a word, given `constraints`."""
        logits = calibration.compute_boundary_logits(self._compute_scores(code_points, constraints))
        return calibration.calibrate_logits(logits, self._calibration_curve)

    def state(self) -> dict[str, NDArray[Any]]:
        """Return the arrays to save."""
        standards = encode_text(json.dumps(self.standards))
        return {"standards": standards, "confidence": self._calibration_curve}

    def write_files(self, directory: Path) -> None:
        """Save the weights in the model directory `directory`."""
        self._tagger.write_weights(directory / _WEIGHTS_FILE)

    def restore(self, saved: SavedModel) -> None:
        """Rebuild the network from the arrays and weights in `saved`."""
        import torch

        from segmenters.neural.tagger import Tagger

        self.standards = list(json.loads(saved.text("standards")))
        self._get_standard_id()  # Rejects an unknown standard before the weights are read.
        if saved.version > 1:
            self._calibration_curve = saved.array("confidence", np.float64, None, 2)
        with torch.random.fork_rng([]):
            network = self._restore_network(saved)
        self._tagger = Tagger(network, self.window, self.device, self.precision)
        self._tagger.read_weights(saved.folder / _WEIGHTS_FILE)
        self._tagger.freeze_weights()

    def _get_standard_id(self) -> int:
        standard = self.standard or self.standards[0]
        require_choice("standard", standard, self.standards)
        return self.standards.index(standard)

    def _compute_scores(self, code_points: CodePoints, constraints: Constraints) -> Scores:
        ids = self._get_ids(code_points, constraints)
        return self._tagger.compute_scores(ids, constraints, self._get_standard_id())

    def _group_by_standard(self, training: Training) -> dict[str, TrainingText]:
        additional = {text.source: text for text in training.standards}
        main_standard = self.standard or _DEFAULT_STANDARD
        require(
            main_standard not in additional,
            f"the main corpus and an additional one both have the standard {main_standard!r}; "
            "in training, the parameter standard names that of the main corpus",
        )
        for name, text in additional.items():
            require(text, f"the standard {name!r} has no training sentences")
        return {main_standard: TrainingText.joined(training.texts), **additional}

    def _hash_training_inputs(self, sizes: list[int], *texts: TrainingText) -> str:
        stored = self.get_stored_settings()
        settings = {name: value for name, value in stored.items() if name not in self.adjustable}
        digest = hashlib.sha256(repr((settings, sizes)).encode())
        for text in texts:
            digest.update(text.code_points.tobytes() + text.ends.tobytes())
        return digest.hexdigest()
