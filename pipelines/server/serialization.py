"""Serializes a batch's results as JSON, without a Python string for each token."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pydantic_core
from numpy.typing import NDArray

from segmenters.inference.offsets import split_spans
from segmenters.kernels.code_points import CodePoints, Spans, to_code_points, to_utf8
from segmenters.kernels.compiler import inline_kernel, kernel

_QUOTE, _BACKSLASH, _COMMA, _LEFT_BRACKET, _RIGHT_BRACKET, _SPACE, _U = map(ord, '"\\,[] u')
_NULL, _HEX_DIGITS = to_code_points("null"), to_code_points("0123456789abcdef")
_FIRST_SURROGATE, _LAST_SURROGATE = 0xD800, 0xDFFF
_ESCAPE_LENGTH = len(r"\u0000")


def serialize_value(value: Any) -> bytes:
    """Return `value` as compact UTF-8 JSON, in which a lone surrogate is an escape sequence."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Batch:
    """The texts of a request. Each method returns a JSON array with one item per text.

    Attributes:
        texts: The texts, with "" for a null.
        text: `texts` joined by LF. Spans index it.
        is_null: Whether each text, and so each result, is null.
    """

    texts: list[str]
    text: str
    is_null: NDArray[np.bool_]

    @classmethod
    def from_texts(cls, texts: Sequence[str | None]) -> Self:
        """Join `texts`."""
        strings = [text or "" for text in texts]
        return cls(strings, "\n".join(strings), np.array([text is None for text in texts], bool))

    def serialize_tokens(self, spans: Spans) -> bytes:
        """Serialize the tokens at `spans` (tokens, 2), which are grouped by text."""
        return self._serialize_substrings(spans, self.text, spans)

    def serialize_labels(self, spans: Spans, names: Sequence[str], ids: NDArray[Any]) -> bytes:
        """Serialize a label for each of `spans`: the one of `names` that `ids` (tokens,) index."""
        bounds = np.cumsum([0, *map(len, names)])
        name_spans = np.column_stack([bounds[:-1], bounds[1:]])
        return self._serialize_substrings(spans, "".join(names), name_spans.take(ids, axis=0))

    def serialize_offsets(self, spans: Spans, unit: str) -> bytes:
        """Serialize `spans` as offsets into their own texts, counted in `unit`."""
        return pydantic_core.to_json(self._insert_nulls(split_spans(self.texts, spans, unit)))

    def serialize_rows(self, rows: Sequence[Any]) -> bytes:
        """Serialize `rows`, which has a value for each text."""
        return serialize_value(self._insert_nulls(rows))

    def _insert_nulls(self, rows: Sequence[Any]) -> list[Any]:
        pairs = zip(rows, self.is_null.tolist(), strict=True)
        return [None if is_null else row for row, is_null in pairs]

    def _serialize_substrings(self, spans: Spans, source: str, source_spans: Spans) -> bytes:
        lengths = np.fromiter(map(len, self.texts), np.int64, len(self.texts))
        output = _write_lists(lengths, self.is_null, spans, to_code_points(source), source_spans)
        return to_utf8(output).tobytes()


@kernel
def _write_lists(
    lengths: NDArray[np.int64],
    is_null: NDArray[np.bool_],
    spans: Spans,
    source: CodePoints,
    source_spans: Spans,
) -> CodePoints:
    """Write a JSON array for each of the joined texts of `lengths` (texts,).

    Token k belongs to the text in which `spans[k]` starts, and is `source` at `source_spans[k]`.
    """
    capacity = len("[]") + len("null,") * len(lengths)
    for k in range(len(spans)):
        capacity += len('"",') + _ESCAPE_LENGTH * (source_spans[k, 1] - source_spans[k, 0])
    output = np.empty(capacity, np.uint32)
    size, k, text_stop = _append(output, 0, _LEFT_BRACKET), 0, 0
    for row in range(len(lengths)):
        text_stop += lengths[row] + 1
        if is_null[row]:
            for code_point in _NULL:
                size = _append(output, size, code_point)
        else:
            size = _append(output, size, _LEFT_BRACKET)
            while k < len(spans) and spans[k, 0] < text_stop:
                size = _append_string(output, size, source, source_spans[k, 0], source_spans[k, 1])
                size, k = _append(output, size, _COMMA), k + 1
            size = _close_array(output, size)
        size = _append(output, size, _COMMA)
    return output[: _close_array(output, size)]


@inline_kernel
def _append_string(output: CodePoints, size: int, source: CodePoints, start: int, stop: int) -> int:
    size = _append(output, size, _QUOTE)
    for i in range(start, stop):
        code_point = source[np.uint64(i)]
        if code_point < _SPACE or _FIRST_SURROGATE <= code_point <= _LAST_SURROGATE:
            size = _append(output, _append(output, size, _BACKSLASH), _U)
            for shift in range(12, -1, -4):
                size = _append(output, size, _HEX_DIGITS[code_point >> shift & 0xF])
            continue
        if (code_point == _QUOTE) | (code_point == _BACKSLASH):
            size = _append(output, size, _BACKSLASH)
        size = _append(output, size, code_point)
    return _append(output, size, _QUOTE)


@inline_kernel
def _close_array(output: CodePoints, size: int) -> int:
    """The bracket replaces a trailing comma."""
    return _append(output, size - (output[size - 1] == _COMMA), _RIGHT_BRACKET)


@inline_kernel
def _append(output: CodePoints, size: int, code_point: int) -> int:
    output[np.uint64(size)] = code_point
    return size + 1
