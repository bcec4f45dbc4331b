"""The output methods of `Segmenter`."""

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import SegmenterError, require
from segmenters.inference.predictor import Predictor
from segmenters.inference.threads import map_on_threads
from segmenters.kernels.code_points import (
    BOUNDARY,
    UNCONSTRAINED,
    CodePoints,
    Constraints,
    Spans,
    to_text,
    to_utf8,
)
from segmenters.text.validation import to_strings

if TYPE_CHECKING:
    import pyarrow as pa


class Outputs:
    """The half of `Segmenter` that callers use. Each call reads the predictor once."""

    batch_characters: ClassVar[int] = 1 << 15
    """About how much text `word_ends` gets at once. A line is never split."""

    _predictor: Predictor

    def cut(self, text: str) -> list[str]:
        """Segment one text.

        Args:
            text: Any string. Whitespace separates words, and is not returned.

        Returns:
            The words, in the text's original characters.
        """
        return self._predictor.cut(text)

    def __call__(self, text: str) -> list[str]:
        """Call `cut` on `text`, for libraries that take a tokenizer as a function."""
        return self.cut(text)

    def cut_for_search(self, text: str) -> list[str]:
        """Tokenize one text for a search index.

        Args:
            text: Any string.

        Returns:
            Each word, preceded by the known words that start inside it, and by its characters if
            it is unknown.
        """
        return self._predictor.for_search.cut(text)

    def cut_query(self, text: str) -> list[str]:
        """Tokenize a query against an index of `cut_for_search` tokens.

        Args:
            text: Any string.

        Returns:
            Tokens that do not overlap. A matching document should have all of them.
        """
        return self._predictor.for_query.cut(text)

    def segment(
        self, texts: Iterable[str], *, jobs: int = 1, search: bool = False, query: bool = False
    ) -> list[list[str]]:
        """Segment many texts, faster than a call of `cut` for each.

        Args:
            texts: A collection of strings, such as a list or one column of a data frame.
            jobs: The number of threads.
            search: Whether to return the tokens of `cut_for_search`.
            query: Whether to return the tokens of `cut_query`.

        Returns:
            The words of each text.
        """
        require(not isinstance(texts, str), "segment takes several texts; for one, call cut")
        predictor, items = self.get_predictor(search, query), to_strings(texts, "the texts")
        batch_numbers = (
            np.cumsum(np.fromiter(map(len, items), np.int64) + 1) // self.batch_characters
        )
        starts = np.flatnonzero(np.diff(batch_numbers, prepend=-1)).tolist()
        batches = [items[start:stop] for start, stop in pairwise([*starts, len(items)])]
        return list(chain.from_iterable(map_on_threads(predictor.cut_many, batches, jobs)))

    def segment_arrow(
        self, column: Any, *, jobs: int = 1, search: bool = False, query: bool = False
    ) -> pa.ListArray | pa.ChunkedArray:
        """Segment a column in its Arrow buffers, without a Python string for each word.

        Args:
            column: An Arrow string array, chunked or not, or a pandas or polars column.
            jobs: The number of threads.
            search: Whether to return the tokens of `cut_for_search`.
            query: Whether to return the tokens of `cut_query`.

        Returns:
            The words of each row as `list<string>`, and a null for a null. The array is chunked
            if `column` is a `ChunkedArray`, or if the result exceeds 2 GiB.

        Raises:
            SegmenterError: If `column` has values that are not text.
        """
        from segmenters.inference.arrow import TextBatch, map_text_column

        predictor = self.get_predictor(search, query)

        def segment_batch(batch: TextBatch) -> pa.ListArray:
            spans = predictor.find_spans(batch.text)
            return batch.group_by_row(spans, batch.take_tokens(spans))

        return map_text_column(segment_batch, column, jobs)

    def spans(self, text: str) -> Spans:
        """Locate the words of one text.

        Args:
            text: Any string.

        Returns:
            The start and exclusive stop of each word, (words, 2), as indices into `text`.
        """
        return self._predictor.find_spans(text)

    def spans_for_search(self, text: str) -> Spans:
        """Locate the tokens of `cut_for_search`.

        Args:
            text: Any string.

        Returns:
            The start and exclusive stop of each token, (tokens, 2), as indices into `text`.
        """
        return self._predictor.for_search.find_spans(text)

    def delimit(
        self,
        text: str,
        separator: str = " ",
        *,
        jobs: int = 1,
        search: bool = False,
        query: bool = False,
    ) -> str:
        """Segment from text to text, which is the fastest form.

        Args:
            text: Any number of lines.
            separator: What to write between words.
            jobs: The number of threads.
            search: Whether to write the tokens of `cut_for_search`.
            query: Whether to write the tokens of `cut_query`.

        Returns:
            The same lines. Whitespace other than LF is dropped.
        """
        predictor = self.get_predictor(search, query)

        def delimit_batch(batch: str) -> str:
            words = to_text(predictor.join_tokens(batch))
            return words if separator == " " else words.replace(" ", separator)

        return "".join(map_on_threads(delimit_batch, predictor.split_batches(text), jobs))

    def delimit_to_utf8(
        self, text: str, separator: str = " ", *, search: bool = False, query: bool = False
    ) -> bytes:
        """Return the result of `delimit` in UTF-8. Nearly all the work releases the GIL.

        Args:
            text: Any number of lines.
            separator: What to write between words.
            search: Whether to write the tokens of `cut_for_search`.
            query: Whether to write the tokens of `cut_query`.
        """
        predictor = self.get_predictor(search, query)
        batches = map(predictor.join_tokens, predictor.split_batches(text))
        words = b"".join([to_utf8(batch).data for batch in batches])
        return words if separator == " " else words.replace(b" ", separator.encode())

    def boundary_probabilities(self, text: str) -> NDArray[np.float64]:
        """Estimate for each character the probability that a word ends after it.

        Args:
            text: Any string.

        Returns:
            An array (characters,). It is 0 or 1 where a rule decides, and 0 at whitespace.

        Raises:
            SegmenterError: If the model is neither linear nor neural.
        """
        predictor, parts = self._predictor, [np.empty(0)]
        for prediction in map(predictor.predict, predictor.split_batches(text)):
            constraints = prediction.constraints
            estimates = self.end_probabilities(prediction.code_points, constraints)
            parts.append(np.where(constraints == UNCONSTRAINED, estimates, constraints == BOUNDARY))
        return np.concatenate(parts)

    def end_probabilities(
        self, code_points: CodePoints, constraints: Constraints
    ) -> NDArray[np.floating]:
        """For a subclass to supply: the probability (n,) that each position ends a word.

        Args:
            code_points: As for `word_ends`.
            constraints: As for `word_ends`.
        """
        name = type(self).__name__
        raise SegmenterError(f"{name} gives no probabilities; the linear and neural models do")

    def get_predictor(self, search: bool = False, query: bool = False) -> Predictor:
        """Return the current predictor, which needs this model alive.

        Args:
            search: Whether it gives the tokens of `cut_for_search`.
            query: Whether it gives the tokens of `cut_query`.

        Raises:
            SegmenterError: If both `search` and `query` are set.
        """
        require(not (search and query), "search and query cannot both be set")
        predictor = self._predictor
        return predictor.for_search if search else predictor.for_query if query else predictor
