"""Concatenated sentences, with the offsets of each sentence and token."""

import re
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from scorers.errors import ScoreError
from scorers.spans.labelled import Integers

HAN_CHARACTER = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_UNKNOWN_SENTENCE_LENGTH = 2**31
WHITESPACE, UNDERSCORE, LETTER = range(3)
"""Character classes, in the order in which alignment ignores them. `Hà_Nội` has an underscore."""


@dataclass(frozen=True)
class IndexedText:
    """The text that spans refer to. Each known sentence is followed by one terminator character.

    Attributes:
        sentences: Text of each sentence. If None, a token counts as one character.
        sentence_offsets: Start offset of each sentence, followed by the total length.
        first_token_indices: Index of each sentence's first token, followed by the token count.
        token_starts: Start offset of each token.
        token_stops: Exclusive end offset of each token.
        tokens: Tokens of each sentence, if known.
        is_tokenized: Whether the text was given as tokens or token counts.
    """

    sentences: Sequence[str] | None
    sentence_offsets: Integers
    first_token_indices: Integers
    token_starts: Integers
    token_stops: Integers
    tokens: Sequence[Sequence[str]] | None = None
    is_tokenized: bool = True

    @classmethod
    def from_tokens(cls, tokens: Sequence[Sequence[str]]) -> IndexedText:
        """Join each sentence's `tokens` with spaces, or directly if it has Han characters.

        Raises:
            ScoreError: If a token is not a string.
        """
        first_indices, rows = _accumulate_offsets(_get_lengths(tokens)), tokens
        try:
            if not (lengths := _get_lengths(chain.from_iterable(rows))).all():
                rows = [[token or " " for token in row] for row in rows]
                lengths = np.maximum(lengths, 1)
            sentences = list(map(" ".join, rows))
        except TypeError:
            raise ScoreError("each token must be a string") from None
        has_spaces = [text.isascii() or not HAN_CHARACTER.search(text) for text in sentences]
        for index in np.flatnonzero(np.logical_not(has_spaces)).tolist():
            sentences[index] = "".join(rows[index])
        offsets = _accumulate_offsets(_get_lengths(sentences) + 1)
        token_counts = np.diff(first_indices)
        starts = _accumulate_offsets(lengths + np.repeat(has_spaces, token_counts))
        starts = starts[:-1] + np.repeat((offsets - starts[first_indices])[:-1], token_counts)
        return cls(sentences, offsets, first_indices, starts, starts + lengths, tokens)

    @classmethod
    def from_tags(cls, tags: Iterable[Sized]) -> IndexedText:
        """Index an unknown text that has one token for each of the sentences' `tags`."""
        first_indices = _accumulate_offsets(_get_lengths(tags))
        offsets = np.arange(first_indices[-1] + 1)
        return cls(None, first_indices, first_indices, offsets[:-1], offsets[1:])

    @classmethod
    def from_sentences(cls, sentences: Sequence[str] | None, count: int) -> IndexedText:
        """Index `count` untokenized `sentences`. If they are None, any offset is in range."""
        lengths = np.full(count, _UNKNOWN_SENTENCE_LENGTH)
        offsets = _accumulate_offsets((_get_lengths(sentences) if sentences else lengths) + 1)
        empty, first_indices = np.zeros(0, np.intp), np.zeros(count + 1, np.intp)
        return cls(sentences, offsets, first_indices, empty, empty, is_tokenized=False)

    def __len__(self) -> int:
        return len(self.sentence_offsets) - 1

    @cached_property
    def character_classes(self) -> Integers:
        """The class of each character. A sentence terminator is a `LETTER`."""
        joined = ".".join([*(self.sentences or ()), ""])
        characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<U1")
        conditions = [np.char.isspace(characters), characters == "_"]
        return np.select(conditions, [WHITESPACE, UNDERSCORE], LETTER)

    def find_sentences(self, offsets: Integers) -> Integers:
        """Return the index of the sentence that contains each of `offsets`."""
        return np.searchsorted(self.sentence_offsets, offsets, side="right") - 1


def remove_separators(text: str, min_class: int = UNDERSCORE) -> str:
    """Return `text` without whitespace, and also without underscores if `min_class` is `LETTER`."""
    return "".join((text.replace("_", "") if min_class == LETTER else text).split())


def _get_lengths(items: Iterable[Sized]) -> Integers:
    return np.fromiter(map(len, items), np.intp)


def _accumulate_offsets(lengths: Integers) -> Integers:
    return np.append(0, np.cumsum(lengths))
