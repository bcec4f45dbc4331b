"""Selects the format of an input by its suffix, and opens it."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from pipelines.formats.tables.base import Table
from pipelines.formats.tables.plain_text import PlainText
from pipelines.formats.tables.source import Source
from pipelines.messages.errors import InputError

FORMATS = ("text", "csv", "tsv", "jsonl", "parquet")
_FORMATS_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}


def detect_format(path: str) -> str:
    """Return the one of `FORMATS` that the suffix of `path` names, before any `.gz`."""
    return _FORMATS_BY_SUFFIX.get(PurePath(path.lower().removesuffix(".gz")).suffix, "text")


def open_table(source: Source, format_name: str, column: str | None) -> Table[Any]:
    """Open an input, and find its text column.

    Args:
        source: The input.
        format_name: One of `FORMATS`.
        column: The name of the text column. It must be None for plain text.

    Raises:
        InputError: If `column` does not name one column of the input.
    """
    if format_name == "text":
        if column is not None:
            raise InputError(
                f"--column needs a table, but {source.name} is read as lines; "
                f"pass {source.format_option} with one of {', '.join(FORMATS[1:])}"
            )
        return PlainText([source])
    if format_name == "parquet":
        from pipelines.formats.tables.parquet import ParquetTable

        return ParquetTable(source, column)
    if format_name == "jsonl":
        from pipelines.formats.tables.json_lines import JsonLinesTable

        return JsonLinesTable(source, column)
    from pipelines.formats.tables.delimited import DelimitedTable

    return DelimitedTable(source, column, "," if format_name == "csv" else "\t")


def read_texts(source: Source, format_name: str | None, column: str | None) -> Iterator[str]:
    """Yield the text of each line or row of an input. That of a null or a blank row is empty.

    Args:
        source: The input.
        format_name: One of `FORMATS`, or None to follow the suffix.
        column: As for `open_table`.
    """
    table = open_table(source, format_name or detect_format(source.path), column)
    for batch in table.read_batches():
        yield from table.get_texts(batch)
