"""Prepares a pretrained encoder to read one token per character."""

import string
import unicodedata
from typing import Any

import numpy as np
import torch
import transformers

from segmenters.errors import require
from segmenters.kernels.code_points import CodePoints, to_code_points
from segmenters.neural.hub import load_checkpoint
from segmenters.neural.symbols import END_ID, RESERVED_ID_COUNT, START_ID, SymbolTable

_SENTENCEPIECE_PREFIX = "▁"
_RESERVED_POSITION_COUNT = 8
"""Two special tokens, up to three padding tokens and RoBERTa's offset of two, rounded up."""


def load_encoder(name: str, layer_count: int | None, window: int) -> tuple[Any, Any]:
    """Load the first layers of a BERT-style encoder.

    Args:
        name: A directory or a name on the Hugging Face hub.
        layer_count: The number of layers to keep, or None for all.
        window: The maximum input length that the encoder must support, in characters.

    Returns:
        The encoder and its tokenizer.

    Raises:
        SegmenterError: The checkpoint is no such encoder, or has too few layers or positions.
    """

    def configure_encoder(config: Any) -> None:
        is_masked_lm = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        require(
            is_masked_lm and not config.is_encoder_decoder,
            f"{name} is a {config.model_type} model, not a BERT-style encoder",
        )
        max_window = getattr(config, "max_position_embeddings", np.inf) - _RESERVED_POSITION_COUNT
        require(window <= max_window, f"window is {window}, but {name} takes at most {max_window}")
        if layer_count:
            depth = config.num_hidden_layers
            require(layer_count <= depth, f"layers is {layer_count}, but {name} has only {depth}")
            config.num_hidden_layers = layer_count
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:layer_count]

    return load_checkpoint(name, "encoder", transformers.AutoModel, configure_encoder)


def build_character_embeddings(
    encoder: Any, tokenizer: Any, code_points: CodePoints
) -> tuple[SymbolTable, torch.Tensor]:
    """Initialize each character's embedding as the mean of its tokens' embeddings.

    An out-of-vocabulary character is initialized from its lower-case NFKC form, or else from the
    unknown token.

    Args:
        encoder: The pretrained encoder.
        tokenizer: Its tokenizer.
        code_points: The training text.

    Returns:
        The characters of the tokenizer and of the text, and their embeddings.
    """
    vocabulary = tokenizer.get_vocab()
    alphabet = to_code_points("".join(vocabulary) + string.printable)
    symbols = SymbolTable.from_keys(np.concatenate([alphabet, code_points]))
    characters = [chr(key).encode(errors="replace").decode() for key in symbols.keys]
    normalized = [unicodedata.normalize("NFKC", character).lower() for character in characters]
    unknown_id = tokenizer.unk_token_id or 0
    ignored_ids = {unknown_id, vocabulary.get(_SENTENCEPIECE_PREFIX)}

    def encode_texts(texts: list[str]) -> list[list[int]]:
        encodings = tokenizer(texts, add_special_tokens=False)["input_ids"]
        return [[token for token in tokens if token not in ignored_ids] for tokens in encodings]

    bags = [[unknown_id] for _ in range(RESERVED_ID_COUNT)]
    special_ids = tokenizer("")["input_ids"] or [unknown_id]
    bags[START_ID], bags[END_ID] = special_ids[:1], special_ids[-1:]
    for exact, fallback in zip(encode_texts(characters), encode_texts(normalized), strict=True):
        bags.append(exact or fallback or [unknown_id])
    token_ids = torch.tensor([token for bag in bags for token in bag])
    offsets = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
    weights = encoder.get_input_embeddings().weight.detach()
    return symbols, torch.nn.functional.embedding_bag(token_ids, weights, offsets, mode="mean")
