"""Token offsets in the unit that the consumer's strings are indexed by."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from segmenters.errors import require_choice
from segmenters.kernels.code_points import Spans, to_code_points
from segmenters.kernels.strings import build_word_lists

# For each unit, the code points from which a character takes one more code unit.
_WIDTH_THRESHOLDS = {"codepoint": [], "utf16": [0x10000], "utf8": [0x80, 0x800, 0x10000]}


def split_spans(texts: Sequence[str], spans: Spans, unit: str) -> list[list[list[int]]]:
    """Convert the token spans of a batch to offsets into each of its texts.

    Args:
        texts: The texts of the batch.
        spans: Code point indices (tokens, 2) into `texts` joined by LF, grouped by text.
        unit: `codepoint` (Python), `utf16` (JavaScript, Java) or `utf8` (Rust, Go).

    Returns:
        For each text, the start and the exclusive stop of each token.

    Raises:
        SegmenterError: If `unit` is unknown.
    """
    require_choice("the offset unit", unit, _WIDTH_THRESHOLDS)
    starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    first_tokens = np.searchsorted(np.maximum.accumulate(spans[:, 0]), starts)
    if thresholds := _WIDTH_THRESHOLDS[unit]:
        code_points = to_code_points("\n".join([*texts, ""]))
        widths = np.searchsorted(thresholds, code_points, "right") + 1
        offsets = np.concatenate([[0], np.cumsum(widths)])
        spans, starts = offsets[spans], offsets[starts]
    pairs = (spans - np.repeat(starts[:-1], np.diff(first_tokens))[:, None]).tolist()
    return [pairs[start:stop] for start, stop in pairwise(first_tokens.tolist())]


def split_tokens(texts: Sequence[str], spans: Spans) -> list[list[str]]:
    """Return the tokens of each of `texts`, given their `spans` as for `split_spans`."""
    stops = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) - 1
    return build_word_lists("\n".join(texts), spans, stops)
