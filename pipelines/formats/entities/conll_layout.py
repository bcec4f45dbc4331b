"""Detects the layout of a CoNLL file: its separator, header, token column and tag columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pipelines.formats.entities.sentence import GOLD_NAMES, PREDICTED_NAMES, TOKEN_NAMES, is_tag
from pipelines.messages.errors import InputError
from scorers.entities.tags import UNTYPED, parse_tag
from segmenters.files.tables import (
    SAMPLE_LINES,
    find_header,
    find_separator,
    normalize_column_name,
    split_cells,
)

MAX_COLUMNS = 100
_GOLD_HEADINGS = set(
    map(normalize_column_name, (*GOLD_NAMES, "goldtags", "goldtag", "goldlabel", "type", "class"))
)
_PREDICTED_HEADINGS = set(
    map(normalize_column_name, (*PREDICTED_NAMES, "predictedtag", "predtag", "predlabel"))
)
_NUMBER = re.compile(r"[\d.]*")
_MAX_ENTITY_TOKENS = 50

type _Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class ConllLayout:
    """The layout of a CoNLL file.

    Attributes:
        separator: The column separator. A space stands for any whitespace.
        width: The most common column count.
        header_line: Line number of the header, or 0.
        token_index: Index of the token column, if there is one.
        tag_indices: Indices of the entity tag columns. They are negative if the separator is a
            space, because a token may contain spaces.
        predicted_indices: The tag columns that the header names as predictions.
    """

    separator: str
    width: int
    header_line: int
    token_index: int | None
    tag_indices: list[int]
    predicted_indices: list[int]


def sample_lines(lines: Sequence[str]) -> list[str]:
    """Return the first of `lines` that are neither blank, comments nor document markers."""
    rows = (line for line in lines if line.strip() and not line.startswith(("# ", "-DOCSTART-")))
    return list(islice(rows, SAMPLE_LINES))


def detect_layout(lines: Sequence[str], path: Path) -> ConllLayout:
    """Detect the layout from the first rows.

    Args:
        lines: The file's lines.
        path: The file's path.

    Raises:
        InputError: If the file has no rows.
    """
    sample = sample_lines(lines)
    separator = (
        find_separator(sample, lambda cells: _has_columns(cells) and any(map(_is_one_tag, cells)))
        or find_separator(sample, _has_columns)
        or " "
    )
    window = slice(-MAX_COLUMNS, None) if separator == " " else slice(MAX_COLUMNS)
    rows = [row[window] for line in sample if any(row := split_cells(line, separator))]
    if not rows:
        raise InputError(f"{path} has no tagged tokens")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    tag_indices = _find_tag_columns(rows, separator)
    has_prefixes = len(tag_indices) > 1 or bool(_collect_types(rows, tag_indices[0]))

    def get_tag_cells(cells: list[str]) -> list[str]:
        return [cells[index] for index in tag_indices if -len(cells) <= index < len(cells)]

    def is_row(cells: list[str]) -> bool:
        return any(map(is_tag, get_tag_cells(cells)))

    def is_header(cells: list[str]) -> bool:
        names = set(map(normalize_column_name, get_tag_cells(cells)))
        has_token = not set(map(normalize_column_name, cells)).isdisjoint((*TOKEN_NAMES, "text"))
        has_tags = not names.isdisjoint(_GOLD_HEADINGS | _PREDICTED_HEADINGS)
        # Among bare types, a single known heading could be a token or a type.
        is_named = (has_token or has_tags) if has_prefixes else (has_token and has_tags)
        return is_named and len(get_tag_cells(cells)) == len(tag_indices) and not is_row(cells)

    header_line = find_header(lines, path, separator, is_header, is_row)
    header_cells = split_cells(lines[header_line - 1], separator) if header_line else []
    header = list(map(normalize_column_name, header_cells))
    predicted = [index for index in tag_indices if header and header[index] in _PREDICTED_HEADINGS]
    named = (index for index, name in enumerate(header) if name in TOKEN_NAMES)
    token_index = next(named, _find_token_column(rows, min(index % width for index in tag_indices)))
    return ConllLayout(separator, width, header_line, token_index, tag_indices, predicted)


def _find_token_column(rows: _Rows, first_tag_index: int) -> int | None:
    """Return the first column before the tags that is neither empty nor a running number."""
    for index in range(first_tag_index):
        cells = [row[index] for row in rows if index < len(row) and not row[0].startswith("#")]
        if 2 * sum(not _NUMBER.fullmatch(cell) for cell in cells) > len(cells):
            return index
    return first_tag_index - 1 if first_tag_index else None


def _is_one_tag(cell: str) -> bool:
    """A type may contain spaces, but `B-NP B-PER` is two columns."""
    return is_tag(cell) and not any(map(is_tag, cell.split()[1:]))


def _has_columns(cells: Sequence[str]) -> bool:
    return len(cells) - cells.count("") > 1


def _find_tag_columns(rows: _Rows, separator: str) -> list[int]:
    """Return the columns that mostly contain tags, or else the last column."""
    if separator == " ":
        counts = Counter(i for row in rows for i in range(-len(row), 0) if is_tag(row[i]))
    else:
        counts = Counter(i for row in rows if row[1:] for i, cell in enumerate(row) if is_tag(cell))
    max_count = max(counts.values(), default=0)
    indices = sorted(index for index, count in counts.items() if 2 * count > max_count) or [-1]
    return [index for index in indices if not _is_word_or_phrase_column(rows, index)] or indices


def _is_word_or_phrase_column(rows: _Rows, index: int) -> bool:
    """Word boundary tags are untyped or never O. Phrase tags have B-NP, as in CoNLL-2003."""
    lacks_outside = len(rows) >= _MAX_ENTITY_TOKENS and _collect_cells(rows, index).isdisjoint("Oo")
    types = _collect_types(rows, index)
    return lacks_outside or types == {UNTYPED} or bool(types & {"NP", "VP"})


def _collect_cells(rows: _Rows, index: int) -> set[str]:
    return {row[index] for row in rows if -len(row) <= index < len(row)}


def _collect_types(rows: _Rows, index: int) -> set[str]:
    tags = map(parse_tag, filter(is_tag, _collect_cells(rows, index)))
    return {tag.type for tag in tags if tag and tag.prefix}
