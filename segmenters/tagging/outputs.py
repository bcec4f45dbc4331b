"""The output methods of `PosTagger`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from segmenters.base import Segmenter
from segmenters.errors import require
from segmenters.inference.threads import map_on_threads
from segmenters.kernels.code_points import Spans, to_code_points
from segmenters.tagging.decoder import TagIds
from segmenters.tagging.pairs import PairBuilder, Pairs
from segmenters.text.validation import to_strings

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_FUSED_LENGTH = 4096
"""The fused kernel holds the GIL, so a longer text is tagged as a batch."""


class TaggerOutputs(ABC):
    """The half of `PosTagger` that callers use. Each line of a text is tagged by itself."""

    segmenter: Segmenter

    @property
    @abstractmethod
    def _builder(self) -> PairBuilder: ...

    @property
    def tags(self) -> tuple[str, ...]:
        """The learnt tags, most frequent first, and then the user dictionary's other tags."""
        return self._builder.tags

    def tag_text(self, text: str) -> Pairs:
        """Segment and tag one text.

        Args:
            text: Any string. Whitespace separates words, and is not returned.

        Returns:
            Each word, in the text's original characters, with its tag.
        """
        builder = self._builder
        if isinstance(text, str) and ("\n" in text or len(text) > _MAX_FUSED_LENGTH):
            return self.tag_texts([text])[0]
        words = self.segmenter.cut(text)
        return builder.tag_joined_words("".join(words), words)

    def tag_words(self, words: Iterable[str]) -> Pairs:
        """Tag one sentence that is already segmented.

        Args:
            words: Its words.

        Returns:
            Each word with its tag.
        """
        builder = self._builder
        items = words.copy() if type(words) is list else to_strings(words, "the words")
        try:
            text = "".join(items)
        except TypeError:
            to_strings(items, "the words")  # Names the item.
            raise
        return builder.tag_joined_words(text, items)

    def tag_texts(self, texts: Iterable[str], *, jobs: int = 1) -> list[Pairs]:
        """Segment and tag many texts, faster than a call of `tag_text` for each.

        Args:
            texts: A collection of strings, such as a list or one column of a data frame.
            jobs: The number of threads.

        Returns:
            The (word, tag) pairs of each text.
        """
        require(not isinstance(texts, str), "tag_texts takes several texts; for one, call tag_text")
        builder, predictor = self._builder, self.segmenter.get_predictor()
        items = to_strings(texts, "the texts")
        offsets = np.r_[0, np.cumsum(np.fromiter(map(len, items), np.int64, len(items)) + 1)]

        def tag_batch(bounds: tuple[int, int]) -> list[Pairs]:
            first, last = bounds
            text = "\n".join(items[first:last])
            spans = predictor.find_spans(text)
            tag_ids = builder.predict_tags(to_code_points(text), spans)
            stops = offsets[first + 1 : last + 1] - offsets[first]
            return builder.build_pair_lists(text, spans, tag_ids, stops)

        batch_numbers = offsets[1:] // self.segmenter.batch_characters
        starts = np.flatnonzero(np.diff(batch_numbers, prepend=-1)).tolist()
        batches = pairwise([*starts, len(items)])
        return list(chain.from_iterable(map_on_threads(tag_batch, batches, jobs)))

    def tag_spans(self, text: str, spans: Spans | None = None) -> tuple[Spans, TagIds]:
        """Locate and tag words, without a Python object for each. Most work releases the GIL.

        Args:
            text: Any number of lines.
            spans: The start and exclusive stop of each word, (words, 2), in order and without
                overlap. By default the segmenter finds them.

        Returns:
            The spans, and each word's index in `tags`, (words,).

        Raises:
            SegmenterError: If `spans` are out of order or outside `text`.
        """
        builder = self._builder
        if spans is None:
            spans = self.segmenter.spans(text)
        else:
            spans = np.array(spans if len(spans) else np.empty((0, 2)), np.int64, order="C")
            bounds = np.r_[0, spans.ravel(), len(text)]
            require(
                spans.shape[1:] == (2,) and (bounds[:-1] <= bounds[1:]).all(),
                "spans must be (start, stop) pairs within the text, in order and without overlap",
            )
        return spans, builder.predict_tags(to_code_points(text), spans)

    def tag_arrow(self, column: Any, *, jobs: int = 1) -> pa.ListArray | pa.ChunkedArray:
        """Segment and tag a column in its Arrow buffers, without a Python string for each word.

        Args:
            column: An Arrow string array, chunked or not, or a pandas or polars column.
            jobs: The number of threads.

        Returns:
            Each row as `list<struct<word: string, tag: string>>`, and a null for a null. The array
            is chunked if `column` is a `ChunkedArray`, or if the result exceeds 2 GiB.

        Raises:
            SegmenterError: If `column` has values that are not text.
        """
        import pyarrow as pa

        from segmenters.inference.arrow import TextBatch, map_text_column

        builder, predictor = self._builder, self.segmenter.get_predictor()
        tags = pa.array(builder.tags, pa.string())

        def tag_batch(batch: TextBatch) -> pa.ListArray:
            spans = predictor.find_spans(batch.text)
            tag_ids = builder.predict_tags(to_code_points(batch.text), spans)
            fields = batch.take_tokens(spans), tags.take(tag_ids)
            return batch.group_by_row(spans, pa.StructArray.from_arrays(fields, ["word", "tag"]))

        return map_text_column(tag_batch, column, jobs)
