"""Reads words with their part-of-speech tags, from `word/TAG` lines or CoNLL-U."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pipelines.formats.words.parts_of_speech import iterate_tagged_sentences
from pipelines.formats.words.reader import Format, list_files, require_size_limit
from pipelines.formats.words.spaced import SpacedSentence, replace_joiner
from pipelines.formats.words.word_per_line import iterate_conllu_sentences
from pipelines.messages.errors import InputError
from segmenters.files.lines import read_limited_blocks, split_lines

log = logging.getLogger(__name__)

TagColumn = Literal["upos", "xpos"]
TAG_COLUMNS: tuple[TagColumn, ...] = get_args(TagColumn)
TAGGED_FORMATS: tuple[Format, ...] = ("pos", "conllu")
_COLUMN_INDICES = {"upos": 3, "xpos": 4}
_CONLLU_ROW = re.compile(r"\s*\d+(?:[-.]\d+)?\s")
_TAGGED_SPACE = re.compile(r"(?<!\S)/[A-Za-z]+(?!\S)")


class TaggedSentence(SpacedSentence):
    """A sentence that keeps its tags when a corpus is split. Its string value omits them.

    Args:
        words: The words as written.
        tags: The tag of each word.
    """

    tags: Sequence[str]

    def __new__(cls, words: Sequence[str], tags: Sequence[str]) -> Self:
        sentence = super().__new__(cls, words)
        sentence.tags = tags
        return sentence

    def __reduce__(self) -> Any:
        return type(self), (self.words, self.tags)


def get_pairs(sentence: str) -> list[tuple[str, str]]:
    """Return the `(word, tag)` pairs of `sentence`, which must be a `TaggedSentence`."""
    assert isinstance(sentence, TaggedSentence)
    return list(zip(sentence.words, sentence.tags, strict=True))


def format_sentence(sentence: str) -> str:
    """Return a tagged `sentence` as `word/TAG` tokens, and any other unchanged."""
    if not isinstance(sentence, TaggedSentence):
        return sentence
    return " ".join(map("{}/{}".format, sentence.split(), sentence.tags, strict=True))


def read_tagged(
    path: Path | str,
    format: Format | None = None,
    encoding: str = "utf-8",
    *,
    gold: bool = True,
    column: TagColumn = "upos",
    joiner: str | None = None,
) -> list[str]:
    """Read the tagged sentences of a file or directory.

    Args:
        path: A file, a gzip file or a directory.
        format: `pos` or `conllu`. With None, each file's first row decides.
        encoding: The text encoding.
        gold: Whether the text is gold. A prediction may also tag spaces, as jieba does.
        column: The CoNLL-U column that contains the tags.
        joiner: The string that represents a space inside a word.

    Returns:
        A `TaggedSentence` for each non-blank sentence.

    Raises:
        InputError: If the input is missing, malformed, untagged or larger than the limits.
    """
    if format not in (None, *TAGGED_FORMATS):
        raise InputError(f"{path}: the format {format} has no tags; tagging needs pos or conllu")
    setting = "corpus.encoding" if gold else "segmenter.encoding"
    sentences: list[str] = []
    character_count = 0
    for file in list_files(path, format):
        detected, lines = _detect_format(split_lines(read_limited_blocks(file, encoding, setting)))
        if (format or detected) == "conllu":
            rows = _iterate_conllu_tags(lines, file, column)
        else:
            texts = lines if gold else (_TAGGED_SPACE.sub("", line) for line in lines)
            rows = iterate_tagged_sentences([" ".join(text.split()) for text in texts], file)
        for words, tags in rows:
            spaced = [replace_joiner(word, joiner) for word in words] if joiner else words
            sentences.append(TaggedSentence(spaced, tags))
            character_count += len(sentences[-1])
        require_size_limit(path, character_count, len(sentences))
    return sentences


def _detect_format(lines: Iterator[str]) -> tuple[Format, Iterable[str]]:
    """Return the format and all `lines`. Only a CoNLL-U row starts with an untagged number."""
    head = []
    for line in lines:
        head.append(line)
        if line.strip()[:1] not in "#":
            return "conllu" if _CONLLU_ROW.match(line) else "pos", chain(head, lines)
    return "pos", head


def _iterate_conllu_tags(
    lines: Iterable[str], path: Path, column: TagColumn
) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    index, tag_set, multiword_count = _COLUMN_INDICES[column], set(), 0
    for rows in iterate_conllu_sentences(lines, path, index + 1):
        tags = [row[index].strip() or "_" for row in rows]
        tag_set.update(tags)
        multiword_count += sum("-" in row[0] for row in rows)
        # A form that is only whitespace has no offset.
        tags = [tag for row, tag in zip(rows, tags, strict=True) if not row[1].isspace()]
        yield [" ".join(row[1].split()) for row in rows if not row[1].isspace()], tags
    if tag_set == {"_"}:
        other = "xpos" if column == "upos" else "upos"
        raise InputError(
            f"{path}: the {column.upper()} column is empty; to read {other.upper()}, use "
            f"--tags {other}, or pipeline.tags={other} in a run"
        )
    if multiword_count:
        message = "%s: each of %d multiword tokens counts as one word, with its tags joined by +"
        log.warning(message, path, multiword_count)
