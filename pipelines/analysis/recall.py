"""Recall within groups of gold words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from scorers.words import SegmentedText
from segmenters.files.characters import HAN

_FREQUENCY_BINS = [1, 2, 10, 100]
# The first matching class applies, so 2001年 and A4 are numbers.
_CLASSES = {
    "Number": regex.compile(r"\d|^[〇○零一二两兩三四五六七八九十百千万萬亿億]+$"),
    "Latin": regex.compile(r"\p{Latin}"),
    "Han": regex.compile(HAN),
    "Other": regex.compile(""),
}


@dataclass(frozen=True)
class Grouping:
    """A partition of the gold words.

    Attributes:
        title: The property that the words are grouped by.
        labels: The name of each group.
        members: For each gold word, its index into `labels`.
        is_ordered: Whether the groups are ordinal.
    """

    title: str
    labels: list[str]
    members: NDArray[np.intp]
    is_ordered: bool = True

    @classmethod
    def from_members(
        cls, title: str, labels: Sequence[str], members: NDArray[np.intp], is_ordered: bool = True
    ) -> Grouping:
        """Build a grouping without empty groups. The class describes the arguments."""
        is_used = np.bincount(members, minlength=len(labels)) > 0
        used_labels = [label for label, used in zip(labels, is_used, strict=True) if used]
        return cls(title, used_labels, (np.cumsum(is_used) - 1)[members], is_ordered)

    def count_words(self) -> list[int]:
        """Return the number of gold words in each group."""
        return np.bincount(self.members).tolist()

    def compute_recall(self, is_correct: NDArray[np.bool_]) -> list[float]:
        """Return each group's recall; `is_correct` marks the gold words that were predicted."""
        return (np.bincount(self.members, is_correct) / self.count_words()).tolist()


def build_word_groupings(
    gold: SegmentedText, training_counts: Mapping[str, int | None]
) -> list[Grouping]:
    """Group words by length, training frequency, character class and sentence length.

    Args:
        gold: The gold segmentation.
        training_counts: The training frequency of each in-vocabulary word, or None for a word
            that is only in a word list. If empty, the grouping by frequency is omitted.
    """
    types = {word: index for index, word in enumerate(dict.fromkeys(gold.words))}
    tokens = np.fromiter(map(types.__getitem__, gold.words), np.intp, len(gold.words))

    def map_words(measure: Callable[[str], int]) -> NDArray[np.intp]:
        return np.fromiter(map(measure, types), np.intp, len(types))[tokens]

    # A word that a word list has and the training text lacks is rare, not OOV.
    frequencies = map_words(lambda word: training_counts.get(word) or word in training_counts)
    if any(training_counts.values()):
        rarest = "1" if all(training_counts.values()) else "0–1"
        labels = ["OOV", rarest, *_format_ranges(_FREQUENCY_BINS[1:])]
        bins = np.digitize(frequencies, _FREQUENCY_BINS)
        by_frequency = Grouping.from_members("training frequency", labels, bins)
    else:
        by_frequency = Grouping.from_members("training vocabulary", ["OOV", "Listed"], frequencies)
    sentences = np.searchsorted(gold.line_stops, gold.word_stops)
    sentence_lengths = np.diff(gold.line_stops, prepend=0)[sentences]
    return [
        _group_by_size("word length", map_words(len), [1, 2, 3, 4, 5]),
        *([by_frequency] if training_counts else []),
        Grouping.from_members(
            "character class", list(_CLASSES), map_words(_classify_word), is_ordered=False
        ),
        _group_by_size("sentence length", sentence_lengths, [1, 20, 50, 100, 200]),
    ]


def _classify_word(word: str) -> int:
    return next(index for index, regexp in enumerate(_CLASSES.values()) if regexp.search(word))


def _group_by_size(title: str, sizes: NDArray[np.intp], lower_bounds: list[int]) -> Grouping:
    return Grouping.from_members(
        title, _format_ranges(lower_bounds), np.digitize(sizes, lower_bounds[1:])
    )


def _format_ranges(lower_bounds: list[int]) -> list[str]:
    closed = zip(lower_bounds, (low - 1 for low in lower_bounds[1:]), strict=False)
    return [*(str(a) if a == b else f"{a}–{b}" for a, b in closed), f"{lower_bounds[-1]}+"]
