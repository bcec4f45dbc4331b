"""Delimited tables as programs and spreadsheets save them: separator, header and cells.

A reader supplies predicates for its rows and its header, and this module does the detection.
"""

import csv
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from segmenters.errors import InputError

log = logging.getLogger(__name__)

SEPARATORS = ("\t", ",", ";", "|", "，", "；", " ")
"""The space stands for any run of whitespace."""
HEAD_LINES = 50
SAMPLE_LINES = 1_000
_MAX_SAMPLED_LENGTH = 10_000
# Two or three bare quotation marks are a token in some corpora, not a quoted cell.
_QUOTED = re.compile(r'"(?:[^"]|"")++"')
_DECORATION = re.compile(r"[\W_]+")

type Row = tuple[int, list[str]]
type RowPredicate = Callable[[list[str]], object]
"""Takes a line's cells, at least one of which is not empty."""


def split_cells(line: str, separator: str) -> list[str]:
    """Return a line's stripped cells. Quotation marks count only around an entire cell.

    Args:
        line: One line of a table.
        separator: One of `SEPARATORS`.
    """
    if '"' not in line:
        return line.split() if separator == " " else list(map(str.strip, line.split(separator)))
    if separator in "\t ":
        cells = line.split() if separator == " " else map(str.strip, line.split(separator))
        return list(map(_strip_quotes, cells))
    try:
        quoted = csv.reader([line], delimiter=separator, skipinitialspace=True)
        return [cell.strip() for cell in next(quoted)]
    except csv.Error:
        return [line]


def normalize_column_name(cell: str) -> str:
    """Remove case and punctuation, so that `A-coref` equals `a_coref`.

    Args:
        cell: A header cell.
    """
    return _DECORATION.sub("", cell).lower()


def find_separator(
    lines: Iterable[str], is_row: RowPredicate, min_fraction: float = 0
) -> str | None:
    """Return the separator that yields the most rows, or None. Ties follow `SEPARATORS`.

    Args:
        lines: The file's lines, of which the first non-empty ones are sampled.
        is_row: Recognizes a row.
        min_fraction: The rows must exceed this fraction of the sample.
    """
    sample = [line[:_MAX_SAMPLED_LENGTH] for line in islice(filter(str.strip, lines), SAMPLE_LINES)]

    def count_rows(separator: str) -> int:
        split_rows = (split_cells(line, separator) for line in sample if separator in line + " ")
        return sum(1 for cells in split_rows if any(cells) and is_row(cells))

    row_counts = {separator: count_rows(separator) for separator in SEPARATORS}
    best = max(row_counts, key=row_counts.__getitem__)
    return best if row_counts[best] > min_fraction * len(sample) else None


def find_header(
    lines: Iterable[str],
    path: Path | str,
    separator: str,
    is_header: RowPredicate,
    is_row: RowPredicate,
) -> int:
    """Return the header's line number, or 0 if there is none. A title above it is logged.

    Args:
        lines: The file's lines.
        path: The file's name in the warning.
        separator: One of `SEPARATORS`.
        is_header: Recognizes the header.
        is_row: Recognizes a row, which ends the search.
    """
    title: list[str] = []
    for line_number, line in enumerate(islice(lines, HEAD_LINES), 1):
        if not any(cells := split_cells(line[:_MAX_SAMPLED_LENGTH], separator)):
            continue
        if is_header(cells):
            if title:
                skipped = ", ".join(repr(text[:40]) for text in title)
                log.warning("%s: skipped the title above line %d: %s", path, line_number, skipped)
            return line_number
        if is_row(cells):
            break
        title.append(line.strip())
    return 0


@dataclass(frozen=True)
class DelimitedFile:
    """A table whose iteration yields each row's line number and requested cells.

    Attributes:
        lines: The file's lines.
        path: The file's name in messages.
        separator: One of `SEPARATORS`.
        start: The header's line number, or 0 if there is no header.
        columns: The index of each requested column.
    """

    lines: Sequence[str]
    path: Path
    separator: str
    start: int
    columns: Mapping[str, int]

    @classmethod
    def find(
        cls,
        lines: Sequence[str],
        path: Path,
        headings_by_column: Mapping[str, Sequence[str]],
        required: Collection[str],
        is_row: RowPredicate = lambda cells: False,
    ) -> DelimitedFile | None:
        """Return the table whose header has the required columns, or None.

        Args:
            lines: The file's lines.
            path: The file's name in messages.
            headings_by_column: The accepted normalized headings of each column, best first.
            required: The columns that the header must have.
            is_row: Recognizes a row, which is never a title, so that no header can follow it.

        Raises:
            InputError: If two columns have the same heading.
        """

        def match_headings(cells: list[str]) -> dict[str, str]:
            normalized = set(map(normalize_column_name, cells))
            return {
                column: name
                for column, headings in headings_by_column.items()
                if (name := next(filter(normalized.__contains__, headings), None))
            }

        def is_header(cells: list[str]) -> bool:
            return match_headings(cells).keys() >= set(required)

        separator = find_separator(lines[:HEAD_LINES], is_header)
        if not (separator and (start := find_header(lines, path, separator, is_header, is_row))):
            return None
        cells = split_cells(lines[start - 1], separator)
        normalized, names = list(map(normalize_column_name, cells)), match_headings(cells)
        if duplicates := [name for name in names.values() if normalized.count(name) > 1]:
            raise InputError.at(path, start, f"two columns are named {duplicates[0]}")
        indices = {column: normalized.index(name) for column, name in names.items()}
        return cls(lines, path, separator, start, indices)

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Skip empty rows and repetitions of the header."""
        header = split_cells(self.lines[self.start - 1], self.separator) if self.start else []
        width = len(header) or max(self.columns.values()) + 1
        min_width = width if self.separator == " " else max(self.columns.values()) + 1
        for line_number, cells in self._iter_rows():
            if not any(cells) or cells == header:
                continue
            if len(cells) < min_width or any(cells[width:]):
                message = f"expected {width} columns but normalized {len(cells)}"
                raise InputError.at(self.path, line_number, message)
            yield line_number, {column: cells[index] for column, index in self.columns.items()}

    def _iter_rows(self) -> Iterator[Row]:
        body = self.lines[self.start :]
        if self.separator in "\t ":
            for line_number, line in enumerate(body, self.start + 1):
                yield line_number, split_cells(line, self.separator)
            return
        # A quoted cell may span lines.
        reader = csv.reader(
            map(str.strip, body), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        line_number = self.start + 1
        try:
            for cells in reader:
                yield line_number, list(map(str.strip, cells))
                line_number = self.start + reader.line_num + 1
        except csv.Error as error:
            raise InputError.at(self.path, line_number, f"not a table row ({error})") from None


def _strip_quotes(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
