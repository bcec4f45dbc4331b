"""The record of labelled text that all trainers read."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.kernels.code_points import (
    BOUNDARY,
    NEWLINE,
    NO_BOUNDARY,
    UNCONSTRAINED,
    WHITESPACE,
    CodePoints,
    Constraints,
    WordEnds,
    encode_utf32,
    join_words,
    scan_whitespace,
    to_text,
)

_MIN_WEIGHT, _MAX_WEIGHT = 1e-6, 1e6
"""Trainers square the weights in single precision."""


@dataclass(frozen=True, eq=False)
class TrainingText:
    """Lines of text with a label for each position. `TrainingText.of` builds one from strings.

    Attributes:
        code_points: uint32 (n,). Each line ends in LF, and no line is empty.
        boundary_labels: uint8 (n,). BOUNDARY if a word ends at the position, NO_BOUNDARY if none
            does, UNCONSTRAINED if that is unknown, and WHITESPACE at each LF.
        weight: The sample weight of each position, from 1e-6 to 1e6.
        source: The name of the corpus.
    """

    code_points: CodePoints
    boundary_labels: Constraints
    weight: float = 1.0
    source: str = "train"

    def __post_init__(self) -> None:
        code_points, labels = self.code_points, self.boundary_labels
        require(
            _MIN_WEIGHT <= self.weight <= _MAX_WEIGHT,
            f"weight must be from {_MIN_WEIGHT:g} to {_MAX_WEIGHT:g}, got {self.weight!r}",
        )
        require(
            (code_points.dtype, code_points.ndim) == (np.uint32, 1)
            and code_points.max(initial=0) <= sys.maxunicode,
            "code_points must be a one-dimensional uint32 array of Unicode code points",
        )
        require(
            (labels.dtype, labels.shape) == (np.uint8, code_points.shape),
            f"boundary_labels must be uint8 with the shape of code_points {code_points.shape}, "
            f"got {labels.dtype} {labels.shape}",
        )
        is_newline = code_points == NEWLINE
        require(
            labels.max(initial=0) <= WHITESPACE
            and np.array_equal(is_newline, labels == WHITESPACE)
            and is_newline[-1:].all()
            and (labels[np.flatnonzero(is_newline) - 1] == BOUNDARY).all(),
            "each line must end in BOUNDARY and an LF, and only LF may be labelled WHITESPACE",
        )

    @classmethod
    def of(
        cls,
        lines: Iterable[str],
        *,
        complete: bool = True,
        weight: float = 1.0,
        source: str = "train",
    ) -> TrainingText:
        """Build a training text from strings.

        Args:
            lines: Sentences in which whitespace is a word boundary. Empty ones are skipped.
            complete: If true, no other position is a boundary. If false, the others are unknown.
            weight: The sample weight of each position.
            source: The name of the corpus.
        """
        joined = "\n".join([*(line.replace("\n", " ") for line in lines), ""])
        code_points, labels = scan_whitespace(encode_utf32(joined))
        is_kept = (labels != WHITESPACE) | (code_points == NEWLINE)
        code_points, labels = code_points[is_kept], labels[is_kept]
        is_kept = (labels != WHITESPACE) | (np.roll(labels, 1) != WHITESPACE)
        code_points, labels = code_points[is_kept], labels[is_kept]
        if complete:
            labels[labels == UNCONSTRAINED] = NO_BOUNDARY
        return cls(code_points, labels, weight, source)

    @classmethod
    def joined(cls, texts: Sequence[TrainingText]) -> TrainingText:
        """Concatenate `texts`. The weights and sources of several texts are not kept."""
        if len(texts) == 1:
            return texts[0]
        return cls(
            np.concatenate([np.empty(0, np.uint32), *(text.code_points for text in texts)]),
            np.concatenate([np.empty(0, np.uint8), *(text.boundary_labels for text in texts)]),
        )

    def __len__(self) -> int:
        return len(self.code_points)

    @property
    def constraints(self) -> Constraints:
        """The decoder's constraints for this text, which are its line ends."""
        is_newline = self.boundary_labels == WHITESPACE
        return is_newline * np.uint8(WHITESPACE) | np.roll(is_newline, -1) * np.uint8(BOUNDARY)

    @property
    def ends(self) -> WordEnds:
        """The known word ends. LF counts as one."""
        return self.boundary_labels >= BOUNDARY

    @property
    def is_complete(self) -> bool:
        """Whether every label is known."""
        return not (self.boundary_labels == UNCONSTRAINED).any()

    @cached_property
    def line_offsets(self) -> NDArray[np.int64]:
        """The start of each line, and then the length of the text."""
        return np.concatenate(([0], np.flatnonzero(self.code_points == NEWLINE) + 1))

    @property
    def line_count(self) -> int:
        """The number of lines."""
        return len(self.line_offsets) - 1

    def take_lines(self, indices: NDArray[np.int64]) -> TrainingText:
        """Return the lines at `indices`, with the same weight and source."""
        stops = self.line_offsets[indices + 1]
        lengths = stops - self.line_offsets[indices]
        positions = np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        labels = self.boundary_labels[positions]
        return replace(self, code_points=self.code_points[positions], boundary_labels=labels)

    def split_lines(self) -> list[str]:
        """Return the lines without spaces."""
        return to_text(self.code_points).split("\n")[:-1]

    def sentences(self) -> list[str]:
        """Return the lines with one space at each known boundary."""
        spaced = join_words(self.code_points.tobytes(), self.boundary_labels, self.ends)
        return to_text(spaced).split("\n")[:-1]

    def count_word_errors(self, is_word_end: WordEnds) -> tuple[NDArray[np.float64], int]:
        """Compare predicted words with the labels. An unknown label agrees with any prediction.

        Args:
            is_word_end: The prediction for each position.

        Returns:
            The number of wrong and missing words in each line, and the total number of gold and
            predicted words.
        """
        labels = self.boundary_labels
        predicted = (is_word_end | (self.constraints == BOUNDARY)) & (labels != WHITESPACE)
        gold = np.where(labels == UNCONSTRAINED, predicted, labels == BOUNDARY)
        positions = np.flatnonzero(gold | predicted)
        is_shared = (gold & predicted)[positions]
        # The last position is shared, so the first word's start wraps round correctly.
        errors = np.where(is_shared, 2 * ~np.roll(is_shared, 1), 1)
        lines = np.searchsorted(self.line_offsets, positions, "right") - 1
        return np.bincount(lines, errors).astype(float), int(gold.sum() + predicted.sum())

    def f1(self, is_word_end: WordEnds) -> float:
        """Compute the word F1 of `is_word_end`, the prediction for each position."""
        errors, word_count = self.count_word_errors(is_word_end)
        return float((word_count - errors.sum()) / word_count)
