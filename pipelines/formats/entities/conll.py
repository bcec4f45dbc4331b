"""Parses CoNLL columns: a token on each line, and a blank line between sentences."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from pipelines.formats.entities.conll_columns import select_columns
from pipelines.formats.entities.conll_layout import ConllLayout
from pipelines.formats.entities.sentence import EntityFile, EntitySentence, ReadOptions, is_tag
from pipelines.messages.errors import InputError
from segmenters.files.tables import split_cells

_LANGUAGE_COMMENT = re.compile(r"#\s*lang(?:uage)?\s*[=:]\s*(\S+)", re.IGNORECASE)
_METADATA_COMMENT = re.compile(r"#\s*+[\w.]++(?: \w++)?\s*+=")
_CHARACTER_WITH_POSITION = re.compile(r"(\D{1,2}|\d)\d{1,2}")


def parse_conll(
    lines: Sequence[str], path: Path, layout: ConllLayout, options: ReadOptions
) -> EntityFile:
    """Parse the sentences, with one layer for each column of the requested annotation.

    Args:
        lines: The file's lines.
        path: The file's path.
        layout: The file's layout.
        options: The requested annotation.

    Raises:
        InputError: If a column is missing, or the choice of columns is ambiguous.
    """
    width = layout.width
    for column in options.columns:
        if not 0 < abs(column) <= width:
            raise InputError(f"{path} has columns 1 to {width}, so no column {column}")
    excluded = {_to_index(column) % width for column in options.excluded_columns}
    available = [index for index in layout.tag_indices if index % width not in excluded]
    indices = list(map(_to_index, options.columns)) or available
    if not options.columns and len(available) < (2 if options.is_combined and not excluded else 1):
        raise InputError(f"{path} has no second column of tags; name a file for the prediction")
    if not (sentences := _parse_sentences(lines, path, layout, indices)):
        raise InputError(f"{path} has no tagged tokens")
    if layout.token_index is not None:
        _strip_position_digits(sentences)
    if options.columns:
        return EntityFile(sentences)
    columns = {
        index % width + 1: [sentence.layers[layer] for sentence in sentences]
        for layer, index in enumerate(indices)
    }
    predicted = [index % width + 1 for index in layout.predicted_indices if index in indices]
    numbers, notes = select_columns(columns, predicted, options, path)
    for index, sentence in enumerate(sentences):
        sentence.layers = [columns[number][index] for number in numbers]
    return EntityFile(sentences, notes)


def _to_index(column: int) -> int:
    return column - (column > 0)


def _parse_sentences(
    lines: Sequence[str], path: Path, layout: ConllLayout, tag_indices: Sequence[int]
) -> list[EntitySentence]:
    sentences: list[EntitySentence] = []
    rows: list[list[str]] = []
    line_numbers: list[int] = []
    language = None
    separator, width = layout.separator, layout.width
    min_width = max(index + 1 if index >= 0 else -index for index in tag_indices)
    for line_number, line in enumerate([*lines[layout.header_line :], ""], layout.header_line + 1):
        cells = split_cells(line, separator)
        if not any(cells) or cells[0] == "-DOCSTART-":
            if rows:
                layers = [[sys.intern(row[index]) for row in rows] for index in tag_indices]
                sentences.append(EntitySentence(path, line_numbers, layers, language=language))
                sentences[-1].tokens = _extract_tokens(rows, layout)
                rows, line_numbers = [], []
            continue
        if len(cells) == 1 and separator == "\t" and is_tag(line.split()[-1]):
            cells = line.split()  # An editor replaced this row's tabs with spaces.
        if cells[0].startswith("#"):
            is_row = len(cells) >= min_width and (
                is_tag(cells[tag_indices[-1]]) or (rows and len(cells) == width)
            )
            if not is_row or _is_comment(line, cells, layout):
                if match := _LANGUAGE_COMMENT.match(line.strip()):
                    language = match[1]
                continue
        if len(cells) < min_width:
            raise InputError.at(
                path, line_number, f"expected {width} columns but found {len(cells)}"
            )
        rows.append(cells)
        line_numbers.append(line_number)
    return sentences


def _extract_tokens(rows: Sequence[Sequence[str]], layout: ConllLayout) -> list[str] | None:
    """In space-separated columns, a row of another width has a token that contains whitespace."""
    if (index := layout.token_index) is None:
        return None
    width, is_space_separated = layout.width, layout.separator == " "
    return [
        row[index]
        if len(row) == width or (not is_space_separated and index < len(row))
        else " ".join(row[index : max(index + len(row) - width + 1, 0)])
        for row in rows
    ]


def _is_comment(line: str, cells: Sequence[str], layout: ConllLayout) -> bool:
    """Return whether a line that starts with # and ends like a row is nevertheless a comment."""
    if layout.separator != " " and layout.separator in line:
        return False
    return len(cells) != layout.width or bool(_METADATA_COMMENT.match(line))


def _strip_position_digits(sentences: Sequence[EntitySentence]) -> None:
    """The Weibo corpus appends to each character its position in its word."""
    pattern = _CHARACTER_WITH_POSITION
    if all(pattern.fullmatch(token) for sentence in sentences for token in sentence.tokens or ()):
        for sentence in sentences:
            sentence.tokens = [pattern.sub(r"\1", token) for token in sentence.tokens or ()]
