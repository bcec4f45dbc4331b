"""The network of the BiLSTM segmenter."""

import torch
from torch import Tensor, nn

from segmenters.kernels.viterbi import TAGS
from segmenters.neural.symbols import RESERVED_ID_COUNT, UNKNOWN_ID, Ids

_INITIAL_STD = 0.1


class DropoutEmbedding(nn.Embedding):
    """An embedding table that replaces random ids with `UNKNOWN_ID` in training.

    Args:
        id_count: The number of rows.
        size: The embedding dimension.
        sparse: Whether the gradient is sparse.
    """

    def __init__(self, id_count: int, size: int, *, sparse: bool) -> None:
        super().__init__(id_count, size, sparse=sparse)
        self.register_buffer("dropout_rates", torch.zeros(id_count), persistent=False)

    def reset_parameters(self) -> None:
        """Initialize the weights."""
        nn.init.normal_(self.weight, std=_INITIAL_STD)

    def set_dropout_rates(self, ids: Ids, min_rate: float) -> None:
        """Drop an id that occurs c times with probability `min_rate + (1 - min_rate) / (1 + c)`.

        Args:
            ids: The ids of the training text, (n,).
            min_rate: The limit of the rate for frequent ids.
        """
        counts = torch.bincount(torch.from_numpy(ids), minlength=self.num_embeddings)
        rates = min_rate + (1 - min_rate) / (1 + counts)
        self.dropout_rates[RESERVED_ID_COUNT:] = rates[RESERVED_ID_COUNT:]

    def forward(self, ids: Tensor) -> Tensor:
        """Return the embeddings of `ids`."""
        if self.training:
            rates = self.dropout_rates[ids]
            ids = ids.masked_fill(torch.rand_like(rates) < rates, UNKNOWN_ID)
        return super().forward(ids)


class RecurrentNetwork(nn.Module):
    """A BiLSTM over character and bigram embeddings, plus the embedding of the standard.

    Args:
        characters: The character embeddings.
        bigrams: The bigram embeddings.
        standard_count: The number of segmentation standards.
        hidden_size: The number of units in each direction.
        layer_count: The number of LSTM layers.
        dropout: The dropout rate before and after each layer.
    """

    def __init__(
        self,
        characters: DropoutEmbedding,
        bigrams: DropoutEmbedding,
        *,
        standard_count: int,
        hidden_size: int,
        layer_count: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.characters, self.bigrams, self.dropout = characters, bigrams, dropout
        embedding_size = characters.embedding_dim + 2 * bigrams.embedding_dim
        self.standards = nn.Embedding(standard_count, embedding_size)
        nn.init.normal_(self.standards.weight, std=_INITIAL_STD)
        self.layers = nn.ModuleList(
            nn.LSTM(input_size, hidden_size, bidirectional=True)
            for input_size in [embedding_size] + [2 * hidden_size] * (layer_count - 1)
        )
        self.head = nn.Linear(2 * hidden_size, len(TAGS))

    def forward(self, ids: Tensor, standard_ids: Tensor) -> Tensor:
        """Compute the hidden states, (windows, length, 2 * hidden_size).

        Args:
            ids: Each character's id and that of the bigram it starts, (windows, length, 2).
            standard_ids: The standard of each window, (windows,).
        """
        ids = ids.transpose(0, 1).contiguous()
        # Both characters of a bigram share one lookup, so that dropout hides it from both.
        right = self.bigrams(ids[..., 1])
        features = [self.characters(ids[..., 0]), torch.cat([right[:1], right[:-1]]), right]
        hidden = torch.cat(features, dim=2) + self.standards(standard_ids)
        for layer in self.layers:
            hidden = layer(self._apply_dropout(hidden))[0]
        return self._apply_dropout(hidden).transpose(0, 1)

    def _apply_dropout(self, hidden: Tensor) -> Tensor:
        """Use one random byte per value: on a CPU, `nn.Dropout` costs as much as the LSTM."""
        if not self.training:
            return hidden
        buffer = torch.empty(hidden.numel() // 8 + 1, dtype=torch.int64, device=hidden.device)
        random_bytes = buffer.random_(-(1 << 63), None).view(torch.uint8)[: hidden.numel()]
        threshold = int(self.dropout * 256)
        mask = random_bytes.view(hidden.shape).ge_(threshold).to(hidden.dtype)
        return hidden * mask.mul_(256 / (256 - threshold))


ForgetfulEmbedding = DropoutEmbedding  # Stored pickles name it.
