"""Greedy left-to-right decoding of the words of a batch.

The weights of all functions of one word are summed in advance, into a vector for each offset. So a
decision adds 13 rows, however many templates there are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import NEWLINE, CodePoints, Spans
from segmenters.kernels.compiler import inline_kernel, int64, kernel, prefetch
from segmenters.kernels.decoder import Tables, get_matrix, get_vector
from segmenters.kernels.hash_table import get_home_slot, look_up
from segmenters.linear.engine.index import LAYOUT_WIDTH, Keys, convert_keys_to_rows
from segmenters.tagging import features
from segmenters.tagging.features import (
    PADDING,
    STATISTIC_COUNT,
    WORD_FUNCTION_COUNT,
    WORD_KEY_COUNT,
    hash_word,
    write_word_keys,
)
from segmenters.tagging.simd import BLOCK_BYTES, BLOCK_SIZE, add_block, find_block_maximum

type TagIds = NDArray[np.int32]

(
    _SIZES, _NORMALIZATION, _LEXICON, _LAYOUT, _DIRECT, _HASHED, _HISTORY, _WEIGHTS,
    _VOCABULARY, _RECORDS, _VECTORS,
) = range(11)  # fmt: skip
"""The arrays of `TaggingModel.tables`."""
_BACKOFF_ID, _LIKELY_TAG, FIXED_TAG, RECORD_WIDTH = range(4)
"""The columns of a word's record."""
OFFSET_COUNT = 2 * PADDING + 1
_WORD_SLOTS = np.array(
    [
        (function_index, slot, PADDING + offset)
        for function_index, offsets in enumerate(features.WORD_TEMPLATES.values())
        for slot, offset in enumerate(offsets)
    ]
)
_UNSEEN = np.zeros(STATISTIC_COUNT, np.int32)
_WINDOW = 60
"""The number of words that are decoded together, so that their cache misses overlap."""
_BUFFER_SHAPE = 9, _WINDOW + 2 * PADDING
_get_pair_keys = inline_kernel(features.get_pair_keys)


@inline_kernel
def _sum_word_weights(tables: Tables, keys: Keys, vectors: NDArray[np.int16]) -> None:
    """Write into `vectors` (OFFSET_COUNT * row size,) the weights of one word's `keys`."""
    layout = get_matrix(tables, _LAYOUT, np.int64, LAYOUT_WIDTH)
    direct, hashed = get_vector(tables, _DIRECT, np.int32), get_matrix(tables, _HASHED, np.int64, 2)
    weights = int64(get_vector(tables, _WEIGHTS, np.int16).ctypes.data)
    row_bytes = 2 * get_vector(tables, _SIZES, np.int64)[1]
    for i in range(WORD_FUNCTION_COUNT):
        convert_keys_to_rows(layout[i], direct, hashed, keys[i : i + 1], keys[:0])
        prefetch(tables, (weights + keys[i] * row_bytes - int64(tables.ctypes.data)) >> 3)
    for i in range(len(vectors)):
        vectors[i] = 0
    for offset in range(0, row_bytes, BLOCK_BYTES):
        for i in range(len(_WORD_SLOTS)):
            row = keys[_WORD_SLOTS[i, 0]] + _WORD_SLOTS[i, 1]
            destination = int64(vectors.ctypes.data) + _WORD_SLOTS[i, 2] * row_bytes
            add_block(destination + offset, weights + row * row_bytes + offset)


@kernel
def encode_vocabulary(tables: Tables, keys: Keys) -> None:
    """Fill the records and vectors of `tables`, from each word's `keys`, which are overwritten."""
    records = get_matrix(tables, _RECORDS, np.int32, RECORD_WIDTH)
    vector_size = OFFSET_COUNT * get_vector(tables, _SIZES, np.int64)[1]
    vectors = get_matrix(tables, _VECTORS, np.int16, vector_size)
    for i in range(len(keys)):
        records[i, _BACKOFF_ID], records[i, _LIKELY_TAG] = keys[i, -2], keys[i, -1]
        _sum_word_weights(tables, keys[i], vectors[i])


@inline_kernel
def _find_sentence_stop(text: CodePoints, spans: Spans, first: int) -> int:
    for index in range(first + 1, len(spans)):
        for i in range(spans[index - 1, 1], spans[index, 0]):
            if text[i] == NEWLINE:
                return index
    return len(spans)


@inline_kernel
def _look_up_words(
    tables: Tables, text: CodePoints, spans: Spans, first: int, size: int, buffer: Any, unseen: Any
) -> None:
    """Describe `size` words from `spans[first]` on. One beyond the sentence is a boundary.

    The first four rows of `buffer` receive each word's record and the address of its vectors.
    Those of a word outside the vocabulary are computed into `unseen`.
    """
    table = get_vector(tables, _NORMALIZATION, np.uint32)
    vocabulary = get_matrix(tables, _VOCABULARY, np.int64, 2)
    records = get_matrix(tables, _RECORDS, np.int32, RECORD_WIDTH)
    lexicon = get_vector(tables, _LEXICON, np.int64)
    vectors = int64(get_vector(tables, _VECTORS, np.int16).ctypes.data)
    word_indices, keys = buffer[4], buffer[5, :WORD_KEY_COUNT]
    start, stop = max(0, -first), min(size, len(spans) - first)
    for i in range(size):
        word_indices[i] = 0
    for i in range(start, stop):
        word_indices[i] = hash_word(table, text, spans[first + i, 0], spans[first + i, 1])
        prefetch(vocabulary, 2 * get_home_slot(vocabulary, word_indices[i]))
    for i in range(start, stop):
        word_indices[i] = look_up(vocabulary, word_indices[i])
    for i in range(size):
        for column in range(RECORD_WIDTH):
            buffer[column, i] = records[np.uint64(word_indices[i]), column]
        buffer[RECORD_WIDTH, i] = vectors + word_indices[i] * 2 * unseen.shape[1]
    for i in range(start, stop):
        if not word_indices[i]:
            span = spans[first + i]
            write_word_keys(table, lexicon, text, span[0], span[1], _UNSEEN, keys)
            buffer[_BACKOFF_ID, i], buffer[_LIKELY_TAG, i] = keys[-2], keys[-1]
            buffer[FIXED_TAG, i], buffer[RECORD_WIDTH, i] = -1, int64(unseen[i].ctypes.data)
            _sum_word_weights(tables, keys, unseen[i])


@inline_kernel
def _classify_words(tables: Tables, size: int, buffer: Any) -> None:
    """Replace each -1 in the row `FIXED_TAG` of `buffer`, inside the padding, by the best tag."""
    sizes, history = get_vector(tables, _SIZES, np.int64), get_matrix(tables, _HISTORY, np.int32, 2)
    layout = get_matrix(tables, _LAYOUT, np.int64, LAYOUT_WIDTH)
    direct, hashed = get_vector(tables, _DIRECT, np.int32), get_matrix(tables, _HASHED, np.int64, 2)
    weight_array = get_vector(tables, _WEIGHTS, np.int16)
    tag_count, row_size, weights = sizes[0], sizes[1], int64(weight_array.ctypes.data)
    row_bytes = 2 * row_size
    ids, likely_tags, tags, vectors = buffer[0], buffer[1], buffer[2], buffer[3]
    positions, pair_indices, pairs = buffer[4], buffer[5], buffer[6:]
    # List the ambiguous words and the pairs that they read, without a branch.
    count = pair_count = 0
    for i in range(PADDING - 1, size - PADDING):
        is_ambiguous = (tags[i] < 0) & (i >= PADDING)
        positions[count], pair_indices[count] = i, pair_count
        keys = _get_pair_keys(ids[i], likely_tags[i], ids[i + 1], likely_tags[i + 1])
        pairs[0, pair_count], pairs[1, pair_count], pairs[2, pair_count] = keys
        count, pair_count = count + is_ambiguous, pair_count + (is_ambiguous | (tags[i + 1] < 0))
    for k in range(count):
        for offset in range(OFFSET_COUNT):
            index = (vectors[positions[k] + offset - PADDING] - weights >> 1) + offset * row_size
            prefetch(weight_array, index)
            prefetch(weight_array, index + row_size - 1)
    for function in range(3):
        rows = pairs[function, :pair_count]
        convert_keys_to_rows(layout[WORD_FUNCTION_COUNT + function], direct, hashed, rows, rows[:0])
        for j in range(pair_count):
            for line in range(3):
                prefetch(weight_array, rows[j] * row_size + 32 * line)
            rows[j] = weights + rows[j] * row_bytes
    for k in range(count):
        i, j = positions[k], pair_indices[k]
        # A user's tag outside the tag set counts as a boundary.
        state = min(tags[i - 2], tag_count) * (tag_count + 1) + min(tags[i - 1], tag_count)
        addresses = (
            vectors[i - 2], vectors[i - 1] + row_bytes, vectors[i] + 2 * row_bytes,
            vectors[i + 1] + 3 * row_bytes, vectors[i + 2] + 4 * row_bytes,
            pairs[0, j - 1], pairs[1, j - 1], pairs[2, j - 1],
            pairs[0, j] + row_bytes, pairs[1, j] + row_bytes, pairs[2, j] + row_bytes,
            weights + history[state, 0] * row_bytes, weights + history[state, 1] * row_bytes,
        )  # fmt: skip
        best = find_block_maximum(addresses, 0)
        for first_tag in range(BLOCK_SIZE, tag_count, BLOCK_SIZE):
            best = max(best, find_block_maximum(addresses, first_tag))
        tags[i] = -best & 0xFFFF


@inline_kernel
def _decode_sentences(
    tables: Tables,
    user_tables: Tables,
    text: CodePoints,
    spans: Spans,
    tags: TagIds,
    buffer: Any,
    unseen: Any,
) -> None:
    user_table = get_vector(user_tables, 0, np.uint32)
    user_tags = get_matrix(user_tables, 1, np.int64, 2)
    window_tags, stop = buffer[FIXED_TAG], 0
    while stop < len(spans):
        start, stop = stop, _find_sentence_stop(text, spans, stop)
        for first in range(start, stop, _WINDOW):
            length = min(_WINDOW, stop - first)
            size, offset = length + 2 * PADDING, first - start - PADDING
            _look_up_words(tables, text, spans[start:stop], offset, size, buffer, unseen)
            for i in range(PADDING if first > start else 0):
                window_tags[i] = tags[first - PADDING + i]
            for i in range(length if len(user_table) else 0):
                key = hash_word(user_table, text, spans[first + i, 0], spans[first + i, 1])
                value = look_up(user_tags, key)
                window_tags[PADDING + i] = value - 1 if value else window_tags[PADDING + i]
            _classify_words(tables, size, buffer)
            for i in range(length):
                tags[first + i] = window_tags[PADDING + i]


@kernel
def predict_tags(tables: Tables, user_tables: Tables, text: CodePoints, spans: Spans) -> TagIds:
    """Tag words. An LF between two of them starts a new sentence.

    Args:
        tables: `TaggingModel.tables`.
        user_tables: From `TaggingModel.build_user_tables`.
        text: The original code points (n,).
        spans: The words, within the bounds of `text`.

    Returns:
        The tag index of each word.
    """
    tags, buffer = np.empty(len(spans), np.int32), np.empty(_BUFFER_SHAPE, np.int64)
    vector_size = OFFSET_COUNT * get_vector(tables, _SIZES, np.int64)[1]
    unseen = np.empty((_BUFFER_SHAPE[1], vector_size), np.int16)
    _decode_sentences(tables, user_tables, text, spans, tags, buffer, unseen)
    return tags
