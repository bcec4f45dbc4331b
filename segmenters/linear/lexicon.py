"""Lexicon features: the training words and the entries of word lists, each with a frequency bin.

One trie holds them all. Its word column has one byte for each lexicon channel.

A training word's bin says how often its string is a word where it occurs. Bins are jackknifed:
each training sentence sees those of the other folds. Otherwise all its words would be known, and
the model would not learn to segment unknown words.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import (
    BOUNDARY,
    NEWLINE,
    NO_BOUNDARY,
    UNCONSTRAINED,
    CodePoints,
    Constraints,
    to_code_points,
    to_text,
)
from segmenters.kernels.compiler import inline_kernel, int64, kernel
from segmenters.kernels.trie import (
    NO_NODE,
    NO_WORD,
    WORD,
    Trie,
    advance_walks,
    build_trie,
    find_child,
    find_root_child,
)
from segmenters.linear.characters import generalize_code_points
from segmenters.text.vocabulary import Vocabulary
from segmenters.training.privacy import MIN_RAW_COUNT
from segmenters.training.text import TrainingText

type Bins = NDArray[np.uint8]
BIN_BITS, SIZE_BITS, CHANNEL_BITS = 3, 2, 8
_MAX_SIZE = (1 << SIZE_BITS) - 1
TRAINED, DICTIONARY, TERMS = range(3)
"""The channels: the training words, all word lists, and the lists other than jieba's."""
MAX_LENGTH = 12
"""Longer words give no features."""
WORD_ROWS = 8
SINGLE, PAIR, BEGIN, END, WITHIN, ACROSS, _STARTS, _NODES = range(WORD_ROWS)
"""The rows that `mark_words` writes."""
_CHANNELS = {"training": [TRAINED], "jieba": [DICTIONARY], "terms": [DICTIONARY, TERMS]}
_CHANNEL_ONES = sum(1 << CHANNEL_BITS * channel for channel in (TRAINED, DICTIONARY, TERMS))
_WORD_FRACTIONS = (0.1, 0.5, 0.9)
"""Bin edges for the fraction of a string's occurrences as a word. Words seen once have bin 1 or 2,
and the others 3 to 6."""


class BinnedLexicon(NamedTuple):
    """A word list in its stored form.

    Attributes:
        words: Each word followed by LF.
        bins: The frequency bin of each word, up to 7. Bin 0 means that the word is unknown.
        counts: The frequency of each training word. Other lists and old formats have none.
    """

    words: str
    bins: Bins
    counts: NDArray[np.float64] | None = None


class Lexicon:
    """The trie that lexicon features are read from.

    Args:
        lists: Word lists named `training`, `jieba` and `terms`. The last two are optional.
        normalize: Whether all digits, and all Latin letters, count as one character.
    """

    def __init__(self, lists: Mapping[str, BinnedLexicon], normalize: bool) -> None:
        self.lists, self.normalize = dict(lists), normalize

    @cached_property
    def trie(self) -> Trie:
        """The trie of all lists. A model whose tables are cached never builds it."""
        words = to_code_points("".join(word_list.words for word_list in self.lists.values()))
        words = generalize_code_points(words, self.normalize)
        trie = build_trie(to_text(words))
        trie[:, WORD] = 0
        stops = np.cumsum([len(word_list.bins) for word_list in self.lists.values()])
        self._nodes = dict(zip(self.lists, np.split(_find_nodes(trie, words), stops), strict=False))
        for name, word_list in self.lists.items():
            self._write_bins(trie, name, word_list.bins)
        return trie

    def set_training_bins(self, bins: Bins) -> None:
        """Replace the bins of the training words by `bins`."""
        self.lists["training"] = self.lists["training"]._replace(bins=bins)
        _get_channel(self.trie, TRAINED)[self._nodes["training"]] = 0
        self._write_bins(self.trie, "training", bins)

    def _write_bins(self, trie: Trie, name: str, bins: Bins) -> None:
        # Words that differ only in digits or letters share a node.
        for channel in _CHANNELS[name]:
            np.maximum.at(_get_channel(trie, channel), self._nodes[name], bins)


def _get_channel(trie: Trie, channel: int) -> Bins:
    return trie.view(np.uint8)[:, trie.itemsize * WORD + channel]


@kernel
def _find_nodes(trie: Trie, words: CodePoints) -> NDArray[np.int64]:
    nodes, count, begins = np.empty(len(words), np.int64), 0, True
    for code_point in words:
        if code_point == NEWLINE:
            count += not begins
        else:
            nodes[count] = (
                find_root_child(trie, code_point)
                if begins
                else find_child(trie, nodes[count], code_point)
            )
        begins = code_point == NEWLINE
    return nodes[:count]


def collect_training_words(gold: TrainingText, pseudo_labelled: TrainingText) -> Vocabulary:
    """Count the fully labelled words, in sorted order.

    Args:
        gold: Text whose words are all kept.
        pseudo_labelled: Text whose words are kept from `MIN_RAW_COUNT` occurrences on.
    """
    counts, raw_counts = (
        Counter(to_text(_extract_labelled_words(text.code_points, text.boundary_labels)).split())
        for text in (gold, pseudo_labelled)
    )
    counts.update({word: count for word, count in raw_counts.items() if count >= MIN_RAW_COUNT})
    return Vocabulary.from_counts(dict(sorted(counts.items())))


@kernel
def _extract_labelled_words(code_points: CodePoints, boundary_labels: Constraints) -> CodePoints:
    words, size, start, is_known = np.empty(2 * len(code_points), np.uint32), 0, 0, True
    for i in range(len(code_points)):
        words[size], words[size + 1] = code_points[i], NEWLINE
        size, is_known = size + 1, is_known and boundary_labels[i] != UNCONSTRAINED
        if boundary_labels[i] >= BOUNDARY:
            size = start = size + 1 if is_known else start
            is_known = True
    return words[:size]


def compute_jackknife_bins(
    words: str, folds: Sequence[Sequence[TrainingText]], normalize: bool
) -> list[Bins]:
    """Compute the frequency bins of the training words.

    Args:
        words: The training words, each followed by LF.
        folds: The texts of each fold.
        normalize: As for `Lexicon`.

    Returns:
        For each fold the bins from all other folds, and then the bins from all folds.
    """
    trie = build_trie(to_text(generalize_code_points(to_code_points(words), normalize)))
    counts = np.zeros((len(folds) + 1, words.count("\n"), 2), np.int32)
    for fold_counts, fold in zip(counts, folds, strict=False):
        for text in fold:
            _count_occurrences(
                trie,
                generalize_code_points(text.code_points, normalize),
                text.boundary_labels,
                fold_counts,
            )
    as_word, as_string = np.moveaxis(counts.sum(axis=0, dtype=np.int32) - counts, 2, 0)
    reliability = sum(
        (as_word > fraction * as_string).astype(np.uint8) for fraction in _WORD_FRACTIONS
    )
    bins = np.where(as_word == 0, 0, np.where(as_word == 1, 1 + (reliability > 1), 3 + reliability))
    return list(bins.astype(np.uint8))


@kernel
def _count_occurrences(
    trie: Trie, code_points: CodePoints, boundary_labels: Constraints, counts: NDArray[np.int32]
) -> None:
    """Add to `counts` (words, 2) each string's occurrences as a word, and all its labelled ones."""
    for start in range(len(code_points)):
        # Before the first character, the index wraps round to the last LF.
        is_word, is_non_word = (
            boundary_labels[start - 1] >= BOUNDARY,
            boundary_labels[start - 1] == NO_BOUNDARY,
        )
        node, last = find_root_child(trie, code_points[start]), start
        while node != NO_NODE and last - start < MAX_LENGTH:
            if trie[node, WORD] != NO_WORD:
                as_word = is_word & (boundary_labels[last] == BOUNDARY)
                counts[trie[node, WORD], 0] += as_word
                counts[trie[node, WORD], 1] += (
                    as_word | is_non_word | (boundary_labels[last] == NO_BOUNDARY)
                )
            is_word, is_non_word = (
                is_word & (boundary_labels[last] == NO_BOUNDARY),
                is_non_word | (boundary_labels[last] == BOUNDARY),
            )
            last += 1
            node = find_child(trie, node, code_points[last])


@inline_kernel
def _select_max_bytes(left: int, right: int) -> int:
    """Return the bytewise maximum. All bytes must be below 128."""
    is_larger = ((left | _CHANNEL_ONES << 7) - right) >> 7 & _CHANNEL_ONES
    return right ^ ((left ^ right) & is_larger * 0xFF)


@inline_kernel
def mark_words(trie: Trie, code_points: CodePoints, rows: NDArray[np.uint32]) -> None:
    """Write the matches of `trie` in `code_points`, which end in LF, into zeroed `rows` (8, n).

    Each value has one byte per channel. SINGLE and PAIR get the bins of the character and of the
    bigram that starts there. BEGIN, END, WITHIN and ACROSS describe the longest word that
    begins at the position, ends at it, strictly contains it, and crosses the boundary after it:
    its bin, and above that its size. Sizes 1, 2 and 3 stand for two, three and more characters.
    """
    starts, nodes = rows[_STARTS], rows[_NODES]
    for start in range(len(code_points)):
        starts[start], nodes[start] = start, find_root_child(trie, code_points[start])
        rows[SINGLE, start] = trie[nodes[start], WORD]
    walks = len(code_points) - 1
    for last in range(1, MAX_LENGTH):
        walks = advance_walks(trie, code_points[last:], starts, nodes, walks)
        if not walks:
            break
        ends, size = rows[END, last:], min(last, _MAX_SIZE) << BIN_BITS
        for k in range(walks):
            start, bins = starts[k], int64(trie[nodes[k], WORD])
            word = bins | ((bins | bins >> 1 | bins >> 2) & _CHANNEL_ONES) * size
            if last == 1:
                rows[PAIR, start], rows[BEGIN, start], ends[start] = bins, word, word
                continue
            rows[BEGIN, start] = _select_max_bytes(rows[BEGIN, start], word)
            ends[start] = _select_max_bytes(ends[start], word)
            for offset in range(1, last):
                position = np.uint64(start + offset)
                rows[WITHIN, position] = _select_max_bytes(rows[WITHIN, position], word)
    for i in range(len(code_points)):
        rows[ACROSS, i] = _select_max_bytes(rows[BEGIN, i], rows[WITHIN, i])


GradedWords = BinnedLexicon  # Stored pickles name it.
