"""The network of the BERT segmenter."""

import json
from typing import Self

import torch
import transformers
from torch import Tensor, nn
from transformers.initialization import no_init_weights

from segmenters.kernels.viterbi import TAGS
from segmenters.neural.hub import MODEL_OPTIONS
from segmenters.neural.symbols import PADDING_ID


class TransformerNetwork(nn.Module):
    """An encoder whose token embeddings are replaced by character embeddings.

    Args:
        encoder: A transformers encoder, which is modified in place.
        embeddings: The initial character embeddings, (ids, embedding size).
        standard_count: The number of segmentation standards.
        dropout: The rate of all dropout layers.
    """

    def __init__(
        self, encoder: nn.Module, embeddings: Tensor, standard_count: int, dropout: float
    ) -> None:
        super().__init__()
        encoder.set_input_embeddings(nn.Identity())
        if hasattr(encoder, "pooler"):
            encoder.pooler = None
        for module in encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = dropout
        self.encoder = encoder
        self.characters = nn.Embedding.from_pretrained(embeddings, freeze=False)
        self.standards = nn.Embedding(standard_count, embeddings.shape[1])
        nn.init.zeros_(self.standards.weight)
        self.head = nn.Linear(encoder.config.hidden_size, len(TAGS))

    @classmethod
    def from_config(cls, config_json: str, id_count: int, standard_count: int) -> Self:
        """Build a network with uninitialized weights, without file or network access.

        Args:
            config_json: The encoder's transformers config.
            id_count: The number of character embeddings.
            standard_count: The number of segmentation standards.
        """
        config = transformers.AutoConfig.for_model(**json.loads(config_json))
        with no_init_weights():
            encoder = transformers.AutoModel.from_config(config, **MODEL_OPTIONS)
        embeddings = torch.empty(id_count, encoder.get_input_embeddings().embedding_dim)
        return cls(encoder, embeddings, standard_count, dropout=0)

    def forward(self, ids: Tensor, standard_ids: Tensor) -> Tensor:
        """Compute the hidden states, (windows, length, hidden size).

        Args:
            ids: Character ids, (windows, length).
            standard_ids: The standard of each window, (windows,).
        """
        inputs = self.characters(ids) + self.standards(standard_ids)[:, None]
        mask = ids != PADDING_ID
        return self.encoder(inputs_embeds=inputs, attention_mask=None if mask.all() else mask)[0]
