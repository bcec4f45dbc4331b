"""The corpora and dictionaries of `general`, read once for all the steps of its recipe."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from segmenters.files.characters import HAN
from segmenters.pretrained import people_daily, resources
from segmenters.pretrained.resources import Entry
from segmenters.training.augmentation import TaggedSentence, Token

is_chinese = re.compile(f"(?:{HAN})+").fullmatch
_NEGATED_MODAL = re.compile(r"(?<!\S)不/d +([能会])/v\b")
"""The news has 不能 both whole and split. Most other corpora keep it and 不会 whole."""
_MIN_EXTENDED_FREQUENCY, _MAX_EXTENDED_LENGTH = 10, 3
"""cutword's extended list is mostly phrases, so only its short, frequent entries are words."""


@dataclass(frozen=True, eq=False)
class Sources:
    """All that `general` learns from.

    Attributes:
        news: People's Daily, with each full name as one word.
        full_names: The surname and given name of each person in it.
        sentences: The training split of our sentences.
        terms: Our terms, with their tags.
        jieba: jieba's dictionary.
        cutword: cutword's basic dictionary.
        cutword_extended: The short, frequent entries of its extended one.
        cedict: The headwords of CC-CEDICT.
    """

    news: Sequence[TaggedSentence]
    full_names: Sequence[tuple[str, str]]
    sentences: Sequence[TaggedSentence]
    terms: Mapping[str, str]
    jieba: Sequence[Entry]
    cutword: Sequence[Entry]
    cutword_extended: Sequence[Entry]
    cedict: Sequence[str]

    @classmethod
    def from_packages(cls) -> Sources:
        """Read the installed packages' data files."""
        tagged = people_daily.find_corpus_file("the pretrained model").read_text("utf-8")
        news = _NEGATED_MODAL.sub(r"不\1/v", people_daily.join_names(tagged))
        extended = resources.read_entries("cutword", "unionwords.txt", _MIN_EXTENDED_FREQUENCY)
        return cls(
            news=resources.parse_tagged_lines(news.splitlines()),
            full_names=people_daily.find_full_names(tagged),
            sentences=resources.read_sentences("train"),
            terms=resources.read_terms(),
            jieba=resources.read_entries("jieba", "dict.txt"),
            cutword=resources.read_entries("cutword", "dict.txt"),
            cutword_extended=[item for item in extended if len(item.word) <= _MAX_EXTENDED_LENGTH],
            cedict=resources.read_cedict_words(),
        )

    @cached_property
    def token_counts(self) -> Counter[Token]:
        """The frequency of each token of `news`."""
        return Counter(chain.from_iterable(self.news))

    @cached_property
    def news_words(self) -> frozenset[str]:
        """The vocabulary of `news`."""
        return frozenset(word for word, _ in self.token_counts)
