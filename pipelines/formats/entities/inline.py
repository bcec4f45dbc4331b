"""Parses tagged running text: `word/TAG`, `word|TAG`, or a sentence followed by its tags."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from pipelines.formats.entities.sentence import GOLD_NAMES, EntityFile, EntitySentence
from pipelines.messages.errors import InputError
from scorers.entities.inputs import split_into_tokens
from segmenters.files.tables import find_header

DELIMITERS = {"slash": "/", "bar": "|"}
PADDLENLP_SEPARATOR = "\x02"


def parse_inline(lines: Sequence[str], path: Path, delimiter: str) -> EntityFile:
    """Parse a sentence on each line or, if each line has one word, between blank lines.

    Args:
        lines: The file's lines.
        path: The file's path.
        delimiter: The character between a word and its tag.

    Raises:
        InputError: If a word has no tag.
    """
    is_vertical = all(len(line.split()) < 2 for line in lines)
    sentences = []
    rows = ((line_number, line.split()) for line_number, line in enumerate(lines, 1))
    for is_sentence, group in groupby(rows, lambda row: bool(row[1]) and (is_vertical or row[0])):
        if not is_sentence:
            continue
        line_numbers, tokens, tags = [], [], []
        for line_number, words in group:
            for word in words:
                token, has_tag, tag = word.rpartition(delimiter)
                if not has_tag:
                    message = f"{word[:40]!r} is not word{delimiter}TAG"
                    raise InputError.at(path, line_number, message)
                line_numbers.append(line_number)
                tokens.append(token)
                tags.append(tag)
        sentences.append(EntitySentence(path, line_numbers, [tags], tokens))
    return EntityFile(sentences)


def parse_sentence_tags(lines: Sequence[str], path: Path) -> EntityFile:
    """Parse lines of a sentence, a tab and its tags, below an optional header.

    Args:
        lines: The file's lines.
        path: The file's path.

    Raises:
        InputError: If a line does not have one tag for each word or character.
    """
    start = find_header(lines, path, "\t", lambda row: row[-1] in GOLD_NAMES, lambda row: True)
    sentences = []
    for line_number, line in enumerate(lines[start:], start + 1):
        if line.strip():
            text, _, tags = line.replace(PADDLENLP_SEPARATOR, " ").rstrip().rpartition("\t")
            if (tokens := split_into_tokens(text, len(tags.split()))) is None:
                message = "expected a sentence, a tab, and a tag for each token"
                raise InputError.at(path, line_number, message)
            sentences.append(EntitySentence(path, [line_number], [tags.split()], tokens))
    return EntityFile(sentences)
