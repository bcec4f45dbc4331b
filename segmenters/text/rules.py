"""The validated parameters that constrain a model's decisions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from segmenters.errors import require
from segmenters.kernels.code_points import (
    NO_BOUNDARY,
    WHITESPACE,
    WIDTH_NORMALIZATION,
    to_code_points,
)
from segmenters.text.patterns import Patterns
from segmenters.text.pretokenizer import pretokenize
from segmenters.text.validation import to_list
from segmenters.text.vocabulary import Dictionary, drop_entries, join_lines, load_entries

_NAME = "user dictionary"


@dataclass(frozen=True)
class Rules:
    """An immutable set of rules.

    Attributes:
        normalize: Whether normalization and the pretokenizer apply.
        patterns: The compiled `keep_whole`.
        entries: The user dictionary's words, with their frequencies.
        forced_entries: The entries that apply before decoding, and so always override the model.
    """

    normalize: bool
    patterns: Patterns
    entries: Mapping[str, int]
    forced_entries: Mapping[str, int]

    @classmethod
    def from_parameters(
        cls,
        *,
        normalize: bool,
        user_dictionary: Dictionary | None,
        force_user_dictionary: bool,
        keep_whole: Any,
    ) -> Self:
        """Validate the parameters of `Segmenter` that have these names, and read their files."""
        sources = [keep_whole] if isinstance(keep_whole, str) else keep_whole
        patterns = Patterns(to_list(() if sources is None else sources, "keep_whole"))
        require(
            normalize or not patterns.sources,
            "keep_whole needs normalize=true, since normalize=false turns all such rules off",
        )
        entries = {} if user_dictionary is None else load_entries(user_dictionary, _NAME)
        if normalize and entries:
            _drop_partial_clusters(entries)
        return cls(normalize, patterns, entries, entries if force_user_dictionary else {})


def _drop_partial_clusters(entries: dict[str, int]) -> None:
    """Drop the entries whose edge the pretokenizer joins to any neighbouring character."""
    words = list(entries)
    text = to_code_points(join_lines(f"字{word}字" for word in words))
    constraints = pretokenize(text, WIDTH_NORMALIZATION)[1]
    stops = np.flatnonzero(constraints == WHITESPACE)
    edges = np.stack([np.r_[0, stops[:-1] + 1], stops - 2])
    partial = [words[i] for i in np.flatnonzero((constraints[edges] == NO_BOUNDARY).any(axis=0))]
    drop_entries(entries, partial, _NAME, "they begin or end inside a grapheme cluster")
