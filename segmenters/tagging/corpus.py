"""Validates the tagged sentences that `PosTagger.fit` takes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from segmenters.errors import SegmenterError
from segmenters.text.validation import build_not_text_error, to_list

type TaggedSentences = Iterable[str | Sequence[tuple[str, str]]]
"""Each sentence is a string of `word/TAG` tokens, or a list of (word, tag) pairs."""

_COMPOUND_END = re.compile(r"[A-Za-z]+\][A-Za-z]+")


class TaggedCorpus(NamedTuple):
    """Tagged sentences, none of which is empty.

    Attributes:
        sentences: Each sentence with one space between its words.
        tags: The tag of each word of all sentences.
    """

    sentences: list[str]
    tags: list[str]


def parse_corpus(sentences: TaggedSentences, name: str) -> TaggedCorpus:
    """Separate words from tags. A token's tag follows its last slash.

    Args:
        sentences: The tagged sentences. Empty ones are skipped.
        name: What to call the argument in errors.

    Raises:
        SegmenterError: If a token lacks its word or its tag, or either contains whitespace.
    """
    corpus = TaggedCorpus([], [])
    distinct_tags: dict[str, str] = {}
    for index, item in enumerate(to_list(sentences, name)):
        if tokens := _split_tokens(item, f"item {index} of {name}"):
            words, _, tags = zip(*tokens, strict=True)
            corpus.sentences.append(" ".join(words))
            corpus.tags.extend(map(distinct_tags.setdefault, tags, tags, strict=True))
    if compound_tag := next(filter(_COMPOUND_END.fullmatch, distinct_tags), None):
        raise SegmenterError(
            f"{name} have the tag {compound_tag!r}; remove the brackets around compounds, "
            "as in `[中国/ns 政府/n]nt`"
        )
    return corpus


def _split_tokens(sentence: Any, name: str) -> list[tuple[str, str, str]]:
    """Return the word, a slash and the tag of each token."""
    if isinstance(sentence, str):
        tokens = [token.rpartition("/") for token in sentence.split()]
    elif isinstance(sentence, Iterable) and not isinstance(sentence, bytes):
        tokens = [_split_token(token, name) for token in to_list(sentence, name)]
    else:
        raise build_not_text_error(sentence, name)
    if not all(map(all, tokens)):
        token = "".join(next(token for token in tokens if not all(token)))
        raise SegmenterError(f"{name} has the token {token!r:.40}, which is not `word/TAG`")
    return tokens


def _split_token(token: Any, name: str) -> tuple[str, str, str]:
    match token:
        case str():
            parts = token.rpartition("/")
        case [str(word), str(tag)]:
            parts = word, "/", tag
        case _:
            raise SegmenterError(f"{name} has {token!r:.40}, which is not a (word, tag) pair")
    if (text := "".join(parts)).split() != [text]:
        raise SegmenterError(f"{name} has {token!r:.40}, but no word or tag may contain whitespace")
    return parts
