"""CSV and TSV.

The `csv` module parses the rows that need it. pyarrow's reader is not used, because it does not
give a row's original characters, which keep the file's quoting and line terminators.
"""

import csv
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from operator import itemgetter
from typing import IO

from pipelines.formats.tables.base import (
    LineTable,
    OutputColumn,
    Row,
    build_conflict_message,
    find_column,
    match_column,
    repair_row,
    take_head,
)
from pipelines.formats.tables.source import BOM, Source
from pipelines.messages.errors import InputError
from segmenters.files import limits
from segmenters.files.decoding import find_encoding
from segmenters.files.tables import HEAD_LINES, SEPARATORS

log = logging.getLogger(__name__)

type _Record = tuple[int, str, list[str]]
"""The first line number, the original characters and the cells of a row."""

_UNCLOSED_CELL = re.compile(r' *"(?:[^"]++|"")*+')
_QUOTED_CELL = re.compile(r' *"((?:[^"]++|"")*+)" *')
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")
_QUOTING_HINT = "if quotation marks are ordinary characters in this file, pass --no-quoting"


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_PREFIXES) else cell


class DelimitedTable(LineTable):
    """A CSV or TSV file with a header, above which may stand a title.

    Args:
        source: The file.
        column: The name of the text column.
        delimiter: The expected delimiter. Another is used if only that one yields `column`.

    Raises:
        InputError: If the header has no such column.
    """

    def __init__(self, source: Source, column: str | None, delimiter: str) -> None:
        csv.field_size_limit(limits.MAX_LINE_CHARACTERS)
        self._source, lines = source, source.read_verbatim_lines()
        head = take_head(lines) or [""]
        # Without a byte order mark, Excel would read the output in the input's legacy encoding.
        is_utf8 = find_encoding(source.encoding).codec_info.name.startswith("utf-8")
        self._bom = BOM if head[0].startswith(BOM) or not is_utf8 else ""
        head[0] = head[0].lstrip(BOM)
        self._delimiter, title_row_count = self._find_header(head, column, delimiter)
        self._records = self._parse_records(chain(head, lines), self._delimiter)
        *title, (line_number, header, self._names) = islice(self._records, title_row_count + 1)
        self._index = find_column(self._names, column, source)
        self._title, self._header = "".join(raw for _, raw, _ in title), header.rstrip("\r\n")
        self._terminator = header.removeprefix(self._header) or "\n"
        if self._title.strip():
            log.warning("%s: the lines above line %d are read as a title", source.name, line_number)
        if "\0" in self._title + header:
            raise InputError.at(source.name, line_number, "invalid bytes; see --encoding")

    def read_rows(self) -> Iterator[Row]:
        source, width, padded_count = self._source, len(self._names), 0
        for line_number, raw, cells in self._records:
            prefix = raw.rstrip("\r\n")
            suffix = raw[len(prefix) :] or self._terminator
            if len(cells) == width and prefix:
                row = Row(prefix, suffix, cells[self._index], line_number)
            elif not prefix.replace(self._delimiter, "").strip():
                row = Row(raw)
            elif len(cells) < width:
                padding, padded_count = width - len(cells), padded_count + 1
                text = (cells + [""] * padding)[self._index]
                row = Row(prefix + self._delimiter * padding, suffix, text, line_number)
            else:
                message = f"expected {width} cells as in the header, got {len(cells)}"
                hint = f"quote a cell that contains {self._delimiter!r}"
                source.report_invalid_line(line_number, f"{message}; {hint}")
                row = Row(raw)
            yield repair_row(row, source) if "\0" in raw else row
        if padded_count:
            message = "%s: rows shorter than the header were filled with empty cells: %d"
            log.warning(message, source.name, padded_count)

    def format_cells(self, column: OutputColumn, rows: list[Row]) -> Iterable[str]:
        return map(self._format_cell, column.annotator.join_items(self.get_texts(rows)))

    @contextmanager
    def open_writer(self, stream: IO[bytes], column: OutputColumn) -> Iterator[Callable[..., None]]:
        if column.name in [name.strip() for name in self._names]:
            raise InputError(f"{self._source.name}: {build_conflict_message(column.name)}")
        header = self._header + self._format_cell(column.name or "") + self._terminator
        with super().open_writer(stream, column) as write_bytes:
            write_bytes((self._bom + self._title + header).encode())
            yield write_bytes

    def _format_cell(self, text: str) -> str:
        text, delimiter = escape_formula(text), self._delimiter
        if not self._source.quoting:
            if delimiter in text:
                raise InputError(f"under --no-quoting, --separator cannot contain {delimiter!r}")
        # Many readers of TSV know no quoting, and none needs it for an inner quotation mark.
        elif delimiter in text or (text.startswith('"') if delimiter == "\t" else '"' in text):
            text = '"' + text.replace('"', '""') + '"'
        return delimiter + text

    def _find_header(self, head: list[str], column: str | None, expected: str) -> tuple[str, int]:
        """Return the delimiter and the header's row index, or else those of a likely header."""
        candidates = [((math.inf, True), expected, 0)]
        for delimiter in dict.fromkeys([expected, *filter(" ".__ne__, SEPARATORS)]):
            with suppress(InputError):
                # The header has more cells than any row of a title, and a row of data does not.
                title_width = 0
                records = islice(self._parse_records(iter(head), delimiter), HEAD_LINES)
                for index, (_, _, cells) in enumerate(records):
                    if (width := sum(map(bool, map(str.strip, cells)))) <= title_width:
                        continue
                    title_width = width
                    if match_column(cells, column):
                        # `;text` also matches as one cell, since punctuation is ignored.
                        candidates.append(((index, len(cells) == 1), delimiter, index))
                    elif width > 1 and delimiter.isascii():
                        candidates.append(((HEAD_LINES + index, False), delimiter, index))
        return min(candidates, key=itemgetter(0))[1:]

    def _parse_records(self, lines: Iterator[str], delimiter: str) -> Iterator[_Record]:
        line_number, quoting = 1, self._source.quoting
        for line in lines:
            cells, line_count = line.rstrip("\r\n").split(delimiter), 1
            if quoting and '"' in line:
                if any(map(_UNCLOSED_CELL.fullmatch, cells)):
                    consumed, cells = self._parse_quoted_row(line, lines, delimiter, line_number)
                    line, line_count = "".join(consumed), len(consumed)
                else:
                    cells = list(map(_unquote_cell, cells))
            yield line_number, line, cells
            line_number += line_count

    def _parse_quoted_row(
        self, line: str, lines: Iterator[str], delimiter: str, line_number: int
    ) -> tuple[list[str], list[str]]:
        """Return the lines and the cells of a row with a delimiter or line break in a cell."""
        consumed = [line]

        def record_line(line: str) -> str:
            consumed.append(line)
            return line

        recorded = chain([line], map(record_line, lines))
        try:
            cells = next(
                csv.reader(recorded, delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            message = f"a quoted cell is not closed properly ({error}); {_QUOTING_HINT}"
            raise InputError.at(self._source.name, line_number, message) from None
        if delimiter == "\t" and len(consumed) > 1 and len(cells) > 1:
            tab_counts = {consumed[0].count("\t"), consumed[-1].count("\t")}
            if tab_counts == {len(cells) - 1}:
                message = f"a quoted cell spans lines that are complete rows; {_QUOTING_HINT}"
                raise InputError.at(self._source.name, line_number, message)
        return consumed, cells


def _unquote_cell(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(cell)) else cell
