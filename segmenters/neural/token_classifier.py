"""Runs a token-classification checkpoint, and aligns its tokens with the characters."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from segmenters.errors import require
from segmenters.kernels.code_points import (
    BOUNDARY,
    UNCONSTRAINED,
    WHITESPACE,
    CodePoints,
    Constraints,
    WordEnds,
    to_text,
)
from segmenters.kernels.viterbi import TAGS, Scores, build_neutral_transitions, decode
from segmenters.neural.devices import select_device, select_dtype
from segmenters.neural.hub import load_checkpoint, silence_transformers
from segmenters.neural.labels import find_tag_columns
from segmenters.neural.symbols import Ids
from segmenters.neural.windows import DECODING_BATCH_TOKENS, Indices, Windows

_DEFAULT_WINDOW = 510
_ROBERTA_POSITION_OFFSET = 2
_REPLACEMENT_CHARACTER = 0xFFFD


@dataclass(frozen=True)
class _Tokens:
    """The tokens of a text, with an empty separator token after each whitespace-free run."""

    ids: Ids
    starts: Indices
    stops: Indices
    is_separator: np.ndarray


class TokenClassifier:
    """A checkpoint with BI or BMES labels, loaded on a device.

    Args:
        name: A directory or a name on the Hugging Face hub.
        window: The maximum number of tokens per input, special tokens excluded, or None for the
            checkpoint's limit up to 510.
        device: A `device` parameter.
        precision: A `precision` parameter.

    Raises:
        SegmenterError: The checkpoint cannot be loaded, has other labels or has no offsets.
    """

    def __init__(self, name: str, window: int | None, device: str, precision: str) -> None:
        def read_labels(config: Any) -> None:
            labels = [config.id2label[index] for index in sorted(config.id2label)]
            self._tag_columns = find_tag_columns(labels, name)

        self._device = select_device(device)
        model_class = transformers.AutoModelForTokenClassification
        model, self._tokenizer = load_checkpoint(name, "model", model_class, read_labels)
        require(self._tokenizer.is_fast, f"the tokenizer of {name} provides no character offsets")
        self._model = model.to(self._device, select_dtype(precision, self._device)).eval()
        encoding = self._tokenizer("a")
        indices = [i for i, sequence in enumerate(encoding.sequence_ids()) if sequence == 0]
        self._prefix = np.array(encoding["input_ids"][: indices[0]], np.int64)
        self._suffix = np.array(encoding["input_ids"][indices[-1] + 1 :], np.int64)
        # XLNet reports -1 positions, and some architectures report none.
        position_count = getattr(model.config, "max_position_embeddings", -1)
        max_length = min(
            self._tokenizer.model_max_length,
            position_count - _ROBERTA_POSITION_OFFSET if position_count > 0 else np.inf,
        )
        max_window = max_length - len(self._prefix) - len(self._suffix)
        self._window = window or int(min(max_window, _DEFAULT_WINDOW))
        require(
            self._window <= max_window, f"window is {window}, but {name} takes at most {max_window}"
        )

    def write_checkpoint(self, directory: Path) -> None:
        """Save the model and its tokenizer to `directory`."""
        with silence_transformers():
            self._model.save_pretrained(directory)
            self._tokenizer.save_pretrained(directory)

    def predict_word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        """Decode the best legal tag sequence over tokens, and map it to characters.

        Of several tokens that start at one character, such as its bytes, the first has the tag.
        A character that the tokenizer drops joins the preceding token, or after whitespace the
        following one.

        Args:
            code_points: The text, (n,). Each whitespace-free run is a separate input.
            constraints: Their constraints, (n,).

        Returns:
            Whether each character ends a word, (n,).
        """
        run_stops = np.r_[np.flatnonzero(constraints == WHITESPACE), len(constraints)]
        tokens = self._tokenize_runs(code_points, run_stops)
        tagged = np.flatnonzero(tokens.stops > tokens.starts)
        starts, first_indices = np.unique(tokens.starts[tagged], return_index=True)
        tagged, is_word_end = tagged[first_indices], constraints >= BOUNDARY
        if len(tagged):
            # A token extends to the next token, or to the end of its run.
            stops = run_stops[np.searchsorted(run_stops, tokens.stops[tagged])]
            stops[:-1] = np.minimum(stops[:-1], starts[1:])
            token_constraints = np.minimum(constraints[stops - 1], BOUNDARY)
            scores = self._compute_scores(tokens)[tagged]
            is_word_end[stops - 1] = decode(scores, build_neutral_transitions(), token_constraints)
        return is_word_end

    def _tokenize_runs(self, code_points: CodePoints, run_stops: Indices) -> _Tokens:
        run_starts = np.r_[0, run_stops[:-1] + 1]
        is_surrogate = (code_points >= 0xD800) & (code_points < 0xE000)
        text = to_text(np.where(is_surrogate, np.uint32(_REPLACEMENT_CHARACTER), code_points))
        encodings = self._tokenizer(
            [text[start:stop] for start, stop in zip(run_starts, run_stops, strict=True)],
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        counts = np.array([len(ids) for ids in encodings["input_ids"]])
        separators = np.cumsum(counts)
        ids = np.fromiter(chain.from_iterable(encodings["input_ids"]), np.int64)
        spans = np.fromiter(chain.from_iterable(encodings["offset_mapping"]), (np.int64, 2))
        spans += np.repeat(run_starts, counts)[:, None]
        starts, stops = np.insert(spans, separators, 0, axis=0).T
        is_separator = np.insert(np.zeros(len(ids), np.bool_), separators, True)
        return _Tokens(np.insert(ids, separators, 0), starts, stops, is_separator)

    @torch.no_grad()
    def _compute_scores(self, tokens: _Tokens) -> Scores:
        """Batch windows of equal length, so that no padding can change a score."""
        constraints = np.where(tokens.is_separator, WHITESPACE, UNCONSTRAINED)
        windows = Windows.from_constraints(constraints, self._window, overlap=True)
        scores = np.zeros((len(tokens.ids), len(TAGS)), np.float32)
        for batch, length in windows.group_by_length(DECODING_BATCH_TOKENS[self._device.type], 1):
            ids, is_output, positions = windows.gather_inputs(batch, length, tokens.ids)
            prefix, suffix = (np.tile(x, (len(batch), 1)) for x in (self._prefix, self._suffix))
            inputs = torch.from_numpy(np.hstack([prefix, ids[:, 1:-1], suffix])).to(self._device)
            logits = self._model(inputs, attention_mask=torch.ones_like(inputs)).logits
            logits = logits[:, len(self._prefix) :][:, :length, self._tag_columns]
            scores[positions] = logits.float().cpu().numpy()[is_output[:, 1:-1]]
        return scores
