"""Text as arrays of code points, and the constraints on its word boundaries.

`constraints[i]` describes the position after character i. A batch's last constraint is always
BOUNDARY or WHITESPACE, so a kernel that stops at those never runs off the array.
"""

from codecs import utf_32_le_decode, utf_32_le_encode

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.compiler import inline_kernel, kernel

type CodePoints = NDArray[np.uint32]
type Constraints = NDArray[np.uint8]
type WordEnds = NDArray[np.bool_]
type Spans = NDArray[np.int64]
"""(tokens, 2): the start and the exclusive stop of each token."""

UNCONSTRAINED = 0
"""The model decides whether a word ends here."""
NO_BOUNDARY = 1
BOUNDARY = 2
WHITESPACE = 3
"""The character is whitespace. The last character before it has the constraint BOUNDARY."""

NEWLINE, ASCII_SPACE = ord("\n"), ord(" ")
BMP_SIZE = 0x10000

type NormalizationTable = NDArray[np.uint32]
"""(BMP_SIZE,): the normalized form of each character of the Basic Multilingual Plane."""
WIDTH_NORMALIZATION: NormalizationTable = np.arange(BMP_SIZE, dtype=np.uint32)
"""Maps full-width ASCII to ASCII."""
WIDTH_NORMALIZATION[0xFF01:0xFF5F] -= 0xFEE0

_LAST_WHITESPACE = 0x3000
_WHITESPACE_TABLE = np.array(
    [WHITESPACE * chr(code_point).isspace() for code_point in range(_LAST_WHITESPACE + 2)], np.uint8
)


def encode_utf32(text: str) -> bytes:
    """Encode `text` with four bytes per character, lone surrogates included."""
    return utf_32_le_encode(text, "surrogatepass")[0]


def to_code_points(text: str) -> CodePoints:
    """Convert `text` to a writable array (n,)."""
    return np.frombuffer(bytearray(encode_utf32(text)), np.uint32)


def to_text(code_points: CodePoints) -> str:
    """Convert contiguous `code_points` (n,) to a string."""
    return utf_32_le_decode(code_points, "surrogatepass", True)[0]


@kernel
def to_utf8(code_points: CodePoints) -> NDArray[np.uint8]:
    """Encode `code_points` (n,) as UTF-8. Python's codec would hold the GIL."""
    output = np.empty(4 * len(code_points), np.uint8)
    size = np.uint64(0)
    for code_point in code_points:
        if code_point < BMP_SIZE and not 0x80 <= code_point < 0x800:
            is_ascii = code_point < 0x80  # Spaces and Chinese alternate, so avoid a branch.
            output[size] = code_point if is_ascii else 0xE0 | code_point >> 12
            output[size + np.uint64(1)] = 0x80 | code_point >> 6 & 0x3F
            output[size + np.uint64(2)] = 0x80 | code_point & 0x3F
            size += np.uint64(3 - 2 * is_ascii)
            continue
        prefix, continuation_count = (0xC0, 1) if code_point < BMP_SIZE else (0xF0, 3)
        for remaining in range(continuation_count, -1, -1):
            output[size] = prefix | code_point >> 6 * remaining & 0x3F
            prefix, size = 0x80, size + np.uint64(1)
    return output[:size]


@kernel
def normalize_code_points(code_points: CodePoints, table: NormalizationTable) -> CodePoints:
    """Map each of `code_points` (n,) through `table`."""
    normalized = np.empty(len(code_points), np.uint32)
    for i in range(len(code_points)):
        normalized[i] = table[code_points[i]] if code_points[i] < BMP_SIZE else code_points[i]
    return normalized


def normalize_text(text: str, table: NormalizationTable = WIDTH_NORMALIZATION) -> str:
    """Map each character of `text` through `table`."""
    return to_text(normalize_code_points(to_code_points(text), table))


@kernel
def scan_whitespace(data: bytes | CodePoints) -> tuple[CodePoints, Constraints]:
    """Copy the code points (n,) of UTF-32 `data`, and find the constraints (n,) of whitespace."""
    code_points = np.frombuffer(data, np.uint32).copy()
    constraints = np.empty(len(code_points), np.uint8)
    following = WHITESPACE
    for i in range(len(code_points) - 1, -1, -1):
        current = _WHITESPACE_TABLE[min(code_points[i], _LAST_WHITESPACE + 1)]
        constraints[i], following = current | (following & BOUNDARY), current
    return code_points, constraints


@inline_kernel
def find_run_stop(constraints: Constraints, start: int) -> int:
    """Find the first index from `start` on at which `constraints` has whitespace or ends."""
    stop = start
    while stop < len(constraints) and constraints[stop] != WHITESPACE:
        stop += 1
    return stop


@inline_kernel
def ends_word(is_word_end: WordEnds, constraints: Constraints, i: int) -> bool:
    """Whether a word ends after character `i`. `constraints` override the model's `is_word_end`."""
    return (constraints[i] == BOUNDARY) | ((constraints[i] == UNCONSTRAINED) & is_word_end[i])


@inline_kernel
def join_span(constraints: Constraints, start: int, stop: int, is_isolated: bool) -> None:
    """Forbid boundaries inside `start:stop` in `constraints`, except at whitespace.

    If `is_isolated`, both edges become boundaries where they are still unconstrained.
    """
    for i in range(start, stop - 1):
        if constraints[i] != WHITESPACE and constraints[i + 1] != WHITESPACE:
            constraints[i] = NO_BOUNDARY
    for edge in (start - 1, stop - 1):
        if is_isolated and edge >= 0 and constraints[edge] == UNCONSTRAINED:
            constraints[edge] = BOUNDARY


@kernel
def join_words(
    data: bytes | CodePoints, constraints: Constraints, is_word_end: WordEnds
) -> CodePoints:
    """Copy UTF-32 `data` with one space between words, and with no other whitespace but LF.

    `constraints` and `is_word_end` have one element for each character.
    """
    raw = np.frombuffer(data, np.uint32)
    output = np.empty(2 * len(raw), np.uint32)
    size = 0
    for i in range(len(raw)):
        if constraints[i] != WHITESPACE:
            output[size], output[size + 1] = raw[i], ASCII_SPACE
            size += 1 + ends_word(is_word_end, constraints, i)
        elif raw[i] == NEWLINE:
            size -= size > 0 and output[size - 1] == ASCII_SPACE
            output[size] = NEWLINE
            size += 1
    return output[: size - (size > 0 and output[size - 1] == ASCII_SPACE)]


@kernel
def find_word_spans(constraints: Constraints, is_word_end: WordEnds) -> Spans:
    """Find the span of each word, from `constraints` (n,) and the model's `is_word_end` (n,)."""
    spans = np.empty((len(constraints), 2), np.int64)
    count = start = 0
    for i in range(len(constraints)):
        spans[np.uint64(count), 0], spans[np.uint64(count), 1] = start, i + 1
        is_end = ends_word(is_word_end, constraints, i)
        count += is_end
        start = i + 1 if is_end | (constraints[i] == WHITESPACE) else start
    return spans[:count]
