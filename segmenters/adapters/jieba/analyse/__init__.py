"""A replacement for `jieba.analyse`: keywords by TF-IDF and TextRank, with jieba's weights."""

from pathlib import Path
from typing import Any

from segmenters.adapters.jieba.analyse.extractors import TFIDF, TextRank

default_tfidf = TFIDF()
default_textrank = TextRank()

extract_tags = tfidf = default_tfidf.extract_tags
set_idf_path = default_tfidf.set_idf_path
textrank = default_textrank.textrank


def set_stop_words(stop_words_path: Path | str) -> None:
    """Add stop words for `extract_tags` and `textrank`.

    Args:
        stop_words_path: A file with one word on each line.
    """
    default_tfidf.set_stop_words(stop_words_path)
    default_textrank.set_stop_words(stop_words_path)


def __getattr__(name: str) -> Any:
    """Import `ChineseAnalyzer` on first use, since it needs Whoosh."""
    if name != "ChineseAnalyzer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from segmenters.adapters.jieba.analyse.analyzer import ChineseAnalyzer

    return ChineseAnalyzer
