"""Maximum matching: forward, backward, or the better of the two."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from segmenters.errors import require, require_choice
from segmenters.kernels.code_points import (
    BOUNDARY,
    NO_BOUNDARY,
    CodePoints,
    Constraints,
    WordEnds,
    find_run_stop,
)
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.decoder import Decoder, Tables, get_vector, pack_tables
from segmenters.kernels.trie import (
    NO_NODE,
    NO_WORD,
    WORD,
    Trie,
    build_trie,
    find_child,
    find_root_child,
    get_trie,
)
from segmenters.lexical.base import Lexical
from segmenters.lexical.hash_index import build_hash_index, match_by_hash
from segmenters.storage.model_directory import SavedModel
from segmenters.training.inputs import Training

_NO_LIMIT = 1 << 62
_OPTIONS, _FORWARD, _BACKWARD = range(3)


@dataclass(kw_only=True, eq=False, repr=False)
class MaximumMatching(Lexical):
    """Takes the longest dictionary word at each step, or one character where there is none.

    Args:
        dictionary: `"train"` for the words of the training sentences, or a collection of words, a
            mapping to frequencies, or the path of a dictionary file.
        direction: `"both"` matches each run between whitespace in both directions, and prefers
            fewer words, then fewer single characters, then the backward result.
        max_length: The length of the longest match; None for no limit.
        index: The dictionary's data structure. Both give the same words.

    The other parameters are those of `Segmenter`.
    """

    direction: Literal["forward", "backward", "both"] = "forward"
    max_length: int | None = None
    index: Literal["trie", "hash"] = "trie"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("direction", self.direction, ("forward", "backward", "both"))
        require_choice("index", self.index, ("trie", "hash"))
        require(self.max_length is None or self.max_length > 0, "max_length must be at least 1")

    def learn(self, training: Training) -> None:
        self._vocabulary = self._load_vocabulary(training)
        self._build_decoder()

    def restore(self, saved: SavedModel) -> None:
        super().restore(saved)
        self._build_decoder()

    def word_ends(self, code_points: CodePoints, constraints: Constraints) -> WordEnds:
        return self._decoder(code_points, constraints)

    def get_decoder(self) -> Decoder:
        return self._decoder

    def _build_decoder(self) -> None:
        build_index = build_trie if self.index == "trie" else build_hash_index
        words, unused = self._vocabulary.text, np.empty(0, np.int64)
        options = np.array(
            [min(int(self.max_length or _NO_LIMIT), _NO_LIMIT), self.index == "hash"]
        )
        forward = unused if self.direction == "backward" else build_index(words)
        backward = unused if self.direction == "forward" else build_index(words, backward=True)
        self._decoder = Decoder(_decode, pack_tables(options, forward, backward))


@kernel
def _decode(code_points: CodePoints, constraints: Constraints, tables: Tables) -> WordEnds:
    """`tables` has the length limit and the index type, and an index or nothing per direction."""
    has_forward = len(get_vector(tables, _FORWARD, np.int64)) > 0
    if not len(get_vector(tables, _BACKWARD, np.int64)):
        return _match(tables, _FORWARD, code_points, constraints)
    reversed_code_points, reversed_constraints = _reverse_batch(code_points, constraints)
    reversed_ends = _match(tables, _BACKWARD, reversed_code_points, reversed_constraints)
    is_word_end = _reverse_word_ends(reversed_ends)
    if has_forward:
        forward = _match(tables, _FORWARD, code_points, constraints)
        _choose_direction(forward, is_word_end, constraints)
    return is_word_end


@kernel
def _match(
    tables: Tables, index: int, code_points: CodePoints, constraints: Constraints
) -> WordEnds:
    options = get_vector(tables, _OPTIONS, np.int64)
    limit, is_hash_index = options[0], options[1]
    if is_hash_index:
        return match_by_hash(get_vector(tables, index, np.int64), code_points, constraints, limit)
    return _match_by_trie(get_trie(tables, index), code_points, constraints, limit)


@kernel
def _match_by_trie(
    trie: Trie, code_points: CodePoints, constraints: Constraints, limit: int
) -> WordEnds:
    """The word ends (n,) of forward maximum matching."""
    is_word_end = np.zeros(len(code_points), np.bool_)
    start = 0
    while start < len(code_points):
        last, i, node = start, start, find_root_child(trie, code_points[start])
        while constraints[i] < BOUNDARY and i + 1 - start < limit:
            i += 1
            node = find_child(trie, node, code_points[i])
            if node == NO_NODE:
                break
            last = i if (trie[node, WORD] != NO_WORD) & (constraints[i] != NO_BOUNDARY) else last
        while constraints[last] == NO_BOUNDARY:
            last += 1
        is_word_end[last], start = True, last + 1
    return is_word_end


@kernel
def _reverse_batch(
    code_points: CodePoints, constraints: Constraints
) -> tuple[CodePoints, Constraints]:
    """Matching the reversed batch forward is matching the batch backward."""
    reversed_code_points, reversed_constraints = (
        np.empty_like(code_points),
        np.empty_like(constraints),
    )
    for i in range(len(code_points)):
        reversed_code_points[i] = code_points[len(code_points) - 1 - i]
    for i in range(len(constraints)):
        reversed_constraints[i] = constraints[
            len(constraints) - 2 - i
        ]  # The last wraps round to a BOUNDARY.
    return reversed_code_points, reversed_constraints


@kernel
def _reverse_word_ends(reversed_ends: WordEnds) -> WordEnds:
    is_word_end = np.empty_like(reversed_ends)
    for i in range(len(is_word_end)):
        is_word_end[i] = reversed_ends[len(is_word_end) - 2 - i]
    return is_word_end


@inline_kernel
def _choose_direction(forward: WordEnds, backward: WordEnds, constraints: Constraints) -> None:
    """Overwrite `backward` in each run where `forward` is strictly better."""
    start = 0
    while start < len(constraints):
        stop = find_run_stop(constraints, start)
        forward_run, backward_run = forward[start:stop], backward[start:stop]
        word_difference = _count_words(forward_run) - _count_words(backward_run)
        if word_difference < 0 or (
            word_difference == 0
            and _count_single_characters(forward_run) < _count_single_characters(backward_run)
        ):
            for i in range(len(forward_run)):
                backward_run[i] = forward_run[i]
        start = stop + 1


@inline_kernel
def _count_words(is_word_end: WordEnds) -> int:
    words = 0
    for i in range(len(is_word_end)):
        words += is_word_end[i]
    return words


@inline_kernel
def _count_single_characters(is_word_end: WordEnds) -> int:
    count = int64(len(is_word_end) > 0 and is_word_end[0])
    for i in range(1, len(is_word_end)):
        count += is_word_end[i - 1] & is_word_end[i]
    return count
