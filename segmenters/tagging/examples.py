"""Turns a tagged corpus into a vocabulary with tag statistics, and a feature matrix."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenters.errors import require
from segmenters.kernels.code_points import (
    ASCII_SPACE,
    NormalizationTable,
    normalize_code_points,
    to_code_points,
    to_text,
)
from segmenters.linear.engine.index import FeatureIndex, KeyCounter, Keys
from segmenters.linear.engine.matrix import FeatureMatrix
from segmenters.tagging import features
from segmenters.tagging.corpus import TaggedCorpus
from segmenters.tagging.features import (
    MAX_TAG_COUNT,
    PADDING,
    TAG_BITS,
    TEMPLATES,
    Statistics,
    TagLexicon,
)
from segmenters.tagging.model import BOUNDARY_WORD
from segmenters.text.identifiers import find_identifiers
from segmenters.training.folds import assign_folds
from segmenters.training.privacy import redact_code_points

_FOLD_COUNT = 10
_MIN_FIXED_COUNT, _MIN_FIXED_FRACTION = 20, 0.995
"""A word this frequent, with one tag in this fraction of its occurrences, is not classified."""
_MIN_TAG_FRACTION = 0.03
"""A tag belongs to a word's tag set from this fraction of the word's occurrences on."""
_MIN_FREQUENT_COUNT = 3
_COUNT_BINS, _FRACTION_BINS = (2, 3, 6, 20), (0.6, 0.8, 0.95)
_MIN_COUNTS = {"context_word": 3, "word_word": 3, "word_tag": 3, "tag_word": 3}


class Examples(NamedTuple):
    """A training set. `TaggingModel` documents the first four fields.

    Attributes:
        matrix: The features of each position: a word, or padding between sentences.
        labels: The tag at each position, or -1 if the position needs no decision.
    """

    tags: tuple[str, ...]
    words: list[str]
    statistics: Statistics
    fixed_tags: NDArray[np.int32]
    matrix: FeatureMatrix
    labels: NDArray[np.int32]


def build_examples(
    corpus: TaggedCorpus, table: NormalizationTable, lexicon: TagLexicon
) -> Examples:
    """Index the features of a corpus.

    A word's statistics come from the other folds, so that training meets as many unseen words and
    tags as new text has.

    Args:
        corpus: The training sentences.
        table: Normalizes the words.
        lexicon: The words whose dictionary tags are features.

    Raises:
        SegmenterError: If `corpus` has one tag, or more than `MAX_TAG_COUNT` tags.
    """
    tags, token_tags = _encode_by_frequency(corpus.tags)
    require(
        len(tags) <= MAX_TAG_COUNT,
        f"the training sentences have {len(tags):,} tags, over the limit of {MAX_TAG_COUNT:,}",
    )
    require(len(tags) > 1, f"the training sentences have only the tag {tags[0]!r}")
    words, token_words = _encode_by_frequency(_normalize_tokens(corpus.sentences, table))
    words.insert(0, BOUNDARY_WORD)
    lengths = np.array([sentence.count(" ") + 1 for sentence in corpus.sentences])
    stops = np.cumsum(lengths + PADDING)
    positions = np.arange(len(token_words)) + PADDING * (np.arange(len(lengths)) + 1).repeat(
        lengths
    )
    word_ids, folds = np.zeros((2, stops[-1] + PADDING), np.int64)
    tag_ids = np.full(len(word_ids), len(tags))
    word_ids[positions], tag_ids[positions] = token_words + 1, token_tags
    folds[positions] = assign_folds(corpus.sentences, _FOLD_COUNT).repeat(lengths)

    def count_tags(is_selected: NDArray[np.bool_] | slice) -> NDArray[np.int64]:
        cells = word_ids[is_selected] * (len(tags) + 1) + tag_ids[is_selected]
        return np.bincount(cells, minlength=len(words) * (len(tags) + 1)).reshape(len(words), -1)

    counts = count_tags(slice(None))
    # Features are computed once for each word in each fold.
    entries, entry_ids = np.unique(folds * len(words) + word_ids, return_inverse=True)
    entry_folds, entry_words = np.divmod(entries, len(words))
    statistics = np.empty((len(entries), features.STATISTIC_COUNT), np.int32)
    for fold in np.unique(entry_folds):
        selected = entry_words[entry_folds == fold]
        held_out = count_tags((folds == fold) & (word_ids > 0))[selected]
        statistics[entry_folds == fold] = _summarize_counts(selected, counts[selected] - held_out)
    text, spans = features.locate_words(words)
    word_keys = features.compute_word_keys(table, text, spans[entry_words], statistics, lexicon)
    totals = counts.sum(axis=1)
    is_fixed = (totals >= _MIN_FIXED_COUNT) & (counts.max(axis=1) >= _MIN_FIXED_FRACTION * totals)
    fixed_tags = np.where(is_fixed, counts.argmax(axis=1), -1).astype(np.int32)
    labels = np.where(is_fixed[word_ids] | (word_ids == 0), -1, tag_ids).astype(np.int32)
    keys = partial(_iterate_keys, word_keys, entry_ids, tag_ids)
    matrix = _build_matrix(keys, labels >= 0, np.stack([stops - lengths, stops], axis=1))
    statistics = _summarize_counts(np.arange(len(words)), counts)
    return Examples(tuple(tags), words, statistics, fixed_tags, matrix, labels)


def _normalize_tokens(sentences: list[str], table: NormalizationTable) -> list[str]:
    """Return the normalized words of all sentences, with identifiers redacted."""
    text = normalize_code_points(to_code_points("\n".join(sentences)), table)
    is_raw = text != ASCII_SPACE  # An identifier may be split into words at any position.
    text[is_raw] = redact_code_points(text[is_raw], find_identifiers(text[is_raw]))
    return to_text(text).split()


def _encode_by_frequency(items: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """Return the distinct items, most frequent first, and each item's index among them."""
    index_of = {item: index for index, (item, _) in enumerate(Counter(items).most_common())}
    return list(index_of), np.fromiter(map(index_of.__getitem__, items), np.int64, len(items))


def _summarize_counts(word_ids: NDArray[np.int64], counts: NDArray[np.int64]) -> Statistics:
    """Compute the statistics of words from their tag counts (words, tags + 1)."""
    totals, remaining, rows = counts.sum(axis=1), counts.copy(), np.arange(len(counts))
    tag_set = np.zeros(len(counts), np.int64)
    for _ in range(3):
        tags = remaining.argmax(axis=1)
        is_member = remaining[rows, tags] > _MIN_TAG_FRACTION * totals
        tag_set, remaining[rows, tags] = tag_set << TAG_BITS | (tags + 1) * is_member, 0
    top_tag = counts.argmax(axis=1) + 1
    count_bin = np.searchsorted(_COUNT_BINS, totals, "right")
    fraction_bin = np.searchsorted(_FRACTION_BINS, counts.max(axis=1) / np.maximum(totals, 1))
    confidence = top_tag << 5 | count_bin << 2 | fraction_bin
    columns = word_ids + 1, top_tag, tag_set, confidence, totals >= _MIN_FREQUENT_COUNT
    return (np.stack(columns, axis=1) * (totals > 0)[:, None]).astype(np.int32)


def _iterate_keys(word_keys: Keys, entry_ids: NDArray[np.int64], tag_ids: Keys) -> Iterator[Keys]:
    """Yield the keys (positions,) of each function in `TEMPLATES`."""
    yield from (keys.copy()[entry_ids] for keys in word_keys.T[:-2])
    columns = word_keys[entry_ids, -2:].T.copy()
    yield from features.get_pair_keys(*columns, *np.roll(columns, -1, axis=1))
    yield from features.get_history_keys(np.roll(tag_ids, 2), np.roll(tag_ids, 1))


def _build_matrix(
    iterate_keys: Callable[[], Iterator[Keys]],
    has_label: NDArray[np.bool_],
    sequences: NDArray[np.int64],
) -> FeatureMatrix:
    """Index the keys that the labelled positions read. Few functions' keys exist at a time."""
    kept_keys = []
    for (name, offsets), keys in zip(TEMPLATES.items(), iterate_keys(), strict=True):
        counter = KeyCounter()
        counter.add_keys(keys[np.any([np.roll(has_label, shift) for shift in offsets], axis=0)])
        kept_keys.append(counter.select_keys(_MIN_COUNTS.get(name, 1)))
    index = FeatureIndex.from_keys(TEMPLATES, kept_keys, list(TEMPLATES))
    first_rows = np.empty((len(TEMPLATES), len(has_label)), np.int32)
    for function_index, keys in enumerate(iterate_keys()):
        first_rows[function_index] = index.find_rows(function_index, keys)
    return FeatureMatrix(TEMPLATES, kept_keys, first_rows, sequences, np.ones(len(sequences)))
