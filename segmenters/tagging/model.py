"""A trained tagging model: its saved arrays, and the tables that the decoder reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.kernels.code_points import NormalizationTable
from segmenters.kernels.decoder import Tables, pack_tables
from segmenters.kernels.hash_table import build_table
from segmenters.linear.engine.index import ZERO_ROWS, FeatureIndex
from segmenters.linear.engine.weights import QuantizedWeights
from segmenters.storage.model_directory import Arrays, SavedModel, encode_text
from segmenters.tagging import decoder, features
from segmenters.tagging.features import TEMPLATES, TagLexicon
from segmenters.tagging.lexicon import get_entries, index_entries
from segmenters.tagging.simd import BLOCK_SIZE
from segmenters.text.normalization import decode_table, encode_table
from segmenters.text.vocabulary import join_lines

BOUNDARY_WORD = " "
"""The first word of a vocabulary. It pads sentences, and its tag is the number of tags."""


@dataclass(frozen=True, eq=False)
class TaggingModel:
    """The immutable result of training.

    Attributes:
        tags: The tag set, most frequent first.
        table: The normalization table, without `merge_digits`.
        words: The normalized training words, most frequent first, after `BOUNDARY_WORD`.
        statistics: A row for each of `words`.
        fixed_tags: The tag of each of `words` if it is unambiguous, and otherwise -1.
        lexicon: The words whose dictionary tags are features.
        weights: The weights of `TEMPLATES`.
    """

    tags: tuple[str, ...]
    table: NormalizationTable
    words: list[str]
    statistics: features.Statistics
    fixed_tags: NDArray[np.int32]
    lexicon: TagLexicon
    weights: QuantizedWeights

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        """Read and validate the arrays of `saved`."""
        tags, words = (saved.text(name).split("\n")[:-1] for name in ("tags", "words"))
        require(0 < len(tags) <= features.MAX_TAG_COUNT and words, "the tag set is out of range")
        statistics = saved.array("statistics", np.int32, len(words), features.STATISTIC_COUNT)
        fixed_tags = saved.array("fixed_tags", np.int32, len(words))
        lexicon = index_entries(np.sort(saved.array("lexicon", np.int64, None), kind="stable"))
        is_valid = min(statistics.min(), lexicon.min()) >= 0
        require(is_valid and fixed_tags[1:].max(initial=0) < len(tags), "an array is out of range")
        table = decode_table(saved.array("normalization", np.uint32, None, 2))
        weights = QuantizedWeights.from_saved(saved, TEMPLATES, len(tags))
        return cls(tuple(tags), table, words, statistics, fixed_tags, lexicon, weights)

    def to_arrays(self) -> Arrays:
        """Return the arrays to save."""
        return self.weights.to_arrays() | {
            "tags": encode_text(join_lines(self.tags)),
            "normalization": encode_table(self.table),
            "words": encode_text(join_lines(self.words)),
            "statistics": self.statistics,
            "fixed_tags": self.fixed_tags,
            "lexicon": get_entries(self.lexicon),
        }

    def build_user_tables(self, tag_ids: Mapping[str, int]) -> Tables:
        """Pack the words whose tags override the model, from their `tag_ids`, for the decoder."""
        keys = features.hash_words(self.table, *features.locate_words(tag_ids))
        values = np.fromiter(tag_ids.values(), np.int64) + 1
        return pack_tables(self.table if tag_ids else self.table[:0], build_table(keys, values))

    @cached_property
    def tables(self) -> Tables:
        """The arrays that the decoder reads, in its order."""
        table = features.merge_digits(self.table)
        index = FeatureIndex.from_keys(TEMPLATES, self.weights.keys, list(TEMPLATES))
        # The last tag and the padding score 0, and the lower index wins a tie.
        column_count = 1 + -len(self.tags) % BLOCK_SIZE
        weights = np.pad(self.weights.values, ((ZERO_ROWS, 0), (0, column_count)))
        located = features.locate_words(self.words)
        hashes = features.hash_words(table, *located)
        records = np.zeros((len(self.words), decoder.RECORD_WIDTH), np.int32)
        records[:, decoder.FIXED_TAG] = self.fixed_tags
        records[0, decoder.FIXED_TAG] = len(self.tags)
        tables = pack_tables(
            np.array([len(self.tags), weights.shape[1]]),
            table,
            self.lexicon,
            *index,
            self._find_history_rows(index),
            weights.reshape(-1),
            build_table(hashes[1:], np.arange(1, len(hashes))),
            records,
            np.zeros((len(self.words), decoder.OFFSET_COUNT * weights.shape[1]), np.int16),
        )
        keys = features.compute_word_keys(table, *located, self.statistics, self.lexicon)
        decoder.encode_vocabulary(tables, keys)
        return tables

    def _find_history_rows(self, index: FeatureIndex) -> NDArray[np.int32]:
        """Return the weight rows ((tags + 1) ** 2, 2) for each two previous tags."""
        state_count = len(self.tags) + 1
        keys = features.get_history_keys(*np.divmod(np.arange(state_count**2), state_count))
        rows = [index.find_rows(*item) for item in enumerate(keys, len(TEMPLATES) - len(keys))]
        return np.stack(rows, axis=1).astype(np.int32)
