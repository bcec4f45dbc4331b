"""JSON Lines: one object on each line."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, Any

from pipelines.formats.tables.annotator import encode_json
from pipelines.formats.tables.base import (
    LineTable,
    OutputColumn,
    Row,
    build_conflict_message,
    find_column,
    repair_row,
    take_head,
)
from pipelines.formats.tables.source import BOM, Source
from pipelines.messages.errors import InputError

log = logging.getLogger(__name__)

# No number is used, and `int` rejects one with thousands of digits.
_decode_json = json.JSONDecoder(parse_int=float, strict=False).decode


class JsonLinesTable(LineTable):
    """A JSON Lines file. A record without the text's key is treated as one with a null.

    Args:
        source: The file.
        column: The key of the text.

    Raises:
        InputError: If none of the first records has that key.
    """

    def __init__(self, source: Source, column: str | None) -> None:
        lines = (line.lstrip(BOM) for line in source.read_verbatim_lines())
        head, keys = take_head(lines), dict[str, None]()
        self._source, self._lines = source, chain(head, lines)
        self._added_keys: set[str] = set()
        for line in head:
            with suppress(ValueError):
                keys |= dict.fromkeys(_parse_record(line))
        # Without any record, the error is that of the first line that is not blank, if any.
        self._key = column if column and not keys else [*keys][find_column([*keys], column, source)]

    def read_rows(self) -> Iterator[Row]:
        source, missing_count = self._source, 0
        for line_number, line in enumerate(self._lines, 1):
            row = Row(line)
            if content := line.rstrip():
                try:
                    record = _parse_record(line)
                    text = _get_text(record, self._key)
                except ValueError as error:
                    source.report_invalid_line(line_number, str(error))
                else:
                    if not self._added_keys.isdisjoint(record):
                        message = build_conflict_message(min(self._added_keys & record.keys()))
                        raise InputError.at(source.name, line_number, message)
                    missing_count += self._key not in record
                    prefix, suffix = content[:-1] + ", " * bool(record), line[len(content) - 1 :]
                    row = Row(prefix, suffix + "\n" * (line[-1] not in "\r\n"), text, line_number)
            yield repair_row(row, source) if "\0" in line else row
        if missing_count:
            log.warning("%s: records without the key %r: %d", source.name, self._key, missing_count)

    def format_cells(self, column: OutputColumn, rows: list[Row]) -> Iterable[str]:
        annotator = column.annotator
        annotate = annotator.build_records if column.has_records else annotator.annotate_texts
        values: list[Any] = annotate(self.get_texts(rows))
        if column.name is None:
            return [
                encode_json(dict.fromkeys(record) if row.text is None else record)[1:-1]
                for row, record in zip(rows, values, strict=True)
            ]
        key = encode_json(column.name)
        return [
            f"{key}: {encode_json(None if row.text is None else value)}"
            for row, value in zip(rows, values, strict=True)
        ]

    @contextmanager
    def open_writer(self, stream: IO[bytes], column: OutputColumn) -> Iterator[Callable[..., None]]:
        names = [column.name] if column.name else column.annotator.build_records([""])[0]
        self._added_keys = set(names)
        with super().open_writer(stream, column) as write_bytes:
            yield write_bytes


def _parse_record(line: str) -> dict[str, Any]:
    try:
        record = _decode_json(line)
    except (json.JSONDecodeError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply")
        raise ValueError(f"not JSON ({cause}); each line must hold one whole object") from None
    if not isinstance(record, dict):
        raise ValueError("each line must hold one JSON object, in braces")
    return record


def _get_text(record: dict[str, Any], key: str) -> str | None:
    if not isinstance(text := record.get(key), str | None):
        raise ValueError(f"the value of {key!r} must be a string or null")
    return text
