"""The compiled stages of prediction, and the fused kernel that runs them all in one call.

The stages are `apply_rules`, the model's decode function, `apply_user_dictionary` and
`find_token_spans`. They read their tables from one struct, which numba unboxes in constant time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import types
from numba.experimental import structref

from segmenters.inference.search import find_query_spans, find_search_spans
from segmenters.inference.spans import insert_whitespace_spans
from segmenters.kernels.code_points import (
    CodePoints,
    Constraints,
    Spans,
    WordEnds,
    find_word_spans,
    join_span,
    scan_whitespace,
)
from segmenters.kernels.compiler import kernel
from segmenters.kernels.decoder import Decoder
from segmenters.kernels.strings import (
    OBJECT,
    build_word_list,
    call_function,
    get_entry_point,
    gil_kernel,
    is_short_string,
    read_code_points,
)
from segmenters.text.patterns import Matches
from segmenters.text.pretokenizer import pretokenize
from segmenters.text.user_dictionary import apply_entries

WORDS, SEARCH, JIEBA_SEARCH, QUERY = range(4)
"""The modes: which tokens `find_token_spans` gives."""

MAX_FUSED_LENGTH = 4096
"""The kernel for one text holds the GIL, so longer texts go in batches, which release it."""

type State = Any
"""A struct with the fields of `_FIELD_TYPES`. A trie that is not in use has no rows."""


@structref.register
class _StateType(types.StructRef):
    pass


class _StateProxy(structref.StructRefProxy):
    pass


structref.define_boxing(_StateType, _StateProxy)

_TRIE, _TABLES = types.int32[:, ::1], types.int64[::1]
_DECODE = types.FunctionType(types.boolean[::1](types.uint32[::1], types.uint8[::1], _TABLES))
_MATCHES = numba.optional(types.int64[:, ::1])
_FIELD_TYPES = {
    "normalization_table": types.uint32[::1],  # Empty under normalize=False.
    "forced_entries": _TRIE,
    "entries": _TRIE,
    "vocabulary": _TRIE,
    "frequencies": types.float32[::1],
    "search_vocabulary": _TRIE,
    "mode": types.int64,
    "keeps_whitespace": types.boolean,
}
_STATE = _StateType([*_FIELD_TYPES.items(), ("decode", _DECODE), ("tables", _TABLES)])


def create_state(**fields: Any) -> State:
    """Create the struct that the stages take, from a value for each name in `_FIELD_TYPES`."""
    return _create_state(*(fields[name] for name in _FIELD_TYPES))


def attach_decoder(state: State, decoder: Decoder) -> None:
    """Complete `state` with the model's `decoder`, which the fused kernels call."""
    set_decoder = _set_decoder.compile((_STATE, _DECODE, _TABLES))  # type: ignore[attr-defined]
    set_decoder(state, decoder.function, decoder.tables)


def bind_cut(state: State, fallback: Callable[[Any], list[str]]) -> Callable[..., list[str]]:
    """Bind to `state` the kernel from pattern matches and a text to its tokens.

    It passes anything but a short string on to `fallback`.
    """
    return partial(get_entry_point(_cut_text, _STATE, OBJECT, _MATCHES, OBJECT), state, fallback)


def bind_find_spans(state: State) -> Callable[[CodePoints, Matches | None], Spans]:
    """Bind to `state` the kernel from code points and their pattern matches to token spans."""
    return partial(get_entry_point(_run_stages, _STATE, types.uint32[::1], _MATCHES), state)


@kernel
def _create_state(*fields: Any) -> State:
    state = structref.new(_STATE)
    state.normalization_table, state.forced_entries, state.entries, state.vocabulary = fields[:4]
    state.frequencies, state.search_vocabulary, state.mode, state.keeps_whitespace = fields[4:]
    return state


@kernel
def _set_decoder(state: State, decode: Any, tables: Any) -> None:
    state.decode, state.tables = decode, tables


@kernel
def apply_rules(
    state: State, text: CodePoints, matches: Matches | None
) -> tuple[CodePoints, Constraints, Constraints]:
    """Normalize `text` (n,), and find its constraints, given `state` and the patterns' `matches`.

    Returns the model's input, the constraints of the pretokenizer and the patterns, and those
    constraints with the forced entries added. The last two are one array if there are no entries.
    """
    if len(state.normalization_table):
        code_points, rule_constraints = pretokenize(text, state.normalization_table)
    else:
        code_points, rule_constraints = scan_whitespace(text)
    if matches is not None:
        for index in range(matches.shape[0]):
            join_span(rule_constraints, matches[index, 0], matches[index, 1], matches[index, 2] > 0)
    if not (len(state.entries) or len(state.forced_entries)):
        return code_points, rule_constraints, rule_constraints
    constraints, forced = rule_constraints.copy(), state.forced_entries
    if len(forced):
        everywhere = np.ones(len(text), np.bool_)
        apply_entries(forced, forced, state.frequencies, code_points, constraints, everywhere)
    return code_points, rule_constraints, constraints


@kernel
def apply_user_dictionary(
    state: State, code_points: CodePoints, constraints: Constraints, is_word_end: WordEnds
) -> None:
    """Add the unforced entries of `state` that match `code_points` to the model's decisions."""
    if len(state.entries):
        apply_entries(
            state.entries,
            state.vocabulary,
            state.frequencies,
            code_points,
            constraints,
            is_word_end,
        )


@kernel
def find_token_spans(
    state: State,
    text: CodePoints,
    code_points: CodePoints,
    rule_constraints: Constraints,
    constraints: Constraints,
    is_word_end: WordEnds,
) -> Spans:
    """Find the tokens that `state` asks for, from the arrays (n,) of the earlier stages."""
    spans = find_word_spans(constraints, is_word_end)
    if state.mode == QUERY:
        spans = find_query_spans(state.search_vocabulary, code_points, rule_constraints, spans)
    elif state.mode != WORDS:
        vocabulary, follows_jieba = state.search_vocabulary, state.mode == JIEBA_SEARCH
        spans = find_search_spans(vocabulary, code_points, rule_constraints, spans, follows_jieba)
    return insert_whitespace_spans(text, constraints, spans) if state.keeps_whitespace else spans


@kernel
def _run_stages(state: State, text: CodePoints, matches: Matches | None) -> Spans:
    code_points, rule_constraints, constraints = apply_rules(state, text, matches)
    is_word_end = state.decode(code_points, constraints, state.tables)
    apply_user_dictionary(state, code_points, constraints, is_word_end)
    return find_token_spans(state, text, code_points, rule_constraints, constraints, is_word_end)


@gil_kernel
def _cut_text(state: State, fallback: Any, matches: Matches | None, string: Any) -> Any:
    if not is_short_string(string, MAX_FUSED_LENGTH):
        return call_function(fallback, string)
    return build_word_list(string, _run_stages(state, read_code_points(string), matches))
