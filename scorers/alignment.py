"""Character alignment of a text with a copy that has substitutions, deletions and insertions.

Edit distance takes quadratic time. The texts are therefore split at anchors, character n-grams that
occur once in each, and only the short blocks between anchors are compared.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

type Positions = NDArray[np.int64]

_ANCHOR_LENGTH = 8
_ANCHOR_SPACING = 8
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_MAX_BLOCK_EDITS = 2_000
"""The maximum edit distance within a block, which keeps the time linear in its length."""
_WIDTH_TABLE = {
    code_point: int(parts[1], 16)
    for code_point in range(0xFF00, 0xFFF0)
    if (parts := unicodedata.decomposition(chr(code_point)).split())
}


class Edit(NamedTuple):
    """A span of offsets in the `gold` text, and the `predicted` span that replaces it."""

    gold: range
    predicted: range


@dataclass(frozen=True)
class Alignment:
    """The alignment of a predicted text to the gold text. A change of width is not an edit.

    Attributes:
        gold_offsets: The gold offset of each predicted character. An inserted character has the
            offset of the next gold character.
        is_unchanged: Whether each predicted character equals its gold character.
        edits: The substitutions, deletions and insertions, in order.
    """

    gold_offsets: Positions
    is_unchanged: NDArray[np.bool_]
    edits: list[Edit]

    @classmethod
    def from_texts(
        cls, gold: str, predicted: str, gold_line_stops: Positions, predicted_line_stops: Positions
    ) -> Alignment:
        """Align two texts.

        Args:
            gold: The gold text.
            predicted: The altered text.
            gold_line_stops: The end offset of each line of `gold`.
            predicted_line_stops: The end offset of each line of `predicted`.
        """
        gold, predicted = normalize_width(gold), normalize_width(predicted)
        anchors = [(0, 0), *_find_anchors(gold, predicted), (len(gold), len(predicted))]
        line_stops = gold_line_stops, predicted_line_stops
        edits = [
            edit
            for (start, predicted_start), (stop, predicted_stop) in pairwise(anchors)
            if gold[start:stop] != predicted[predicted_start:predicted_stop]
            for edit in _find_edits(
                gold,
                predicted,
                Edit(range(start, stop), range(predicted_start, predicted_stop)),
                line_stops,
            )
        ]
        steps = np.ones(len(predicted) + 1, np.int64)
        is_unchanged = np.ones(len(predicted), bool)
        for old, new in edits:
            is_unchanged[new.start : new.stop] = False
            if not old:
                steps[new.start + 1 : new.stop + 1] -= 1
            elif not new:
                steps[new.start] += len(old)
        return cls(np.cumsum(steps)[:-1] - 1, is_unchanged, edits)


def normalize_width(text: str) -> str:
    """Replace the full-width and half-width forms in `text` with their standard forms."""
    return text.translate(_WIDTH_TABLE)


def to_code_points(text: str) -> NDArray[np.uint32]:
    """Return the code points of `text`."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _find_anchors(gold: str, predicted: str) -> list[tuple[int, int]]:
    """Return the start offsets of the longest anchor sequence with one order in both texts."""
    (hashes, starts), (predicted_hashes, predicted_starts) = map(
        _hash_unique_ngrams, (gold, predicted)
    )
    _, gold_indices, predicted_indices = np.intersect1d(
        hashes, predicted_hashes, assume_unique=True, return_indices=True
    )
    pairs = sorted(
        zip(
            starts[gold_indices].tolist(), predicted_starts[predicted_indices].tolist(), strict=True
        )
    )
    tails: list[int] = []  # The minimum end of a chain of each length.
    lengths = []
    for _, predicted_start in pairs:
        length = bisect_left(tails, predicted_start)
        tails[length : length + 1] = [predicted_start]
        lengths.append(length)
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _hash_unique_ngrams(text: str) -> tuple[NDArray[np.uint64], Positions]:
    """Return the hashes and starts of the unique n-grams, among a sample chosen by hash."""
    code_points = to_code_points(text)
    hashes = np.zeros(max(len(code_points) - _ANCHOR_LENGTH + 1, 0), np.uint64)
    for offset in range(_ANCHOR_LENGTH):
        hashes = (hashes + code_points[offset : offset + len(hashes)]) * _HASH_FACTOR
    starts = np.flatnonzero(hashes < 2**64 // _ANCHOR_SPACING)
    hashes, first, counts = np.unique(hashes[starts], return_index=True, return_counts=True)
    return hashes[counts == 1], starts[first[counts == 1]]


def _find_edits(
    gold: str, predicted: str, block: Edit, line_stops: tuple[Positions, Positions]
) -> Iterator[Edit]:
    """Yield a minimal edit script. A block with too many edits is bisected, at a line end."""
    gold_span, span = block
    old, new = (gold[gold_span.start : gold_span.stop], predicted[span.start : span.stop])
    if (
        min(len(old), len(new)) <= _MAX_BLOCK_EDITS
        or Levenshtein.distance(old, new, score_cutoff=_MAX_BLOCK_EDITS) <= _MAX_BLOCK_EDITS
    ):
        for step in Levenshtein.opcodes(old, new, score_hint=_MAX_BLOCK_EDITS):
            if step.tag != "equal":
                source = gold_span[step.src_start : step.src_end]
                yield Edit(source, span[step.dest_start : step.dest_end])
        return
    middle, predicted_middle = map(_find_midpoint, block, line_stops, strict=True)
    yield from _find_edits(
        gold, predicted, Edit(gold_span[:middle], span[:predicted_middle]), line_stops
    )
    yield from _find_edits(
        gold, predicted, Edit(gold_span[middle:], span[predicted_middle:]), line_stops
    )


def _find_midpoint(span: range, line_stops: Positions) -> int:
    first, last = np.searchsorted(line_stops, [span.start + 1, span.stop])
    if first == last:
        return len(span) // 2
    return int(line_stops[(first + last) // 2]) - span.start
