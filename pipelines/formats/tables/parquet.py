"""Parquet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.formats.tables.base import OutputColumn, Table, build_conflict_message, find_column
from pipelines.formats.tables.source import STANDARD_INPUT, Source
from pipelines.messages.errors import InputError
from segmenters.files.lines import open_file

_READ_BUFFER_BYTES = 1 << 20
_BATCH_BYTES, _MAX_BATCH_ROWS = 1 << 21, 2048
_SAMPLE_ROWS = 16
_ROW_GROUP_BYTES = 1 << 25
_SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"


class ParquetTable(Table[pa.RecordBatch]):
    """A Parquet file, which is streamed even within a row group.

    Args:
        source: The file.
        column: The name of the text column.

    Raises:
        InputError: If the file is not Parquet, has no such column, or cannot be copied exactly.
    """

    def __init__(self, source: Source, column: str | None) -> None:
        if source.path == STANDARD_INPUT:
            raise InputError("Parquet cannot be read from standard input; name the file")
        self._source = source
        with self._open_file() as file:
            self._schema = file.schema_arrow
            self._has_int96 = any(leaf.physical_type == "INT96" for leaf in file.schema)
        self._index = find_column(self._schema.names, column, source)
        self._int96_unit = self._select_int96_unit() if self._has_int96 else "ns"
        with self._open_file(self._int96_unit) as file:
            self._schema = file.schema_arrow

    def read_batches(self) -> Iterator[pa.RecordBatch]:
        with self._open_file(self._int96_unit) as file:
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                file_bytes = sum(
                    group.column(i).total_compressed_size for i in range(group.num_columns)
                )
                batch_size = _compute_batch_size(file, index)
                for batch in file.iter_batches(batch_size, [index], use_threads=False):
                    self._source.on_progress(file_bytes * len(batch) // group.num_rows)
                    yield batch

    def get_texts(self, batch: pa.RecordBatch) -> list[str]:
        from segmenters.inference.arrow import to_large_strings

        with self._name_column_in_errors():
            texts = to_large_strings(batch.column(self._index)).to_pylist()
        return [text or "" for text in texts]

    def annotate_batch(self, column: OutputColumn, batch: pa.RecordBatch) -> pa.Table:
        with self._name_column_in_errors():
            values = column.annotator.annotate_column(batch.column(self._index))
        table = pa.Table.from_batches([batch]).append_column(column.name, values)
        # Spark trusts its own copy of the schema, which lacks the new column.
        metadata = (self._schema.metadata or {}).items()
        kept = {key: value for key, value in metadata if key != _SPARK_SCHEMA_KEY}
        return table.replace_schema_metadata(kept or None)

    @contextmanager
    def open_writer(self, stream: IO[bytes], column: OutputColumn) -> Iterator[Callable[..., None]]:
        if column.name in self._schema.names:
            raise InputError(f"{self._source.name}: {build_conflict_message(column.name)}")
        no_rows = [pa.nulls(0, field.type) for field in self._schema]
        pending = [
            self.annotate_batch(column, pa.RecordBatch.from_arrays(no_rows, schema=self._schema))
        ]
        pending_bytes = 0

        def write_table(table: pa.Table) -> None:
            nonlocal pending_bytes
            pending.append(table)
            pending_bytes += table.nbytes
            if pending_bytes >= _ROW_GROUP_BYTES:
                flush_row_group()

        def flush_row_group() -> None:
            nonlocal pending_bytes
            if any(map(len, pending)):
                writer.write_table(pa.concat_tables(pending))
            pending.clear()
            pending_bytes = 0

        schema, has_int96 = pending[0].schema, self._has_int96
        with pq.ParquetWriter(stream, schema, use_deprecated_int96_timestamps=has_int96) as writer:
            yield write_table
            flush_row_group()

    def _select_int96_unit(self) -> str:
        """Return the unit that holds all INT96 timestamps. Nanoseconds overflow after 2262."""
        needs_range = needs_precision = False
        with self._open_file("ns") as fine, self._open_file("us") as coarse:
            fields = zip(fine.schema_arrow, coarse.schema_arrow, strict=True)
            names = [field.name for field, other in fields if field != other]
            batches = [file.iter_batches(_MAX_BATCH_ROWS, columns=names) for file in (fine, coarse)]
            for nanoseconds, microseconds in zip(*batches, strict=True):
                # The unchecked cast overflows as the reader does.
                needs_precision |= microseconds.cast(nanoseconds.schema, safe=False) != nanoseconds
                try:
                    microseconds.cast(nanoseconds.schema)
                except pa.ArrowInvalid:
                    needs_range = True
        if needs_range and needs_precision:
            raise InputError(
                f"{self._source.name}: the INT96 timestamps in {names} have both nanoseconds and "
                "years outside 1678 to 2261, so they cannot be copied exactly"
            )
        return "us" if needs_range else "ns"

    @contextmanager
    def _open_file(self, int96_unit: str = "ns") -> Iterator[pq.ParquetFile]:
        options: dict[str, Any] = {"buffer_size": _READ_BUFFER_BYTES, "pre_buffer": False}
        # With a path, pyarrow would interpret a URI and contact its host.
        with open_file(self._source.path) as stream:
            try:
                yield pq.ParquetFile(stream, coerce_int96_timestamp_unit=int96_unit, **options)
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"{self._source.name} is not valid Parquet ({error})") from None

    @contextmanager
    def _name_column_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, UnicodeDecodeError) as error:
            name = self._schema.names[self._index]
            raise InputError(f"{self._source.name}, column {name!r}: {error}") from None


def _compute_batch_size(file: pq.ParquetFile, group_index: int) -> int:
    """The metadata understates the size of dictionary-encoded rows, so some are also measured."""
    group = file.metadata.row_group(group_index)
    samples = islice(file.iter_batches(_SAMPLE_ROWS, [group_index], use_threads=False), 1)
    sample_bytes = sum(
        getattr(column, "indices", column).nbytes for sample in samples for column in sample.columns
    )
    row_bytes = max(
        group.total_byte_size // max(group.num_rows, 1), sample_bytes // _SAMPLE_ROWS, 1
    )
    return min(_BATCH_BYTES // row_bytes + 1, _MAX_BATCH_ROWS)
