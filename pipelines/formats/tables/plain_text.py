"""Plain text: each line is a text, and is replaced by its result."""

from collections.abc import Iterator, Sequence

from pipelines.formats.tables.annotator import encode_json
from pipelines.formats.tables.base import OutputColumn, Table
from pipelines.formats.tables.source import BOM, Source


class PlainText(Table[str]):
    """Text files, in blocks of complete lines.

    Args:
        sources: The files, in order.
        needs_offsets: Whether a line keeps a leading U+FEFF, so that offsets can count it.
    """

    def __init__(self, sources: Sequence[Source], needs_offsets: bool = False) -> None:
        self._sources, self._needs_offsets = sources, needs_offsets

    def read_batches(self) -> Iterator[str]:
        for source in self._sources:
            yield from source.read_blocks(keep_inner_boms=self._needs_offsets)

    def get_texts(self, batch: str) -> list[str]:
        return batch.split("\n")[:-1]

    def annotate_batch(self, column: OutputColumn, batch: str) -> bytes:
        annotator = column.annotator
        if not column.has_records:
            return annotator.annotate_block(batch)
        # Concatenated files leave their byte order marks, which occupy offsets but are not text.
        lines = self.get_texts(batch)
        texts = [line.lstrip(BOM) for line in lines]
        records = annotator.build_records(texts)
        bom_width = len(BOM.encode()) if annotator.offset_unit == "utf8" else 1
        for line, text, record in zip(lines, texts, records, strict=True):
            if shift := (len(line) - len(text)) * bom_width:
                for pair in record.get("offsets", ()):
                    pair[:] = pair[0] + shift, pair[1] + shift
        return "\n".join([*map(encode_json, records), ""]).encode()
