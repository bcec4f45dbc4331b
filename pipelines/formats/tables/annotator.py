"""What a command computes for each text, in the forms that the output formats need."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@dataclass(frozen=True)
class Annotator(ABC):
    """Maps each text to a list of items, such as words. Threads call it concurrently.

    Attributes:
        separator: What stands between the items in a line or a cell.
        offset_unit: The unit of the offsets in records.
    """

    separator: str
    offset_unit: str

    @abstractmethod
    def annotate_texts(self, texts: list[str]) -> list[list[Any]]:
        """Return the items of each of `texts`, as JSON values."""

    @abstractmethod
    def build_records(self, texts: list[str]) -> list[dict[str, Any]]:
        """Return the detailed result for each of `texts`. The key `offsets` holds index pairs."""

    @abstractmethod
    def annotate_column(self, column: pa.Array) -> pa.Array | pa.ChunkedArray:
        """Return the items of each text in `column` as an Arrow list, or a null for a null."""

    def join_items(self, texts: list[str]) -> list[str]:
        """Return the items of each of `texts` as one string without line breaks."""
        return list(map(self.separator.join, self.annotate_texts(texts)))

    def annotate_block(self, block: str) -> bytes:
        """Return in UTF-8 one line of items for each line of `block`, which ends with LF."""
        return "\n".join([*self.join_items(block.split("\n")[:-1]), ""]).encode()
