"""How the words or subwords that a system tags relate to entity boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scorers.base import Segment
from scorers.errors import ScoreError
from scorers.spans.alignment import TextAlignment
from scorers.spans.labelled import Integers, LabelledSpans, Mask
from scorers.spans.text import WHITESPACE, IndexedText, remove_separators


@dataclass(frozen=True)
class Tokenization:
    """A system's tokens, as offsets in the gold text.

    Attributes:
        starts: Start offset of each token that the system can tag.
        stops: Exclusive end offset of each such token.
        split_points: Sorted offsets that split any entity that contains them.
    """

    starts: Integers
    stops: Integers
    split_points: NDArray[np.number]

    @classmethod
    def from_word_ids(
        cls, word_ids: Sequence[Sequence[int | None]], text: IndexedText, alignment: TextAlignment
    ) -> Tokenization:
        """Build the tokenization of a subword model. A token without a subword was truncated.

        Args:
            word_ids: For each sentence, the token index of each subword, or None.
            text: The text whose tokens `word_ids` refer to.
            alignment: The alignment of `text` with the gold text.

        Raises:
            ScoreError: If a word id is out of range.
        """
        token_indices: list[int] = []
        for index, (start, stop) in enumerate(pairwise(text.first_token_indices.tolist())):
            ids = [word_id for word_id in word_ids[index] if word_id is not None]
            if not all(isinstance(i, int | np.integer) and 0 <= i < stop - start for i in ids):
                expected = f"must be None or from 0 to {stop - start - 1}"
                raise ScoreError(f"the word ids of sentence {index + 1} {expected}", item=index)
            token_indices += [start + word_id for word_id in ids]
        starts, stops = alignment.project_tokens(text)
        counts = np.bincount(np.array(token_indices, np.intp), minlength=len(starts))
        # Word ids show that a token is split, but not at which offset.
        return cls(starts[counts > 0], stops[counts > 0], starts[counts > 1] + 0.5)

    @classmethod
    def from_segmenter(cls, text: IndexedText, segment: Segment) -> Tokenization:
        """Build the tokenization that `segment` gives the gold `text`.

        Raises:
            ScoreError: If the text is unknown, or the words do not reproduce it.
        """
        if text.sentences is None:
            raise ScoreError("a segmenter needs the gold's tokens as well", role="gold")
        words = " ".join(" ".join(row) for row in segment(list(text.sentences))).split()
        if "".join(words) != remove_separators("".join(text.sentences)):
            raise ScoreError("the segmenter changed the text")
        is_in_word = text.character_classes > WHITESPACE
        is_in_word[text.sentence_offsets[1:] - 1] = False
        offsets, lengths = np.flatnonzero(is_in_word), np.fromiter(map(len, words), np.intp)
        stops = offsets[np.cumsum(lengths) - 1] + 1
        return cls(offsets[np.cumsum(lengths) - lengths], stops, stops)

    def is_split(self, spans: LabelledSpans) -> Mask:
        """Mark the `spans` that contain a split point."""
        first = np.searchsorted(self.split_points, spans.starts, side="right")
        return np.searchsorted(self.split_points, spans.stops) > first

    def is_unreachable(self, spans: LabelledSpans) -> Mask:
        """Mark the `spans` that no tagging of these tokens can produce."""
        return ~(np.isin(spans.starts, self.starts) & np.isin(spans.stops, self.stops))
