"""Maps characters and bigrams to embedding ids."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.kernels.code_points import NEWLINE, WHITESPACE, CodePoints, Constraints
from segmenters.storage.model_directory import SavedModel

type Ids = NDArray[np.int64]

PADDING_ID, UNKNOWN_ID, START_ID, END_ID = range(4)
RESERVED_ID_COUNT = 4
_CODE_POINT_BITS = 21


@dataclass(frozen=True)
class SymbolTable:
    """The vocabulary of one embedding table.

    Attributes:
        keys: Sorted distinct keys. `keys[k]` has the id `RESERVED_ID_COUNT + k`.
    """

    keys: NDArray[np.int64]

    @classmethod
    def from_keys(cls, keys: NDArray[np.integer]) -> Self:
        """Build the table of the distinct values in `keys`."""
        return cls(np.unique(keys).astype(np.int64))

    @classmethod
    def from_saved(cls, saved: SavedModel, name: str) -> Self:
        """Read a table from a model directory.

        Args:
            saved: The model directory.
            name: The name of the array of keys.

        Raises:
            SegmenterError: The array is missing, empty or unsorted.
        """
        keys = saved.array(name, np.int64, None)
        require(len(keys) and (np.diff(keys) > 0).all(), f"the array {name} is empty or unsorted")
        return cls(keys)

    def __len__(self) -> int:
        return RESERVED_ID_COUNT + len(self.keys)

    def get_ids(self, keys: NDArray[np.integer]) -> Ids:
        """Return the id of each of `keys`, or `UNKNOWN_ID` for a key that is not in the table."""
        indices = np.searchsorted(self.keys, keys.astype(np.int64, copy=False))
        is_known = self.keys.take(indices, mode="clip") == keys
        return np.where(is_known, indices + RESERVED_ID_COUNT, UNKNOWN_ID)


def compute_bigram_keys(code_points: CodePoints, constraints: Constraints) -> NDArray[np.int64]:
    """Encode each character and its successor as one integer.

    Args:
        code_points: The text, (n,).
        constraints: Its constraints, (n,). Whitespace and the end of the text are encoded as LF.

    Returns:
        The keys, (n,).
    """
    padded = np.full(len(code_points) + 1, NEWLINE, np.int64)
    np.copyto(padded[:-1], code_points, where=constraints != WHITESPACE)
    return padded[:-1] << _CODE_POINT_BITS | padded[1:]


Symbols = SymbolTable  # Stored pickles name it.
