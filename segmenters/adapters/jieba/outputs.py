"""The output methods of `Tokenizer`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress

from segmenters.adapters.jieba.predictor import JiebaPredictor, compute_spans
from segmenters.errors import SegmenterError, require_choice
from segmenters.text.validation import build_not_text_error

type Text = str | bytes | bytearray
"""Bytes are UTF-8 or, failing that, GBK, as in jieba."""


class TokenizerOutputs(ABC):
    """The half of `Tokenizer` that segments text. Each call reads the predictor once."""

    _predictors: dict[bool, JiebaPredictor]

    @abstractmethod
    def _get_predictor(self, uses_hmm: bool) -> JiebaPredictor: ...

    def cut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        """Iterate over the result of `lcut` for `sentence`, `cut_all`, `HMM` and `use_paddle`."""
        return iter(self.lcut(sentence, cut_all, HMM, use_paddle))

    def lcut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        """Segment a text.

        Args:
            sentence: The text.
            cut_all: Whether to return all dictionary words, which may overlap.
            HMM: Whether a model that has an HMM for unknown words uses it.
            use_paddle: Ignored: the model is the same in paddle mode.

        Returns:
            The words and the whitespace.
        """
        predictor = self._predictors.get(HMM) or self._get_predictor(HMM)
        text = sentence if type(sentence) is str else decode_text(sentence)
        return predictor.cut_all(text) if cut_all else predictor.cut(text)

    def cut_for_search(self, sentence: Text, HMM: bool = True) -> Iterator[str]:
        """Iterate over the result of `lcut_for_search` for `sentence` and `HMM`."""
        return iter(self.lcut_for_search(sentence, HMM))

    def lcut_for_search(self, sentence: Text, HMM: bool = True) -> list[str]:
        """Tokenize a text for a search index.

        Args:
            sentence: The text.
            HMM: As for `lcut`.

        Returns:
            Each token of `lcut`, after the known words of two and three characters inside it.
        """
        return self._get_predictor(HMM).cut_for_search(decode_text(sentence))

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Locate the tokens of a text.

        Args:
            unicode_sentence: The text.
            mode: `default` for the tokens of `lcut`, or `search` for those of `lcut_for_search`.
            HMM: As for `lcut`.

        Returns:
            Each token with its start and its exclusive stop.
        """
        require_choice("mode", mode, ("default", "search"))
        text, predictor = unicode_sentence, self._get_predictor(HMM)
        if not isinstance(text, str):
            raise build_not_text_error(text, "unicode_sentence")
        if mode == "search":
            spans = predictor.find_search_spans(text).tolist()
        else:
            spans = compute_spans(predictor.cut(text))
        return ((text[start:stop], start, stop) for start, stop in spans)


def decode_text(text: Text) -> str:
    """Convert `text` to a string.

    Raises:
        SegmenterError: If it is neither a string nor valid bytes.
    """
    if isinstance(text, str):
        return str(text)
    if not isinstance(text, bytes | bytearray):
        raise build_not_text_error(text, "the argument")
    for encoding in ("utf-8", "gb18030"):
        with suppress(UnicodeDecodeError):
            return text.decode(encoding)
    raise SegmenterError(f"the argument {text[:20]!r} is neither UTF-8 nor GBK; decode it first")
