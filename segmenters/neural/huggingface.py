"""An existing Hugging Face token-classification checkpoint as a segmenter."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from segmenters.errors import require
from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.neural.base import Precision, TorchSegmenter
from segmenters.parameters import PathParameter
from segmenters.storage.model_directory import SavedModel
from segmenters.training.inputs import Training

_CHECKPOINT_DIRECTORY = "checkpoint"


@dataclass(kw_only=True, eq=False, repr=False)
class HuggingFace(TorchSegmenter):
    """Segments with a token-classification checkpoint that has BI or BMES labels.

    It needs no training and never runs code from the checkpoint. A saved model contains a copy of
    the checkpoint. `Segmenter` documents the shared parameters.

    Attributes:
        model: A directory, or a name on the Hugging Face hub, which is downloaded once.
        window: The maximum number of tokens per input, special tokens excluded. Longer text is
            read in overlapping windows. None is the checkpoint's limit, up to 510.
        device: `cpu`, `cuda`, `cuda:N`, or `auto` for CUDA if it is available.
        precision: `float32`, or `bfloat16` or `auto` for bfloat16 if the hardware supports it.
        normalize: Off by default, so that the checkpoint sees the original text.
    """

    model: str
    window: int | None = None
    precision: Precision = "float32"
    normalize: bool = False

    libraries = (*TorchSegmenter.libraries, "transformers")
    path_parameters: ClassVar = {"model": PathParameter("directory")}

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.model, "model is empty; expected a directory or a name on the hub")
        if self.window is not None:
            self._require_positive("window")
        self.resources.append(f"the pretrained model {self.model}")

    @property
    def needs_training(self) -> bool:
        """False: the checkpoint is already trained."""
        return False

    def learn(self, training: Training) -> None:
        """Load the checkpoint, and ignore `training`."""
        self._load_classifier(self.model)

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        """Return which of `code_points` end a word, subject to `constraints`."""
        return self._classifier.predict_word_ends(code_points, constraints)

    def write_files(self, directory: Path) -> None:
        """Copy the checkpoint into the model directory `directory`."""
        self._classifier.write_checkpoint(directory / _CHECKPOINT_DIRECTORY)

    def restore(self, saved: SavedModel) -> None:
        """Load the copy of the checkpoint in `saved`."""
        directory = saved.folder / _CHECKPOINT_DIRECTORY
        require(directory.is_dir(), f"the directory {_CHECKPOINT_DIRECTORY} is missing")
        self._load_classifier(directory)

    def _load_classifier(self, name: str | Path) -> None:
        from segmenters.neural.token_classifier import TokenClassifier

        self._classifier = TokenClassifier(str(name), self.window, self.device, self.precision)
