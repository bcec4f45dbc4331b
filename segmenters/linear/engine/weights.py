"""Weight storage: pruning, 16-bit quantization, and the saved arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.linear.engine.index import KEY_BITS, ZERO_ROWS, Keys, Templates, count_weight_rows
from segmenters.linear.engine.matrix import FeatureMatrix
from segmenters.storage.model_directory import Arrays, SavedModel


@dataclass(frozen=True)
class QuantizedWeights:
    """Trained weights. Only differences between tags matter, so the last tag's weights are 0.

    Attributes:
        templates: The feature functions with their offsets.
        keys: The keys of each function that survived pruning.
        values: (rows, tags - 1), in the order of `keys` and without the leading zero rows.
        transitions: (tags + 1, tags): from each tag, and from the start of a sequence.
        scale: The factor from trained to quantized scores. None in format 1.
        temperature: The divisor from trained scores to logits.
    """

    templates: Templates
    keys: Sequence[Keys]
    values: NDArray[np.int16]
    transitions: NDArray[np.float64]
    scale: float | None
    temperature: float = 1.0

    @classmethod
    def from_floats(
        cls,
        matrix: FeatureMatrix,
        weights: NDArray[np.float32],
        transitions: NDArray[np.float64],
        *,
        prune: float,
        max_score: int,
    ) -> QuantizedWeights:
        """Prune and quantize trained weights.

        Args:
            matrix: The training set, for its templates and keys.
            weights: (`matrix.row_count`, tags).
            transitions: (tags + 1, tags).
            prune: A key is dropped if none of its weights reaches this magnitude.
            max_score: The bound on the magnitude of a sum over all templates.
        """
        relative = weights[ZERO_ROWS:, :-1] - weights[ZERO_ROWS:, -1:]
        row_stops = np.cumsum(count_weight_rows(matrix.templates, matrix.keys))
        blocks, width = np.split(relative, row_stops[:-1]), relative.shape[1]
        kept_keys, kept_blocks = [], []
        for offsets, keys, block in zip(
            matrix.templates.values(), matrix.keys, blocks, strict=True
        ):
            by_key = block.reshape(len(keys), len(offsets) * width)
            is_kept = (np.abs(by_key) >= prune).any(axis=1)
            kept_keys.append(keys[is_kept])
            kept_blocks.append(by_key[is_kept].reshape(-1, width))
        values = np.concatenate(kept_blocks)
        max_value = min(np.iinfo(np.int16).max, max_score // len(matrix.slots))
        scale = max_value / max(float(np.abs(values).max(initial=0)), 1.0)
        quantized = np.trunc(values * scale).astype(np.int16)
        return cls(matrix.templates, kept_keys, quantized, transitions * scale, scale)

    @classmethod
    def from_saved(
        cls, saved: SavedModel, templates: Templates, tag_count: int
    ) -> QuantizedWeights:
        """Read and validate the arrays of `saved`, for `templates` and `tag_count` tags."""
        keys = [saved.array(f"keys_{name}", np.int64, None) for name in templates]
        require(not any((block >> KEY_BITS).any() for block in keys), "a key is out of range")
        row_count = sum(count_weight_rows(templates, keys))
        values = saved.array("lanes", np.int16, row_count, tag_count - 1)
        transitions = saved.array("transitions", np.float64, tag_count + 1, tag_count)
        scale, temperature = None, 1.0
        if "calibration" in saved.arrays:
            scale, temperature = saved.array("calibration", np.float64, 2).tolist()
            require(min(scale, temperature) > 0, "the array calibration is out of range")
        return cls(templates, keys, values, transitions, scale, temperature)

    def to_arrays(self) -> Arrays:
        """Return the arrays to save."""
        arrays: Arrays = {"lanes": self.values, "transitions": self.transitions}
        for name, keys in zip(self.templates, self.keys, strict=True):
            arrays[f"keys_{name}"] = keys
        if self.scale:
            arrays["calibration"] = np.array([self.scale, self.temperature])
        return arrays
