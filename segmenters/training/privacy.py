"""Redaction of identifiers, such as phone numbers and URLs, before a model learns from a text."""

import string
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BMP_SIZE,
    UNCONSTRAINED,
    WIDTH_NORMALIZATION,
    CodePoints,
    to_code_points,
)
from segmenters.text.identifiers import MASK_CHARACTER, mask_identifiers
from segmenters.training.text import TrainingText

RAW_SOURCE = "raw"
"""The `source` of pseudo-labelled text."""
MIN_RAW_COUNT = 3
"""A word or feature that occurs only in raw text is stored only with this many occurrences."""


def drop_identifiers(words: Iterable[str]) -> set[str]:
    """Return those of `words` that contain no identifier."""
    masked = mask_identifiers("\n".join(words)).split()
    return {word for word in masked if MASK_CHARACTER not in word}


def redact_code_points(code_points: CodePoints, is_identifier: NDArray[np.bool_]) -> CodePoints:
    """Replace digits by 0 and Latin letters by a, in the same width, where `is_identifier` is set.

    A linear model with `normalize` sees no difference, since it merges these characters anyway.
    """
    redacted, original = code_points.copy(), code_points[is_identifier]
    narrow = np.where(original < BMP_SIZE, WIDTH_NORMALIZATION[original % BMP_SIZE], original)
    for characters in (string.digits, string.ascii_letters):
        is_member = np.isin(narrow, to_code_points(characters))
        original[is_member] -= narrow[is_member] - ord(characters[0])
    redacted[is_identifier] = original
    return redacted


def find_inner_positions(text: TrainingText, is_identifier: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the mask of the boundary positions of `text` between two `is_identifier` positions."""
    return is_identifier & np.roll(is_identifier, -1) & (text.constraints == UNCONSTRAINED)
