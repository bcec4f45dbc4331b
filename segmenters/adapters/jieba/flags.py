"""Converts the default tagger's tags to jieba's flags, with no Python code for each word."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from segmenters.files.characters import HAN
from segmenters.kernels.decoder import Tables
from segmenters.kernels.strings import (
    OBJECT,
    add_reference,
    check_allocation,
    create_list,
    get_entry_point,
    get_item,
    get_list_length,
    gil_kernel,
    read_code_points,
    set_item,
)
from segmenters.keywords.word_table import locate_words
from segmenters.pretrained.tagger import load_default_tagger
from segmenters.tagging.decoder import predict_tags

_CHARACTER_CLASSES = (
    *((r"\s", "x"), (r"\S", "x"), (r"\d", "m"), ("[A-Za-zＡ-Ｚａ-ｚ]", "eng"), (f"{HAN}|〇", "")),
    *(("的", "uj"), ("了", "ul"), ("地", "uv"), ("得", "ud"), ("[着著]", "uz"), ("[过過]", "ug")),
)
"""The pattern and flag of each class. A token has the highest class among its characters.

As in jieba, a class below _HAN decides the flag. A class above it applies to a particle.
"""
_WHITESPACE, _HAN, _CLASS_COUNT = 0, 4, len(_CHARACTER_CLASSES)
_LAST_CODE_POINT = 0x40000
"""It represents all later ones."""
_PARTICLE_TAGS = ("u", "y")
_TAG_FLAGS = {"w": "x", "nx": "nz", "bg": "b", "yg": "y", "na": "n", "vvn": "vn"}
"""jieba's flags for the lower-case tags of People's Daily that it lacks."""

PADDLE_FLAGS = {
    **{"nr": "PER", "ns": "LOC", "nt": "ORG", "t": "TIME", "x": "w", "eng": "nz"},
    **{flag: "u" for _, flag in _CHARACTER_CLASSES[_HAN + 1 :]},
}

_allocate_instance = types.ExternalFunction("PyType_GenericAlloc", OBJECT(OBJECT, types.intp))
_set_attribute = types.ExternalFunction("PyObject_SetAttr", types.intc(OBJECT, OBJECT, OBJECT))


@cache
def load_flag_predictor() -> Callable[[str, list[str]], list[str]]:
    """Load the kernel from `"".join(tokens)` and the list `tokens` to each token's flag."""
    model = load_default_tagger().model
    assert model is not None
    characters = "".join(map(chr, range(_LAST_CODE_POINT + 1)))
    class_table = np.empty(len(characters), np.uint8)
    for index, (pattern, _) in enumerate(_CHARACTER_CLASSES):
        for match in re.finditer(f"(?:{pattern})++", characters):
            class_table[match.start() : match.end()] = index
    flags = [flag for _, flag in _CHARACTER_CLASSES]
    flags += [_TAG_FLAGS.get(tag, tag) for tag in map(str.lower, model.tags)]
    is_particle = np.isin(model.tags, _PARTICLE_TAGS)
    arguments = model.tables, model.build_user_tables({}), class_table, is_particle, flags
    return partial(get_entry_point(_predict_flags, *arguments, "", []), *arguments)


@cache
def load_pair_builder(pair_type: type) -> Callable[[list[str], list[str]], list[Any]]:
    """Load the kernel from equally long lists of words and flags to instances of `pair_type`."""
    return partial(get_entry_point(_build_pairs, *[OBJECT] * 5), pair_type, "word", "flag")


@gil_kernel
def _predict_flags(
    tables: Tables,
    user_tables: Tables,
    class_table: NDArray[np.uint8],
    is_particle: NDArray[np.bool_],
    flags: Any,
    text: str,
    tokens: Any,
) -> Any:
    """`flags` lists the flag of each character class, and then that of each tag."""
    code_points, spans = read_code_points(text), locate_words(tokens)
    classes, word_count = np.empty(len(spans), np.int64), 0
    for index in range(len(spans)):
        start, stop, token_class = spans[index, 0], spans[index, 1], _WHITESPACE
        for i in range(start, stop):
            token_class = max(token_class, class_table[min(code_points[i], _LAST_CODE_POINT)])
        classes[index] = token_class if stop - start == 1 else min(token_class, _HAN)
        spans[word_count, 0], spans[word_count, 1] = start, stop
        word_count += token_class != _WHITESPACE
    tag_ids = predict_tags(tables, user_tables, code_points, spans[:word_count])
    token_flags, word_index = check_allocation(create_list(len(classes))), 0
    for index in range(len(classes)):
        flag_index = classes[index]
        if flag_index == _HAN or (flag_index > _HAN and not is_particle[tag_ids[word_index]]):
            flag_index = _CLASS_COUNT + tag_ids[word_index]
        word_index += classes[index] != _WHITESPACE
        flag = get_item(flags, flag_index)
        add_reference(flag)
        set_item(token_flags, index, flag)
    return token_flags


@gil_kernel
def _build_pairs(pair_type: Any, word_name: str, flag_name: str, words: Any, flags: Any) -> Any:
    pairs = check_allocation(create_list(get_list_length(words)))
    for index in range(get_list_length(words)):
        pair = check_allocation(_allocate_instance(pair_type, 0))
        _set_attribute(pair, word_name, get_item(words, index))
        _set_attribute(pair, flag_name, get_item(flags, index))
        set_item(pairs, index, pair)
    return pairs
