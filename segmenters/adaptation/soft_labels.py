"""Raw text with a model's boundary logits."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segmenters.base import Segmenter
from segmenters.errors import SegmenterError
from segmenters.files.characters import HAN
from segmenters.kernels.code_points import (
    BOUNDARY,
    NEWLINE,
    NO_BOUNDARY,
    UNCONSTRAINED,
    WHITESPACE,
    CodePoints,
    WordEnds,
    encode_utf32,
    scan_whitespace,
    to_code_points,
    to_text,
)
from segmenters.text.identifiers import find_identifiers
from segmenters.training.privacy import (
    RAW_SOURCE,
    find_inner_positions,
    redact_code_points,
)
from segmenters.training.text import TrainingText

type Logits = NDArray[np.float32]
_EPSILON = 1e-4
ASSUMED_ERROR_RATE = 0.04
"""The boundary error rate of a model that gives no probabilities."""


@dataclass(frozen=True, eq=False)
class SoftLabels:
    """Pseudo-labels with their confidence.

    Attributes:
        code_points: Whitespace-free sequences, each followed by LF.
        logits: The logit that a word ends at each position. 0 means that there is no label.
    """

    code_points: CodePoints
    logits: Logits

    @classmethod
    def from_model(
        cls, model: Segmenter, lines: Sequence[str], normalize_text: Callable[[str], str]
    ) -> SoftLabels:
        """Label raw text. Its identifiers are redacted, and get no labels.

        Args:
            model: Any fitted segmenter.
            lines: The raw text.
            normalize_text: The normalization of the model that will learn from the labels.
        """
        text = TrainingText.of(" ".join(lines).split(), complete=False)
        original, is_character = to_text(text.code_points), text.code_points != NEWLINE
        is_identifier = np.zeros(len(text), bool)
        # An identifier may contain spaces, which divide `text` but not these lines.
        unspaced = TrainingText.of(lines).code_points
        is_identifier[is_character] = find_identifiers(unspaced)[unspaced != NEWLINE]
        probabilities = estimate_boundary_probabilities(model, original)
        logits = convert_to_logits(np.where(is_character, probabilities, 1))
        logits[find_inner_positions(text, is_identifier)] = 0
        code_points = to_code_points(normalize_text(original))
        return cls(redact_code_points(code_points, is_identifier), logits)

    @property
    def is_word_end(self) -> WordEnds:
        """The hard labels."""
        return self.logits > 0

    def count_boundary_types(self) -> int:
        """Count the distinct bigrams of Chinese characters that have a boundary inside."""
        is_counted = self.is_word_end & self._find_han_bigrams()
        return len(np.unique(encode_bigrams(self.code_points)[is_counted]))

    def estimate_error_rate(self) -> float:
        """Compute the expected fraction of wrong labels between Chinese characters."""
        magnitudes = np.abs(self.logits[self._find_han_bigrams()])
        return float((1 / (1 + np.exp(magnitudes))).sum(dtype=float) / max(len(magnitudes), 1))

    def truncate(self, length: int) -> SoftLabels:
        """Return the first sequences, up to about `length` characters."""
        stop = length + int(np.argmax(np.r_[self.code_points[length:] == NEWLINE, True])) + 1
        return SoftLabels(self.code_points[:stop], self.logits[:stop])

    def build_training_text(self, margin: float = 0) -> TrainingText:
        """Harden the labels. Those whose logits lie within `margin` of zero stay unknown."""
        labels = np.select(
            [self.code_points == NEWLINE, np.abs(self.logits) <= margin, self.is_word_end],
            [WHITESPACE, UNCONSTRAINED, BOUNDARY],
            NO_BOUNDARY,
        )
        return TrainingText(self.code_points, labels.astype(np.uint8), source=RAW_SOURCE)

    def _find_han_bigrams(self) -> NDArray[np.bool_]:
        is_han = find_han_characters(self.code_points)
        return is_han & np.roll(is_han, -1)


def convert_to_logits(probabilities: NDArray[np.floating]) -> Logits:
    """Convert `probabilities` to finite logits."""
    return np.log((probabilities + _EPSILON) / (1 - probabilities + _EPSILON)).astype(np.float32)


def encode_bigrams(code_points: CodePoints) -> NDArray[np.int64]:
    """Encode each of `code_points` and its successor as one integer."""
    return code_points.astype(np.int64) << 32 | np.roll(code_points, -1)


def find_han_characters(code_points: CodePoints) -> NDArray[np.bool_]:
    """Return the mask of the Chinese characters in `code_points`."""
    han = re.findall(HAN, to_text(np.unique(code_points)))
    return np.isin(code_points, to_code_points("".join(han)))


def estimate_boundary_probabilities(model: Segmenter, text: str) -> NDArray[np.float64]:
    """Return `model.boundary_probabilities(text)`, or else its decisions, smoothed."""
    try:
        return model.boundary_probabilities(text)
    except SegmenterError:
        probabilities = np.full(len(text), ASSUMED_ERROR_RATE)
        probabilities[model.spans(text)[:, 1] - 1] = 1 - ASSUMED_ERROR_RATE
        constraints = scan_whitespace(encode_utf32(text))[1]
        return np.where(constraints == UNCONSTRAINED, probabilities, constraints == BOUNDARY)
