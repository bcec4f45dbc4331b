"""Scoring and decoding with a trained linear model.

The quantized weights of B, M and E are bit fields of one 64-bit integer, so one addition scores all
tags of a template. A key's weights for consecutive offsets are adjacent, so one vector addition
scores up to four templates.
"""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Constraints, WordEnds
from segmenters.kernels.compiler import LANE_COUNT, add_lanes, inline_kernel, kernel, view_kernel
from segmenters.kernels.decoder import Tables, get_matrix, get_vector, pack_tables
from segmenters.kernels.trie import Trie, get_trie
from segmenters.kernels.viterbi import TAGS, Scores, Transitions, decode
from segmenters.linear.base_features import BaseBins
from segmenters.linear.engine.index import (
    FUNCTION_ID,
    HASHED_COUNT,
    LAYOUT_WIDTH,
    MAX_OFFSET,
    ZERO_ROWS,
    FeatureIndex,
    Templates,
    convert_keys_to_rows,
    find_direct_row,
    get_directory,
)
from segmenters.linear.engine.weights import QuantizedWeights
from segmenters.linear.features import (
    CONTEXT_ROWS,
    FEATURE_FUNCTIONS,
    KEY_REACH,
    POSITION_ROW,
    Context,
    compute_padded_length,
    fill_context,
    write_keys,
)
from segmenters.linear.lexicon import MAX_LENGTH

_OPTIONS, _TRIE, _HASHED, _WEIGHTS, _LAYOUT, _DIRECT, _GROUPS, _TRANSITIONS = range(8)
_GROUP_WIDTH = 4

_WINDOW_SIZE = 1024
_FIELD_COUNT, _FIELD_BITS = 3, 21
MAX_SCORE = (1 << (_FIELD_BITS - 1)) - 1
_BIAS = sum((MAX_SCORE + 1) << (_FIELD_BITS * field) for field in range(_FIELD_COUNT))
"""Added to each sum, so that no field is negative and borrows from the next."""


def compute_padding(templates: Templates) -> int:
    """Compute the distance between sequences that none of `templates` reads across."""
    return KEY_REACH + max(abs(offset) for offsets in templates.values() for offset in offsets)


def build_tables(weights: QuantizedWeights, trie: Trie, normalize: bool) -> Tables:
    """Build the decoder's tables from `weights`, a lexicon's `trie` and the `normalize` flag."""
    index = FeatureIndex.from_keys(weights.templates, weights.keys, FEATURE_FUNCTIONS)
    packed = np.zeros(ZERO_ROWS + len(weights.values) + ZERO_ROWS + LANE_COUNT, np.int64)
    for field in range(_FIELD_COUNT):
        values = weights.values[:, field].astype(np.int64)
        packed[ZERO_ROWS : ZERO_ROWS + len(values)] += values << (_FIELD_BITS * field)
    options = np.array([compute_padding(weights.templates), normalize])
    groups = _group_templates(weights.templates)
    return pack_tables(
        options, trie, index.hashed, packed, index.layout, index.direct, groups, weights.transitions
    )


def _group_templates(templates: Templates) -> NDArray[np.int64]:
    """List runs of consecutive offsets as (function's index, first slot, first offset, count)."""
    groups = []
    for function_index, offsets in enumerate(templates.values()):
        keys = [(offset - slot, slot // LANE_COUNT) for slot, offset in enumerate(offsets)]
        for _, run in groupby(range(len(offsets)), keys.__getitem__):
            slots = list(run)
            groups.append((function_index, slots[0], offsets[slots[0]], len(slots)))
    return np.array(groups, np.int64)


@view_kernel
def get_transitions(tables: Tables) -> Transitions:
    """View the transition scores (5, 4) in `tables`."""
    return get_matrix(tables, _TRANSITIONS, np.float64, len(TAGS))


@kernel
def word_ends(code_points: CodePoints, constraints: Constraints, tables: Tables) -> WordEnds:
    """Apply `decode_word_ends` for a model without a base."""
    return decode_word_ends(code_points, constraints, constraints[:0], tables)


@kernel
def decode_word_ends(
    code_points: CodePoints, constraints: Constraints, base_bins: BaseBins, tables: Tables
) -> WordEnds:
    """Find the word ends (n,) of a batch. The arguments are those of `compute_tag_scores`."""
    scores = compute_tag_scores(code_points, constraints, base_bins, tables)
    return decode(scores, get_transitions(tables), constraints)


@kernel
def compute_tag_scores(
    code_points: CodePoints, constraints: Constraints, base_bins: BaseBins, tables: Tables
) -> Scores:
    """Compute the scores (n, 4) of a batch, in overlapping windows that fit the cache.

    Args:
        code_points: The normalized batch, (n,).
        constraints: Its constraints, (n,).
        base_bins: From `compute_base_bins`.
        tables: From `build_tables`.
    """
    scores = np.empty((len(code_points), len(TAGS)), np.float32)
    padding = get_vector(tables, _OPTIONS, np.int64)[0]
    for start in range(0, len(code_points), _WINDOW_SIZE):
        overlap = padding + MAX_LENGTH
        window = slice(max(start - overlap, 0), start + _WINDOW_SIZE + overlap)
        size = compute_padded_length(constraints[window], padding)
        context = np.zeros((CONTEXT_ROWS, size), np.uint32)
        buffer = np.zeros(size + LANE_COUNT * (size + 3 * MAX_OFFSET), np.int64)
        _score_window(code_points, constraints, base_bins, tables, window, context, buffer)
        _unpack_scores(buffer, context, start - window.start, scores, start)
    return scores


@inline_kernel
def _score_window(
    code_points: CodePoints,
    constraints: Constraints,
    base_bins: BaseBins,
    tables: Tables,
    window: slice,
    context: Context,
    buffer: NDArray[np.int64],
) -> None:
    """Fill `context`, and sum the weights in `buffer`, after a row of scratch space.

    The sums are vectors. Lane k of vector `MAX_OFFSET + i` belongs to column `i - k`.
    """
    options, bins = get_vector(tables, _OPTIONS, np.int64), base_bins[window]
    padding, normalize, trie = options[0], options[1] != 0, get_trie(tables, _TRIE)
    fill_context(code_points[window], constraints[window], bins, padding, normalize, trie, context)
    layouts = get_matrix(tables, _LAYOUT, np.int64, LAYOUT_WIDTH)
    groups = get_matrix(tables, _GROUPS, np.int64, _GROUP_WIDTH)
    direct, hashed = get_vector(tables, _DIRECT, np.int32), get_matrix(tables, _HASHED, np.int64, 2)
    weights, size = get_vector(tables, _WEIGHTS, np.int64), context.shape[1]
    keys, rows = buffer[:size], buffer[KEY_REACH : size - KEY_REACH]
    for group in range(len(groups)):
        layout, slot, offset = layouts[groups[group, 0]], groups[group, 1], groups[group, 2]
        first, count = size + LANE_COUNT * (MAX_OFFSET + KEY_REACH - offset), groups[group, 3]
        if slot == 0:
            write_keys(context, layout[FUNCTION_ID], keys)
        if layout[HASHED_COUNT]:
            if slot == 0:
                convert_keys_to_rows(layout, direct, hashed, rows, weights)
            for i in range(len(rows)):
                add_lanes(buffer, first + LANE_COUNT * i, weights, rows[i] + slot, count)
        else:
            first_page, page_count = get_directory(layout)
            for i in range(len(rows)):
                row = find_direct_row(direct, first_page, page_count, rows[i])
                add_lanes(buffer, first + LANE_COUNT * i, weights, row + slot, count)


@inline_kernel
def _unpack_scores(
    buffer: NDArray[np.int64], context: Context, overlap: int, scores: Scores, start: int
) -> None:
    output, columns = scores[start : start + _WINDOW_SIZE], context[POSITION_ROW, overlap:]
    sums = buffer[context.shape[1] + LANE_COUNT * MAX_OFFSET :]
    for i in range(len(output)):
        total = _BIAS
        for lane in range(LANE_COUNT):
            total += sums[np.uint64(LANE_COUNT * (columns[i] + lane) + lane)]
        for field in range(_FIELD_COUNT):
            output[i, field] = (total >> _FIELD_BITS * field & 2 * MAX_SCORE + 1) - (MAX_SCORE + 1)
        output[i, _FIELD_COUNT] = 0
