"""Maps an Arrow column of texts to a column of token lists, without a Python string per token."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from segmenters.errors import SegmenterError, require
from segmenters.inference.threads import map_on_threads
from segmenters.kernels.code_points import NEWLINE, CodePoints, Spans, to_text
from segmenters.kernels.compiler import int64, kernel

type Bytes = NDArray[np.uint8]
type Offsets = NDArray[np.int64]

_BATCH_BYTES = 1 << 16
"""A batch of Chinese fits in one call of the model, and its arrays in the CPU cache."""
_MAX_ARRAY_BYTES = 2**31 - 1
"""The limit of the 32-bit offsets of Arrow's `list` and `string`."""
_STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())


@dataclass(frozen=True)
class TextBatch:
    """Consecutive rows of a text column.

    Attributes:
        text: The rows, each followed by LF. A null row is empty.
        row_starts: The index in `text` of each row, and the length of `text`, (rows + 1,).
        is_valid: Whether each row is not null, (rows,).
        data: The column's UTF-8 buffer.
        byte_offsets: The offset in `data` of each character of `text`. The LF after a row has
            that of the row's end.
    """

    text: str
    row_starts: Offsets
    is_valid: NDArray[np.bool_]
    data: Bytes
    byte_offsets: Offsets

    @classmethod
    def from_array(cls, array: pa.LargeStringArray) -> Self:
        """Decode `array`, whose UTF-8 must have been validated."""
        bitmap, _, data = array.buffers()
        is_valid = np.ones(len(array), np.bool_)
        if array.null_count:
            bits = np.frombuffer(bitmap, np.uint8, offset=array.offset // 8)
            bit_count = array.offset % 8 + len(array)
            is_valid = np.unpackbits(bits, count=bit_count, bitorder="little").view(np.bool_)
            is_valid = is_valid[array.offset % 8 :]
        data = _view_buffer(data, np.uint8)
        code_points, byte_offsets, row_starts = _decode_rows(data, _get_offsets(array), is_valid)
        return cls(to_text(code_points), row_starts, is_valid, data, byte_offsets)

    def take_tokens(self, spans: Spans) -> pa.StringArray:
        """Return the substring of `text` at each of `spans` (tokens, 2), which lie inside rows."""
        offsets, data = _gather_tokens(self.data, self.byte_offsets, spans)
        require(
            len(data) <= _MAX_ARRAY_BYTES,
            f"the tokens of one row exceed the limit of {_MAX_ARRAY_BYTES:,} bytes; split the row",
        )
        return pa.Array.from_buffers(pa.string(), len(spans), _wrap_buffers(offsets, data))

    def group_by_row(self, spans: Spans, values: pa.Array) -> pa.ListArray:
        """Build a list for each row, or a null for a null row.

        Args:
            spans: The tokens' indices into `text`, (tokens, 2), grouped by row.
            values: One value of any type for each token.
        """
        buffers = _wrap_buffers(_find_first_tokens(spans, self.row_starts))
        if not self.is_valid.all():
            buffers[0] = pa.py_buffer(np.packbits(self.is_valid, bitorder="little"))
        list_type = pa.list_(values.type)
        return pa.Array.from_buffers(list_type, len(self.is_valid), buffers, children=[values])


def map_text_column(
    convert: Callable[[TextBatch], pa.Array], column: Any, jobs: int = 1
) -> pa.Array | pa.ChunkedArray:
    """Convert a text column in batches.

    Args:
        convert: Returns one value for each row of a batch, always of the same type.
        column: As for `to_large_strings`.
        jobs: The number of threads.

    Returns:
        The values of all rows. They are chunked if `column` is a `ChunkedArray` or they exceed
        2 GiB, as in `pyarrow.array`.

    Raises:
        SegmenterError: If `column` is not text.
    """
    array = to_large_strings(column)

    def convert_rows(bounds: tuple[int, int]) -> pa.Array:
        rows = array[slice(*bounds)]
        try:
            rows.validate(full=True)
        except pa.ArrowInvalid as error:
            message = f"the column is not valid UTF-8 in the batch from row {bounds[0]} ({error})"
            raise SegmenterError(message) from None
        return convert(TextBatch.from_array(rows))

    # A row costs at least its LF, so that empty rows are batched too.
    sizes = _get_offsets(array)[:-1] + np.arange(len(array))
    starts = np.flatnonzero(np.diff(sizes // _BATCH_BYTES, prepend=-1)).tolist() or [0]
    results = map_on_threads(convert_rows, pairwise([*starts, len(array)]), jobs)
    chunks = list(_concatenate_within_limit(results))
    is_chunked = isinstance(column, pa.ChunkedArray) or len(chunks) > 1
    return pa.chunked_array(chunks) if is_chunked else chunks[0]


def to_large_strings(column: Any) -> pa.LargeStringArray:
    """Convert a text column to one contiguous array.

    Args:
        column: An Arrow array, chunked or not, a pandas or polars column, or a sequence. Its type
            is any string type, dictionary-encoded or not, or any type if all its values are null.

    Raises:
        SegmenterError: If `column` is a table, a single string, or has values that are not text.
    """
    name = type(column).__name__
    require(not isinstance(column, str | bytes), f"expected a column of texts, got one {name}")
    require(not hasattr(column, "columns"), f"expected one column of texts, got a whole {name}")
    try:
        if hasattr(column, "__arrow_c_stream__") and not isinstance(column, pa.ChunkedArray):
            column = pa.chunked_array(column)
        elif not isinstance(column, pa.Array | pa.ChunkedArray):
            column = pa.array(column, from_pandas=True)
    except (TypeError, ValueError) as error:
        raise SegmenterError(f"expected a column of texts, got a {name} ({error})") from None
    chunks = list(map(_cast_chunk, getattr(column, "chunks", [column])))
    if len(chunks) == 1:
        return chunks[0]
    return pa.concat_arrays(chunks or [pa.nulls(0, pa.large_string())])


def _cast_chunk(chunk: pa.Array) -> pa.LargeStringArray:
    if chunk.null_count == len(chunk):
        return pa.nulls(len(chunk), pa.large_string())
    if pa.types.is_dictionary(chunk.type):
        return _cast_chunk(chunk.dictionary).take(chunk.indices)
    require(chunk.type in _STRING_TYPES, f"expected a column of texts, got one of {chunk.type}")
    return chunk.cast(pa.large_string())


def _concatenate_within_limit(arrays: list[pa.Array]) -> Iterator[pa.Array]:
    """Consume `arrays`, so that only one group exists twice in memory."""
    while arrays:
        sizes = np.cumsum([array.get_total_buffer_size() for array in arrays])
        count = max(1, int(np.searchsorted(sizes, _MAX_ARRAY_BYTES)))
        yield pa.concat_arrays(arrays[:count]) if count > 1 else arrays[0]
        del arrays[:count]


def _get_offsets(array: pa.LargeStringArray) -> Offsets:
    return _view_buffer(array.buffers()[1], np.int64)[array.offset : array.offset + len(array) + 1]


def _view_buffer(buffer: pa.Buffer | None, dtype: type[np.integer]) -> NDArray[Any]:
    """The view is always read-only, so that each kernel is compiled for one signature."""
    memory = memoryview(buffer or b"").toreadonly()
    return np.frombuffer(memory, dtype, len(memory) // np.dtype(dtype).itemsize)


def _wrap_buffers(*arrays: NDArray[Any]) -> list[pa.Buffer | None]:
    """The first buffer is the absent validity bitmap."""
    return [None, *map(pa.py_buffer, arrays)]


@kernel
def _decode_rows(
    data: Bytes, offsets: Offsets, is_valid: NDArray[np.bool_]
) -> tuple[CodePoints, Offsets, Offsets]:
    """Return the code points (n,), their `byte_offsets` (n,) and the `row_starts` (rows + 1,)."""
    capacity = offsets[-1] - offsets[0] + len(is_valid)
    code_points, byte_offsets = np.empty(capacity, np.uint32), np.empty(capacity, np.int64)
    row_starts, count = np.zeros(len(is_valid) + 1, np.int64), 0
    for row in range(len(is_valid)):
        offset = offsets[row]
        stop = offsets[row + 1] if is_valid[row] else offset
        while offset < stop:
            code_point, width = int64(data[np.uint64(offset)]), 1
            if code_point >= 0x80:
                width = 2 + (code_point >= 0xE0) + (code_point >= 0xF0)
                code_point &= 0x7F >> width
                for i in range(offset + 1, offset + width):
                    code_point = code_point << 6 | int64(data[np.uint64(i)]) & 0x3F
            code_points[np.uint64(count)], byte_offsets[np.uint64(count)] = code_point, offset
            offset, count = offset + width, count + 1
        code_points[count], byte_offsets[count] = NEWLINE, stop
        count += 1
        row_starts[row + 1] = count
    return code_points[:count], byte_offsets[:count], row_starts


@kernel
def _gather_tokens(
    data: Bytes, byte_offsets: Offsets, spans: Spans
) -> tuple[NDArray[np.int32], Bytes]:
    """Return the offsets (tokens + 1,) and the data of a string array with the text at `spans`."""
    offsets, size = np.zeros(len(spans) + 1, np.int32), 0
    for index in range(len(spans)):
        size += byte_offsets[np.uint64(spans[index, 1])] - byte_offsets[np.uint64(spans[index, 0])]
        offsets[index + 1] = size
    output, size, first = np.empty(size, np.uint8), 0, 0
    for index in range(len(spans)):
        # Adjacent tokens are copied together.
        if index + 1 == len(spans) or spans[index + 1, 0] != spans[index, 1]:
            start, stop = byte_offsets[spans[first, 0]], byte_offsets[spans[index, 1]]
            for i in range(stop - start):
                output[np.uint64(size + i)] = data[np.uint64(start + i)]
            size, first = size + stop - start, index + 1
    return offsets, output


@kernel
def _find_first_tokens(spans: Spans, row_starts: Offsets) -> NDArray[np.int32]:
    """Return the number of `spans` before each of `row_starts` (rows + 1,)."""
    first_tokens, index = np.empty(len(row_starts), np.int32), 0
    for row in range(len(row_starts)):
        while index < len(spans) and spans[index, 0] < row_starts[row]:
            index += 1
        first_tokens[row] = index
    return first_tokens
