"""jieba's two keyword extractors, over `segmenters.KeywordExtractor`."""

from collections.abc import Collection, Mapping
from functools import cache, partial
from pathlib import Path
from statistics import median_high
from types import MappingProxyType
from typing import Any, ClassVar

from segmenters.adapters import jieba
from segmenters.adapters.jieba import posseg
from segmenters.adapters.jieba.outputs import Text
from segmenters.keywords.extractor import KeywordExtractor
from segmenters.keywords.idf import read_default_idf
from segmenters.keywords.stop_words import read_stop_words

_PUBLIC_MODULE = "segmenters.adapters.jieba.analyse"  # For pickles.
_JIEBA_STOP_WORDS = (
    "all an and are as at be by can for from has have if in is it not of on one or that the then "
    "this to we which with you"
)
_create_extractor = partial(KeywordExtractor, stop_words=(), normalize=False)
_get_extractor, _get_default_idf = cache(_create_extractor), cache(read_default_idf)


class _Extractor:
    STOP_WORDS: ClassVar[set[str]] = set(_JIEBA_STOP_WORDS.split())

    def __init__(self) -> None:
        self.stop_words = set(self.STOP_WORDS)

    def set_stop_words(self, stop_words_path: Path | str) -> None:
        """Add the words of the file `stop_words_path`, one on each line, to `stop_words`."""
        self.stop_words.update(read_stop_words(stop_words_path))

    def _rank_words(
        self,
        extractor: KeywordExtractor,
        tokens: list[str],
        flags: list[str] | None,
        top_k: int | None,
        with_weight: bool,
        allowed_flags: Collection[str],
        with_flag: bool,
    ) -> list[Any]:
        # Programs change `stop_words` in place, so the extractor cannot hold them.
        stop_words, allowed = self.stop_words, frozenset(allowed_flags)
        if flags is None:
            is_candidate = [token.lower() not in stop_words for token in tokens]
        else:
            is_candidate = [
                flag in allowed and token.lower() not in stop_words
                for token, flag in zip(tokens, flags, strict=True)
            ]
        limit = top_k if top_k and top_k > 0 else None
        ranked: list[Any] = extractor.rank_words(tokens, is_candidate, limit)[: top_k or None]
        if with_flag and flags:
            pairs = zip(reversed(tokens), reversed(flags), strict=True)
            first_flags = {token: flag for token, flag in pairs if flag in allowed}
            ranked = [(posseg.pair(word, first_flags[word]), score) for word, score in ranked]
        return ranked if with_weight else [keyword for keyword, _ in ranked]


class TFIDF(_Extractor):
    """Ranks words by TF-IDF.

    Args:
        idf_path: A path for `set_idf_path`, or None for jieba's table.

    Attributes:
        stop_words: The set of lower-case words to leave out.
        tokenizer: The source of the words.
        postokenizer: The source of the words and flags for `allowPOS`.
    """

    __module__ = _PUBLIC_MODULE

    def __init__(self, idf_path: Path | str | None = None) -> None:
        super().__init__()
        self.tokenizer, self.postokenizer = jieba.dt, posseg.dt
        self._extractor = _get_extractor(method="tfidf")
        if idf_path:
            self.set_idf_path(idf_path)

    @property
    def idf_freq(self) -> Mapping[str, float]:
        """The inverse document frequency of each word, read-only."""
        idf = self._extractor.idf
        return MappingProxyType(idf if isinstance(idf, dict) else _get_default_idf())

    @property
    def median_idf(self) -> float:
        """The inverse document frequency of an unknown word."""
        return median_high(self.idf_freq.values())

    def set_idf_path(self, idf_path: Path | str) -> None:
        """Replace the inverse document frequencies with the `word idf` lines of `idf_path`."""
        self._extractor = _create_extractor(method="tfidf", idf=idf_path)

    def extract_tags(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] = (),
        withFlag: bool = False,
    ) -> list[Any]:
        """Extract the keywords of a text.

        Args:
            sentence: The text.
            topK: The greatest number of keywords; None or 0 for all.
            withWeight: Whether each keyword comes in a tuple with its weight.
            allowPOS: The flags that a keyword may have; empty for any.
            withFlag: Whether each keyword is a `posseg.pair`. It needs `allowPOS`.

        Returns:
            The keywords, by descending weight.
        """
        tokens = (self.postokenizer.tokenizer if allowPOS else self.tokenizer).lcut(sentence)
        flags = self.postokenizer.predict_flags(tokens) if allowPOS else None
        options = topK, withWeight, allowPOS or (), withFlag
        return self._rank_words(self._extractor, tokens, flags, *options)


class TextRank(_Extractor):
    """Ranks words by TextRank.

    Attributes:
        stop_words: The set of lower-case words to leave out.
        tokenizer: The `POSTokenizer` that finds the words and flags.
        span: The size of the co-occurrence window, in tokens.
    """

    __module__ = _PUBLIC_MODULE
    span = 5

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = self.postokenizer = posseg.dt

    def textrank(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] = ("ns", "n", "vn", "v"),
        withFlag: bool = False,
    ) -> list[Any]:
        """Extract the keywords of a text.

        Args:
            sentence: The text.
            topK: The greatest number of keywords; None or 0 for all.
            withWeight: Whether each keyword comes in a tuple with its weight.
            allowPOS: The flags that a keyword may have.
            withFlag: Whether each keyword is a `posseg.pair`.

        Returns:
            The keywords, by descending weight.
        """
        extractor = _get_extractor(method="textrank", window=self.span)
        tokens = self.tokenizer.tokenizer.lcut(sentence)
        flags = self.tokenizer.predict_flags(tokens)
        return self._rank_words(extractor, tokens, flags, topK, withWeight, allowPOS, withFlag)

    extract_tags = textrank
