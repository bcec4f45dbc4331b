"""jieba's dictionary: word frequencies, and a program's changes to them."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import regex

from segmenters.files.jieba_package import read_jieba_dictionary

# As in jieba, no path splits a Latin word, a number or a run of ASCII symbols.
_UNIT = regex.compile(r"(?V1)[\w--\p{Han}]+(?:\.\d+)?%?|[+#&._%\-]+|\X")
_PREFIX_LENGTH = 2


class _MainDictionary:
    """The unchanging `words`, or jieba's for None. Its tables are built at first use."""

    def __init__(self, words: Mapping[str, int] | None) -> None:
        self._words = words

    @cached_property
    def content(self) -> tuple[Mapping[str, int], int]:
        """The frequencies and their total."""
        words = self._words
        return read_jieba_dictionary() if words is None else (words, sum(words.values()))

    @cached_property
    def max_lengths(self) -> dict[str, int]:
        return _index_lengths(self.content[0])


_DEFAULT_DICTIONARY = _MainDictionary(None)


@dataclass(eq=False, repr=False)
class JiebaDictionary(Mapping[str, int]):
    """Maps words to frequencies on jieba's scale. jieba's own file is read at first use.

    Attributes:
        main: The words of `set_dictionary`, or None for jieba's own.
        entries: The frequency of each changed word: 0 if it is deleted, and None if it is to be
            computed.
        splits: The segments that `suggest_freq` has split a word into.
        added_total: The sum of the frequencies that were given for `entries`.
    """

    main: Mapping[str, int] | None = None
    entries: dict[str, int | None] = field(default_factory=dict)
    splits: dict[str, Sequence[str]] = field(default_factory=dict)
    added_total: int = 0

    def __post_init__(self) -> None:
        self._main = _DEFAULT_DICTIONARY if self.main is None else _MainDictionary(self.main)
        self._max_lengths = _index_lengths(self.entries)
        self._minimum_frequencies: dict[str, int] = {}

    def __getitem__(self, word: str) -> int:
        if word not in self.entries:
            return self.main_frequencies[word]
        if (frequency := self.entries[word]) is None:
            return max(self.compute_minimum_frequency(word), self.main_frequencies.get(word, 1))
        return frequency

    def __iter__(self) -> Iterator[str]:
        return iter({**self.main_frequencies, **self.entries})

    def __len__(self) -> int:
        return len(self.main_frequencies.keys() | self.entries.keys())

    @property
    def main_frequencies(self) -> Mapping[str, int]:
        """The frequencies before any change."""
        return self._main.content[0]

    @property
    def total(self) -> int:
        """The number that frequencies are relative to."""
        return self._main.content[1] + self.added_total

    def copy(self) -> Self:
        """Return a dictionary that later changes to this one do not affect."""
        clone = copy.copy(self)
        clone.entries, clone.splits = dict(self.entries), dict(self.splits)
        clone._max_lengths, clone._minimum_frequencies = dict(self._max_lengths), {}
        return clone

    def set_frequency(self, word: str, frequency: int | None, segments: Sequence[str] = ()) -> bool:
        """Add, delete or split a word.

        Args:
            word: The word.
            frequency: 0 deletes the word, and None keeps or computes its frequency.
            segments: The words to split it into, if any.

        Returns:
            Whether the dictionary has changed.
        """
        if word in self.entries and self.splits.get(word, ()) == segments:
            previous = self.entries[word]
            if frequency == previous or (frequency is None and previous != 0):
                return False
        self.entries[word] = frequency
        self._minimum_frequencies.clear()
        self.splits.pop(word, None)
        if segments:
            self.splits[word] = segments
        self.added_total += frequency or 0
        prefix = word[:_PREFIX_LENGTH]
        self._max_lengths[prefix] = max(self._max_lengths.get(prefix, 0), len(word))
        return True

    def compute_joint_frequency(self, words: Sequence[str]) -> int:
        """Compute the frequency at which one word is as probable as the sequence `words`."""
        total = self.total
        return int(math.prod(self.get(word, 1) / total for word in words) * total)

    def compute_minimum_frequency(self, word: str) -> int:
        """Compute the least frequency at which `word` is more probable than any split of it."""
        if word not in self._minimum_frequencies:
            segments = self.find_best_path(word, excluded=word)
            # A character or a Latin word has no split, and would depend on its own frequency.
            joint_frequency = self.compute_joint_frequency(segments) if len(segments) > 1 else 0
            self._minimum_frequencies[word] = joint_frequency + 1
        return self._minimum_frequencies[word]

    def find_best_path(
        self, text: str, normalize: Callable[[str], str] = str, excluded: str = ""
    ) -> list[str]:
        """Find the most probable sequence of words in a short text, as jieba does without its HMM.

        An added word has at least its minimum frequency, so a low one never splits it.

        Args:
            text: The text.
            normalize: Maps it to a second spelling, under which unknown words are looked up.
            excluded: A word to treat as unknown.
        """
        offsets = list(accumulate(map(len, _UNIT.findall(text)), initial=0))
        normalized, log_total = normalize(text), math.log(self.total)
        main_lengths, entry_lengths = self._main.max_lengths, self._max_lengths
        main, entries = self.main_frequencies, self.entries
        # From each offset: the best score, and the next offset.
        best_paths = {len(text): (0.0, 0)}
        for index, start in reversed(list(enumerate(offsets[:-1], 1))):
            candidates, max_length = [], 1
            for prefix in {
                spelling[start : start + _PREFIX_LENGTH] for spelling in (text, normalized)
            }:
                max_length = max(
                    max_length, main_lengths.get(prefix, 0), entry_lengths.get(prefix, 0)
                )
            for stop in offsets[index : index + max_length]:
                word = text[start:stop]
                if word not in main and word not in entries:
                    word = normalized[start:stop]
                if (word in main or word in entries) and word != excluded:
                    frequency = self[word]
                    if entries.get(word) and word not in self.splits:
                        frequency = max(frequency, self.compute_minimum_frequency(word))
                    if frequency:
                        score = math.log(frequency) - log_total + best_paths[stop][0]
                        candidates.append((score, stop))
            unknown = best_paths[offsets[index]][0] - log_total, offsets[index]
            best_paths[start] = max(candidates, default=unknown)
        boundaries = [0]
        while boundaries[-1] < len(text):
            boundaries.append(best_paths[boundaries[-1]][1])
        return [text[start:stop] for start, stop in pairwise(boundaries)]


def _index_lengths(words: Iterable[str]) -> dict[str, int]:
    """Map each prefix to the length of the longest of `words` that has it."""
    return {word[:_PREFIX_LENGTH]: len(word) for word in sorted(words, key=len)}
