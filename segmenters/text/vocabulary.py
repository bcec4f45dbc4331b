"""Words with frequencies, from a caller's dictionary or from training text."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.files.characters import strip_invisible
from segmenters.kernels.trie import Trie, build_trie
from segmenters.storage.model_directory import SavedModel
from segmenters.text.identifiers import MASK_CHARACTER, mask_identifiers
from segmenters.text.validation import to_strings

type Dictionary = Mapping[str, int | None] | Sequence[str] | frozenset[str] | set[str] | str | Path
"""Words, with or without frequencies, or the path of a dictionary file in UTF-8."""

log = logging.getLogger(__name__)
_MAX_EXAMPLES = 5
_SENTENCES_PER_BATCH = 4096


class CorpusWords(frozenset[str]):
    """The training corpus's own word list. As a dictionary, it leaves the track closed."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """An immutable sequence of normalized words with their frequencies.

    The words stay in one buffer, so that loading a model creates no string for each of them.

    Attributes:
        text: The words, each followed by LF.
        frequencies: (words,). All are 1 where the source has no frequencies.
    """

    text: str
    frequencies: NDArray[np.float64]

    @classmethod
    def from_counts(cls, counts: Mapping[str, float]) -> Self:
        """Build a vocabulary from the frequency of each word in `counts`."""
        return cls(join_lines(counts), np.fromiter(counts.values(), np.float64, len(counts)))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Build a vocabulary without frequencies from `text`, which has LF after each word."""
        return cls(text, np.ones(text.count("\n")))

    @classmethod
    def from_sentences(cls, sentences: Iterable[str], *, drop_identifiers: bool) -> Self:
        """Count the words of training text.

        Args:
            sentences: Sentences with spaces between their words.
            drop_identifiers: Whether to leave out the words that overlap an identifier, such as a
                phone number or an e-mail address.
        """
        if not drop_identifiers:
            return cls.from_counts(count_words(sentences))
        batches = batched(sentences, _SENTENCES_PER_BATCH, strict=False)
        counts = count_words(mask_identifiers("\n".join(batch)) for batch in batches)
        return cls.from_counts({w: n for w, n in counts.items() if MASK_CHARACTER not in w})

    @classmethod
    def from_saved(cls, saved: SavedModel, words_key: str, frequencies_key: str) -> Self:
        """Read the arrays `words_key` and, if it exists, `frequencies_key` of `saved`."""
        text = saved.text(words_key)
        if frequencies_key not in saved.arrays:
            return cls.from_text(text)
        return cls(text, saved.array(frequencies_key, np.float64, text.count("\n")))

    @classmethod
    def concatenate(cls, vocabularies: Sequence[Vocabulary]) -> Self:
        """Join `vocabularies`. Of a repeated word, the trie has the last occurrence."""
        frequencies = np.concatenate([np.empty(0), *(part.frequencies for part in vocabularies)])
        return cls("".join(part.text for part in vocabularies), frequencies)

    def __len__(self) -> int:
        return len(self.frequencies)

    def __iter__(self) -> Iterator[str]:
        return iter(self.text.split("\n")[:-1])

    def to_counts(self) -> dict[str, float]:
        """Map each word to its frequency."""
        return dict(zip(self, self.frequencies.tolist(), strict=True))

    @cached_property
    def trie(self) -> Trie:
        """The words' trie, whose values index `frequencies`."""
        return build_trie(self.text)


def count_words(sentences: Iterable[str]) -> Counter[str]:
    """Count the whitespace-separated words of `sentences`."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        counts.update(sentence.split())
    return counts


def join_lines(words: Iterable[str]) -> str:
    """Join `words` with LF after each."""
    return "\n".join([*words, ""])


def load_entries(dictionary: Dictionary, name: str) -> dict[str, int]:
    """Read and clean a dictionary. Entries that can never match are dropped and logged.

    Args:
        dictionary: Words, a mapping from words to frequencies, or the path of a file.
        name: What to call the dictionary in messages.

    Returns:
        The frequency of each word, which is at least 1.
    """
    if isinstance(dictionary, str | os.PathLike):
        from segmenters.files.dictionary import read_dictionary

        dictionary = read_dictionary(Path(dictionary).expanduser())
    if isinstance(dictionary, Mapping):
        to_strings(dictionary.keys(), f"the {name}")
        entries = {word: _check_frequency(word, n, name) for word, n in dictionary.items()}
    else:
        words = to_strings(dictionary, f"the {name}")
        is_unordered = isinstance(dictionary, set | frozenset)
        entries = dict.fromkeys(sorted(words) if is_unordered else words, 1)
    if strip_invisible(" ".join(entries)).split() == list(entries):
        return entries
    entries = _sum_counts([strip_invisible(word).strip() for word in entries], entries.values())
    invalid = [word for word in entries if word.split() != [word]]
    drop_entries(entries, invalid, name, "a word is never empty and never contains whitespace")
    return entries


def normalize_entries(
    entries: Mapping[str, int], normalize: Callable[[str], str]
) -> Mapping[str, int]:
    """Apply `normalize` to the words of `entries`, and sum the counts of those that merge."""
    text = join_lines(entries)
    normalized = normalize(text)
    return entries if normalized == text else _sum_counts(normalized.split(), entries.values())


def drop_entries(entries: dict[str, int], words: list[str], name: str, reason: str) -> None:
    """Remove `words` from `entries`, and log the dictionary's `name` with the `reason`."""
    for word in words:
        del entries[word]
    if words:
        examples = ", ".join(map(repr, words[:_MAX_EXAMPLES]))
        log.warning(
            "%d of the %s's entries cannot take effect (%s): %s", len(words), name, reason, examples
        )


def _check_frequency(word: str, count: Any, name: str) -> int:
    if type(count) is int and count > 0:
        return count
    is_valid = count is None or (isinstance(count, Real) and 0 <= float(count) < float("inf"))
    require(is_valid, f"in the {name}, {word!r} has {count!r}, which is not a frequency")
    return count or 1


def _sum_counts(words: Iterable[str], counts: Iterable[int]) -> dict[str, int]:
    totals: dict[str, int] = {}
    for word, count in zip(words, counts, strict=True):
        totals[word] = totals.get(word, 0) + count
    return totals
