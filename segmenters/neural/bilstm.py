"""A BiLSTM over character and bigram embeddings, trained from scratch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Constraints
from segmenters.neural.base import NeuralSegmenter
from segmenters.neural.symbols import Ids, SymbolTable, compute_bigram_keys
from segmenters.storage.model_directory import SavedModel
from segmenters.text.identifiers import find_identifiers
from segmenters.training.text import TrainingText


@dataclass(kw_only=True, eq=False, repr=False)
class BiLSTM(NeuralSegmenter):
    """Tags each character from its embedding and those of its left and right bigrams.

    `Segmenter` documents the shared parameters.

    Attributes:
        character_size: The dimension of the character embeddings.
        bigram_size: The dimension of the bigram embeddings.
        hidden_size: The number of LSTM units in each direction.
        layers: The number of LSTM layers.
        symbol_dropout: The probability that training replaces a frequent character or bigram with
            the unknown symbol. Rare ones are replaced more often.
        epochs: The maximum number of passes over the corpus.
        learning_rate: The peak learning rate of AdamW.
        dropout: The dropout rate before and after each layer.
        label_smoothing: The label smoothing of the cross-entropy loss.
        patience: Early stopping: the number of epochs without a higher dev F1.
        batch_tokens: The maximum number of positions in a training batch.
        window: The maximum number of characters per input; longer text is read in windows.
        seed: The seed of initialization, shuffling and dropout.
        standard: The segmentation standard of the main corpus, or the one to segment by.
        device: `cpu`, `cuda`, `cuda:N`, or `auto` for CUDA if it is available.
        precision: `float32`, or `bfloat16` if the hardware supports it. `auto` is bfloat16 on a
            CPU and float32 on a GPU.
    """

    epochs: int = 12
    learning_rate: float = 0.008
    dropout: float = 0.5
    label_smoothing: float = 0.1
    patience: int = 5
    character_size: int = 128
    bigram_size: int = 64
    hidden_size: int = 192
    layers: int = 1
    symbol_dropout: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_positive("character_size", "bigram_size", "hidden_size", "layers")
        self._require_fraction("symbol_dropout")

    def state(self) -> dict[str, NDArray[Any]]:
        """Return the arrays to save, with the characters and bigrams."""
        tables = {"characters": self._characters.keys, "bigrams": self._bigrams.keys}
        return super().state() | tables

    def _build_network(self, text: TrainingText) -> Any:
        self._characters = SymbolTable.from_keys(text.code_points)
        bigram_keys = compute_bigram_keys(text.code_points, text.constraints)
        # Stored bigrams could be chained to reconstruct an identifier, such as a phone number.
        is_identifier = find_identifiers(text.code_points)
        is_private = is_identifier | np.r_[is_identifier[1:], False]
        self._bigrams = SymbolTable.from_keys(bigram_keys[~is_private])
        network = self._create_layers()
        ids = self._get_ids(text.code_points, text.constraints)
        network.characters.set_dropout_rates(ids[:, 0], self.symbol_dropout)
        network.bigrams.set_dropout_rates(ids[:, 1], self.symbol_dropout)
        return network

    def _restore_network(self, saved: SavedModel) -> Any:
        self._characters = SymbolTable.from_saved(saved, "characters")
        self._bigrams = SymbolTable.from_saved(saved, "bigrams")
        return self._create_layers()

    def _get_ids(self, code_points: CodePoints, constraints: Constraints) -> Ids:
        bigram_ids = self._bigrams.get_ids(compute_bigram_keys(code_points, constraints))
        return np.stack([self._characters.get_ids(code_points), bigram_ids], axis=1)

    def _create_layers(self) -> Any:
        from segmenters.neural.recurrent import DropoutEmbedding, RecurrentNetwork

        return RecurrentNetwork(
            DropoutEmbedding(len(self._characters), self.character_size, sparse=False),
            DropoutEmbedding(len(self._bigrams), self.bigram_size, sparse=True),
            standard_count=len(self.standards),
            hidden_size=self.hidden_size,
            layer_count=self.layers,
            dropout=self.dropout,
        )
