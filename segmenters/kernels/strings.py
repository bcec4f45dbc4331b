"""Reads a Python `str`, and builds lists of substrings, from inside a kernel.

These kernels hold the GIL, and call only CPython's public API.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox
from numpy.typing import NDArray

from segmenters.kernels.code_points import CodePoints, Spans
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.hash_table import GOLDEN_RATIO

gil_kernel = functools.partial(kernel, nogil=False)

_CODE_POINT_BITS = 21
MAX_CACHED_LENGTH = 3
"""The code points of a word up to this length fit in one 64-bit key."""
_SLOT_BITS = 15
CACHE_SIZE = 1 << _SLOT_BITS

_STRING_CACHE: list[str | None] = [None] * CACHE_SIZE
"""A direct-mapped cache of short words, which saves most of the memory of a large result."""
_STRING_CACHE_KEYS = np.zeros(CACHE_SIZE, np.int64)


class _ObjectType(types.Opaque):
    """A `PyObject *`. An argument is a borrowed reference, and a result is a new one."""


OBJECT = _ObjectType("PyObject*")
register_model(_ObjectType)(models.OpaqueModel)
unbox(_ObjectType)(lambda numba_type, python_object, context: NativeValue(python_object))
box(_ObjectType)(lambda numba_type, pointer, context: pointer)


def _declare(name: str, signature: Any) -> Callable[..., Any]:
    return types.ExternalFunction(name, signature)


get_length = _declare("PyUnicode_GetLength", types.intp(OBJECT))
_copy_ucs4 = _declare("PyUnicode_AsUCS4", types.intp(OBJECT, types.uintp, types.intp, types.intc))
create_substring = _declare("PyUnicode_Substring", OBJECT(OBJECT, types.intp, types.intp))
create_list = _declare("PyList_New", OBJECT(types.intp))
get_item = _declare("PyList_GetItem", OBJECT(OBJECT, types.intp))
set_item = _declare("PyList_SetItem", types.intc(OBJECT, types.intp, OBJECT))
get_list_length = _declare("PyList_Size", types.intp(OBJECT))
create_tuple = _declare("PyTuple_New", OBJECT(types.intp))
set_tuple_item = _declare("PyTuple_SetItem", types.intc(OBJECT, types.intp, OBJECT))
_clear_error = _declare("PyErr_Clear", types.void())
call_function = _declare("PyObject_CallOneArg", OBJECT(OBJECT, OBJECT))
add_reference = _declare("Py_IncRef", types.void(OBJECT))


def get_entry_point(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """Compile a kernel for one signature, so that its calls skip numba's type dispatch.

    Args:
        compiled: A kernel.
        arguments: Its arguments' numba types, or examples. A `str` or `list` stays an object.

    Returns:
        A function that does not check its arguments' types.
    """
    return compiled.compile(tuple(map(_get_type, arguments)))


def _get_type(argument: Any) -> Any:
    if isinstance(argument, str | list):
        return OBJECT
    return argument if isinstance(argument, types.Type) else numba.typeof(argument)


@intrinsic
def _is_null(typing_context: Any, pointer: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.is_null(builder, arguments[0])

    return types.boolean(OBJECT), generate_code


@inline_kernel
def check_allocation(pointer: Any) -> Any:
    """Return `pointer`, a new object, or raise MemoryError if it is null."""
    if _is_null(pointer):
        raise MemoryError
    return pointer


@gil_kernel
def read_code_points(text: str) -> CodePoints:
    """Copy the code points (n,) of `text`."""
    code_points = np.empty(get_length(text), np.uint32)
    if len(code_points):
        _copy_ucs4(text, code_points.ctypes.data, len(code_points), 0)
    return code_points


@inline_kernel
def build_word_list(text: str, spans: Spans) -> Any:
    """Build the list of the substrings of `text` at `spans` (words, 2)."""
    words = check_allocation(create_list(len(spans)))
    for index in range(len(spans)):
        word = create_substring(text, spans[index, 0], spans[index, 1])
        set_item(words, index, check_allocation(word))
    return words


@inline_kernel
def is_short_string(value: Any, max_length: int) -> bool:
    """Whether the object `value` is a `str` of at most `max_length` characters."""
    length = get_length(value)
    if length < 0:
        _clear_error()
    return 0 <= length <= max_length


@inline_kernel
def compute_cache_key(code_points: CodePoints, start: int, length: int) -> tuple[int, int]:
    """Return the key and the cache slot of 1 to MAX_CACHED_LENGTH `code_points` from `start` on."""
    key, last = 0, len(code_points) - 1
    for offset in range(MAX_CACHED_LENGTH):  # Without a branch on the length.
        code_point = int64(code_points[np.uint64(min(start + offset, last))])
        key |= (code_point + 1) * (offset < length) << _CODE_POINT_BITS * offset
    return key, (key * GOLDEN_RATIO >> 64 - _SLOT_BITS) & CACHE_SIZE - 1


@inline_kernel
def _build_shared_word_list(
    text: str, code_points: CodePoints, spans: Spans, cache: Any, cache_keys: NDArray[np.int64]
) -> Any:
    """As `build_word_list`, but short words come from the string cache."""
    words = check_allocation(create_list(len(spans)))
    for index in range(len(spans)):
        start, length = spans[index, 0], spans[index, 1] - spans[index, 0]
        if length > MAX_CACHED_LENGTH:
            word = check_allocation(create_substring(text, start, start + length))
        else:
            key, slot = compute_cache_key(code_points, start, length)
            if cache_keys[slot] != key:
                word = check_allocation(create_substring(text, start, start + length))
                set_item(cache, slot, word)
                cache_keys[slot] = key
            word = get_item(cache, slot)
            add_reference(word)
        set_item(words, index, word)
    return words


@gil_kernel
def _build_word_lists(
    text: str, spans: Spans, stops: NDArray[np.int64], cache: Any, cache_keys: NDArray[np.int64]
) -> Any:
    code_points, lists = read_code_points(text), check_allocation(create_list(len(stops)))
    first = 0
    for index in range(len(stops)):
        last = first
        while last < len(spans) and spans[last, 0] < stops[index]:
            last += 1
        words = _build_shared_word_list(text, code_points, spans[first:last], cache, cache_keys)
        set_item(lists, index, words)
        first = last
    return lists


def build_word_lists(text: str, spans: Spans, stops: NDArray[np.int64]) -> list[list[str]]:
    """Cut substrings out of several joined texts.

    Args:
        text: The joined texts.
        spans: The start and stop of each word in `text`, (words, 2), grouped by text.
        stops: The offset in `text` at which each text ends, (texts,).

    Returns:
        The words of each text.
    """
    return _get_list_builder()(text, spans, stops, _STRING_CACHE, _STRING_CACHE_KEYS)


@functools.cache
def _get_list_builder() -> Callable[..., list[list[str]]]:
    array = types.int64[::1]
    return get_entry_point(_build_word_lists, OBJECT, types.int64[:, ::1], array, OBJECT, array)
