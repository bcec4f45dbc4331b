"""Finds personal identifiers and secrets, so that no model stores them from its training text."""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import ASCII_SPACE, CodePoints, to_code_points, to_text
from segmenters.kernels.compiler import inline_kernel, kernel
from segmenters.text.addresses import find_address
from segmenters.text.character_classes import (
    DIGIT,
    LETTER,
    SPACE,
    get_class_at,
    get_narrow,
    is_one_of,
)

MASK_CHARACTER = "\0"
_MIN_LENGTH = 6
"""A run with a digit is an identifier from this many letters and digits on."""
_SEPARATORS = to_code_points("-_./+=*:\u2010\u2011\u2013—")
_SPACES = to_code_points(" \u00a0\u3000")


@kernel
def find_identifiers(text: CodePoints) -> NDArray[np.bool_]:
    """Mark (n,) the characters of unsegmented `text` (n,) that belong to an identifier.

    That is a URL, an e-mail address, or a long run of letters and digits that has a digit, such as
    an ID, phone, card or plate number or a token. A run may contain single separators. A point
    between letters counts like a digit: without its spaces, a host runs into the next Latin word.
    """
    is_identifier = np.zeros(len(text), np.bool_)
    stop = 0
    while stop < len(text):
        start, stop = find_address(text, stop)
        for i in range(start, stop):
            is_identifier[i] = True
    start, length, is_sensitive = 0, 0, False
    for i in range(len(text) + 1):
        character_class = get_class_at(text, i)
        if character_class in (DIGIT, LETTER):
            follows_point = length > 0 and get_narrow(text, i - 1) == ord(".")
            is_sensitive |= character_class == DIGIT or follows_point
            length += 1
        elif not (length and _is_separator(text, i)):
            for j in range(start, i if is_sensitive and length >= _MIN_LENGTH else start):
                is_identifier[j] = get_class_at(text, j) != SPACE
            start, length, is_sensitive = i + 1, 0, False
    return is_identifier


@inline_kernel
def _is_separator(text: CodePoints, i: int) -> bool:
    """Whether `text[i]` continues a run. A space does between digit groups: 138 1234 5678."""
    symbol, right = get_narrow(text, i), get_class_at(text, i + 1)
    if is_one_of(symbol, _SPACES):
        follows_group = get_class_at(text, i - 2) == get_class_at(text, i - 1) == DIGIT
        return follows_group and right == get_class_at(text, i + 2) == DIGIT
    return is_one_of(symbol, _SEPARATORS) and right in (DIGIT, LETTER)


def mask_identifiers(text: str) -> str:
    """Replace each character of an identifier by MASK_CHARACTER.

    Args:
        text: Lines, segmented or not. An identifier is found across the spaces between words.

    Returns:
        A text of the same length, with the same spaces.
    """
    code_points = to_code_points(text)
    indices = np.flatnonzero(code_points != ASCII_SPACE)
    code_points[indices[find_identifiers(code_points[indices])]] = ord(MASK_CHARACTER)
    return to_text(code_points)
