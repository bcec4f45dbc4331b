"""The indexed features of a training set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from segmenters.linear.engine.index import ZERO_ROWS, Keys, Templates, count_weight_rows


@dataclass(frozen=True)
class FeatureMatrix:
    """A template of position i has the weight row `first_rows[function, i + offset] + slot`.

    Attributes:
        templates: The feature functions with their offsets.
        keys: The indexed keys of each function, in row order.
        first_rows: (functions, positions), from `FeatureIndex.find_rows`. Sequences are padded
            by at least the largest offset.
        sequences: (sequences, 2): the start and stop position of each.
        sample_weights: (sequences,).
    """

    templates: Templates
    keys: list[Keys]
    first_rows: NDArray[np.int32]
    sequences: NDArray[np.int64]
    sample_weights: NDArray[np.float64]

    @cached_property
    def slots(self) -> NDArray[np.int64]:
        """(templates, 3): the function index, offset and slot of each template."""
        return np.array(
            [
                (function_index, offset, slot)
                for function_index, offsets in enumerate(self.templates.values())
                for slot, offset in enumerate(offsets)
            ]
        )

    @property
    def row_count(self) -> int:
        """The number of weight rows, with the leading zero rows."""
        return ZERO_ROWS + sum(count_weight_rows(self.templates, self.keys))

    def get_rows(self, start: int, stop: int) -> NDArray[np.int64]:
        """Return the weight rows (positions, templates) from `start` to `stop`; 0 if unknown."""
        function_index, offset, slot = self.slots.T
        first = self.first_rows[function_index, np.arange(start, stop)[:, None] + offset]
        return np.where(first > 0, first + slot, 0)
