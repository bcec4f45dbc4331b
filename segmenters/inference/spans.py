"""Kernels over the token spans of a batch."""

import numpy as np

from segmenters.kernels.code_points import (
    ASCII_SPACE,
    NEWLINE,
    WHITESPACE,
    CodePoints,
    Constraints,
    Spans,
)
from segmenters.kernels.compiler import kernel

_CARRIAGE_RETURN = ord("\r")


@kernel
def join_spans(text: CodePoints, spans: Spans) -> CodePoints:
    """Copy the `spans` of `text` (n,) with one space between them, and keep each LF."""
    capacity = len(text)
    for index in range(len(spans)):
        capacity += spans[index, 1] - spans[index, 0] + 1
    output = np.empty(capacity, np.uint32)
    size = position = 0
    for index in range(len(spans) + 1):
        start = spans[index, 0] if index < len(spans) else len(text)
        for i in range(position, start):
            if text[i] == NEWLINE:
                size -= size > 0 and output[size - 1] == ASCII_SPACE
                output[size] = NEWLINE
                size += 1
        if index < len(spans):
            for i in range(start, spans[index, 1]):
                output[size] = text[i]
                size += 1
            output[size], size, position = ASCII_SPACE, size + 1, max(position, spans[index, 1])
    return output[: size - (size > 0 and output[size - 1] == ASCII_SPACE)]


@kernel
def insert_whitespace_spans(text: CodePoints, constraints: Constraints, spans: Spans) -> Spans:
    """Add to `spans` a token for CRLF and for each other whitespace character of `text` (n,)."""
    whitespace_count = 0
    for i in range(len(constraints)):
        whitespace_count += constraints[i] == WHITESPACE
    if not whitespace_count:
        return spans
    merged = np.empty((len(spans) + whitespace_count, 2), np.int64)
    count = position = 0
    for index in range(len(spans) + 1):
        while position < (spans[index, 0] if index < len(spans) else len(text)):
            start, position = position, position + 1
            if constraints[start] == WHITESPACE:
                is_return = text[start] == _CARRIAGE_RETURN and position < len(text)
                position += is_return and text[position] == NEWLINE
                merged[count, 0], merged[count, 1], count = start, position, count + 1
        if index < len(spans):
            merged[count, 0], merged[count, 1], count = spans[index, 0], spans[index, 1], count + 1
    return merged[:count]
