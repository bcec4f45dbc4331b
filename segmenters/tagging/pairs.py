"""Builds Python lists of (word, tag) tuples inside kernels, which hold the GIL."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Spans
from segmenters.kernels.compiler import inline_kernel, int64, prefetch
from segmenters.kernels.decoder import Tables
from segmenters.kernels.strings import (
    CACHE_SIZE,
    MAX_CACHED_LENGTH,
    add_reference,
    check_allocation,
    compute_cache_key,
    create_list,
    create_substring,
    create_tuple,
    get_entry_point,
    get_item,
    get_length,
    get_list_length,
    gil_kernel,
    read_code_points,
    set_item,
    set_tuple_item,
)
from segmenters.tagging.decoder import TagIds, predict_tags

type Pairs = list[tuple[str, str]]


class PairBuilder:
    """Tags words and builds their tuples, with a direct-mapped cache of the short words' tuples.

    Args:
        tables: `TaggingModel.tables`.
        user_tables: From `TaggingModel.build_user_tables`.
        tags: The name of each tag index.
    """

    def __init__(self, tables: Tables, user_tables: Tables, tags: tuple[str, ...]) -> None:
        self.tables, self.user_tables, self.tags = tables, user_tables, tags
        # The cached tuples, and then the tags.
        self._objects = [None] * CACHE_SIZE + list(tags)
        self._cache_keys = np.zeros((CACHE_SIZE, 2), np.int64)

    def predict_tags(self, code_points: CodePoints, spans: Spans) -> TagIds:
        """Return the tag index of each of the `spans` of `code_points`. Releases the GIL."""
        return predict_tags(self.tables, self.user_tables, code_points, spans)

    def build_pair_lists(
        self, text: str, spans: Spans, tag_ids: TagIds, stops: NDArray[np.int64]
    ) -> list[Pairs]:
        """Return the pairs of each of several joined texts.

        Args:
            text: The joined texts.
            spans: The words in `text`.
            tag_ids: The tag index of each word.
            stops: The offset in `text` at which each text ends.
        """
        bounds = np.r_[0, np.searchsorted(spans[:, 0], stops)]
        arguments = self._objects, self._cache_keys, text, spans, tag_ids, bounds
        return get_entry_point(_build_pair_lists, *arguments)(*arguments)

    @functools.cached_property
    def tag_joined_words(self) -> Callable[[str, list[str]], Pairs]:
        """A fused kernel from `"".join(words)` and the list `words` to their pairs."""
        arguments = self.tables, self.user_tables, self._objects, self._cache_keys
        return functools.partial(get_entry_point(_tag_joined_words, *arguments, "", []), *arguments)


@inline_kernel
def _create_pair(objects: Any, text: str, start: int, stop: int, tag_id: int) -> Any:
    pair, tag = check_allocation(create_tuple(2)), get_item(objects, CACHE_SIZE + tag_id)
    add_reference(tag)
    set_tuple_item(pair, 0, check_allocation(create_substring(text, start, stop)))
    set_tuple_item(pair, 1, tag)
    return pair


@inline_kernel
def _build_pair_list(
    objects: Any, cache_keys: Any, text: str, code_points: CodePoints, spans: Spans, tag_ids: TagIds
) -> Any:
    pairs = check_allocation(create_list(len(spans)))
    for index in range(len(spans) if len(code_points) else 0):
        start, stop = spans[index, 0], spans[index, 1]
        slot = compute_cache_key(code_points, start, stop - start)[1] ^ tag_ids[index]
        prefetch(cache_keys, 2 * slot)
    for index in range(len(spans)):
        start, stop, tag_id = spans[index, 0], spans[index, 1], int64(tag_ids[index])
        if not 0 < stop - start <= MAX_CACHED_LENGTH:
            pair = _create_pair(objects, text, start, stop, tag_id)
        else:
            key, slot = compute_cache_key(code_points, start, stop - start)
            slot = (slot ^ tag_id) & CACHE_SIZE - 1
            if (cache_keys[slot, 0] != key) | (cache_keys[slot, 1] != tag_id):
                set_item(objects, slot, _create_pair(objects, text, start, stop, tag_id))
                cache_keys[slot, 0], cache_keys[slot, 1] = key, tag_id
            pair = get_item(objects, slot)
            add_reference(pair)
        set_item(pairs, index, pair)
    return pairs


@gil_kernel
def _build_pair_lists(
    objects: Any, cache_keys: Any, text: str, spans: Spans, tag_ids: TagIds, bounds: Any
) -> Any:
    code_points, lists = read_code_points(text), check_allocation(create_list(len(bounds) - 1))
    for index in range(len(bounds) - 1):
        start, stop = bounds[index], bounds[index + 1]
        pairs = _build_pair_list(
            objects, cache_keys, text, code_points, spans[start:stop], tag_ids[start:stop]
        )
        set_item(lists, index, pairs)
    return lists


@gil_kernel
def _tag_joined_words(
    tables: Tables, user_tables: Tables, objects: Any, cache_keys: Any, text: str, words: Any
) -> Any:
    code_points, stop = read_code_points(text), 0
    spans = np.empty((get_list_length(words), 2), np.int64)
    for index in range(len(spans)):
        spans[index, 0] = stop
        spans[index, 1] = stop = stop + get_length(get_item(words, index))
    tag_ids = predict_tags(tables, user_tables, code_points, spans)
    return _build_pair_list(objects, cache_keys, text, code_points, spans, tag_ids)
