"""Statistics of the repeated n-grams of Chinese characters in a text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.adaptation.soft_labels import find_han_characters
from segmenters.kernels.code_points import CodePoints, WordEnds

type Integers = NDArray[np.integer]
type Floats = NDArray[np.floating]
_MAX_LENGTH, MIN_COUNT = 6, 2


@dataclass(frozen=True, eq=False)
class _NgramTable:
    """The repeated n-grams of one length, with IDs from 0.

    `starts` and `ids` are indexed by occurrence, `counts` and `first_starts` by ID, and
    `id_by_start` by text position.
    """

    length: int
    starts: Integers
    ids: Integers
    counts: Integers
    first_starts: Integers
    id_by_start: Integers

    @classmethod
    def from_keys(cls, length: int, starts: Integers, keys: Integers, size: int) -> _NgramTable:
        """Group `starts` in a text of `size` positions by `keys`, which identify the n-grams."""
        _, ranks, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_repeated = counts >= MIN_COUNT
        starts = starts[is_repeated[ranks]].astype(np.int32)
        ids = (np.cumsum(is_repeated, dtype=np.int32) - 1)[ranks[is_repeated[ranks]]]
        first_starts, id_by_start = (
            np.full(np.count_nonzero(is_repeated), size, np.int32),
            np.zeros(size, np.int32),
        )
        np.minimum.at(first_starts, ids, starts)
        id_by_start[starts] = ids
        return cls(length, starts, ids, counts[is_repeated], first_starts, id_by_start)

    def sum_values(self, values: NDArray[Any]) -> Floats:
        """Sum `values`, one for each occurrence, by n-gram."""
        return np.bincount(self.ids, values, len(self.counts)).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Candidates:
    """The repeated n-grams that a segmentation has as one word, or as a sequence of words.

    Attributes:
        first_starts: The offset of each n-gram's first occurrence.
        lengths: Its number of characters.
        counts: Its number of occurrences.
        aligned_counts: Those with a boundary on both sides.
        word_counts: Those as one word.
        features: (candidates, features), independent of how the n-gram itself is segmented.
    """

    first_starts: Integers
    lengths: Integers
    counts: Integers
    aligned_counts: Floats
    word_counts: Floats
    features: Floats


class NgramStatistics:
    """An index of the n-grams of up to six Chinese characters that occur at least twice.

    Args:
        code_points: The text, which ends in LF.
    """

    def __init__(self, code_points: CodePoints) -> None:
        self._code_points = code_points
        self._is_han = find_han_characters(code_points)
        starts: Integers = np.flatnonzero(self._is_han)
        self._tables = {1: _NgramTable.from_keys(1, starts, code_points[starts], len(code_points))}
        for length in range(2, _MAX_LENGTH + 1):
            starts, keys = self._extend_ngrams(self._tables[length - 1], length - 1)
            self._tables[length] = _NgramTable.from_keys(length, starts, keys, len(code_points))
        self._branching_entropies = {
            length: [self._compute_branching_entropy(table, offset) for offset in (-1, length)]
            for length, table in self._tables.items()
            if length > 1
        }

    def extract_candidates(self, is_word_end: WordEnds) -> Candidates:
        """Compute the candidates under the segmentation that `is_word_end` gives."""
        word_lengths, word_counts = self._count_words(is_word_end)
        parts = []
        for length in range(2, _MAX_LENGTH + 1):
            table = self._tables[length]
            aligned = table.sum_values(
                is_word_end[table.starts - 1] & is_word_end[table.starts + length - 1]
            )
            features = [
                np.log(table.counts),
                *self._branching_entropies[length],
                *self._compute_association(table),
                *self._compute_part_frequencies(table, word_lengths, word_counts),
                self._compute_boundary_rate(table, 0, is_word_end, 0),
                self._compute_boundary_rate(table, length - 1, is_word_end, -1),
            ]
            lengths = np.full(len(aligned), length)
            columns = table.first_starts, lengths, table.counts, aligned, word_counts[length]
            is_kept = aligned >= MIN_COUNT
            matrix = np.stack([feature[is_kept] for feature in features], 1, dtype=np.float32)
            parts.append([*(column[is_kept] for column in columns), matrix])
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

    def count_word_bigrams(
        self, is_word_end: WordEnds, min_count: int
    ) -> Iterator[tuple[slice, int, int]]:
        """Count the n-grams that consist of two words of at least two characters each.

        Args:
            is_word_end: The segmentation.
            min_count: Word bigrams with fewer occurrences are left out.

        Yields:
            The span of the n-gram's first occurrence, the word bigram's count, and the count of its
            first word.
        """
        word_lengths, word_counts = self._count_words(is_word_end)
        for length, table in self._tables.items():
            for split in range(2, length - 1):
                counts = table.sum_values(
                    (word_lengths[table.starts] == split)
                    & (word_lengths[table.starts + split] == length - split)
                )
                first_counts = word_counts[split][self._get_part_ids(table, split, 0)]
                rows = np.stack([table.first_starts, counts, first_counts], 1)[counts >= min_count]
                for start, count, first_count in rows.astype(int).tolist():
                    yield slice(start, start + length), count, first_count

    def _count_words(self, is_word_end: WordEnds) -> tuple[Integers, dict[int, Floats]]:
        """Return the length of the word at each start, and each n-gram's count as a word."""
        stops = np.flatnonzero(is_word_end) + 1
        word_lengths = np.zeros(len(is_word_end), np.int32)
        word_lengths[np.r_[0, stops[:-1]]] = np.diff(stops, prepend=0)
        return word_lengths, {
            length: table.sum_values(word_lengths[table.starts] == length)
            for length, table in self._tables.items()
        }

    def _extend_ngrams(self, table: _NgramTable, offset: int) -> tuple[Integers, Integers]:
        """Return the starts with a Chinese character at `offset`, and the extended keys."""
        is_kept = self._is_han[table.starts + offset]
        starts = table.starts[is_kept]
        return starts, table.ids[is_kept].astype(np.int64) << 32 | self._code_points[
            starts + offset
        ]

    def _compute_branching_entropy(self, table: _NgramTable, offset: int) -> Floats:
        """Normalized to at most 1. Each neighbour that is not Chinese counts as a new type."""
        keys, counts = np.unique(self._extend_ngrams(table, offset)[1], return_counts=True)
        concentration = np.bincount(keys >> 32, counts * np.log(counts), len(table.counts))
        return 1 - concentration / (table.counts * np.log(table.counts))

    def _list_parts(self, table: _NgramTable) -> list[list[tuple[int, int]]]:
        """List the length and offset of the left and the right part, for each binary split."""
        splits = range(1, table.length)
        return [
            [(split, 0) for split in splits],
            [(table.length - split, split) for split in splits],
        ]

    def _get_part_ids(self, table: _NgramTable, length: int, offset: int) -> Integers:
        """Return the ID of one part of each n-gram, in the table of that `length`."""
        return self._tables[length].id_by_start[table.first_starts + offset]

    def _compute_association(self, table: _NgramTable) -> list[Floats]:
        """Compute the PMI, and the probability given each part, at the weakest split."""
        left, right = (
            np.log(
                [
                    self._tables[n].counts[self._get_part_ids(table, n, offset)]
                    for n, offset in parts
                ]
            )
            for parts in self._list_parts(table)
        )
        denominators = (
            left + right - np.log(len(self._code_points)),
            *np.sort([left, right], axis=0),
        )
        return [np.log(table.counts) - logs.max(axis=0) for logs in denominators]

    def _compute_part_frequencies(
        self, table: _NgramTable, word_lengths: Integers, word_counts: dict[int, Floats]
    ) -> list[Floats]:
        """Measure how often the parts are words elsewhere, which is rare for a name."""

        def count_other_uses(length: int, offset: int) -> Floats:
            inside_counts = table.sum_values(word_lengths[table.starts + offset] == length)
            return word_counts[length][self._get_part_ids(table, length, offset)] - inside_counts

        uses = np.array(
            [[count_other_uses(*part) for part in parts] for parts in self._list_parts(table)]
        )
        expected = (uses + 0.1).prod(axis=0).max(axis=0) / np.count_nonzero(word_lengths)
        min_uses, max_uses = uses.min(axis=0).max(axis=0), uses.max(axis=0).min(axis=0)
        return [
            np.log(count / table.counts) for count in (expected, min_uses + 0.5, max_uses + 0.5)
        ]

    def _compute_boundary_rate(
        self, table: _NgramTable, offset: int, is_word_end: WordEnds, shift: int
    ) -> Floats:
        """Measure how often an outer character has a boundary on its inner side elsewhere."""
        unigrams, ids = self._tables[1], self._get_part_ids(table, 1, offset)
        boundaries = unigrams.sum_values(is_word_end[unigrams.starts + shift])[ids]
        boundaries -= table.sum_values(is_word_end[table.starts + offset + shift])
        return np.log((boundaries + 0.5) / (unigrams.counts[ids] - table.counts + 1))
