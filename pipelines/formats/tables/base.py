"""The interface of an input format, and what CSV and JSON Lines share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from pipelines.formats.tables.annotator import Annotator
from pipelines.formats.tables.source import Source
from pipelines.messages.errors import InputError
from segmenters.files.tables import normalize_column_name

_BATCH_CHARACTERS = 1 << 17
_HEAD_LINES, _HEAD_CHARACTERS = 1000, 1 << 22
_MAX_LISTED_COLUMNS = 30


@dataclass(frozen=True)
class OutputColumn:
    """The column to add.

    Attributes:
        name: Its name. If None, each field of a record becomes a column.
        annotator: Computes its values.
        has_records: Whether a value is the annotator's record, and not its list of items.
    """

    name: str | None
    annotator: Annotator
    has_records: bool = False


class Table[Batch](ABC):
    """An input that is read in batches, and written again with the results for its texts."""

    @abstractmethod
    def read_batches(self) -> Iterator[Batch]:
        """Yield consecutive rows, in batches of bounded size."""

    @abstractmethod
    def get_texts(self, batch: Batch) -> list[str]:
        """Return the text of each row of `batch`. That of a row without one is empty."""

    @abstractmethod
    def annotate_batch(self, column: OutputColumn, batch: Batch) -> Any:
        """Return what to write for `batch`, with `column` added. Threads call it concurrently."""

    @contextmanager
    def open_writer(self, stream: IO[bytes], column: OutputColumn) -> Iterator[Callable[..., None]]:
        """Yield a function that writes a result of `annotate_batch` for `column` to `stream`."""

        def write_bytes(data: bytes) -> None:
            stream.write(data)
            stream.flush()

        yield write_bytes


class Row(NamedTuple):
    """A row of a text format, verbatim.

    Attributes:
        prefix: Its characters before the added cell.
        suffix: Its characters after the added cell. If None, the row is copied without one.
        text: Its text. If None, the added cell is null.
        line_number: The number of its first line.
    """

    prefix: str
    suffix: str | None = None
    text: str | None = None
    line_number: int = 0


class LineTable(Table[list[Row]]):
    """A table in a text format. Its rows are never formatted again, so they cannot change."""

    @abstractmethod
    def read_rows(self) -> Iterator[Row]:
        """Yield the rows after the header."""

    @abstractmethod
    def format_cells(self, column: OutputColumn, rows: list[Row]) -> Iterable[str]:
        """Return the cell of `column` for each of `rows`, with its leading delimiter."""

    def read_batches(self) -> Iterator[list[Row]]:
        batch, size = [], 0
        for row in self.read_rows():
            batch.append(row)
            size += len(row.prefix)
            if size >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def get_texts(self, batch: list[Row]) -> list[str]:
        return [row.text or "" for row in batch]

    def annotate_batch(self, column: OutputColumn, batch: list[Row]) -> bytes:
        lines = [
            row.prefix if row.suffix is None else row.prefix + cell + row.suffix
            for row, cell in zip(batch, self.format_cells(column, batch), strict=True)
        ]
        # Only a JSON escape can yield a lone surrogate, and this writes the same escape.
        return "".join(lines).encode(errors="backslashreplace")


def repair_row(row: Row, source: Source) -> Row:
    """Apply `source.on_error` to a `row` in which NUL marks invalid bytes."""
    if row.suffix is not None:  # Otherwise it is counted already.
        source.report_invalid_line(row.line_number)
    text = None if row.text is None or source.on_error.mode == "skip" else row.text
    prefix = row.prefix.replace("\0", "\ufffd")
    return row._replace(prefix=prefix, text=text and text.replace("\0", "\ufffd"))


def take_head(lines: Iterator[str]) -> list[str]:
    """Consume as many of `lines` as the search for a column may inspect."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == _HEAD_LINES or size > _HEAD_CHARACTERS:
            break
    return head


def match_column(names: Sequence[str], requested: str | None) -> list[int]:
    """Return the indices of `requested` in `names`, or else of it in another case or spacing."""
    indices = [index for index, name in enumerate(names) if name == requested]
    if indices or not (key := normalize_column_name(requested or "")):
        return indices
    return [index for index, name in enumerate(names) if normalize_column_name(name) == key]


def find_column(names: Sequence[str], requested: str | None, source: Source) -> int:
    """Return the index of the column to read.

    Args:
        names: The table's column names.
        requested: The value of `--column`.
        source: The table's file.

    Raises:
        InputError: Unless `requested` matches exactly one of `names`.
    """
    if len(indices := match_column(names, requested)) == 1:
        return indices[0]
    listed = ", ".join(repr(name[:40]) for name in names[:_MAX_LISTED_COLUMNS])
    listed += ", …" * (len(names) > _MAX_LISTED_COLUMNS)
    columns = f"its columns are {listed}" if any(names) else "no column names were found in it"
    if requested is None:
        raise InputError(
            f"{source.name} is a table, so name the text with --column; {columns}. "
            f"To read it as lines, pass {source.format_option} text"
        )
    count = len(indices) or "no"
    raise InputError(f"{source.name} has {count} columns that match {requested!r}; {columns}")


def build_conflict_message(name: str | None) -> str:
    """Return the error message for an output column whose `name` is in use."""
    return f"a column {name!r} exists already; name the new one with --output-column"
