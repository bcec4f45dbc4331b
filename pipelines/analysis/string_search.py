"""Vectorized string search over a corpus with polynomial hashes, without a Python object per word.

A string's hash is the sum of its code points times increasing powers of `_BASE`, modulo 2**64, so
the hash of a concatenation can be computed from the hashes of its parts.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenters.kernels.code_points import to_code_points

type Hashes = NDArray[np.uint64]

_MAX_LENGTH = 24  # Longer strings are not searched for.
_BASE = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(_MAX_LENGTH + 1, _BASE))
_SHIFTS = np.r_[np.uint64(1), _POWERS]
_FILTER_BITS = 22
_BATCH_SENTENCES = 1024
_MAX_NGRAM_WORDS = 4


@dataclass(frozen=True)
class HashedWords:
    """The words of some sentences, in order.

    Attributes:
        sentences: Sentences with single spaces between their words.
        hashes: The hash of each word.
        lengths: The length of each word.
        sentence_starts: The index of each sentence's first word, followed by the word count.
    """

    sentences: Sequence[str]
    hashes: Hashes
    lengths: NDArray[np.int32]
    sentence_starts: NDArray[np.intp]

    @classmethod
    def from_sentences(cls, sentences: Sequence[str]) -> HashedWords:
        """Hash the words of `sentences`, which single spaces separate."""
        hashes, lengths, is_last = [np.empty(0, np.uint64)], [np.empty(0, np.int32)], [[True]]
        for first in range(0, len(sentences), _BATCH_SENTENCES):
            text = to_code_points("\n".join(sentences[first : first + _BATCH_SENTENCES]) + "\n")
            is_separator = (text == ord(" ")) | (text == ord("\n"))
            stops = np.flatnonzero(is_separator)
            starts = np.r_[0, stops[:-1] + 1]
            offsets = np.arange(len(text)) - np.repeat(starts, stops - starts + 1)
            sums = np.cumsum(_POWERS.take(offsets, mode="clip") * (text * ~is_separator))
            hashes.append(np.diff(sums[stops], prepend=np.uint64(0)))
            lengths.append((stops - starts).astype(np.int32))
            is_last.append(text[stops] == ord("\n"))
        sentence_starts = np.flatnonzero(np.concatenate(is_last))
        return cls(sentences, np.concatenate(hashes), np.concatenate(lengths), sentence_starts)

    def get_ngram(self, index: int, count: int) -> str:
        """Return `count` words of one sentence, starting with the word at `index`."""
        sentence = int(np.searchsorted(self.sentence_starts, index, side="right")) - 1
        first = int(self.sentence_starts[sentence])
        start = int(self.lengths[first:index].sum()) + index - first
        length = int(self.lengths[index : index + count].sum()) + count - 1
        return self.sentences[sentence][start : start + length]


class _HashIndex:
    """Binary search in sorted hashes, behind a bitmap that rejects most misses."""

    def __init__(self, keys: Hashes) -> None:
        self.keys = keys
        self.bitmap = np.zeros(1 << _FILTER_BITS, bool)
        self.bitmap[self._compute_slots(keys)] = True

    def find_matches(self, queries: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the indices of the matches in `queries` and in the keys."""
        candidates = np.flatnonzero(self.bitmap[self._compute_slots(queries)])
        indices = np.minimum(np.searchsorted(self.keys, queries[candidates]), len(self.keys) - 1)
        is_match = self.keys[indices] == queries[candidates]
        return candidates[is_match], indices[is_match]

    @staticmethod
    def _compute_slots(hashes: Hashes) -> NDArray[np.int64]:
        return (hashes >> np.uint64(64 - _FILTER_BITS)).view(np.int64)


def find_substrings(words: Sequence[str], text: str) -> list[str]:
    """Return the `words` that are substrings of `text`, sorted."""
    words = [word for word in words if 0 < len(word) <= _MAX_LENGTH and len(word.split()) == 1]
    keys, word_indices = np.unique(HashedWords.from_sentences(words).hashes, return_index=True)
    hash_index, code_points = _HashIndex(keys), to_code_points(text)
    hashes, is_substring = np.zeros(len(code_points), np.uint64), np.zeros(len(keys), bool)
    for offset in range(min(max(map(len, words), default=0), len(code_points))):
        hashes = hashes[: len(code_points) - offset] + _POWERS[offset] * code_points[offset:]
        is_substring[hash_index.find_matches(hashes)[1]] = True
    return sorted(words[index] for index in word_indices[is_substring])


def find_inconsistencies(words: HashedWords, max_examples: int) -> dict[str, Any]:
    """Find strings that are annotated both as one word and as two to four words.

    Args:
        words: The corpus.
        max_examples: The number of examples, which are ranked by their minority annotation's count.

    Returns:
        The `inconsistent` section of `audit.json`.
    """
    types, word_counts = np.unique(words.hashes, return_counts=True)
    hash_index = _HashIndex(types)
    starts_sentence = np.zeros(len(words.hashes) + 1, bool)
    starts_sentence[words.sentence_starts] = True
    hashes, lengths = words.hashes, words.lengths
    matches, split_counts = [], np.zeros_like(word_counts)
    for order in range(2, min(_MAX_NGRAM_WORDS, len(words.hashes)) + 1):
        last = slice(order - 1, len(words.hashes))
        hashes = hashes[:-1] + _SHIFTS.take(lengths[:-1], mode="clip") * words.hashes[last]
        lengths = lengths[:-1] + words.lengths[last]
        lengths[starts_sentence[last]] = _MAX_LENGTH + 1
        starts, type_ids = hash_index.find_matches(hashes)
        is_valid = lengths[starts] <= _MAX_LENGTH
        matches.append((order, starts[is_valid], type_ids[is_valid]))
        split_counts += np.bincount(type_ids[is_valid], minlength=len(types))
    minority_counts = np.minimum(word_counts, split_counts)

    def build_example(type_id: int) -> dict[str, Any]:
        spans = [
            (start, order) for order, starts, ids in matches for start in starts[ids == type_id]
        ]
        # Word lengths identify a segmentation, so each one is converted to text only once.
        keys = [words.lengths[start : start + order].tobytes() for start, order in spans]
        span_by_key = dict(zip(keys, spans, strict=True))
        splits = {words.get_ngram(*span_by_key[key]): n for key, n in Counter(keys).most_common()}
        word = next(iter(splits)).replace(" ", "")
        return {"word": word, "whole": int(word_counts[type_id]), "split": splits}

    ranking = np.argsort(-minority_counts, kind="stable")[:max_examples]
    return {
        "strings": int(np.count_nonzero(minority_counts)),
        "minority_occurrences": int(minority_counts.sum()),
        "examples": [build_example(type_id) for type_id in ranking if minority_counts[type_id]],
    }
