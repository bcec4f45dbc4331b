"""A reader for characters with position tags: BMES, BIES or BI."""

import logging
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

from pipelines.formats.words.paragraphs import ROW_CACHE_SIZE, find_paragraphs
from pipelines.formats.words.spaced import join_sentence
from pipelines.messages.errors import InputError
from segmenters.files.tables import split_cells

log = logging.getLogger(__name__)

# B2 and B3 are the second and third characters in the six-tag set. A suffix is a part of speech.
POSITION_TAG = re.compile(r"(B[23]|[BMIES])(?:[-_]\S+)?", re.IGNORECASE | re.ASCII)
_POSITIONS = {"B": "B", "B2": "M", "B3": "M", "M": "M", "I": "M", "E": "E", "S": "S"}
_NO_TAG = "?"
_BOUNDARY_TEMPLATES = {"B": "\n{}", "M": "{}", "E": "{}\n", "S": "\n{}\n"}
_UNOPENED = re.compile("(?<![BM])[ME]")
_UNCLOSED = re.compile("[BM](?![ME])")

# A character, with a newline at each adjacent word boundary, and its position tag.
type TaggedCharacter = tuple[str, str]


@lru_cache(ROW_CACHE_SIZE)
def parse_position_tag(character: str, tag: str) -> TaggedCharacter:
    """Mark the word boundaries around `character` according to its `tag`."""
    match = POSITION_TAG.fullmatch(tag)
    if match is None:
        return f"{character} {tag}".strip(), _NO_TAG
    position = _POSITIONS[match[1].upper()]
    return _BOUNDARY_TEMPLATES[position].format(character), position


class TagDecoder:
    """Decodes the tagged sentences of one file.

    Args:
        path: The file's path, for error messages.
        strict: Whether to reject invalid tag sequences, which a tagger's output may contain.
    """

    def __init__(self, path: Path, *, strict: bool) -> None:
        self._path = path
        self._strict = strict
        # A word with no E is invalid only if the tag set has E, which may first occur later.
        self._has_end_tag = False
        self._first_unclosed = 0

    def join(self, characters: Iterable[TaggedCharacter], lines: Sequence[int]) -> str:
        """Decode one sentence from its `characters`, whose line numbers are `lines`."""
        fragments, tags = zip(*characters, strict=True)
        positions = "".join(tags)
        if (index := positions.find(_NO_TAG)) >= 0:
            message = (
                f"expected a character, then a tag B, M, I, E or S, not {fragments[index][:40]!r}"
            )
            raise InputError.at(self._path, lines[index], message)
        if self._strict:
            self._validate_sequence(positions, lines)
        return join_sentence(list(filter(None, "".join(fragments).split("\n"))))

    def _validate_sequence(self, positions: str, lines: Sequence[int]) -> None:
        self._has_end_tag |= "E" in positions
        if not self._first_unclosed and (unclosed := _UNCLOSED.search(positions)):
            self._first_unclosed = lines[unclosed.start()]
        if unopened := _UNOPENED.search(positions):
            message = "this tag continues a word, but no B has begun one"
            raise InputError.at(self._path, lines[unopened.start()], message)
        if self._has_end_tag and self._first_unclosed:
            raise InputError.at(self._path, self._first_unclosed, "this word stops with no E")


def parse_character_tags(lines: Iterable[str], path: Path, *, strict: bool) -> list[str]:
    """Parse a file with one character per line, or with one tagged sentence per line.

    Args:
        lines: The lines of the file.
        path: The file's path, for messages.
        strict: Whether to reject invalid tag sequences.
    """
    decoder = TagDecoder(path, strict=strict)
    separator, paragraphs = find_paragraphs(lines, path, is_character_row)
    separator = " " if separator in (None, "\t") else separator
    sentences = []
    read_row = None
    for first, rows in paragraphs:
        line_numbers = range(first, first + len(rows))
        if read_row is None and parse_inline_tags(rows[0].split()):
            for line_number, row in zip(line_numbers, rows, strict=True):
                pairs = parse_inline_tags(row.split())
                tagged = [parse_position_tag(*pair) for pair in pairs] or [(row, _NO_TAG)]
                sentences.append(decoder.join(tagged, [line_number] * len(tagged)))
            continue
        if read_row is None:
            column = _find_tag_column([split_cells(row, separator) for row in rows], path)
            read_row = lru_cache(ROW_CACHE_SIZE)(partial(_parse_row, separator, column))
        sentences.append(decoder.join(map(read_row, rows), line_numbers))
    return sentences


def is_character_row(cells: list[str]) -> bool:
    """Return whether `cells` are a character and its position tag, with optional features."""
    first, *rest = cells
    return (
        len(first) == 1 and all(map(str.isascii, rest)) and any(map(POSITION_TAG.fullmatch, rest))
    )


def parse_inline_tags(fields: Sequence[str]) -> list[tuple[str, str]]:
    """Return the (character, tag) pairs of the `fields` `中/B 国/E` or `中 国 B E`, or []."""
    half, odd = divmod(len(fields), 2)
    if fields and all(field[1:2] in ("/", "_") for field in fields):
        pairs = [(field[0], field[2:]) for field in fields]
    elif half > 1 and not odd and all(len(field) == 1 for field in fields[:half]):
        pairs = list(zip(fields[:half], fields[half:], strict=True))
        if all(character.isascii() for character, _ in pairs[1:]):
            return []  # one character, then columns of features
    else:
        return []
    return pairs if all(POSITION_TAG.fullmatch(tag) for _, tag in pairs) else []


def _find_tag_column(rows: Sequence[Sequence[str]], path: Path) -> int:
    """Return the negative index of the last tag column, since taggers append theirs."""
    width = len(rows[0])
    complete_rows = [row for row in rows if len(row) == width]
    columns = [
        index
        for index in range(1, width)
        if all(POSITION_TAG.fullmatch(row[index]) for row in complete_rows)
    ]
    if len(columns) > 1:
        log.warning("%s: several columns hold tags; column %d is read", path, columns[-1] + 1)
    return columns[-1] - width if columns else -1


def _parse_row(separator: str, column: int, row: str) -> TaggedCharacter:
    cells = split_cells(row, separator)
    if len(cells) > -column:
        return parse_position_tag(cells[0], cells[column])
    # A whitespace character or a byte order mark leaves no cell.
    is_blank = len(cells) == -column and row[0].isspace()
    return parse_position_tag(" ", cells[0]) if is_blank else (row, _NO_TAG)
