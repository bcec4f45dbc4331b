"""A pretrained BERT-style encoder, fine-tuned to tag characters."""

from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Constraints
from segmenters.neural.base import NeuralSegmenter
from segmenters.neural.symbols import Ids, SymbolTable
from segmenters.parameters import PathParameter
from segmenters.storage.model_directory import SavedModel, encode_text
from segmenters.training.text import TrainingText


@dataclass(kw_only=True, eq=False, repr=False)
class Bert(NeuralSegmenter):
    """Fine-tunes a Hugging Face encoder with one token per character.

    A saved model contains the encoder's weights. `Segmenter` documents the shared parameters.

    Attributes:
        encoder: A directory, or a name on the Hugging Face hub, which is downloaded once.
        layers: The number of the encoder's first layers to keep, or None for all.
        epochs: The maximum number of passes over the corpus.
        learning_rate: The peak learning rate of AdamW.
        dropout: The rate of the encoder's dropout layers.
        label_smoothing: The label smoothing of the cross-entropy loss.
        patience: Early stopping: the number of epochs without a higher dev F1.
        batch_tokens: The maximum number of positions in a training batch.
        window: The maximum number of characters per input; longer text is read in windows.
        seed: The seed of initialization, shuffling and dropout.
        standard: The segmentation standard of the main corpus, or the one to segment by.
        device: `cpu`, `cuda`, `cuda:N`, or `auto` for CUDA if it is available.
        precision: `float32`, or `bfloat16` or `auto` for bfloat16 if the hardware supports it.
    """

    encoder: str = "google-bert/bert-base-chinese"
    layers: int | None = None
    epochs: int = 3
    learning_rate: float = 8e-5
    dropout: float = 0.1
    label_smoothing: float = 0.0
    patience: int = 2

    libraries = (*NeuralSegmenter.libraries, "transformers")
    path_parameters: ClassVar = {"encoder": PathParameter("directory")}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layers is not None:
            self._require_positive("layers")
        self.resources.append(f"the pretrained encoder {self.encoder}")

    def state(self) -> dict[str, NDArray[Any]]:
        """Return the arrays to save, with the characters and the encoder's config."""
        config = encode_text(self._tagger.network.encoder.config.to_json_string(use_diff=False))
        return super().state() | {"characters": self._characters.keys, "encoder": config}

    def _build_network(self, text: TrainingText) -> Any:
        from segmenters.neural.encoder import build_character_embeddings, load_encoder
        from segmenters.neural.transformer import TransformerNetwork

        encoder, tokenizer = load_encoder(str(self.encoder), self.layers, self.window)
        self._characters, weights = build_character_embeddings(encoder, tokenizer, text.code_points)
        return TransformerNetwork(encoder, weights, len(self.standards), self.dropout)

    def _restore_network(self, saved: SavedModel) -> Any:
        from segmenters.neural.transformer import TransformerNetwork

        self._characters = SymbolTable.from_saved(saved, "characters")
        config = saved.text("encoder")
        return TransformerNetwork.from_config(config, len(self._characters), len(self.standards))

    def _get_ids(self, code_points: CodePoints, constraints: Constraints) -> Ids:
        return self._characters.get_ids(code_points)


@dataclass(kw_only=True, eq=False, repr=False)
class BertCPU(Bert):
    """`Bert` with defaults that train in minutes without a GPU. It has the same parameters."""

    layers: int | None = 4
    dropout: float = 0.0
    epochs: int = 2
    learning_rate: float = 1.5e-4
