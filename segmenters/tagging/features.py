"""The tagger's feature functions, which training and decoding share.

Saved weights are indexed by these keys, so a change here needs a new model format.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BMP_SIZE,
    NEWLINE,
    CodePoints,
    NormalizationTable,
    Spans,
    to_code_points,
)
from segmenters.kernels.compiler import inline_kernel, int64, kernel, prefetch
from segmenters.kernels.hash_table import GOLDEN_RATIO
from segmenters.linear.engine.index import Keys, Templates
from segmenters.text.character_classes import get_class
from segmenters.text.vocabulary import join_lines

WORD_TEMPLATES: Templates = {
    "word": [0],
    "context_word": [-2, -1, 1, 2],
    "tag_set": [-1, 0, 1, 2],
    "confidence": [0],
    "dictionary": [-1, 0, 1],
    "dictionary_top_tag": [0],
    "dictionary_length": [0],
    "shape": [-1, 0, 1],
    "prefix": [0, 1],
    "suffix": [-1, 0, 1],
    "prefix_length": [0],
    "suffix_length": [0],
    "second_character": [0],
    "penultimate_character": [0],
    "long_prefix": [0],
    "long_suffix": [0],
    "dictionary_affixes": [0],
    "dictionary_long_affixes": [0],
}
"""Functions of one word, in the order of `write_word_keys`."""
PAIR_TEMPLATES: Templates = dict.fromkeys(("word_word", "word_tag", "tag_word"), (-1, 0))
"""Functions of a word and the next, in the order of `get_pair_keys`."""
HISTORY_TEMPLATES: Templates = {"previous_tag": [0], "previous_tags": [0]}
"""Functions of the last two decisions, in the order of `get_history_keys`."""
TEMPLATES: Templates = {**WORD_TEMPLATES, **PAIR_TEMPLATES, **HISTORY_TEMPLATES}
WORD_FUNCTION_COUNT = len(WORD_TEMPLATES)
WORD_KEY_COUNT = WORD_FUNCTION_COUNT + 2
"""A word's keys end with its backoff ID and its likely tag, from which pairs get their keys."""
PADDING = 2
"""The number of boundary words around a sentence: the largest offset in `TEMPLATES`."""

type Statistics = NDArray[np.int32]
"""(words, STATISTIC_COUNT): what the training set says about each word. All 0 for an unseen one."""
WORD_ID, TOP_TAG, TAG_SET, CONFIDENCE, IS_FREQUENT, STATISTIC_COUNT = range(6)
TAG_BITS = 10
MAX_TAG_COUNT = 1000

type TagLexicon = NDArray[np.int64]
"""The index of each bucket's first entry and of the end, and then the sorted entries.

An entry is a word's hash, whose last VALUE_BITS hold 4 times its tag's number plus its frequency
bin. That takes a fifth of the memory of a `HashTable`.
"""
VALUE_BITS, BUCKET_BITS = TAG_BITS + 2, 16

_ID_BITS, _CODE_POINT_BITS = 28, 21
_SUFFIX_ID = 1 << _ID_BITS - 1
"""A rare word's backoff ID is this plus its last character."""
_HASHED_KEY = 1 << 2 * _ID_BITS
_MAX_LENGTH = 6
_ZERO, _NINE, _UPPERCASE_A, _UPPERCASE_Z = map(ord, "09AZ")


def locate_words(words: Iterable[str]) -> tuple[CodePoints, Spans]:
    """Concatenate `words`, which contain no LF, and return the code points with each span."""
    code_points = to_code_points(join_lines(words))
    stops = np.flatnonzero(code_points == NEWLINE)
    return code_points, np.stack([np.r_[0, stops + 1][:-1], stops], axis=1)


def merge_digits(table: NormalizationTable) -> NormalizationTable:
    """Return a copy of `table` that maps all digits to 0, so that numbers share their weights."""
    return np.where((table >= _ZERO) & (table <= _NINE), np.uint32(_ZERO), table)


@inline_kernel
def _normalize_character(table: NormalizationTable, code_point: int) -> int:
    return int64(table[code_point] if code_point < BMP_SIZE else code_point)


@inline_kernel
def hash_word(table: NormalizationTable, text: CodePoints, start: int, stop: int) -> int:
    """Hash `text[start:stop]`, normalized by `table`, to a non-negative key."""
    if start == stop:
        return 0
    # Most words have one or two characters, which take no branch on the length.
    key = _normalize_character(table, text[np.uint64(start)]) << _CODE_POINT_BITS
    key |= _normalize_character(table, text[np.uint64(stop - 1)])
    key = (key << 1 | (stop - start > 1)) * GOLDEN_RATIO
    for i in range(start + 1, stop - 1):
        key = (key ^ key >> 29 ^ _normalize_character(table, text[np.uint64(i)])) * GOLDEN_RATIO
        key += 1
    return key & (1 << 63) - 1


@inline_kernel
def _look_up_entry(lexicon: TagLexicon, word_hash: int) -> int:
    bucket, value = word_hash >> 63 - BUCKET_BITS, 0
    for i in range(lexicon[bucket], lexicon[bucket + 1]):
        entry = lexicon[np.uint64(i)]
        value = entry if (entry ^ word_hash) >> VALUE_BITS == 0 else value
    return value & (1 << VALUE_BITS) - 1


@inline_kernel
def write_word_keys(
    table: NormalizationTable,
    lexicon: TagLexicon,
    text: CodePoints,
    start: int,
    stop: int,
    statistics: NDArray[np.int32],
    keys: Keys,
) -> None:
    """Write the `WORD_KEY_COUNT` keys of one word.

    Args:
        table: Normalizes `text`.
        lexicon: The words whose dictionary tags are features.
        text: Code points (n,).
        start: The word's first index in `text`.
        stop: Its exclusive last index.
        statistics: The word's row of `Statistics`.
        keys: The output.
    """
    length, is_frequent = min(stop - start, _MAX_LENGTH), statistics[IS_FREQUENT]
    # The affixes of two characters would repeat a shorter word itself, so there they are empty.
    short, long = min(length, 1), 2 * (length > 2)
    starts = start, start, stop - short, start, stop - long
    stops = stop, start + short, stop, start + long, stop
    for i in range(len(starts)):
        keys[i] = hash_word(table, text, starts[i], stops[i])
        prefetch(lexicon, lexicon[keys[i] >> 63 - BUCKET_BITS])
    for i in range(len(starts)):
        keys[i] = _look_up_entry(lexicon, keys[i])
    entry, tag = keys[0], keys[0] >> 2
    rarity = length << 1 | is_frequent
    keys[16] = ((keys[1] >> 2) << TAG_BITS | keys[2] >> 2) << 4 | rarity
    keys[17] = ((keys[3] >> 2) << TAG_BITS | keys[4] >> 2) << 1 | is_frequent
    first = second = last = penultimate = classes = repeats = 0
    for i in range(start, stop):
        character = _normalize_character(table, text[i])
        first, second = character if i == start else first, character if i == start + 1 else second
        classes |= 1 << get_class(character)
        repeats = (repeats << 1 | (character == last)) & 7
        penultimate, last = last, character
    is_capitalized, is_long = _UPPERCASE_A <= first <= _UPPERCASE_Z, length > 2
    keys[0] = keys[1] = statistics[WORD_ID]
    keys[2], keys[3] = statistics[TAG_SET], statistics[CONFIDENCE]
    keys[4], keys[5], keys[6] = tag, entry << TAG_BITS | statistics[TOP_TAG], tag << 4 | rarity
    keys[7] = classes << 7 | is_capitalized << 6 | repeats << 3 | length
    keys[8], keys[9] = first << 1 | (length > 1), last << 1 | (length > 1)
    keys[10], keys[11] = first << 4 | rarity, last << 4 | rarity
    keys[12], keys[13] = second * is_long, penultimate * is_long
    keys[14] = (first << _CODE_POINT_BITS | second) * is_long
    keys[15] = (penultimate << _CODE_POINT_BITS | last) * is_long
    keys[18] = statistics[WORD_ID] if is_frequent else _SUFFIX_ID + last
    keys[19] = statistics[TOP_TAG] if statistics[WORD_ID] else (1 << TAG_BITS) + tag


def get_pair_keys(word_id: Any, tag: Any, next_word_id: Any, next_tag: Any) -> Any:
    """Return the keys of `PAIR_TEMPLATES` from two words' backoff IDs and likely tags.

    The arguments are 64-bit integers or arrays of them. Next to another word, all rare words are
    alike.
    """
    left, right = word_id * (word_id < _SUFFIX_ID), next_word_id * (next_word_id < _SUFFIX_ID)
    return (
        _HASHED_KEY | left << _ID_BITS | right,
        _HASHED_KEY | next_tag << _ID_BITS | word_id,
        _HASHED_KEY | tag << _ID_BITS | next_word_id,
    )


def get_history_keys(older_tags: Keys, previous_tags: Keys) -> tuple[Keys, Keys]:
    """Return the keys of `HISTORY_TEMPLATES` after `older_tags` and then `previous_tags`."""
    return previous_tags.copy(), older_tags << TAG_BITS | previous_tags


@kernel
def hash_words(table: NormalizationTable, text: CodePoints, spans: Spans) -> Keys:
    """Apply `hash_word` with `table` to the `spans` of `text`."""
    keys = np.empty(len(spans), np.int64)
    for i in range(len(spans)):
        keys[i] = hash_word(table, text, spans[i, 0], spans[i, 1])
    return keys


@kernel
def compute_word_keys(
    table: NormalizationTable,
    text: CodePoints,
    spans: Spans,
    statistics: Statistics,
    lexicon: TagLexicon,
) -> Keys:
    """Apply `write_word_keys` to the `spans` of `text`, and return (words, WORD_KEY_COUNT).

    `table` normalizes `text`, `statistics` has a row for each span, and `lexicon` gives the
    dictionary tags.
    """
    keys = np.empty((len(spans), WORD_KEY_COUNT), np.int64)
    for i in range(len(spans)):
        write_word_keys(table, lexicon, text, spans[i, 0], spans[i, 1], statistics[i], keys[i])
    return keys
