"""The feature functions of the segmenter.

A feature function gives each position one integer key. A template is a function and an offset: the
key that many positions away. One lookup of a key fetches the weights of all its templates.
"""

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import NEWLINE, WHITESPACE, CodePoints, Constraints
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.trie import Trie
from segmenters.linear.base_features import FIRST_JOINING_BIN, BaseBins
from segmenters.linear.characters import (
    CLASS_BITS,
    EDGE,
    OTHER,
    classify_character,
    generalize_code_point,
)
from segmenters.linear.lexicon import (
    ACROSS,
    BEGIN,
    BIN_BITS,
    CHANNEL_BITS,
    DICTIONARY,
    END,
    PAIR,
    SINGLE,
    SIZE_BITS,
    TERMS,
    TRAINED,
    WITHIN,
    WORD_ROWS,
    mark_words,
)

FEATURE_FUNCTIONS = (
    "character",
    "bigram",  # the character and the next
    "skip_bigram",  # the two neighbours
    "classes",  # the classes of five characters
    "classes_character",  # the character, with its neighbours' classes
    "repeats",  # which characters nearby are equal
    "lexicon_character",  # the character, with the training words that begin at, end at and span it
    "lexicon_gap",  # the training words before, after and across the next boundary position
    "dictionary_character",  # as lexicon_character, for the entries of all word lists
    "dictionary_entries",  # the lengths and frequency bins of those entries
    "dictionary_grades",  # the bins of the entries of one and two characters nearby
    "dictionary_gap",  # the longest entry across the boundary position, with the training words
    "terms_gap",  # the entries around the boundary position, from lists other than jieba's
    "base_gaps",  # the base model's probability bins before and after the character
    "base_character",  # the character, with the base model's tag
    "base_lexicon",  # the probability bin, with the training words
    "base_terms",  # the probability bin, with the longest term across the boundary position
    "base_classes",  # the probability bin, with the classes of the characters on both sides
    "base_pairs",  # five decisions of the base model, with the bins of the adjacent bigrams
)
CHARACTER, BIGRAM, SKIP_BIGRAM, CLASSES, CLASS_CHARACTER, REPEATS = range(6)
WORD_CHARACTER, WORD_BOUNDARY, ENTRY_CHARACTER, ENTRIES, ENTRY_BINS, ENTRY_BOUNDARY = range(6, 12)
TERMS_BOUNDARY, BASE_BINS, BASE_CHARACTER, BASE_WORDS = range(12, 16)
BASE_TERMS, BASE_CLASSES, BASE_PAIRS = range(16, 19)
KEY_REACH = 2
"""How far from its position a key looks."""

type Context = NDArray[np.uint32]
"""(rows, padded length): the input of the feature functions. LF pads between sequences.

The first rows are those of `mark_words`. POSITION_ROW alone is indexed like the batch: it maps each
batch position to its column in the other rows.
"""
CODE_ROW, CLASS_ROW, BASE_ROW, POSITION_ROW, CONTEXT_ROWS = range(WORD_ROWS, WORD_ROWS + 5)

_CODE_BITS, _WORD_BITS = 21, SIZE_BITS + BIN_BITS
_BOUNDARY_BITS = BIN_BITS + 3 * SIZE_BITS


@kernel
def build_feature_context(
    code_points: CodePoints,
    constraints: Constraints,
    base_bins: BaseBins,
    padding: int,
    normalize: bool,
    trie: Trie,
) -> Context:
    """Allocate and fill the context of a batch. The arguments are those of `fill_context`."""
    context = np.zeros((CONTEXT_ROWS, compute_padded_length(constraints, padding)), np.uint32)
    fill_context(code_points, constraints, base_bins, padding, normalize, trie, context)
    return context


@inline_kernel
def compute_padded_length(constraints: Constraints, padding: int) -> int:
    """Count the context columns for `constraints`, with `padding` around each sequence."""
    sequence_count = 1
    for i in range(1, len(constraints)):
        sequence_count += (constraints[i] == WHITESPACE) & (constraints[i - 1] != WHITESPACE)
    return len(constraints) + (sequence_count + 1) * padding


@inline_kernel
def fill_context(
    code_points: CodePoints,
    constraints: Constraints,
    base_bins: BaseBins,
    padding: int,
    normalize: bool,
    trie: Trie,
    context: Context,
) -> None:
    """Write the context of a batch.

    Args:
        code_points: The normalized batch, (n,).
        constraints: Its constraints, (n,).
        base_bins: The base model's probability bins, (n,), or empty without a base model.
        padding: The number of columns between sequences.
        normalize: Whether characters have classes.
        trie: The trie of a `Lexicon`.
        context: The zeroed output.
    """
    for i in range(context.shape[1]):
        context[CODE_ROW, i], context[CLASS_ROW, i] = NEWLINE, EDGE
    position, after_space = padding, True
    for i in range(len(code_points)):
        context[POSITION_ROW, i], column = position, np.uint64(position)
        if constraints[i] == WHITESPACE:
            position += 0 if after_space else padding
        else:
            code_point = int64(code_points[i])
            character_class = classify_character(code_point) if normalize else OTHER
            context[CODE_ROW, column], context[CLASS_ROW, column] = (
                generalize_code_point(code_point, character_class),
                character_class,
            )
            if len(base_bins):
                context[BASE_ROW, column] = base_bins[i]
            position += 1
        after_space = constraints[i] == WHITESPACE
    mark_words(trie, context[CODE_ROW], context)


@inline_kernel
def _get_value(context: Context, row: int, i: int, offset: int) -> int:
    """Return the value at `offset` from the i-th position that has a key."""
    return int64(context[row, np.uint64(i + KEY_REACH + offset)])


@inline_kernel
def _is_equal(context: Context, i: int, first: int, second: int) -> int:
    return int64(
        _get_value(context, CODE_ROW, i, first) == _get_value(context, CODE_ROW, i, second)
    )


@inline_kernel
def _get_match(context: Context, row: int, i: int, offset: int, channel: int) -> int:
    """Return one channel's byte of a row of `mark_words`."""
    return _get_value(context, row, i, offset) >> CHANNEL_BITS * channel & (1 << CHANNEL_BITS) - 1


@inline_kernel
def _get_size(context: Context, row: int, i: int, offset: int, channel: int) -> int:
    """Return 0 for no match, or 1, 2 or 3 if the longest has two, three or more characters."""
    return _get_match(context, row, i, offset, channel) >> BIN_BITS


@inline_kernel
def _encode_boundary(context: Context, i: int, channel: int) -> int:
    """Encode the bigram's bin, and the longest words before, after and across a boundary."""
    key = _get_match(context, PAIR, i, 0, channel) << SIZE_BITS | _get_size(
        context, END, i, 0, channel
    )
    key = key << SIZE_BITS | _get_size(context, BEGIN, i, 1, channel)
    return key << SIZE_BITS | _get_size(context, ACROSS, i, 0, channel)


@inline_kernel
def write_keys(context: Context, function_id: int, keys: NDArray[np.int64]) -> None:
    """Write into `keys` one key per column of `context`, but for KEY_REACH at each end.

    `function_id` is an index into FEATURE_FUNCTIONS. Each has its own loop, which is vectorized.
    """
    out = keys[KEY_REACH:-KEY_REACH]
    if function_id == CHARACTER:
        for i in range(len(out)):
            out[i] = _get_value(context, CODE_ROW, i, 0)
    elif function_id in (BIGRAM, SKIP_BIGRAM):
        offset = -1 if function_id == SKIP_BIGRAM else 0
        for i in range(len(out)):
            out[i] = _get_value(context, CODE_ROW, i, offset) << _CODE_BITS | _get_value(
                context, CODE_ROW, i, 1
            )
    elif function_id == CLASSES:
        for i in range(len(out)):
            key = 0
            for offset in range(-KEY_REACH, KEY_REACH + 1):
                key = key << CLASS_BITS | _get_value(context, CLASS_ROW, i, offset)
            out[i] = key
    elif function_id == CLASS_CHARACTER:
        for i in range(len(out)):
            key = _get_value(context, CODE_ROW, i, 0) << CLASS_BITS | _get_value(
                context, CLASS_ROW, i, -1
            )
            out[i] = key << CLASS_BITS | _get_value(context, CLASS_ROW, i, 1)
    elif function_id == REPEATS:
        for i in range(len(out)):
            ahead = _is_equal(context, i, 0, 1) << 1 | _is_equal(context, i, 0, 2)
            out[i] = ahead << 2 | _is_equal(context, i, -1, 0) << 1 | _is_equal(context, i, -1, 1)
    elif function_id in (WORD_CHARACTER, ENTRY_CHARACTER):
        channel = TRAINED if function_id == WORD_CHARACTER else DICTIONARY
        for i in range(len(out)):
            key = _get_value(context, CODE_ROW, i, 0) << SIZE_BITS | _get_size(
                context, BEGIN, i, 0, channel
            )
            key = key << SIZE_BITS | _get_size(context, END, i, 0, channel)
            out[i] = key << SIZE_BITS | _get_size(context, WITHIN, i, 0, channel)
    elif function_id == WORD_BOUNDARY:
        for i in range(len(out)):
            key = _get_match(context, PAIR, i, 0, TRAINED) << BIN_BITS
            key = (key | _get_match(context, SINGLE, i, 0, TRAINED)) << BIN_BITS
            key = (key | _get_match(context, SINGLE, i, 1, TRAINED)) << SIZE_BITS
            key = (key | _get_size(context, END, i, 0, TRAINED)) << SIZE_BITS
            out[i] = key | _get_size(context, BEGIN, i, 1, TRAINED)
    elif function_id == ENTRIES:
        for i in range(len(out)):
            key = _get_match(context, BEGIN, i, 0, DICTIONARY) << _WORD_BITS
            key = (key | _get_match(context, END, i, 0, DICTIONARY)) << _WORD_BITS
            out[i] = key | _get_match(context, WITHIN, i, 0, DICTIONARY)
    elif function_id == ENTRY_BINS:
        for i in range(len(out)):
            key = _get_match(context, SINGLE, i, 0, DICTIONARY) << BIN_BITS
            key |= _get_match(context, SINGLE, i, 1, DICTIONARY)
            for offset in range(-1, 2):
                key = key << BIN_BITS | _get_match(context, PAIR, i, offset, DICTIONARY)
            out[i] = key
    elif function_id == TERMS_BOUNDARY:
        for i in range(len(out)):
            out[i] = _encode_boundary(context, i, TERMS)
    elif function_id == ENTRY_BOUNDARY:
        for i in range(len(out)):
            out[i] = _get_match(
                context, ACROSS, i, 0, DICTIONARY
            ) << _BOUNDARY_BITS | _encode_boundary(context, i, TRAINED)
    elif function_id == BASE_BINS:
        for i in range(len(out)):
            out[i] = _get_value(context, BASE_ROW, i, -1) << BIN_BITS | _get_value(
                context, BASE_ROW, i, 0
            )
    elif function_id == BASE_CHARACTER:
        for i in range(len(out)):
            key = _get_value(context, CODE_ROW, i, 0) << 1 | (
                _get_value(context, BASE_ROW, i, -1) >= FIRST_JOINING_BIN
            )
            out[i] = key << 1 | (_get_value(context, BASE_ROW, i, 0) >= FIRST_JOINING_BIN)
    elif function_id == BASE_TERMS:
        for i in range(len(out)):
            key = _get_match(context, ACROSS, i, 0, TERMS)
            out[i] = key << BIN_BITS | _get_value(context, BASE_ROW, i, 0)
    elif function_id == BASE_CLASSES:
        for i in range(len(out)):
            key = _get_value(context, CLASS_ROW, i, 0) << CLASS_BITS | _get_value(
                context, CLASS_ROW, i, 1
            )
            out[i] = key << BIN_BITS | _get_value(context, BASE_ROW, i, 0)
    elif function_id == BASE_PAIRS:
        for i in range(len(out)):
            key = _get_match(context, PAIR, i, -1, DICTIONARY) // 2 << BIN_BITS
            key |= _get_match(context, PAIR, i, 1, DICTIONARY) // 2
            for offset in range(-KEY_REACH, KEY_REACH + 1):
                key = key << 1 | (_get_value(context, BASE_ROW, i, offset) >= FIRST_JOINING_BIN)
            out[i] = key
    else:
        for i in range(len(out)):
            out[i] = _encode_boundary(context, i, TRAINED) << BIN_BITS | _get_value(
                context, BASE_ROW, i, 0
            )


@kernel
def compute_keys(context: Context, function_id: int) -> NDArray[np.int64]:
    """Compute the key of function `function_id` for each column of `context`."""
    keys = np.zeros(context.shape[1], np.int64)
    write_keys(context, function_id, keys)
    return keys
