"""jieba's analyzer for the Whoosh search engine, which must be installed."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from whoosh.analysis import STOP_WORDS as ENGLISH_STOP_WORDS
from whoosh.analysis import LowercaseFilter, StemFilter, StopFilter, Token, Tokenizer
from whoosh.lang.porter import stem

from segmenters.adapters import jieba
from segmenters.files.characters import HAN

STOP_WORDS = ENGLISH_STOP_WORDS | {"的", "了", "和"}
_HAN = re.compile(HAN)


class ChineseTokenizer(Tokenizer):
    """Yields the shared tokenizer's search tokens, except single non-Chinese characters."""

    def __call__(self, text: str, **options: Any) -> Iterator[Token]:
        for word, start, stop in jieba.tokenize(text, mode="search"):
            if len(word) > 1 or _HAN.match(word):
                yield Token(text=word, original=word, pos=start, startchar=start, endchar=stop)


def ChineseAnalyzer(
    stoplist: Collection[str] = STOP_WORDS,
    minsize: int = 1,
    stemfn: Callable[[str], str] = stem,
    cachesize: int = 50000,
) -> Any:
    """Build an analyzer that tokenizes, converts to lower case, drops stop words and stems.

    Args:
        stoplist: The stop words.
        minsize: The least length of a token.
        stemfn: The stemmer.
        cachesize: The number of stems to cache.
    """
    stop_filter = StopFilter(stoplist=stoplist, minsize=minsize)
    stem_filter = StemFilter(stemfn=stemfn, cachesize=cachesize)
    return ChineseTokenizer() | LowercaseFilter() | stop_filter | stem_filter
