"""Readers for files with one word per line: CoNLL-U and plain columns."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from statistics import mode

from pipelines.formats.words.paragraphs import ROW_CACHE_SIZE, find_paragraphs
from pipelines.formats.words.spaced import join_sentence
from pipelines.messages.errors import InputError
from scorers.names import format_count
from segmenters.files.characters import HAN
from segmenters.files.tables import split_cells

_HAN_CHARACTER = re.compile(HAN)
_TOKEN_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")


def parse_word_column(lines: Iterable[str], path: Path) -> list[str]:
    """Return the words in the first column of the `lines` of `path`, by paragraph."""
    separator, paragraphs = find_paragraphs(lines, path, lambda cells: len(cells) > 1)
    sentences = []
    parse_word = None
    for first, rows in paragraphs:
        if parse_word is None:
            table = [split_cells(row, separator or " ") for row in rows]
            width = max(mode(map(len, table)), 2) if separator else 1
            is_chinese = any(map(_HAN_CHARACTER.search, rows))
            if is_chinese and all(cells[0].isascii() for cells in table):
                raise InputError.at(path, first, "the words must be in the first column")
            parse_word = lru_cache(ROW_CACHE_SIZE)(
                partial(_parse_word_cell, separator or " ", width)
            )
        words = list(map(parse_word, rows))
        if "" in words:
            message = (
                f"expected {format_count(width - 1, 'label')} after a word, as on other lines, not "
                f"{rows[words.index('')][:40]!r}; if a word contains spaces, put a tab after it"
            )
            raise InputError.at(path, first + words.index(""), message)
        sentences.append(join_sentence(words))
    return sentences


def _parse_word_cell(separator: str, width: int, row: str) -> str:
    """Return the row's word, " " for a blank token, or "" for a malformed row."""
    cells = split_cells(row, separator)
    # Only a tab shows where a word ends however many labels follow.
    if cells[0] and (len(cells) == width or (separator == "\t" and len(cells) > 1)):
        return cells[0]
    return " " if row[0].isspace() and len(cells) <= width else ""


def parse_conllu(lines: Iterable[str], path: Path) -> list[str]:
    """Return the surface tokens in the `lines` of the CoNLL-U or CoNLL-X file `path`."""
    sentences = iterate_conllu_sentences(lines, path)
    return [join_sentence([row[1] for row in rows]) for rows in sentences]


def iterate_conllu_sentences(
    lines: Iterable[str], path: Path, column_count: int = 2
) -> Iterator[list[list[str]]]:
    """Yield the rows of each sentence's surface tokens.

    Token ids delimit the sentences, so missing or extra blank lines have no effect. A multiword
    token is one row, with the tags of its words joined by `+`. Empty nodes are skipped.

    Args:
        lines: The lines of the file, with their tabs.
        path: The file's path, for error messages.
        column_count: How many leading columns to split off: 2 for FORM, 5 for UPOS and XPOS.

    Raises:
        InputError: If a row has no id, no form or too few columns, or the ids are not consecutive.
    """
    rows: list[list[str]] = []
    previous = 0
    parts = range(0)  # The remaining word ids of the last multiword token.
    for line_number, line in enumerate(map(str.strip, lines), 1):
        if not line or line[0] == "#":
            continue
        fields = line.split("\t" if "\t" in line else None, column_count)
        token_id = _parse_token_id(fields[0])
        if token_id is None or len(fields) < 2 or not fields[1]:
            message = f"expected a CoNLL-U row (a token id, then its form), got {line[:40]!r}"
            raise InputError.at(path, line_number, message)
        if len(fields) < column_count:
            message = f"expected at least {column_count} CoNLL-U columns, got {line[:40]!r}"
            raise InputError.at(path, line_number, message)
        first, delimiter, last = token_id
        if delimiter == ".":
            continue
        if parts and first == parts[0]:
            parts = parts[1:]
            for index in range(2, column_count):
                values = rows[-1][index], fields[index]
                rows[-1][index] = "+".join(value for value in values if value != "_") or "_"
            continue
        if first == 1 and rows:
            yield rows
            rows = []
        elif first != previous + 1:
            raise InputError.at(path, line_number, f"expected token {previous + 1}, got {first}")
        rows.append(fields)
        previous = last
        if delimiter or parts:
            parts = range(first, last + 1) if delimiter else range(0)
    if rows:
        yield rows


@lru_cache(1024)
def _parse_token_id(field: str) -> tuple[int, str, int] | None:
    """Return the first number, the delimiter ("-", "." or "") and the last number."""
    match = _TOKEN_ID.fullmatch(field.strip())
    return (int(match[1]), match[2] or "", int(match[3] or match[1])) if match else None
