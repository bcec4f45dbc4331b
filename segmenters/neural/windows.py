"""Splits text of any length into overlapping windows, and batches windows by length."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import WHITESPACE, Constraints
from segmenters.neural.symbols import END_ID, PADDING_ID, START_ID, Ids

type Indices = NDArray[np.int64]

DECODING_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
LENGTH_MULTIPLE = 4
"""In decoding, a window is padded to a multiple of this length."""
_WINDOW_TO_MARGIN_RATIO = 10


@dataclass(frozen=True)
class Windows:
    """Spans of a text. Each character is in the output span of exactly one window.

    Attributes:
        starts: The offset of each window in the text.
        lengths: The length of each window.
        output_starts: The start of each output span, relative to its window.
        output_stops: The exclusive end of each output span, relative to its window.
    """

    starts: Indices
    lengths: Indices
    output_starts: Indices
    output_stops: Indices

    @classmethod
    def from_constraints(cls, constraints: Constraints, max_length: int, *, overlap: bool) -> Self:
        """Cover each whitespace-free run with the minimum number of equally long windows.

        Args:
            constraints: The constraints of the text, (n,).
            max_length: The maximum length of a window.
            overlap: Whether an output span has a tenth of `max_length` as context on each side,
                except at the ends of its run.
        """
        margin = max_length // _WINDOW_TO_MARGIN_RATIO if overlap else 0
        edges = np.flatnonzero(np.diff(constraints != WHITESPACE, prepend=False, append=False))
        sizes = edges[1::2] - edges[::2]
        counts = np.maximum(1, -(-(sizes - 2 * margin) // (max_length - 2 * margin)))
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        run_starts, sizes, counts = (np.repeat(x, counts) for x in (edges[::2], sizes, counts))
        lengths = -(-(sizes + (counts - 1) * 2 * margin) // counts)
        offsets, next_offsets = (sizes - lengths) * [ranks, ranks + 1] // np.maximum(1, counts - 1)
        stops = np.where(ranks == counts - 1, lengths, next_offsets - offsets + margin)
        return cls(run_starts + offsets, lengths, np.where(ranks == 0, 0, margin), stops)

    def group_by_length(self, batch_tokens: int, multiple: int) -> Iterator[tuple[Indices, int]]:
        """Batch windows whose padded lengths are equal.

        Padding changes the order of summation, which in bfloat16 can flip a near tie. A window's
        padding therefore depends on its own length only, never on the rest of its batch.

        Args:
            batch_tokens: The approximate number of positions per batch.
            multiple: Each length is rounded up to a multiple of this.

        Yields:
            The window indices of a batch, and their padded length.
        """
        padded_lengths = -(-self.lengths // multiple) * multiple
        for length in np.unique(padded_lengths).tolist():
            indices = np.flatnonzero(padded_lengths == length)
            batch_count = min(len(indices), -(-len(indices) * length // batch_tokens))
            for batch in np.array_split(indices, batch_count):
                yield batch, length

    def shuffle_batches(
        self, batch_tokens: int, generator: np.random.Generator
    ) -> list[tuple[Indices, int]]:
        """Batch windows of similar length, in random order.

        Args:
            batch_tokens: The maximum number of positions in a batch of several windows.
            generator: The source of randomness. It does not affect the number of batches.

        Returns:
            The window indices of each batch, and their padded length.
        """
        order = np.lexsort((generator.random(len(self.lengths)), -self.lengths))
        batches, start = [], 0
        while start < len(order):
            length = int(self.lengths[order[start]])
            count = max(1, batch_tokens // (length + 2))
            batches.append((order[start : start + count], length))
            start += count
        return [batches[index] for index in generator.permutation(len(batches))]

    def gather_inputs(
        self, batch: Indices, length: int, ids: Ids
    ) -> tuple[Ids, NDArray[np.bool_], Indices]:
        """Build the input of a batch, with start, end and padding tokens.

        Args:
            batch: Window indices.
            length: The padded length, without the start and end tokens.
            ids: The ids of the text, (n, ...).

        Returns:
            The input ids (windows, length + 2, ...), the mask of the output spans
            (windows, length + 2), and the text offset of each position in that mask.
        """
        lengths = self.lengths[batch, None]
        offsets = np.arange(-1, length + 1)
        positions = self.starts[batch, None] + offsets
        inputs = ids.take(positions, axis=0, mode="clip")
        inputs[offsets > lengths] = PADDING_ID
        inputs[offsets == lengths] = END_ID
        inputs[:, 0] = START_ID
        is_output = offsets >= self.output_starts[batch, None]
        is_output &= offsets < self.output_stops[batch, None]
        return inputs, is_output, positions[is_output]
